package conformance

import (
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/internal/testsupport/models"
	"github.com/mdpconform/mdpconform/internal/testsupport/soak"
	"github.com/mdpconform/mdpconform/mdp"
)

// TestMain runs the test binary as a mock solver if behaviorEnvVar is set.
func TestMain(m *testing.M) {
	if behavior := os.Getenv(behaviorEnvVar); behavior != "" {
		runMockProcess(behavior)
		return
	}
	os.Exit(m.Run())
}

var (
	isSoakEnabled = soak.IsEnabled()
	exactClaims   = mdp.Claims{Values: mdp.Exact, Policy: mdp.Exact}
)

// newSolveQuery returns a query on a deterministic model with two actions and γ = 0.5.
func newSolveQuery(stateCount int) *mdp.Query {
	return &mdp.Query{Op: mdp.OpSolve, Model: models.NewGarnet(stateCount, 2, 1, 0.5)}
}

// newSuite returns a suite of cases, without coverage bins.
func newSuite(cases ...Case) Suite {
	return func(mdp.Contract) Plan { return Plan{Cases: slices.Values(cases), CaseCount: len(cases)} }
}

// runSuite calls [Run] and requires that it returns no error.
func runSuite(t *testing.T, opener Opener, suite Suite, opts Options) *Report {
	t.Helper()
	report, err := Run(t.Context(), opener, suite, opts)
	require.NoError(t, err)
	return report
}
