package reference_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/reference"
)

// buildBandit returns one state whose available actions have the rewards offset and offset + τ ln 3, so that
// the softmax policy is (1/4, 3/4), and the log-sum-exp is offset + τ ln 4.
func buildBandit(offset, temperature float64, regularizer mdp.Regularizer) *mdp.Model {
	return mdp.Table{Gamma: 0.5, Temperature: temperature, Regularizer: regularizer, States: [][]mdp.Action{
		{mdp.Sure(offset, 0), {}, mdp.Sure(offset+temperature*math.Log(3), 0)},
	}}.MustModel()
}

func TestSoftSolversOnBandit(t *testing.T) {
	const temperature = 0.25
	for regularizer, logSum := range map[mdp.Regularizer]float64{mdp.RegularizerEntropy: math.Log(4), mdp.RegularizerKLUniform: math.Log(2)} {
		for _, offset := range []float64{0, 1000, -1000} { // exp(±4000) is outside the range of float64
			m, stepValue := buildBandit(offset, temperature, regularizer), offset+temperature*logSum
			valueIterationSolution, err := reference.SoftValueIteration(t.Context(), m, 1e-10)
			require.NoError(t, err)
			policyIterationSolution, err := reference.SoftPolicyIteration(t.Context(), m)
			require.NoError(t, err)
			for _, solution := range []reference.SoftSolution{valueIterationSolution, policyIterationSolution} {
				assert.InDelta(t, 2*stepValue, solution.Values[0], 1e-10)
				assert.InDeltaSlice(t, []float64{0.25, 0, 0.75}, solution.Policy[0], 1e-10)
			}
			v, policies, err := reference.SoftBackwardInduction(t.Context(), m, 2, []float64{8})
			require.NoError(t, err)
			assert.InDelta(t, 1.5*stepValue+2, v[0], 1e-10)
			assert.InDeltaSlice(t, []float64{0.25, 0, 0.75}, policies[1][0], 1e-10)
		}
	}
}

func TestSoftEvaluationStopsAtTermination(t *testing.T) {
	terminatingAction := mdp.Action{Outcomes: []mdp.Outcome{{Prob: 1, Reward: 1, Terminated: true}}}
	m := mdp.Table{Gamma: 0.9, Temperature: 2, States: [][]mdp.Action{{terminatingAction, terminatingAction}}}.MustModel()
	v, err := reference.EvaluateLinear(t.Context(), m, mdp.Uniform(m))
	require.NoError(t, err)
	assert.InDelta(t, 1+2*math.Ln2, v[0], 1e-14)
}

func TestEndStatePreservesSoftValues(t *testing.T) {
	terminatingAction := mdp.Action{Outcomes: []mdp.Outcome{{Prob: 1, Terminated: true}}}
	// x = exp(γV/τ) solves x² = 1 + x under entropy, and x² = (1 + x)/2 under kl_uniform.
	for regularizer, expected := range map[mdp.Regularizer]float64{mdp.RegularizerEntropy: 4 * math.Log(math.Phi), mdp.RegularizerKLUniform: 0} {
		m := mdp.Table{Gamma: 0.5, Temperature: 2, Regularizer: regularizer, States: [][]mdp.Action{{terminatingAction, mdp.Sure(0, 0)}}}.MustModel()
		solution, err := reference.SoftPolicyIteration(t.Context(), m.WithEndState())
		require.NoError(t, err)
		assert.InDeltaSlice(t, []float64{expected, 0}, solution.Values, 1e-12)
	}
}

func TestHardSolversRefuseTemperature(t *testing.T) {
	ctx, m := t.Context(), buildBandit(0, 1, "")
	getError := func(_ any, err error) error { return err }
	_, _, inductionErr := reference.BackwardInduction(ctx, m, 1, []float64{0})
	for i, err := range []error{
		getError(reference.ValueIteration(ctx, m, 1e-6)),
		getError(reference.GaussSeidel(ctx, m, 1e-6)),
		getError(reference.PolicyIteration(ctx, m)),
		getError(reference.ModifiedPolicyIteration(ctx, m, 1e-6, 2)),
		getError(reference.Enumerate(ctx, m)),
		getError(reference.DualLP(ctx, m)),
		getError(reference.PrimalLP(ctx, m, []float64{1})),
		getError(reference.TotalValueIteration(ctx, m, 1e-6)),
		getError(reference.TotalPolicyIteration(ctx, m)),
		inductionErr,
	} {
		assert.ErrorContains(t, err, "temperature 1", "solver %d", i)
	}
}
