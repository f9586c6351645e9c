package properties_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/properties"
	"github.com/mdpconform/mdpconform/reference"
)

func TestRolloutConventions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := mdp.EstimatorConventions{
			Estimator:  rapid.SampledFrom([]mdp.Estimator{"", mdp.NStep, mdp.VTrace}).Draw(t, "estimator"),
			Truncation: rapid.SampledFrom([]mdp.Truncation{"", "terminal", "own_value", "drop", "none"}).Draw(t, "truncation"),
			Layout:     rapid.SampledFrom([]mdp.Layout{"", "next_step", "episode", "padded", "tokens"}).Draw(t, "layout"),
			BothFlags:  rapid.Ptr(rapid.Bool(), true).Draw(t, "both_flags"),
			Gamma:      rapid.Ptr(rapid.Float64Range(0, 1), true).Draw(t, "gamma"),
			MaxSteps:   rapid.Ptr(rapid.IntRange(4, 6), true).Draw(t, "max_steps"),
		}
		r := properties.Rollouts(c, 12, 3).Draw(t, "rollout")
		require.Empty(t, c.DescribeRefusal(r))

		advantages, returns := reference.Estimate(r)
		j, err := oracle.Judge(t.Context(), &mdp.Query{Op: mdp.OpEstimate, Experience: r}, mdp.Claims{}, &mdp.Answer{Advantages: advantages, Returns: returns})
		require.NoError(t, err)
		require.Equal(t, oracle.Pass, j.Verdict, j.Message)
	})
}

func TestRolloutsInvalidArguments(t *testing.T) {
	assert.Panics(t, func() { properties.Rollouts(mdp.EstimatorConventions{}, 0, 1) })
	assert.Panics(t, func() { properties.Rollouts(mdp.EstimatorConventions{Layout: "ring"}, 1, 1) })
}
