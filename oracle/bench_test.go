package oracle_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/internal/testsupport/models"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

func BenchmarkSolve(b *testing.B) {
	for _, workload := range models.ListClassic() {
		b.Run(workload.Name, func(b *testing.B) {
			m := workload.Build(1)
			for b.Loop() {
				solution, err := oracle.Solve(b.Context(), m, 1e-6)
				require.NoError(b, err)
				require.LessOrEqual(b, solution.ErrorBound, 1e-6)
			}
		})
	}
}

// BenchmarkAfterSolve reports the durations of Judge, Certified.Q and Occupancy relative to the duration of Solve.
func BenchmarkAfterSolve(b *testing.B) {
	for _, workload := range models.ListClassic() {
		b.Run(workload.Name, func(b *testing.B) {
			m := workload.Build(1)
			q, claims := &mdp.Query{Op: mdp.OpSolve, Model: m}, mdp.Claims{Values: mdp.Epsilon, Policy: mdp.Epsilon, Epsilon: 1e-6}
			start := slices.Repeat([]float64{1 / float64(m.States())}, m.States())
			durations := map[string]time.Duration{}
			measureDuration := func(name string, runStep func() error) {
				startTime := time.Now()
				require.NoError(b, runStep())
				durations[name] += time.Since(startTime)
			}
			for b.Loop() {
				var solution oracle.Certified
				measureDuration("solve", func() (err error) {
					solution, err = oracle.Solve(b.Context(), m, 1e-6)
					return err
				})
				measureDuration("judge", func() error {
					j, err := oracle.Judge(b.Context(), q, claims, &mdp.Answer{Values: solution.Values, Policy: mdp.Decision{Actions: solution.Policy}})
					require.Equal(b, oracle.Pass, j.Verdict)
					return err
				})
				measureDuration("q", func() error {
					solution.Q(m)
					return nil
				})
				measureDuration("occupancy", func() error {
					_, errorBound, err := oracle.Occupancy(b.Context(), m, mdp.Deterministic(m, solution.Policy), start, 1e-6)
					require.LessOrEqual(b, errorBound, 1e-6)
					return err
				})
			}
			for _, name := range []string{"judge", "q", "occupancy"} {
				b.ReportMetric(durations[name].Seconds()/durations["solve"].Seconds(), name+"/solve")
			}
		})
	}
}

func BenchmarkExactEvaluate(b *testing.B) {
	for _, stateCount := range []int{30, 100, 200} {
		for _, successorCount := range []int{5, stateCount} {
			b.Run(fmt.Sprintf("%d states, %d successors", stateCount, successorCount), func(b *testing.B) {
				m := oracle.Exact(models.NewGarnet(stateCount, 1, successorCount, 0.99))
				for b.Loop() {
					_, err := m.Evaluate(b.Context(), m.NewDeterministicPolicy(make([]int, stateCount)))
					require.NoError(b, err)
				}
			})
		}
	}
}
