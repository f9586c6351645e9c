package diagnose

import (
	"context"
	"fmt"
	"slices"
	"sort"

	"github.com/mdpconform/mdpconform/internal/failure/diagnose/visitation"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/reference"
)

// maxTruncationWork bounds the horizon times the transition count of a counterexample that findTruncationCause tests.
const maxTruncationWork = 20_000

// findSummedStepCount returns the number of steps, below the horizon, whose correct sum explains 99% of the error of x, or 0 if there is none.
func (x visitationSample) findSummedStepCount(ctx context.Context) int {
	if x.Kind != oracle.WrongOccupancy {
		return 0
	}
	policies := x.Query.ListStepPolicies()
	computeDistance := func(stepCount int) float64 {
		d, _ := reference.FiniteHorizonOccupancy(context.WithoutCancel(ctx), x.Query.Model, policies[:stepCount], x.Query.Start) // fails only if canceled
		distance, _ := x.compareWithPrediction(slices.Concat(d...))
		return distance
	}
	// The partial sums increase, so the distance of a partial sum decreases up to its step count, and then increases.
	stepCount := sort.Search(len(policies), func(stepCount int) bool { return computeDistance(stepCount) <= computeDistance(stepCount+1) })
	if computeDistance(stepCount) > x.AbsError/100 {
		return 0
	}
	return stepCount
}

// findTruncationCause returns the cause stops-early if the answer to the first counterexample is the correct sum of fewer steps,
// and so is each incorrect answer to probes with its discount and a longer horizon.
func (e *Experiment) findTruncationCause(ctx context.Context, counterexamples []visitationSample) []Cause {
	q := counterexamples[0].Query
	if q.Horizon*q.CountTransitions() > maxTruncationWork {
		return nil
	}
	stepCount, confirmationCount := counterexamples[0].findSummedStepCount(ctx), 0
	if stepCount == 0 {
		return nil
	}
	for _, probe := range visitation.DrawProbes(e.Contract.Accepts) {
		m, _ := transform.MapRewards(probe.Model, q.Model.Gamma(), func(reward float64) float64 { return reward }) // the rewards are at most 1
		longQuery := &mdp.Query{Op: q.Op, Model: m, Policy: probe.Policies[0], Start: probe.Start, Horizon: 2 * q.Horizon}
		if q.Policies != nil {
			longQuery = transform.RepeatPolicy(longQuery)
		}
		for _, o := range e.sendProbes(ctx, []*mdp.Query{longQuery}, fromGeneric) {
			if (visitationSample{Exchange: o.Exchange}).findSummedStepCount(ctx) > 0 {
				confirmationCount++
			} else if o.isFailure() {
				return nil
			}
		}
	}
	if confirmationCount < minVisitationProbeCount {
		return nil
	}
	message := fmt.Sprintf("The solver stops before the horizon, here after %d of %d steps. The sum may have only rounding error, so disable any convergence threshold or iteration limit.", stepCount, q.Horizon)
	return []Cause{{"stops-early", message, []int{0}}}
}
