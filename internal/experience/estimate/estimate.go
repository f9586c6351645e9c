// Package estimate implements [experience.Op] for the op estimate: the rollouts that are generated,
// their shrinking and display, and the causes of incorrect returns and advantages.
package estimate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mdpconform/mdpconform/internal/experience"
	"github.com/mdpconform/mdpconform/mdp"
)

// Op implements [experience.Op].
type Op struct{}

func getConventions(c mdp.Contract) mdp.EstimatorConventions {
	return c.Accepts.Estimate.WithDefaults()
}

// AdaptFixture implements [experience.Op]. The rollout of a fixture is sent unchanged or not at all.
func (Op) AdaptFixture(q *mdp.Query, c mdp.Contract) *mdp.Query {
	if c.Refusal(q) != "" {
		return nil
	}
	return q
}

func hasStep(r *mdp.Rollout, predicate func(flags) bool) bool {
	for t := range r.CountRows() {
		for b := range r.CountColumns() {
			if predicate(getFlags(r, t, b)) {
				return true
			}
		}
	}
	return false
}

func formatFlagFeature(f flags) string { return "estimate: " + flagNames[f] }

const (
	longFeature = "estimate: long rollouts"
	minLongRows = 1000
)

// ListFeatures implements [experience.Op].
func (Op) ListFeatures(contract mdp.Contract) (names []string) {
	c := getConventions(contract)
	for _, f := range listEndFlags(c) {
		names = append(names, formatFlagFeature(f))
	}
	if c.Layout != mdp.LayoutStream && c.Layout != mdp.LayoutEpisode {
		names = append(names, formatFlagFeature(masked))
	}
	if limitRows(c, minLongRows) == minLongRows {
		names = append(names, longFeature)
	}
	return names
}

// DetectFeatures implements [experience.Op].
func (Op) DetectFeatures(q *mdp.Query) (names []string) {
	r := getRollout(q)
	for _, f := range []flags{terminated, truncated, bothFlags, masked} {
		if hasStep(r, func(stepFlags flags) bool { return stepFlags == f }) {
			names = append(names, formatFlagFeature(f))
		}
	}
	if r.CountRows() >= minLongRows {
		names = append(names, longFeature)
	}
	return names
}

// DescribePass implements [experience.Op]. It spells each convention as a keyword of assert_estimator.
func (Op) DescribePass(contract mdp.Contract) string {
	c := getConventions(contract)
	keywords := []string{experience.FormatKeyword("layout", c.Layout), experience.FormatKeyword("truncation", mdp.TruncationNone)}
	if c.AllowsTruncation() {
		keywords = append(keywords[:1], experience.FormatKeyword("truncation", c.Truncation), experience.FormatKeyword("both_flags", c.AllowsBothFlags()))
	}
	if c.Estimator == mdp.VTrace || c.VTraceAdvantage != mdp.VTraceAdvantageLambda {
		keywords = append(keywords, experience.FormatKeyword("vtrace_advantage", c.VTraceAdvantage))
	}
	keywords = slices.Concat(
		keywords, formatOptionalKeyword("gamma", c.Gamma), formatOptionalKeyword("lambda_", c.Lambda), formatOptionalKeyword("n", c.N),
		formatOptionalKeyword("rho_bar", c.RhoBar), formatOptionalKeyword("c_bar", c.CBar), formatOptionalKeyword("max_steps", c.MaxSteps),
		experience.ListClaimKeywords(contract.GetClaims(mdp.OpEstimate)),
	)
	return fmt.Sprintf("The estimator computes %s on these cases, under %s.", c.Estimator, strings.Join(keywords, ", "))
}

func formatOptionalKeyword[T any](name string, value *T) []string {
	if value == nil {
		return nil
	}
	return []string{experience.FormatKeyword(name, *value)}
}
