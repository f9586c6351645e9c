package triage

import (
	"context"

	"github.com/mdpconform/mdpconform/internal/failure/diagnose"
	"github.com/mdpconform/mdpconform/internal/failure/diagnose/gain"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

func init() { diagnosersByCriterion[mdp.CriterionAverage] = diagnoseAverageFindings }

// diagnoseAverageFindings is diagnoseFindings for the average criterion, which has its own fault models.
func diagnoseAverageFindings(ctx context.Context, solver Solver, c mdp.Contract, findings []*Finding) {
	experiment := &gain.Experiment{Contract: c, SendQuery: func(ctx context.Context, q *mdp.Query) (diagnose.Exchange, bool) {
		e, err := solver.SendWithShortTimeout(ctx, q)
		return e.Exchange, err == nil
	}}
	for _, f := range findings {
		if f.requiredFeatures != "" {
			f.Diagnosis = append(f.Diagnosis, f.requiredFeatures)
		}
		if f.Diagnosis != nil || f.Kind == oracle.Timeout || f.Kind == oracle.Crash { // no fault model is stateful or nondeterministic
			continue
		}
		id, message := experiment.FindCause(ctx, f.Exchange.Exchange)
		if id == "" {
			message = describeRequiredFeatures(ctx, solver.SendWithShortTimeout, 1, c, f.Query)
		} else {
			f.addCause(id)
			f.Signature += " " + id
		}
		if message != "" {
			f.Diagnosis = []string{message}
		}
	}
}
