package certificate

import (
	"math"

	"github.com/mdpconform/mdpconform/mdp"
)

// RefineValues returns componentwise bounds on V^π, or on V* if pi is nil, by one step of iterative
// refinement from estimate. solveModel must enclose the same value function for m with any rewards.
//
// V − estimate is the value function of the shaped model whose rewards are the advantages of estimate.
// The advantages are small, and the rounding error of each depends only on its row. Values are
// monotone in the rewards, so solving with the lower and upper advantage bounds encloses V − estimate.
func RefineValues(m *mdp.Model, pi mdp.Policy, estimate []float64, solveModel func(*mdp.Model) (Enclosure, error)) (Intervals, error) {
	advantage := EncloseAdvantage(m, NewPointIntervals(estimate))
	if pi != nil { // only the mean advantage under pi is small
		advantage = EnclosePolicyMean(m, pi, advantage)
	}
	rowsPerEntry := m.States() * m.Actions() / len(advantage.Mid)
	var bounds [2]Enclosure // lower, upper
	for i, sign := range []float64{-1, 1} {
		sparseModel := m.Sparse()
		sparseModel.OutcomeReward = nil
		sparseModel.Fractions.Reward = nil
		sparseModel.Reward = make([]float64, len(sparseModel.Reward))
		for row := range sparseModel.Reward {
			// The radius is at least one roundoff of the advantage. The factor 3 adds one roundoff
			// for this sum and one for interpreting the result as a decimal.
			sparseModel.Reward[row] = advantage.Mid[row/rowsPerEntry] + 3*sign*advantage.Radius[row/rowsPerEntry]
		}
		shapedModel, err := sparseModel.Model()
		if err != nil { // the advantages are not finite or exceed the reward limit
			return Enclosure{estimate, math.Inf(1)}.ToIntervals(), nil
		}
		bounds[i], err = solveModel(shapedModel)
		if err != nil {
			return Intervals{}, err
		}
	}
	v := NewPointIntervals(make([]float64, len(estimate)))
	for s := range estimate {
		correction := Range{bounds[0].Mid[s] - bounds[0].Radius, bounds[1].Mid[s] + bounds[1].Radius}
		v.Mid[s] = estimate[s] + correction.Mid()
		v.Radius[s] = InflateBound(correction.Width()/2 + 4*unitRoundoff*correction.ComputeMaxNorm() + unitRoundoff*math.Abs(v.Mid[s]))
	}
	return v, nil
}
