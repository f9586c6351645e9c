package triage

import (
	"context"
	"slices"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/failure/diagnose"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// diagnosersByCriterion replaces the faults of the backup for a criterion without action values. The criterion's file adds its entry.
var diagnosersByCriterion = map[mdp.Criterion]func(context.Context, Solver, mdp.Contract, []*Finding){}

// diagnoseFindings runs one experiment for all findings. A finding gets the causes that explain its counterexample or,
// if there is none, what is known about the counterexample. The first finding also gets the causes that only the probes revealed.
func (modelAnalyzer) diagnoseFindings(ctx context.Context, solver Solver, c mdp.Contract, findings []*Finding) {
	if !c.Accepts.Criterion.HasActionValues() {
		if addDiagnoses, ok := diagnosersByCriterion[c.Accepts.Criterion]; ok {
			addDiagnoses(ctx, solver, c, findings)
		}
		return
	}
	experiment := &diagnose.Experiment{Contract: c, SendQuery: func(ctx context.Context, q *mdp.Query) (diagnose.Exchange, bool) {
		e, err := solver.SendWithShortTimeout(ctx, q)
		return e.Exchange, err == nil
	}}
	causes := experiment.FindCauses(ctx,
		xslices.Map(findings, func(f *Finding) diagnose.Exchange { return f.Exchange.Exchange }),
		slices.Concat(xslices.Map(findings, func(f *Finding) []diagnose.Exchange { return f.samples })...))
	for i, f := range findings {
		isFlaky := f.Diagnosis != nil
		var messages []string
		for _, cause := range causes {
			if slices.Contains(cause.ExplainedIndices, i) {
				messages = append(messages, cause.Message)
				f.addCause(cause.ID)
			}
		}
		isExplained := messages != nil
		if isExplained && f.Causes != nil {
			f.Signature += " " + f.Causes[0]
		}
		for _, cause := range causes {
			if i == 0 && len(cause.ExplainedIndices) == 0 {
				messages = append(messages, "On other models, "+strings.ToLower(cause.Message[:1])+cause.Message[1:])
				f.addCause(cause.ID)
			}
		}
		if isExplained && f.Measured != nil {
			f.Log = ""
		}
		if !isExplained {
			messages = append(messages, diagnose.DescribeAnswer(ctx, f.Exchange.Exchange, c.GetClaims(f.Query.Op)), f.requiredFeatures)
		}
		if !isExplained && !isFlaky && f.Kind != oracle.Timeout && f.Kind != oracle.Crash {
			messages = append(messages, describeRequiredFeatures(ctx, solver.SendWithShortTimeout, 1, c, f.Query))
		}
		f.Diagnosis = slices.DeleteFunc(append(messages, f.Diagnosis...), func(message string) bool { return message == "" })
	}
}

func (f *Finding) addCause(id string) {
	if id != "" && !slices.Contains(f.Causes, id) {
		f.Causes = append(f.Causes, id)
	}
}
