// Package learn implements the cases, the shrinking, the diagnosis and the display of the op learn.
package learn

import (
	"fmt"
	"strings"

	"github.com/mdpconform/mdpconform/internal/experience"
	"github.com/mdpconform/mdpconform/internal/numeric/replay"
	"github.com/mdpconform/mdpconform/mdp"
)

// Op implements [experience.Op].
type Op struct{}

func newQuery(script *mdp.Script) *mdp.Query { return &mdp.Query{Op: mdp.OpLearn, Experience: script} }

func getScript(q *mdp.Query) *mdp.Script { return q.Experience.(*mdp.Script) }

// AdaptFixture returns the episodes of q with the update rule of c, or nil if the conventions of c exclude them.
func (Op) AdaptFixture(q *mdp.Query, c mdp.Contract) *mdp.Query {
	q = q.Clone()
	getScript(q).Learner = c.Accepts.Learn.WithDefaults()
	if q.Validate() != nil {
		return nil
	}
	return q
}

// ListFeatures returns the features that separate the update rule of c from the similar rules.
func (Op) ListFeatures(c mdp.Contract) []string {
	learner := c.Accepts.Learn.WithDefaults()
	features := []string{replay.RepeatedUpdate}
	if learner.Algorithm.IsMonteCarlo() {
		return append(features, replay.RepeatedVisit)
	}
	if learner.Termination == mdp.TerminationAny {
		features = append(features, replay.NonzeroTermination)
	}
	if learner.Truncation != mdp.TruncationNone {
		features = append(features, replay.NonzeroTruncation)
	}
	switch learner.Algorithm {
	case mdp.QLearning, mdp.SARSA:
		features = append(features, replay.NonGreedyAction)
	case mdp.ExpectedSARSA:
		features = append(features, replay.UnequalActionValues)
	}
	return features
}

// DetectFeatures returns nil: each feature depends on the actions taken, so the oracle's judgement lists it.
func (Op) DetectFeatures(*mdp.Query) []string { return nil }

// DescribePass states that the learner follows the update rule of c, and lists the conventions of c.
func (Op) DescribePass(c mdp.Contract) string {
	learner := c.Accepts.Learn.WithDefaults()
	var keywords []string
	if learner.Algorithm == mdp.ExpectedSARSA {
		keywords = append(keywords, experience.FormatKeyword("exploration", learner.Exploration))
	}
	keywords = append(keywords, fmt.Sprintf("step_size=%q, initial=%v, termination=%q, truncation=%q",
		learner.StepSize, learner.Initial, learner.Termination, learner.Truncation))
	keywords = append(keywords, experience.ListClaimKeywords(c.GetClaims(mdp.OpLearn))...)
	message := fmt.Sprintf("The learner follows the update rule of %s on the actions that it took, with %s.", learner.Algorithm, strings.Join(keywords, ", "))
	if learner.Algorithm.IsMonteCarlo() && learner.Truncation == mdp.TruncationBootstrap {
		message += " A truncated episode may be bootstrapped, used as it is, or discarded."
	}
	return message + " Its exploration and convergence are not tested."
}
