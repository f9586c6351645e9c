package models

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// A sampler holds the random source and the parameters from which a model family draws a model.
type sampler struct {
	*rand.Rand
	gamma        float64
	nonzeroCount int // the approximate number of nonzero entries in the transition matrix of one policy
}

func drawOption[T any](rng sampler, options ...T) T { return options[rng.IntN(len(options))] }

func (rng sampler) drawUniform(lowerBound, upperBound float64) float64 {
	return lowerBound + (upperBound-lowerBound)*rng.Float64()
}

// modelFamilies lists the generators of random models. Each returns a model and the name of its
// structure.
var modelFamilies = []func(rng sampler) (*mdp.Model, string){
	newLatticeFamily(1), newLatticeFamily(2), newLatticeFamily(3), newLatticeFamily(4),
	drawControlModel, drawFactoredModel, drawInventoryModel, drawLongRowModel,
	drawHubModel, drawClusteredModel, drawLayeredModel, drawRandomGraphModel,
}

// DrawModel returns the random model for seed, with its size multiplied by scale, and its name.
// Consecutive seeds cycle through modelFamilies. The discount and size are random, and the states
// are permuted with probability 1/4.
func DrawModel(seed int, scale float64) (m *mdp.Model, name string) {
	rng := sampler{Rand: rand.New(rand.NewPCG(uint64(seed), 7))}
	rng.gamma = drawOption(rng, 0.9, 0.95, 0.98, 0.99, 0.99, 0.995, 0.999, 0.999, 0.9999)
	// nonzeroCount/(1−γ), which is proportional to the cost of value iteration, is at most 2e8·scale.
	rng.nonzeroCount = int(scale * min(30_000*math.Pow(50, rng.Float64()), 2e8*(1-rng.gamma)))
	m, name = modelFamilies[seed%len(modelFamilies)](rng)
	if rng.IntN(4) == 0 {
		m = permuteStates(m)
		name += ", shuffled"
	}
	return m, fmt.Sprintf("%s, %d×%d, γ %v", name, m.States(), m.Actions(), rng.gamma)
}

// DrawSmallModel returns the random model for seed and its name. The model has at most 2,000 states, a
// discount of at most 0.99999 and a reward scale between 1e-6 and 1e6.
func DrawSmallModel(seed int) (m *mdp.Model, name string) {
	const maxStateCount = 2000
	rng := sampler{Rand: rand.New(rand.NewPCG(uint64(seed), 8))}
	rng.gamma = drawOption(rng, 0, 0.5, 0.9, 0.99, 0.999, 0.999, 0.9999, 0.9999, 0.99999, 0.99999)
	for rng.nonzeroCount = int(math.Pow(20_000, rng.drawUniform(0.2, 1))); m == nil || m.States() > maxStateCount; rng.nonzeroCount /= 2 {
		m, name = modelFamilies[seed%len(modelFamilies)](rng)
	}
	if rng.IntN(4) == 0 {
		m = permuteStates(m)
	}
	rewardScale := drawOption(rng, 1, 1, 1, 1e-6, 1e-3, 1e3, 1e6)
	m, err := transform.MapRewards(m, rng.gamma, func(reward float64) float64 { return rewardScale * reward })
	if err != nil {
		panic(err)
	}
	return m, fmt.Sprintf("seed %d: %s, %d×%d, γ %v, reward scale %v", seed, name, m.States(), m.Actions(), rng.gamma, rewardScale)
}

// drawStateRewards returns stateCount rewards that are uniform random, sinusoidal or sparse.
func (rng sampler) drawStateRewards(stateCount int) []float64 {
	rewards, rewardKind, frequency := make([]float64, stateCount), rng.IntN(3), rng.drawUniform(1, 20)
	for s := range rewards {
		switch rewardKind {
		case 0:
			rewards[s] = rng.Float64()
		case 1:
			rewards[s] = math.Sin(frequency * float64(s) / float64(stateCount))
		default:
			rewards[s] = float64(rng.IntN(200) / 199)
		}
	}
	rewards[rng.IntN(stateCount)] = 1
	return rewards
}

// newLatticeFamily returns a generator of lattices with dimensionCount axes. An action moves along
// one axis, subject to a random slip to any neighbour and a drift in a fixed direction.
func newLatticeFamily(dimensionCount int) func(sampler) (*mdp.Model, string) {
	return func(rng sampler) (*mdp.Model, string) {
		slipProb, driftWeight := drawOption(rng, 0, 0.1, 0.2, 0.4, 0.8), drawOption(rng, 0, 0, 0.1, 0.3)
		isPeriodic, goalCount := rng.IntN(2) == 0, drawOption(rng, 0, 0, 1, 5)
		width := max(2, int(math.Pow(float64(rng.nonzeroCount)/float64(2*dimensionCount), 1/float64(dimensionCount))))
		stateCount := int(math.Pow(float64(width), float64(dimensionCount)))
		findNeighbour := func(s, direction int) int {
			stride := int(math.Pow(float64(width), float64(direction/2)))
			coordinate := s / stride % width
			nextCoordinate := clampIndex(coordinate+direction%2*2-1, width)
			if isPeriodic {
				nextCoordinate = (coordinate + direction%2*2 - 1 + width) % width
			}
			return s + (nextCoordinate-coordinate)*stride
		}
		rewards, isGoal := rng.drawStateRewards(stateCount), map[int]bool{}
		for range goalCount {
			isGoal[rng.IntN(stateCount)] = true
		}
		m := buildModel(rng.gamma, stateCount, 2*dimensionCount, func(s, a int, row *transitionRow) float64 {
			if isGoal[s] {
				row.addTransition(s, 1)
				return 0
			}
			row.addTransition(findNeighbour(s, a), 1-slipProb)
			row.addTransition(findNeighbour(s, 0), driftWeight)
			for direction := range 2 * dimensionCount {
				row.addTransition(findNeighbour(s, direction), slipProb/float64(2*dimensionCount))
			}
			if goalCount > 0 {
				return rewards[s]/4 - 1
			}
			return rewards[s]
		})
		name := fmt.Sprintf("%d-D lattice", dimensionCount)
		if isPeriodic {
			name = fmt.Sprintf("%d-D torus", dimensionCount)
		}
		if goalCount > 0 {
			name += " with goals"
		}
		return m, name
	}
}

// drawControlModel returns a pendulum with a controlled force, discretised in angle and speed by
// bilinear interpolation.
func drawControlModel(rng sampler) (*mdp.Model, string) {
	width, actionCount := max(3, int(math.Sqrt(float64(rng.nonzeroCount)/4))), drawOption(rng, 3, 3, 5, 9)
	timeStep, gravity, maxForce, friction := rng.drawUniform(0.02, 0.15), rng.drawUniform(0, 2), rng.drawUniform(0.3, 2), rng.drawUniform(0, 0.2)
	const maxSpeed = 3
	return buildModel(rng.gamma, width*width, actionCount, func(s, a int, row *transitionRow) float64 {
		angle := 2 * math.Pi * float64(s/width) / float64(width)
		speed := maxSpeed * (2*float64(s%width)/float64(width-1) - 1)
		force := maxForce * (2*float64(a)/float64(actionCount-1) - 1)
		speed += timeStep * (force + gravity*math.Sin(angle) - friction*speed)
		x, xFraction := math.Modf((angle+timeStep*speed)/(2*math.Pi)*float64(width) + float64(width))
		y, yFraction := math.Modf(max(0, min((speed/maxSpeed+1)/2, 1)) * float64(width-1))
		for i, xWeight := range []float64{1 - xFraction, xFraction} {
			for j, yWeight := range []float64{1 - yFraction, yFraction} {
				row.addTransition((int(x)+i)%width*width+clampIndex(int(y)+j, width), xWeight*yWeight)
			}
		}
		return math.Cos(angle) - 0.05*speed*speed - 0.02*force*force
	}), "control"
}

// drawFactoredModel returns a system of components whose wear probability increases with the wear
// level of the preceding component. An action replaces at most one component.
func drawFactoredModel(rng sampler) (*mdp.Model, string) {
	levelCount, componentCount, stateCount := drawOption(rng, 2, 3, 5, 10), 0, 1
	for ; componentCount < 2 || stateCount*levelCount*(componentCount+2) <= rng.nonzeroCount; componentCount++ {
		stateCount *= levelCount
	}
	wearRate, replacementCost := rng.drawUniform(0.05, 0.6), rng.drawUniform(0.2, 3)
	return buildModel(rng.gamma, stateCount, componentCount+1, func(s, a int, row *transitionRow) (reward float64) {
		next, noWearProb, neighbourLevel := s, 1.0, 0
		if stride := int(math.Pow(float64(levelCount), float64(a))); a < componentCount {
			next -= s / stride % levelCount * stride
			reward = -replacementCost
		}
		for stride := 1; stride < stateCount; stride *= levelCount {
			level := next / stride % levelCount
			reward += 1 - float64(s/stride%levelCount)/float64(levelCount-1)
			if wearProb := wearRate / float64(componentCount) * (1 + 0.5*float64(neighbourLevel)/float64(levelCount)); level < levelCount-1 {
				row.addTransition(next+stride, wearProb)
				noWearProb -= wearProb
			}
			neighbourLevel = level
		}
		row.addTransition(next, noWearProb)
		return reward
	}), "factored"
}

// drawInventoryModel returns an inventory model with Markov-modulated demand.
func drawInventoryModel(rng sampler) (*mdp.Model, string) {
	regimeCount, maxDemand, actionCount := drawOption(rng, 1, 3, 10), drawOption(rng, 4, 8, 16), drawOption(rng, 4, 10, 25)
	levelCount, lotSize := max(2, rng.nonzeroCount/(regimeCount*2*maxDemand*(1+actionCount/8))), drawOption(rng, 1, 3, 10)
	orderCost, holdingCost := rng.drawUniform(0, 20), rng.drawUniform(0.001, 0.05)
	demandPMFs := xslices.Map(make([]int, regimeCount), func(int) []float64 { return computeBinomialPMF(maxDemand, rng.drawUniform(0.2, 0.8)) })
	return buildModel(rng.gamma, regimeCount*levelCount, actionCount, func(s, a int, row *transitionRow) (profit float64) {
		regime, stock := s/levelCount, s%levelCount+lotSize*a
		if stock >= levelCount {
			return 0
		}
		for demand, p := range demandPMFs[regime] {
			row.addTransition(regime*levelCount+max(stock-demand, 0), 0.95*p)
			row.addTransition((regime+1)%regimeCount*levelCount+max(stock-demand, 0), 0.05*p)
			profit += 3 * p * float64(min(demand, stock))
		}
		return (profit - float64(lotSize*a) - orderCost*float64(min(a, 1)) - holdingCost*math.Sqrt(float64(stock))) / 10
	}), "inventory"
}

// drawLongRowModel returns a model with up to 2·maxShock + 1 successors per row: a discretised Gaussian centred on
// a state that the action selects.
func drawLongRowModel(rng sampler) (*mdp.Model, string) {
	maxShock, actionCount := drawOption(rng, 20, 50, 150), drawOption(rng, 2, 5, 10)
	stateCount := max(2, rng.nonzeroCount/(2*maxShock))
	rewards, meanReversion := rng.drawStateRewards(stateCount), drawOption(rng, 0, 0.01, 0.2)
	return buildModel(rng.gamma, stateCount, actionCount, func(s, a int, row *transitionRow) float64 {
		control := 2*float64(a)/float64(actionCount-1) - 1
		meanSuccessor := s + int(control*float64(maxShock)/2+meanReversion*float64(stateCount/2-s))
		for shock := -maxShock; shock <= maxShock; shock++ {
			row.addTransition(clampIndex(meanSuccessor+shock, stateCount), math.Exp(-4*float64(shock*shock)/float64(maxShock*maxShock)))
		}
		return rewards[s] - 0.1*control*control
	}), "long rows"
}

// drawHubModel returns a chain in which the state index increases until a random or controlled
// reset to one of hubCount hub states.
func drawHubModel(rng sampler) (*mdp.Model, string) {
	stateCount, hubCount := max(2, rng.nonzeroCount/4), drawOption(rng, 1, 4, 50)
	rewards, resetWeight, resetCost, maxJump := rng.drawStateRewards(stateCount), drawOption(rng, 0.001, 0.02, 0.3), rng.drawUniform(0.5, 10), drawOption(rng, 1, 3, 40)
	return buildModel(rng.gamma, stateCount, 3, func(s, a int, row *transitionRow) float64 {
		hubState := rng.IntN(hubCount) * stateCount / hubCount
		if a == 2 {
			row.addTransition(hubState, 1)
			return -resetCost
		}
		row.addTransition(hubState, resetWeight)
		row.addTransition(s, 0.3)
		row.addTransition(min(s+1+a, stateCount-1), 0.5)
		row.addTransition(min(s+1+rng.IntN(maxJump), stateCount-1), 0.2)
		return rewards[s] - 0.1*float64(a)
	}), "hubs"
}

// drawClusteredModel returns a nearly decomposable model: rapidly mixing clusters with weak
// coupling.
func drawClusteredModel(rng sampler) (*mdp.Model, string) {
	successorCount, couplingWeight := drawOption(rng, 1, 2, 4), drawOption(rng, 1e-2, 1e-3, 1e-5)
	stateCount := max(2, rng.nonzeroCount/(successorCount+1))
	clusterSize := max(1, min(drawOption(rng, 10, 100, 2000), stateCount/2))
	rewards := rng.drawStateRewards(stateCount)
	return buildModel(rng.gamma, stateCount, drawOption(rng, 2, 4), func(s, _ int, row *transitionRow) float64 {
		for range successorCount {
			row.addTransition(min(s/clusterSize*clusterSize+rng.IntN(clusterSize), stateCount-1), 1/float64(successorCount))
		}
		row.addTransition(rng.IntN(stateCount), couplingWeight)
		return rewards[s] + 0.3*rng.Float64()
	}), "clusters"
}

// drawLayeredModel returns a model whose transitions lead from each layer to the next. The last
// layer is absorbing or leads to the first.
func drawLayeredModel(rng sampler) (*mdp.Model, string) {
	successorCount, isCyclic := drawOption(rng, 1, 3, 6), rng.IntN(2) == 0
	stateCount := max(2, rng.nonzeroCount/max(successorCount, 2))
	layerCount := min(drawOption(rng, 12, 100, 1000), stateCount)
	layerSize, bandwidth := stateCount/layerCount, drawOption(rng, 5, stateCount)
	return buildModel(rng.gamma, layerCount*layerSize, drawOption(rng, 2, 4, 8), func(s, _ int, row *transitionRow) float64 {
		if s/layerSize == layerCount-1 && !isCyclic {
			row.addTransition(s, 1)
			return 0
		}
		for range successorCount {
			row.addTransition((s/layerSize+1)%layerCount*layerSize+(s+rng.IntN(bandwidth))%layerSize, rng.ExpFloat64())
		}
		return rng.Float64()
	}), "layers"
}

// drawRandomGraphModel returns a model with uniformly random successors.
func drawRandomGraphModel(rng sampler) (*mdp.Model, string) {
	successorCount := drawOption(rng, 1, 2, 3, 10, 30)
	stateCount := max(2, rng.nonzeroCount/max(successorCount, 3))
	rewards := rng.drawStateRewards(stateCount)
	return buildModel(rng.gamma, stateCount, drawOption(rng, 1, 2, 5, 10), func(s, _ int, row *transitionRow) float64 {
		for range successorCount {
			row.addTransition(rng.IntN(stateCount), rng.ExpFloat64())
		}
		return rewards[s] + 0.3*rng.Float64()
	}), "random graph"
}
