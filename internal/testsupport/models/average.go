package models

import (
	"math"
	"math/rand/v2"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// ListAverage returns models of the average criterion with about a million transitions at scale 1. Each seed gives other parameters.
func ListAverage(seed uint64) []Workload {
	newWorkload := func(name string, build func(rng *rand.Rand, scale float64) *mdp.Model) Workload {
		return Workload{name, func(scale float64) *mdp.Model {
			return ToAverage(build(rand.New(rand.NewPCG(seed, 0)), scale))
		}}
	}
	return []Workload{
		newWorkload("random", func(rng *rand.Rand, scale float64) *mdp.Model { return buildLayeredModel(rng, scale, 1, 1) }),
		newWorkload("periodic", func(rng *rand.Rand, scale float64) *mdp.Model {
			return buildLayeredModel(rng, scale, 2+rng.IntN(11), 1)
		}),
		newWorkload("multichain", func(rng *rand.Rand, scale float64) *mdp.Model { return buildLayeredModel(rng, scale, 1, 3+rng.IntN(6)) }),
		newWorkload("tandem queue", buildAverageQueues),
		newWorkload("inventory", buildAverageInventory),
		newWorkload("maintenance", buildAverageMaintenance),
		newWorkload("seasonal queue", buildSeasonalQueue),
		newWorkload("navigation", buildNavigation),
	}
}

// ToAverage returns m with the average criterion. It panics if m has a terminated outcome.
func ToAverage(m *mdp.Model) *mdp.Model {
	rows := m.Sparse()
	rows.Criterion, rows.Gamma = mdp.CriterionAverage, 1
	m, err := rows.Model()
	if err != nil {
		panic(err)
	}
	return m
}

// buildSeasonalQueue returns a queue with four service rates, whose arrival rate has a period. It mixes slowly.
func buildSeasonalQueue(rng *rand.Rand, scale float64) *mdp.Model {
	period := 12 + rng.IntN(40)
	capacity := max(2, int(84_000*scale)/period)
	return buildModel(1, period*capacity, 4, func(s, a int, row *transitionRow) float64 {
		season, length := s/capacity, s%capacity
		emptyState := (season + 1) % period * capacity
		row.addTransition(emptyState+clampIndex(length+1, capacity), 0.2+0.1*float64(season)/float64(period))
		row.addTransition(emptyState+length, 0.3)
		row.addTransition(emptyState+clampIndex(length-1, capacity), 0.3+0.2*float64(a))
		return -0.001*float64(length) - 0.1*float64(a*a)
	})
}

// buildNavigation returns a slippery grid whose only reward is in its last state, which leads back to the first state.
func buildNavigation(rng *rand.Rand, scale float64) *mdp.Model {
	sideLength, slipProb := max(2, int(290*math.Sqrt(scale))), 0.05+0.1*rng.Float64()
	moves := [4][2]int{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}
	return buildModel(1, sideLength*sideLength, len(moves), func(s, a int, row *transitionRow) float64 {
		if s == sideLength*sideLength-1 {
			row.addTransition(0, 1)
			return 100
		}
		for rotation, prob := range []float64{1 - 2*slipProb, slipProb, 0, slipProb} {
			move := moves[(a+rotation)%len(moves)]
			row.addTransition(clampIndex(s/sideLength+move[0], sideLength)*sideLength+clampIndex(s%sideLength+move[1], sideLength), prob)
		}
		return 0
	})
}

// buildLayeredModel returns blockCount random blocks, in each of which every transition enters the next of period layers.
// In one state out of 100, action 0 enters the next block instead.
func buildLayeredModel(rng *rand.Rand, scale float64, period, blockCount int) *mdp.Model {
	const actionCount, successorCount = 4, 5
	layerSize := max(1, int(50_000*scale)/period/blockCount)
	blockSize := layerSize * period
	blockRewards := xslices.Map(make([]int, blockCount), func(int) float64 { return rng.Float64() })
	return buildModel(1, blockSize*blockCount, actionCount, func(s, a int, row *transitionRow) float64 {
		block := s / blockSize
		if a == 0 && s%100 == 0 {
			block = min(block+1, blockCount-1)
		}
		for range successorCount {
			row.addTransition(block*blockSize+(s/layerSize+1)%period*layerSize+rng.IntN(layerSize), 0.05+rng.Float64())
		}
		return blockRewards[s/blockSize] + rng.Float64()
	})
}

// buildAverageQueues returns two uniformized queues in series with holding costs, and three service rates for the first queue.
func buildAverageQueues(rng *rand.Rand, scale float64) *mdp.Model {
	sideLength, arrivalRate := max(2, int(290*math.Sqrt(scale))), 0.12+0.06*rng.Float64()
	return buildModel(1, sideLength*sideLength, 3, func(s, a int, row *transitionRow) float64 {
		first, second, serviceRate := s/sideLength, s%sideLength, 0.2+0.1*float64(a)
		row.addTransition(clampIndex(first+1, sideLength)*sideLength+second, arrivalRate)
		row.addTransition(clampIndex(first-1, sideLength)*sideLength+clampIndex(second+min(first, 1), sideLength), serviceRate)
		row.addTransition(first*sideLength+clampIndex(second-1, sideLength), 0.4)
		row.addTransition(s, 0.6-arrivalRate-serviceRate)
		return -0.01*float64(first+2*second) - 0.05*float64(a*a)
	})
}

// buildAverageInventory returns an inventory with lost sales, a fixed ordering cost and 25 order sizes.
func buildAverageInventory(rng *rand.Rand, scale float64) *mdp.Model {
	const maxDemand, batchSize = 40, 5
	capacity, fixedCost := max(2, int(1000*scale)), 20+40*rng.Float64()
	return buildModel(1, capacity, 25, func(s, a int, row *transitionRow) float64 {
		stock := clampIndex(s+batchSize*a, capacity)
		reward := -fixedCost*float64(min(a, 1)) - float64(batchSize*a) - 0.2*float64(stock)
		for demand := range maxDemand {
			row.addTransition(clampIndex(stock-demand, capacity), 1)
			reward += 4 * float64(min(stock, demand)) / maxDemand
		}
		return reward
	})
}

// buildAverageMaintenance returns four machines that wear at random. An action replaces at most one of them.
func buildAverageMaintenance(rng *rand.Rand, scale float64) *mdp.Model {
	const machineCount = 4
	levelCount, wearProb := max(2, int(14.5*math.Pow(scale, 0.25))), 0.1+0.1*rng.Float64()
	levels := make([]int, machineCount)
	return buildModel(1, levelCount*levelCount*levelCount*levelCount, machineCount+1, func(s, a int, row *transitionRow) (reward float64) {
		decodeDigits(s, levelCount, levels)
		if a < machineCount {
			levels[a] = 0
			reward = -8
		}
		row.addTransition(encodeDigits(levels, levelCount), 1-machineCount*wearProb)
		for i, level := range levels {
			reward += 1 - float64(level*level)/float64(levelCount*levelCount)
			levels[i] = clampIndex(level+1, levelCount)
			row.addTransition(encodeDigits(levels, levelCount), wearProb)
			levels[i] = level
		}
		return reward
	})
}
