package learn

import (
	"context"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/experience"
	"github.com/mdpconform/mdpconform/internal/numeric/replay"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

const (
	// maxShortStepCount is the length of the longest script on which all hypotheses are tested.
	maxShortStepCount = 7

	shortProbeCount = 42
	longProbeCount  = 6
	longStepCount   = 30

	// maxSampleCount is the number of failures of the run that a hypothesis must predict.
	maxSampleCount = 12
)

// An experiment sends probes, which are new scripts, to the learner.
type experiment struct {
	learner mdp.Learner
	claims  mdp.Claims
	prober  *experience.Prober
	rng     *rand.Rand

	observations []experience.Exchange // each has a table that was judged
}

// DiagnoseFailures implements [experience.Op]. It names the causes of a hypothesis that predicts failures and every probe,
// unless a hypothesis with other causes also does. Otherwise it lists the properties that all failing scripts have.
func (Op) DiagnoseFailures(ctx context.Context, c mdp.Contract, failures []experience.Exchange, sendProbe experience.ProbeFunc) experience.Diagnosis {
	if failures[0].Kind != oracle.WrongValues {
		return experience.Diagnosis{}
	}
	e := experiment{learner: c.Accepts.Learn.WithDefaults(), claims: c.GetClaims(mdp.OpLearn), prober: experience.NewProber(sendProbe), rng: experience.NewRand("learn")}
	if f := e.findUnmodeledFault(); f != nil {
		return newDiagnosis(hypothesis{*f})
	}
	for i := range shortProbeCount {
		e.addObservation(e.drawProbe(maxShortStepCount - i%maxShortStepCount))
	}
	if len(e.observations) < shortProbeCount/2 {
		return experience.Diagnosis{}
	}
	isLong := func(failure experience.Exchange) bool { return failure.Query.CountTransitions() > maxShortStepCount }
	if !isLong(failures[0]) {
		samples := slices.DeleteFunc(slices.Clone(failures), isLong)
		e.observations = append(samples[:min(len(samples), maxSampleCount)], e.observations...)
		if hypotheses := e.findHypotheses(ctx); hypotheses != nil && experience.FindAlternative(hypotheses) == nil {
			return newDiagnosis(hypotheses[0])
		}
	}
	return experience.Diagnosis{Messages: e.describeConditions(failures)}
}

func newDiagnosis(h hypothesis) experience.Diagnosis {
	return experience.Diagnosis{Causes: h.ListCauseIDs(), Messages: xslices.Map(h, func(f fault) string { return "The learner " + f.message })}
}

func (e *experiment) drawProbe(stepCount int) *mdp.Script {
	return DrawScript(e.rng.IntN, e.learner, Shape{StepCount: stepCount, HasTypicalParameters: true})
}

// sendProbe returns the exchange for script, and whether its table was judged.
func (e *experiment) sendProbe(script *mdp.Script) (experience.Exchange, bool) {
	exchange, isAnswered := e.prober.SendProbe(newQuery(script))
	return exchange, isAnswered && (exchange.Verdict == oracle.Pass || exchange.Kind == oracle.WrongValues)
}

func (e *experiment) addObservation(script *mdp.Script) {
	if exchange, isJudged := e.sendProbe(script); isJudged {
		e.observations = append(e.observations, exchange)
	}
}

func getRecord(exchange experience.Exchange) replay.Record {
	return replay.NewRecord(getScript(exchange.Query), exchange.Answer)
}

// predictsObservations reports whether a learner with the faults of h can return the answer of each of observations.
func (e *experiment) predictsObservations(ctx context.Context, h hypothesis, observations []experience.Exchange) bool {
	claims := e.claims
	if slices.ContainsFunc(h, func(f fault) bool { return f.id == float32Cause }) {
		if slices.ContainsFunc(observations, hasFloat64Entry) {
			return false
		}
		claims.Precision = mdp.Float32
	}
	faults := xslices.Map(h, func(f fault) replay.Fault { return f.Fault })
	return !slices.ContainsFunc(observations, func(exchange experience.Exchange) bool {
		return !replay.CompareRecord(ctx, getRecord(exchange), claims, faults...).IsMatch
	})
}

// hasFloat64Entry reports whether float32 cannot represent some entry of the table of exchange.
func hasFloat64Entry(exchange experience.Exchange) bool {
	isFloat64 := func(x float64) bool { return float64(float32(x)) != x && x != getScript(exchange.Query).Initial }
	return slices.ContainsFunc(slices.Concat(getRecord(exchange).Table...), isFloat64)
}

// findHypotheses returns the hypotheses with the fewest faults that predict e.observations. It prefers a specific fault to a general fault.
func (e *experiment) findHypotheses(ctx context.Context) []hypothesis {
	faults := listFaults(e.learner, getRecord(e.observations[0]), e.observations[0].Answer.Q != nil)
	faults = slices.Concat( // the conventions are last, so that each is the second fault of its pairs
		slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return f.isConvention }),
		slices.DeleteFunc(faults, func(f fault) bool { return !f.isConvention }))
	var candidateGroups []iter.Seq[hypothesis]
	for _, faultCount := range []int{1, 2} {
		for _, isGeneral := range []bool{false, true} {
			candidateGroups = append(candidateGroups, experience.CombineFaults(faults, faultCount, func(h hypothesis) bool {
				return h[0].isGeneral == isGeneral && (len(h) == 1 || h[1].isConvention && h[1].id != h[0].id)
			}))
		}
	}
	shortObservations := e.observations
	for range longProbeCount {
		e.addObservation(e.drawProbe(longStepCount))
	}
	return experience.ConfirmHypotheses(ctx, func(h hypothesis) bool {
		if h[0].isGeneral { // it branches at every step, so a long script exceeds the work limit
			return e.predictsObservations(ctx, h, shortObservations)
		}
		return e.predictsObservations(ctx, h, e.observations)
	}, candidateGroups...)
}

// findUnmodeledFault tests for the causes that have no fault model, on scripts of one terminated step.
func (e *experiment) findUnmodeledFault() *fault {
	const stateCount = 5 // the last state is terminal
	var records []replay.Record
	for state, alpha := range []float64{0.001, 0.002, 0.005, 0.003} {
		step := mdp.Step{Reward: 10 + 2*math.Abs(e.learner.Initial), Next: stateCount - 1, Terminated: true}
		exchange, isJudged := e.sendProbe(&mdp.Script{
			Learner: e.learner, States: stateCount, Actions: 2, Gamma: 0.9, Alpha: alpha, Episodes: []mdp.Episode{{Start: state, Steps: []mdp.Step{step}}},
		})
		if !isJudged {
			return nil
		}
		records = append(records, getRecord(exchange))
	}
	hasPersistentTable, hasExtraUpdates := true, e.learner.StepSize == mdp.StepSizeGiven
	var updateCounts []float64
	for state, record := range records {
		row := record.Table[state]
		if state > 0 {
			previousTable := records[state-1].Table
			hasPersistentTable = hasPersistentTable && !slices.Equal(row, previousTable[state]) &&
				slices.EqualFunc(record.Table[:state], previousTable[:state], slices.Equal)
		}
		// k updates towards reward multiply the distance from it by (1 − α)^k.
		entry, reward := row[min(record.Actions[0][0], len(row)-1)], record.Script.Episodes[0].Steps[0].Reward
		updateCount := math.Log((reward-entry)/(reward-e.learner.Initial)) / math.Log1p(-record.Script.Alpha)
		updateCounts = append(updateCounts, math.Round(updateCount))
		hasExtraUpdates = hasExtraUpdates && updateCounts[state] >= 2 && updateCounts[state] == updateCounts[0] && math.Abs(updateCount-updateCounts[0]) < 1e-4
	}
	switch {
	case hasPersistentTable:
		return &fault{id: "persistent-table", message: "keeps its table between calls, as in a global variable or a mutable default argument."}
	case isRandom(slices.Concat(records[0].Table[1:stateCount-1]...), e.learner.Initial):
		return &fault{id: "random-initial", message: "has unequal values in entries that it never updated, as after a random initialization. Initialize the table to a constant."}
	case hasExtraUpdates:
		return &fault{id: "extra-updates", message: fmt.Sprintf("makes %v updates for one step. The declaration does not apply: "+
			"planning, as in Dyna, and experience replay are other algorithms.", updateCounts[0])}
	}
	return nil
}

// isRandom reports whether entries are distinct, and all differ from initial.
func isRandom(entries []float64, initial float64) bool {
	return !slices.Contains(entries, initial) && len(slices.Compact(slices.Sorted(slices.Values(entries)))) == len(entries)
}

// scriptProperties lists the properties that a failure may require. hasProperty tests step t of episode i.
var scriptProperties = []struct {
	name        string
	hasProperty func(s *mdp.Script, i, t int) bool
}{
	{"a terminated step", func(s *mdp.Script, i, t int) bool { return s.Episodes[i].Steps[t].Terminated }},
	{"a truncated step", func(s *mdp.Script, i, t int) bool { return s.Episodes[i].Steps[t].Truncated }},
	{"a second episode", func(_ *mdp.Script, i, _ int) bool { return i > 0 }},
	{"an episode of several steps", func(_ *mdp.Script, _, t int) bool { return t > 0 }},
	{"a negative reward", func(s *mdp.Script, i, t int) bool { return s.Episodes[i].Steps[t].Reward < 0 }},
	{"a zero reward", func(s *mdp.Script, i, t int) bool { return s.Episodes[i].Steps[t].Reward == 0 }},
	{"a self-loop", func(s *mdp.Script, i, t int) bool { return s.Episodes[i].GetState(t) == s.Episodes[i].Steps[t].Next }},
	{"γ = 0", func(s *mdp.Script, _, _ int) bool { return s.Gamma == 0 }},
	{"γ = 1", func(s *mdp.Script, _, _ int) bool { return s.Gamma == 1 }},
}

// describeConditions lists the properties that every failing script has, and that some passing script lacks.
func (e *experiment) describeConditions(failures []experience.Exchange) []string {
	const minFailureCount = 8
	var passingProbes []experience.Exchange
	for _, exchange := range e.observations {
		if exchange.Verdict == oracle.Pass {
			passingProbes = append(passingProbes, exchange)
		} else if !slices.ContainsFunc(failures, func(failure experience.Exchange) bool { return failure.Query == exchange.Query }) {
			failures = append(slices.Clip(failures), exchange)
		}
	}
	if stepCount := failures[0].Query.CountTransitions(); stepCount > maxShortStepCount {
		return []string{fmt.Sprintf("The shortest failing script that was found has %d steps. Check for a step size schedule, a periodic update or a step limit. "+
			"With a replay buffer or a target table, the declaration does not apply.", stepCount)}
	}
	var names []string
	for _, property := range scriptProperties {
		lacksProperty := func(exchange experience.Exchange) bool {
			s := getScript(exchange.Query)
			for i, episode := range s.Episodes {
				for t := range episode.Steps {
					if property.hasProperty(s, i, t) {
						return false
					}
				}
			}
			return true
		}
		if !slices.ContainsFunc(failures, lacksProperty) && slices.ContainsFunc(passingProbes, lacksProperty) {
			names = append(names, property.name)
		}
	}
	if names == nil || len(failures) < minFailureCount {
		return []string{fmt.Sprintf("No cause was confirmed. The learner passed %d of %d new scripts.", len(passingProbes), len(e.observations))}
	}
	return []string{fmt.Sprintf("No cause was confirmed. All %d failing scripts have %s.", len(failures), strings.Join(names, " and "))}
}
