package models

import (
	"math"

	"github.com/mdpconform/mdpconform/mdp"
)

// ListClassic returns textbook models.
func ListClassic() []Workload {
	return []Workload{
		{"garnet 100k×5×20, γ 0.9", func(scale float64) *mdp.Model { return NewGarnet(scaleCount(scale, 100_000), 5, 20, 0.9) }},
		{"garnet 100k×5×20, γ 0.99", func(scale float64) *mdp.Model { return NewGarnet(scaleCount(scale, 100_000), 5, 20, 0.99) }},
		{"garnet 100k×5×20, γ 0.999", func(scale float64) *mdp.Model { return NewGarnet(scaleCount(scale, 100_000), 5, 20, 0.999) }},
		{"garnet 1M×4×5, γ 0.99", func(scale float64) *mdp.Model { return NewGarnet(scaleCount(scale, 1_000_000), 4, 5, 0.99) }},
		{"grid 300×300, γ 0.99", func(scale float64) *mdp.Model { return buildGrid(scaleSideLength(scale, 300), 0.99) }},
		{"grid 300×300, γ 0.999", func(scale float64) *mdp.Model { return buildGrid(scaleSideLength(scale, 300), 0.999) }},
		{"forest 100k, γ 0.99", func(scale float64) *mdp.Model { return buildForest(scaleCount(scale, 100_000)) }},
		{"dense 1000×10, γ 0.99", func(scale float64) *mdp.Model {
			return NewGarnet(scaleSideLength(scale, 1000), 10, scaleSideLength(scale, 1000), 0.99)
		}},
		{"queue 50k, γ 0.999", func(scale float64) *mdp.Model { return buildQueue(scaleCount(scale, 50_000)) }},
		{"shuffled grid, γ 0.999", func(scale float64) *mdp.Model { return permuteStates(buildGrid(scaleSideLength(scale, 300), 0.999)) }},
		{"shuffled queue, γ 0.999", func(scale float64) *mdp.Model { return permuteStates(buildQueue(scaleCount(scale, 50_000))) }},
		{"inventory 2000×60, γ 0.99", func(scale float64) *mdp.Model { return buildInventory(scaleCount(scale, 2000)) }},
		{"maze 301×301, γ 0.999", func(scale float64) *mdp.Model { return buildMaze(scaleSideLength(scale, 150)) }},
		{"tandem queues 200×200, γ 0.999", func(scale float64) *mdp.Model { return buildTandemQueues(scaleSideLength(scale, 200)) }},
		{"cycle 100k, γ 0.999", func(scale float64) *mdp.Model { return buildCycle(scaleCount(scale, 100_000)) }},
		{"garnet 100k×4×1, γ 0.99", func(scale float64) *mdp.Model { return NewGarnet(scaleCount(scale, 100_000), 4, 1, 0.99) }},
		{"garnet 200k×3×2, γ 0.999", func(scale float64) *mdp.Model { return NewGarnet(scaleCount(scale, 200_000), 3, 2, 0.999) }},
		{"growth 1000×1000, γ 0.95", func(scale float64) *mdp.Model { return buildGrowth(scaleSideLength(scale, 1000)) }},
		{"replacement 100k, γ 0.999", func(scale float64) *mdp.Model { return buildReplacement(scaleCount(scale, 100_000)) }},
		{"windy torus 250×250, γ 0.99", func(scale float64) *mdp.Model { return buildTorus(scaleSideLength(scale, 250)) }},
		{"savings 2000×7, γ 0.98", func(scale float64) *mdp.Model { return buildSavings(scaleCount(scale, 2000)) }},
		{"shuffled cycle, γ 0.999", func(scale float64) *mdp.Model { return permuteStates(buildCycle(scaleCount(scale, 100_000))) }},
		{"lake 250×250, γ 0.99", func(scale float64) *mdp.Model { return buildFrozenLake(scaleSideLength(scale, 250)) }},
		{"battery 400×50, γ 0.995", func(scale float64) *mdp.Model { return buildBattery(scaleCount(scale, 400)) }},
		{"three queues 30×30×30, γ 0.995", func(scale float64) *mdp.Model { return buildRouting(max(int(30*math.Cbrt(scale)), 4)) }},
		{"gambler 2000, γ 0.999", func(scale float64) *mdp.Model { return buildGambler(scaleSideLength(scale, 2000)) }},
		{"delivery 60×60×17, γ 0.99", func(scale float64) *mdp.Model { return buildDelivery(scaleSideLength(scale, 60)) }},
	}
}

// scaleCount returns scale·n, but at least 64.
func scaleCount(scale float64, n int) int { return max(int(scale*float64(n)), 64) }

// scaleSideLength returns √scale·n, but at least 8, so that the area is proportional to scale.
func scaleSideLength(scale float64, n int) int { return max(int(math.Sqrt(scale)*float64(n)), 8) }

// NewGarnet returns a Garnet model with rewards in [0, 1). Each state-action pair has successorCount
// random successors, drawn with replacement, or every state if successorCount equals stateCount.
func NewGarnet(stateCount, actionCount, successorCount int, gamma float64) *mdp.Model {
	rng := newSeededRand()
	return buildModel(gamma, stateCount, actionCount, func(_, _ int, row *transitionRow) float64 {
		for next := range successorCount {
			if successorCount < stateCount {
				next = rng.IntN(stateCount)
			}
			row.addTransition(next, rng.ExpFloat64())
		}
		return rng.Float64()
	})
}

// buildForest returns the forest management model with n age classes. Action 0 waits, with a fire
// probability of 0.1, and action 1 cuts.
func buildForest(n int) *mdp.Model {
	return buildModel(0.99, n, 2, func(s, a int, row *transitionRow) float64 {
		if a == 1 {
			row.addTransition(0, 1)
			return float64(min(s, 1) + s/(n-1))
		}
		row.addTransition(0, 0.1)
		row.addTransition(min(s+1, n-1), 0.9)
		return float64(4 * (s / (n - 1)))
	})
}

// buildQueue returns a queue with n lengths in which the action selects the service rate.
func buildQueue(n int) *mdp.Model {
	serviceRates, arrivalPMF := []float64{0.3, 0.45, 0.6, 0.75}, computeBinomialPMF(5, 0.5)
	var servicePMFs [][]float64
	for _, rate := range serviceRates {
		servicePMFs = append(servicePMFs, computeBinomialPMF(5, rate))
	}
	return buildModel(0.999, n, len(serviceRates), func(s, a int, row *transitionRow) float64 {
		for arrivalCount, arrivalProb := range arrivalPMF {
			for departureCount, departureProb := range servicePMFs[a] {
				row.addTransition(clampIndex(s+arrivalCount-departureCount, n), arrivalProb*departureProb)
			}
		}
		return -(float64(s)/2000*(1+float64(s)/50_000) + 5*serviceRates[a]*serviceRates[a])
	})
}

// buildInventory returns a lost-sales inventory model with n stock levels, a fixed order cost and
// orders in multiples of 10.
func buildInventory(n int) *mdp.Model {
	demandPMF := computeBinomialPMF(40, 0.5)
	return buildModel(0.99, n, 60, func(s, a int, row *transitionRow) (profit float64) {
		stock := s + 10*a
		if stock >= n {
			return 0
		}
		for demand, p := range demandPMF {
			row.addTransition(max(stock-demand, 0), p)
			profit += p * 3 * float64(min(demand, stock))
		}
		return profit - float64(10*a+50*min(a, 1)) - 0.02*float64(stock)
	})
}

// buildTandemQueues returns two queues in series, each with n lengths. The action selects a low or
// a high service rate for each queue; the high rate has a cost.
func buildTandemQueues(n int) *mdp.Model {
	return buildModel(0.999, n*n, 4, func(s, a int, row *transitionRow) float64 {
		length1, length2 := s/n, s%n
		rate1, rate2 := 0.2+0.15*float64(a/2), 0.2+0.15*float64(a%2)
		transferState := s
		if length1 > 0 && length2 < n-1 {
			transferState = s - n + 1
		}
		row.addTransition(clampIndex(length1+1, n)*n+length2, 0.25)
		row.addTransition(transferState, rate1)
		row.addTransition(length1*n+clampIndex(length2-1, n), rate2)
		row.addTransition(s, 0.75-rate1-rate2)
		return -0.01*float64(length1+2*length2) - float64(a/2+a%2)
	})
}

// buildCycle returns a ring of n states with random rewards. Action a advances 1 + a states.
func buildCycle(n int) *mdp.Model {
	rng := newSeededRand()
	return buildModel(0.999, n, 2, func(s, a int, row *transitionRow) float64 {
		row.addTransition((s+1+a)%n, 1)
		return rng.Float64()
	})
}

// buildGrowth returns the deterministic optimal growth model on a grid of n capital levels. The
// action is the next level, and the reward is the logarithm of consumption.
func buildGrowth(n int) *mdp.Model {
	computeCapital := func(s int) float64 { return 1e-6 + 2*float64(s)/float64(n-1) }
	return buildModel(0.95, n, n, func(s, next int, row *transitionRow) float64 {
		consumption := math.Pow(computeCapital(s), 0.65) - computeCapital(next)
		if consumption <= 0 {
			return 0
		}
		row.addTransition(next, 1)
		return math.Log(consumption)
	})
}

// buildReplacement returns a machine replacement model with n wear levels. Wear increases by up to
// 9 levels per step, and action 1 first resets it to 0.
func buildReplacement(n int) *mdp.Model {
	wearPMF := computeBinomialPMF(9, 0.4)
	return buildModel(0.999, n, 2, func(s, a int, row *transitionRow) float64 {
		s *= 1 - a
		for increment, p := range wearPMF {
			row.addTransition(clampIndex(s+increment, n), p)
		}
		return -float64(s)/1000 - 200*float64(a)
	})
}

// buildSavings returns a consumption-savings model with n wealth levels and 7 income levels. The
// action changes wealth by up to 15 levels.
func buildSavings(n int) *mdp.Model {
	const incomeLevelCount, maxWealthChange = 7, 15
	return buildModel(0.98, n*incomeLevelCount, 2*maxWealthChange+1, func(s, a int, row *transitionRow) float64 {
		wealth, income := s/incomeLevelCount, s%incomeLevelCount
		next := wealth + a - maxWealthChange
		consumption := 0.015*float64(wealth) + float64(4+2*income) - float64(a-maxWealthChange)
		if next < 0 || next >= n || consumption <= 0 {
			return 0
		}
		row.addTransition(next*incomeLevelCount+income, 0.8)
		row.addTransition(next*incomeLevelCount+clampIndex(income-1, incomeLevelCount), 0.1)
		row.addTransition(next*incomeLevelCount+clampIndex(income+1, incomeLevelCount), 0.1)
		return math.Log(consumption)
	})
}

// buildBattery returns an energy storage model with n charge levels. The action buys or sells up
// to 5 units at a price that follows a random walk on 50 levels.
func buildBattery(n int) *mdp.Model {
	const priceLevelCount, maxTradeUnitCount = 50, 5
	priceStepPMF := computeBinomialPMF(4, 0.5)
	return buildModel(0.995, n*priceLevelCount, 2*maxTradeUnitCount+1, func(s, a int, row *transitionRow) float64 {
		purchasedUnitCount, price := a-maxTradeUnitCount, s%priceLevelCount
		charge := s/priceLevelCount + purchasedUnitCount
		if charge < 0 || charge >= n {
			return 0
		}
		for step, p := range priceStepPMF {
			row.addTransition(charge*priceLevelCount+clampIndex(price+step-2, priceLevelCount), p)
		}
		return -float64(purchasedUnitCount*(10+price))/50 - 0.01*float64(purchasedUnitCount*purchasedUnitCount)
	})
}

// buildRouting returns three parallel queues, each with n lengths and a different service rate.
// The action selects the queue for the next arrival.
func buildRouting(n int) *mdp.Model {
	strides, serviceRates := []int{1, n, n * n}, []float64{0.25, 0.18, 0.12}
	return buildModel(0.995, n*n*n, 3, func(s, a int, row *transitionRow) (reward float64) {
		for i, stride := range strides {
			queueLength := s / stride % n
			reward -= 0.1 * float64(queueLength)
			row.addTransition(s-stride*min(queueLength, 1), serviceRates[i])
			if i == a {
				row.addTransition(s+stride*min(n-1-queueLength, 1), 0.45)
			}
		}
		return reward
	})
}

// buildGambler returns the gambler's problem with the target capital goalCapital and a win probability of
// 0.4.
func buildGambler(goalCapital int) *mdp.Model {
	return buildModel(0.999, goalCapital+1, goalCapital/2, func(s, a int, row *transitionRow) float64 {
		switch stake := a + 1; {
		case stake <= min(s, goalCapital-s):
			row.addTransition(s+stake, 0.4)
			row.addTransition(s-stake, 0.6)
			return 0.4 * float64((s+stake)/goalCapital)
		case a == 0:
			row.addTransition(s, 1)
		}
		return 0
	})
}
