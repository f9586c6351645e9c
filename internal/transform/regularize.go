package transform

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// SetRegularization returns a shallow copy of q whose model has regularization, which may be the zero value.
// It panics if regularization is invalid.
func SetRegularization(q *mdp.Query, regularization mdp.Regularization) *mdp.Query {
	sparseModel := q.Model.Sparse()
	sparseModel.Regularization = regularization
	if sparseModel.OutcomeReward != nil {
		sparseModel.Reward = nil
	}
	m, err := sparseModel.Model()
	if err != nil {
		panic(err)
	}
	return ReplaceModel(q, m)
}

// ClampTemperature returns the temperature of accepts that is nearest to temperature. accepts must have its defaults.
func ClampTemperature(accepts mdp.Accepts, temperature float64) float64 {
	return max(accepts.TemperatureMin, min(temperature, accepts.TemperatureMax))
}

// ScaleQuery returns a deep copy of q whose rewards and input values are mapped by scale, which must be a positive multiple of
// the identity up to rounding. If the caller scales the temperature too, the values are scaled and the policy is unchanged.
func ScaleQuery(q *mdp.Query, scale func(float64) float64) (scaledQuery *mdp.Query, err error) {
	scaledQuery = q.Clone()
	for _, v := range scaledQuery.Vectors(mdp.KindValue) {
		copy(v, xslices.Map(v, scale))
	}
	scaledQuery.Model, err = MapRewards(q.Model, q.Model.Gamma(), scale)
	return scaledQuery, err
}

// ComputeAbsorbingTerms returns the regularization term that each zero-reward absorbing state of q earns at every step,
// under q.Policy or else under the optimal policy. The term of every other state is 0.
func ComputeAbsorbingTerms(q *mdp.Query) []float64 {
	m := q.Model
	return xslices.Map(xslices.ListIndices(m.States()), func(s int) float64 {
		actions := xslices.FilterIndices(m.Actions(), func(a int) bool { return m.Available(s, a) })
		if slices.ContainsFunc(actions, func(a int) bool {
			return slices.ContainsFunc(m.Outcomes(s, a), func(o mdp.Outcome) bool { return o.Prob > 0 && (o.State != s || o.Reward != 0) })
		}) {
			return 0
		}
		maxEntropy := math.Log(float64(len(actions)))
		entropy := maxEntropy
		if q.Policy != nil {
			entropy = stat.Entropy(q.Policy[s])
		}
		if m.Regularizer() == mdp.RegularizerKLUniform {
			entropy -= maxEntropy
		}
		return m.Temperature() * entropy
	})
}

// SubtractStateTerms returns q with terms[s] subtracted from every reward of state s.
func SubtractStateTerms(q *mdp.Query, terms []float64) *mdp.Query {
	return MapOutcomes(q, func(s, _ int, o *mdp.Outcome) { o.Reward -= terms[s] })
}
