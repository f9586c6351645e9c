package conformance

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/reference"
)

// A hookedSolver is the reference solver, except that it first calls checkModel and returns its error.
type hookedSolver struct {
	accepts    mdp.Accepts
	checkModel func(ctx context.Context, m *mdp.Model) error
}

func (s hookedSolver) Contract() mdp.Contract {
	return mdp.Contract{Ops: []mdp.Op{mdp.OpSolve}, Claims: exactClaims, Accepts: s.accepts}
}

func (s hookedSolver) Answer(ctx context.Context, q *mdp.Query) (*mdp.Answer, error) {
	if err := s.checkModel(ctx, q.Model); err != nil {
		return nil, err
	}
	return reference.Solver{}.Answer(ctx, q)
}

func hasTiedOptimalActions(m *mdp.Model) bool {
	answer, _ := reference.Solver{}.Answer(context.Background(), &mdp.Query{Op: mdp.OpSolve, Model: m})
	return slices.ContainsFunc(reference.Q(m, answer.Values), func(row []float64) bool {
		slices.Sort(row)
		return len(row) > 1 && row[len(row)-1]-row[len(row)-2] < 1e-9
	})
}

func TestTimeoutExplanation(t *testing.T) {
	tiedModel := mdp.Table{Gamma: 0.9, States: [][]mdp.Action{
		{mdp.Sure(2, 1), mdp.Sure(2, 1), mdp.Sure(-3, 2)}, {mdp.Sure(1, 2), mdp.Sure(0, 2), mdp.Sure(0, 2)}, {mdp.Sure(5, 0), mdp.Sure(0, 0), mdp.Sure(1, 0)},
	}}.MustModel()
	for name, test := range map[string]struct {
		shouldBlock         func(*mdp.Model) bool
		expectedActionCount int
		expectedCauses      []string
	}{
		"ties":                          {hasTiedOptimalActions, 2, []string{"cycles-on-ties"}},
		"every model":                   {func(*mdp.Model) bool { return true }, 1, []string{}},
		"tied model of several actions": {func(m *mdp.Model) bool { return m.Actions() > 1 }, 2, []string{}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				solver := hookedSolver{checkModel: func(ctx context.Context, m *mdp.Model) error {
					if test.shouldBlock(m) {
						<-ctx.Done()
					}
					return ctx.Err()
				}}
				tiedCase := NewQueryCase("tied", &mdp.Query{Op: mdp.OpSolve, Model: tiedModel})
				report := runSuite(t, InProcess(solver), newSuite(tiedCase, tiedCase), Options{Timeout: shortTimeout, StopOnFailure: true})
				assert.Equal(t, Counts{Fail: 1}, report.Summary)
				require.Len(t, report.Findings, 1)
				finding := report.Findings[0]
				assert.Contains(t, finding.Message, "The timeout was 40ms.")
				assert.Equal(t, test.expectedCauses, finding.Causes)
				assert.Equal(t, [2]int{1, test.expectedActionCount}, [2]int{finding.Example.Query.Model.States(), finding.Example.Query.Model.Actions()})
			})
		})
	}
}

func TestTimeoutAtLargeRewards(t *testing.T) {
	for _, criterion := range []mdp.Criterion{mdp.CriterionDiscounted, mdp.CriterionAverage} {
		synctest.Test(t, func(t *testing.T) {
			solver := hookedSolver{accepts: mdp.Accepts{Criterion: criterion}, checkModel: func(ctx context.Context, m *mdp.Model) error {
				if m.Stats().MaxReward > 1e6 {
					<-ctx.Done()
				}
				return ctx.Err()
			}}
			q := &mdp.Query{Op: mdp.OpSolve, Model: mdp.Table{Criterion: criterion, States: [][]mdp.Action{{mdp.Sure(1e9, 0)}}}.MustModel()}
			report := runSuite(t, InProcess(solver), newSuite(NewQueryCase("large", q)), Options{Timeout: shortTimeout})
			require.Len(t, report.Findings, 1)
			assert.Contains(t, strings.Join(report.Findings[0].Diagnosis, " "), "rounding error can keep the residual above a stopping threshold", criterion)
		})
	}
}

func TestCrashMessageChangeIsNotNondeterminism(t *testing.T) {
	messages := []string{"The solver closed its stdout before it replied."}
	solver := hookedSolver{checkModel: func(context.Context, *mdp.Model) error {
		messages = append(messages, "The solver exited before it replied.")
		return &solverError{kind: oracle.Crash, message: messages[len(messages)-2]}
	}}
	report := runSuite(t, InProcess(solver), newSizedSuite(3, 0, false), Options{})
	require.Len(t, report.Findings, 1)
	assert.Equal(t, 3, report.Findings[0].Count)
	assert.Equal(t, "The solver exited before it replied.", report.Findings[0].Message)
	for _, message := range report.Findings[0].Diagnosis {
		assert.NotContains(t, message, "between calls")
	}
}

func TestRestrictionIsVerified(t *testing.T) {
	maskedModel := mdp.Table{Gamma: 0.5, States: [][]mdp.Action{{mdp.Sure(1, 0), {}}}}.MustModel()
	maskedCase := NewQueryCase("masked", &mdp.Query{Op: mdp.OpSolve, Model: maskedModel})
	maskedCase.IsSmall = true
	for name, test := range map[string]struct {
		rejectedStateCount int
		expected           *Restriction
	}{
		"one fault":    {0, &Restriction{Key: "unavailable_actions", Value: false, PassCount: 40}},
		"second fault": {faultyStateCount, nil},
	} {
		solver := hookedSolver{mdp.Accepts{UnavailableActions: true, RepeatedSuccessors: true}, func(_ context.Context, m *mdp.Model) error {
			if m.Stats().HasUnavailableActions || m.States() == test.rejectedStateCount {
				return assert.AnError
			}
			return nil
		}}
		suite := func(contract mdp.Contract) Plan {
			plan := newSizedSuite(40, 0, false, 35)(contract)
			plan.Cases = slices.Values(append(slices.Collect(plan.Cases), maskedCase))
			return plan
		}
		assert.Equal(t, test.expected, runSuite(t, InProcess(solver), suite, Options{Only: Patterns{"masked"}}).Restriction, name)
	}
}
