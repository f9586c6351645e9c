package properties

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/mdpconform/mdpconform/internal/suite/generate"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

const defaultMaxGamma = 0.99999

// A ModelOption constrains the models that [Models] draws.
type ModelOption func(*generate.Space)

// States limits the number of states to [minCount, maxCount]. The default is 1 to 6.
func States(minCount, maxCount int) ModelOption {
	return func(s *generate.Space) { s.MinStates, s.MaxStates = minCount, maxCount }
}

// Actions limits the number of actions to [minCount, maxCount]. The default is 1 to 4.
func Actions(minCount, maxCount int) ModelOption {
	return func(s *generate.Space) { s.MinActions, s.MaxActions = minCount, maxCount }
}

// Gamma limits the discount factor to [minGamma, maxGamma]. The default is 0 to 0.99999.
func Gamma(minGamma, maxGamma float64) ModelOption {
	return func(s *generate.Space) { s.GammaMin, s.GammaMax = minGamma, maxGamma }
}

// Rewards sets the variables on which a reward may depend. The default is the state and the
// action.
func Rewards(kind mdp.Rewards) ModelOption { return func(s *generate.Space) { s.Rewards = kind } }

// Termination sets the kind of terminated outcomes that a model may have. The default is none.
func Termination(kind mdp.Termination) ModelOption {
	return func(s *generate.Space) { s.Termination = kind }
}

// RewardSign restricts all rewards to sign.
func RewardSign(sign mdp.RewardSign) ModelOption {
	return func(s *generate.Space) { s.RewardSign = sign }
}

// Undiscounted selects models at γ = 1 with the given objective. A model is of the given class if
// the other options permit, and of a subclass otherwise. The models have small integer rewards and
// a zero-reward absorbing state.
func Undiscounted(class mdp.Undiscounted, objective mdp.Objective) ModelOption {
	return func(s *generate.Space) {
		s.GammaMin = 1
		s.GammaMax = 1
		s.Undiscounted = class
		s.Objective = objective
	}
}

// Average selects models of the average criterion, with small integer rewards. A model is of the class structure if it has
// at least 2 states and, for [mdp.WeaklyCommunicating], 2 actions. A policy can be periodic only if periodic is true.
func Average(structure mdp.ChainStructure, periodic bool) ModelOption {
	return func(s *generate.Space) {
		s.Criterion = mdp.CriterionAverage
		s.GammaMin = 1
		s.GammaMax = 1
		s.ChainStructure = structure
		s.Periodic = periodic
	}
}

// Temperature selects models with regularizer, and with a temperature in [minTemperature, maxTemperature].
func Temperature(regularizer mdp.Regularizer, minTemperature, maxTemperature float64) ModelOption {
	return func(s *generate.Space) {
		s.Regularizer = regularizer
		s.TemperatureMin = minTemperature
		s.TemperatureMax = maxTemperature
	}
}

// Within restricts the models to those permitted by accepts. It must be the last option.
func Within(accepts mdp.Accepts) ModelOption {
	return func(s *generate.Space) { *s = s.WithAccepts(accepts) }
}

// Models returns a generator of models that is biased towards edge cases: one state or action;
// deterministic, sparse, dense, periodic, absorbing or disconnected transitions; ties and near
// ties; unavailable actions and repeated successors; and zero, constant, negative, small (below
// 1e-8) or large (at least 1e9) rewards. It panics if no model satisfies opts.
func Models(opts ...ModelOption) *rapid.Generator[*mdp.Model] {
	space := generate.NewSpace(6, 0, defaultMaxGamma)
	for _, opt := range opts {
		opt(&space)
	}
	if space.MinStates < 1 || space.MinStates > space.MaxStates || space.MinActions < 1 || space.MinActions > space.MaxActions ||
		!(space.GammaMin >= 0 && space.GammaMin <= space.GammaMax && (space.GammaMax < 1 || space.GammaMin == 1 && (space.MaxStates > 1 || !space.Criterion.HasGamma()))) {
		panic(fmt.Sprintf("properties: invalid bounds States(%d, %d), Actions(%d, %d), Gamma(%v, %v): "+
			"Models requires 1 ≤ minCount ≤ maxCount and 0 ≤ minGamma ≤ maxGamma < 1, or γ = 1 with at least 2 states",
			space.MinStates, space.MaxStates, space.MinActions, space.MaxActions, space.GammaMin, space.GammaMax))
	}
	if err := (mdp.Contract{Accepts: space.Accepts}).Validate(); err != nil && (!space.Criterion.HasGamma() || space.IsRegularized()) {
		panic("properties: invalid options for Average or Temperature: " + err.Error())
	}
	return rapid.Custom(func(t *rapid.T) *mdp.Model { return space.DrawModel(generate.Sampler{T: t}) })
}

// Policies returns a generator of policies for m: deterministic, uniform, stochastic and nearly
// deterministic.
func Policies(m *mdp.Model) *rapid.Generator[mdp.Policy] {
	return rapid.Custom(func(t *rapid.T) mdp.Policy { return generate.Sampler{T: t}.DrawPolicy(m, true) })
}

// DeterministicPolicies returns a generator of deterministic policies for m.
func DeterministicPolicies(m *mdp.Model) *rapid.Generator[mdp.Policy] {
	return rapid.Custom(func(t *rapid.T) mdp.Policy { return generate.Sampler{T: t}.DrawPolicy(m, false) })
}

// Starts returns a generator of start distributions for m, many of which have zero entries.
func Starts(m *mdp.Model) *rapid.Generator[[]float64] {
	return rapid.Custom(func(t *rapid.T) []float64 { return generate.Sampler{T: t}.DrawStartDistribution(m) })
}

// Values returns a generator of value vectors with the magnitude of the rewards or of the values
// of m.
func Values(m *mdp.Model) *rapid.Generator[[]float64] {
	return rapid.Custom(func(t *rapid.T) []float64 { return generate.Sampler{T: t}.DrawValues(m) })
}

// Occupancies returns a generator of solutions, up to rounding, of the flow constraints of m for
// the start distribution: occupancies of policies, and convex combinations of two occupancies.
func Occupancies(m *mdp.Model, start []float64) *rapid.Generator[[][]float64] {
	return rapid.Custom(func(t *rapid.T) [][]float64 {
		sampler, mixedOccupancy := generate.Sampler{T: t}, m.NewMatrix(0)
		for _, weight := range sampler.DrawDistribution(2, 0) {
			occupancy, _, err := oracle.Occupancy(context.Background(), m, sampler.DrawPolicy(m, true), start, 0)
			if err != nil {
				t.Fatal(err)
			}
			for s := range mixedOccupancy {
				floats.AddScaled(mixedOccupancy[s], weight, occupancy[s])
			}
		}
		return mixedOccupancy
	})
}
