package solvers

import (
	"flag"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/testsupport/soak"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/properties"
)

var visitationCaseCount = flag.Int("visitation-cases", soak.SelectSize(30, properties.DefaultCases), "number of generated cases for each correct solver of finite_horizon_occupancy")

func TestCorrectVisitationSolversPass(t *testing.T) {
	for i, s := range ListCorrectVisitation() {
		t.Run(s.Name, func(t *testing.T) {
			assertPassVerdict(t, s, runCorrectSolver(t, s, uint64(100+i), *visitationCaseCount, correctSolverProfile))
		})
	}
}

func TestFaultyVisitationSolversFail(t *testing.T) {
	for _, s := range ListFaultyVisitation() {
		needsLongHorizon := s.Cause == "" || s.Cause == "stops-early"
		if (needsLongHorizon && !strings.Contains(s.Name, "1e-6") || s.Cause == "policy-shape") && !isSoak { // TestPolicyShapeRestriction has the shapes
			continue
		}
		t.Run(s.Name, func(t *testing.T) {
			suite := limitFailures(getSharedSuite(properties.DefaultSeed), minDetectionCount)
			report, err := conformance.Run(t.Context(), s.Open, suite, conformance.Options{Timeout: time.Minute})
			require.NoError(t, err)
			require.GreaterOrEqual(t, len(report.Failures), minDetectionCount)
			for _, f := range report.Findings {
				assert.Empty(t, oracle.Refusal(t.Context(), s.Contract, f.Example.Query))
				assert.Equal(t, s.Cause, strings.Join(f.Causes, " "), "%s %s", f.Message, f.Diagnosis)
				assert.NotContains(t, strings.Join(f.Diagnosis, " "), "On other models")
			}
			if q := report.Findings[0].Example.Query; !needsLongHorizon {
				assert.LessOrEqual(t, q.Horizon, 3)
				assert.LessOrEqual(t, q.Model.States(), 2)
			}
		})
	}
}

// A solver that fails on an edge case for another reason would hide the loss of its cause.
func TestVisitationSolversAtHorizonZero(t *testing.T) {
	m := mdp.Table{Gamma: 0.5, States: [][]mdp.Action{{mdp.Sure(0, 0)}}}.MustModel()
	for _, s := range ListFaultyVisitation() {
		q := &mdp.Query{Op: mdp.OpFiniteHorizonOccupancy, Model: m, Policy: mdp.Uniform(m), Start: []float64{1}}
		assert.NotPanics(t, func() { s.newInstance()(t.Context(), q) }, s.Name)
	}
}

func TestPolicyShapeRestriction(t *testing.T) {
	for name, expectedShape := range map[string]string{"visitation: stationary only": "stationary", "visitation: per step only": "per_step"} {
		opts := conformance.Options{Timeout: time.Minute, StopOnFailure: true}
		report, err := conformance.Run(t.Context(), FindByName(name).Open, getSharedSuite(properties.DefaultSeed), opts)
		require.NoError(t, err)
		require.NotNil(t, report.Restriction)
		assert.Equal(t, []any{"policy_shape", expectedShape}, []any{report.Restriction.Key, report.Restriction.Value})
		assert.Contains(t, report.Findings[0].Diagnosis[0], `set accepts.policy_shape to "`+expectedShape+`"`)
	}
}
