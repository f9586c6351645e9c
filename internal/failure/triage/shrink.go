package triage

import (
	"cmp"
	"hash/maphash"
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// maxExhaustiveCount is the largest number of states, actions or rows that the shrinker edits individually.
const maxExhaustiveCount = 24

// A shrinker minimizes a failing query greedily, with edits that are specific to MDPs.
type shrinker struct {
	smallestQuery *mdp.Query // the smallest failing query so far
	accepts       mdp.Accepts
	hasBudget     func() bool
	isFailing     func(*mdp.Query) bool
	isVisited     map[uint64]bool // keyed by the hash of a query's JSON
	hashSeed      maphash.Seed
}

func newShrinker(q *mdp.Query, accepts mdp.Accepts, hasBudget func() bool, isFailing func(*mdp.Query) bool) *shrinker {
	s := &shrinker{smallestQuery: q, accepts: accepts, hasBudget: hasBudget, isFailing: isFailing, isVisited: map[uint64]bool{}, hashSeed: maphash.MakeSeed()}
	s.markVisited(q)
	return s
}

// minimizeQuery calls isFailing on simplifications of q, and continues from each for which it returns true.
// It stops at a local minimum, or when hasBudget returns false. It passes no query twice, and no invalid query.
func minimizeQuery(q *mdp.Query, accepts mdp.Accepts, hasBudget func() bool, isFailing func(*mdp.Query) bool) {
	s := newShrinker(q, accepts, hasBudget, isFailing)
	s.tryEdit(func(e *queryEditor) { e.Labels = mdp.Labels{} })
	for previousQuery := (*mdp.Query)(nil); previousQuery != s.smallestQuery && hasBudget(); {
		previousQuery = s.smallestQuery
		s.removeStates()
		s.removeActions()
		s.simplifyRows()
		s.simplifyOutcomes()
		s.simplifyDiscount()
		s.simplifyTemperature()
		s.simplifyInputs()
		s.simplifyRewards()
	}
}

// tryEdit applies edit to a copy of s.smallestQuery. If the copy is valid, new and failing, it replaces s.smallestQuery and tryEdit returns true.
func (s *shrinker) tryEdit(edit func(*queryEditor)) bool {
	if !s.hasBudget() {
		return false
	}
	q, err := editQuery(s.smallestQuery, edit)
	if err != nil || !s.markVisited(q) || !s.isFailing(q) {
		return false
	}
	s.smallestQuery = q
	return true
}

func (s *shrinker) markVisited(q *mdp.Query) (isNew bool) {
	queryJSON, _ := q.MarshalJSON() // never fails
	hash := maphash.Bytes(s.hashSeed, queryJSON)
	isNew = !s.isVisited[hash]
	s.isVisited[hash] = true
	return isNew
}

// removeChunks calls tryRemove on halves of a list, then on quarters, and so on, as in delta debugging. Above maxExhaustiveCount elements it
// stops after three rejected chunks of each size, since a failure that depends on the length rejects every chunk.
func removeChunks(getLength func() int, tryRemove func(startIndex, endIndex int) bool) {
	for chunkSize := (getLength() + 1) / 2; chunkSize > 0; chunkSize /= 2 {
		rejectionCount := 0
		for endIndex := getLength(); endIndex > 0 && getLength() > 1 && (rejectionCount < 3 || getLength() <= maxExhaustiveCount); endIndex = min(endIndex-chunkSize, getLength()) {
			if startIndex := max(endIndex-chunkSize, 0); endIndex-startIndex == getLength() || !tryRemove(startIndex, endIndex) {
				rejectionCount++
			}
		}
	}
}

func (s *shrinker) countStates() int  { return s.smallestQuery.Model.States() }
func (s *shrinker) countActions() int { return s.smallestQuery.Model.Actions() }

func (s *shrinker) removeStates() {
	removeChunks(s.countStates, func(startIndex, endIndex int) bool {
		for _, mode := range []redirectionMode{redirectToSelf, redirectToSuccessor, redirectWithReward} {
			if isAccepted := s.tryEdit(func(e *queryEditor) { e.removeStates(startIndex, endIndex, mode) }); isAccepted || s.countStates() > maxExhaustiveCount {
				return isAccepted
			}
		}
		return false
	})
}

func (s *shrinker) removeActions() {
	removeChunks(s.countActions, func(startIndex, endIndex int) bool {
		return s.tryEdit(func(e *queryEditor) { e.removeActions(startIndex, endIndex) })
	})
}

// A rowEdit simplifies the outcomes of one state-action pair. It may modify outcomes in place.
type rowEdit func(outcomes []mdp.Outcome) []mdp.Outcome

// tryRowRange tries edit on the available rows startIndex ≤ rowIndex < endIndex, in state-major order.
func (s *shrinker) tryRowRange(startIndex, endIndex int, edit rowEdit) bool {
	return s.tryEdit(func(e *queryEditor) {
		for rowIndex := startIndex; rowIndex < endIndex; rowIndex++ {
			if action := &e.States[rowIndex/s.countActions()][rowIndex%s.countActions()]; action.Outcomes != nil {
				action.Outcomes = edit(action.Outcomes)
			}
		}
	})
}

// tryRowBlocks tries edit on all rows. If that is rejected and there are at most maxExhaustiveCount rows,
// it tries edit on each block of blockSize rows.
func (s *shrinker) tryRowBlocks(blockSize int, edit rowEdit) {
	rowCount := s.countStates() * s.countActions()
	if !s.tryRowRange(0, rowCount, edit) && rowCount <= maxExhaustiveCount {
		for rowIndex := 0; rowIndex < rowCount; rowIndex += blockSize {
			s.tryRowRange(rowIndex, rowIndex+blockSize, edit)
		}
	}
}

// simplifyRows reduces rows to their most or least probable outcome or to their first half, and makes them uniform.
func (s *shrinker) simplifyRows() {
	compareProbabilities := func(a, b mdp.Outcome) int { return cmp.Compare(a.Prob, b.Prob) }
	s.tryRowBlocks(1, func(outcomes []mdp.Outcome) []mdp.Outcome {
		return setUniformProbabilities([]mdp.Outcome{slices.MaxFunc(outcomes, compareProbabilities)})
	})
	s.tryRowBlocks(1, func(outcomes []mdp.Outcome) []mdp.Outcome {
		return setUniformProbabilities([]mdp.Outcome{slices.MinFunc(outcomes, compareProbabilities)})
	})
	s.tryRowBlocks(1, func(outcomes []mdp.Outcome) []mdp.Outcome {
		if len(outcomes) > 2 {
			return setUniformProbabilities(outcomes[:(len(outcomes)+1)/2])
		}
		return outcomes
	})
	s.tryRowBlocks(1, setUniformProbabilities)
}

func setUniformProbabilities(outcomes []mdp.Outcome) []mdp.Outcome {
	return transform.EditRow(outcomes, func(o *mdp.Outcome) { o.Prob = 1 / float64(len(outcomes)) })
}

// simplifyOutcomes removes the terminated flags and the per-outcome rewards that the failure does not depend on.
func (s *shrinker) simplifyOutcomes() {
	if stats := s.smallestQuery.Model.Stats(); !stats.HasTermination && !stats.HasOutcomeRewards {
		return
	}
	s.tryRowBlocks(1, func(outcomes []mdp.Outcome) []mdp.Outcome {
		return transform.EditRow(outcomes, func(o *mdp.Outcome) { o.Terminated = false })
	})
	s.tryRowBlocks(1, func(outcomes []mdp.Outcome) []mdp.Outcome {
		return transform.EditRow(outcomes, func(o *mdp.Outcome) { o.Reward = outcomes[0].Reward })
	})
	for i := range min(s.smallestQuery.Model.Stats().MaxRowLength, 4) {
		s.tryRowBlocks(1, func(outcomes []mdp.Outcome) []mdp.Outcome {
			if len(outcomes) > max(i, 1) {
				return setUniformProbabilities(slices.Delete(outcomes, i, i+1))
			}
			return outcomes
		})
		s.tryRowBlocks(1, func(outcomes []mdp.Outcome) []mdp.Outcome {
			if i < len(outcomes) {
				outcomes[i].Reward = 0
			}
			return outcomes
		})
	}
}

// simplifyDiscount tries only lower discounts, since a higher discount increases the solver's iteration count.
func (s *shrinker) simplifyDiscount() {
	for _, gamma := range []float64{0.5, 0.9, 0.99, 0.999} {
		if gamma >= s.smallestQuery.Model.Gamma() || s.tryEdit(func(e *queryEditor) { e.Gamma = gamma }) {
			return
		}
	}
}

// simplifyTemperature moves the temperature toward 1 inside s.accepts, or else rounds it. It tries each temperature
// alone, and with the rewards and the input values scaled by the same factor.
func (s *shrinker) simplifyTemperature() {
	oldTemperature := s.smallestQuery.Model.Temperature()
	if oldTemperature == 0 {
		return
	}
	nearerPowerOf10 := math.Pow10(int(math.Log10(oldTemperature))) // the conversion truncates toward 0
	for _, temperature := range []float64{1, 0.5, 2, nearerPowerOf10, jsonnum.RoundToDigits(oldTemperature, 1)} {
		temperature = transform.ClampTemperature(s.accepts.WithDefaults(), temperature)
		scale := func(x float64) float64 { return jsonnum.RoundToDigits(x*temperature/oldTemperature, 15) }
		if temperature == oldTemperature || s.tryEdit(func(e *queryEditor) { e.Temperature = temperature }) || s.tryEdit(func(e *queryEditor) {
			e.Temperature = temperature
			transform.EditOutcomes(e.Table, func(_, _ int, o *mdp.Outcome) { o.Reward = scale(o.Reward) })
			for _, v := range e.query.Vectors(mdp.KindValue) {
				copy(v, xslices.Map(v, scale))
			}
		}) {
			return
		}
	}
}

// simplifyInputs simplifies each input of the op according to its axis and kind in the field table.
func (s *shrinker) simplifyInputs() {
	for _, input := range s.smallestQuery.Op.Inputs() {
		if input.Axis == mdp.Scalar {
			s.simplifyScalar(input)
		}
	}
	s.simplifyStepPolicies()
	s.tryEdit((*queryEditor).makePoliciesDeterministic)
	if q := s.smallestQuery; q.IsRegularized() && !q.Policy.IsDeterministic() {
		s.tryEdit(func(e *queryEditor) { e.query.Policy = mdp.Uniform(q.Model) })
	}
	s.tryEdit(func(e *queryEditor) { setOneHotRows(e.query.Vectors(mdp.KindProbability)) })
	for _, simplifyNumber := range numberSimplifiers {
		if s.tryEdit(func(e *queryEditor) {
			for _, v := range e.query.Vectors(mdp.KindValue) {
				copy(v, xslices.Map(v, simplifyNumber))
			}
		}) {
			return
		}
	}
}

func setOneHotRows(distributions [][]float64) {
	for _, distribution := range distributions {
		transform.SetOneHotAtMax(distribution)
	}
}

// simplifyScalar lowers a step count, and rounds any other scalar input.
func (s *shrinker) simplifyScalar(input mdp.Input) {
	x := input.Scalar(s.smallestQuery)
	tryValue := func(candidate float64) bool {
		return s.tryEdit(func(e *queryEditor) { input.SetScalar(e.query, candidate) })
	}
	if input.Kind != mdp.KindStepCount {
		_ = slices.ContainsFunc(numberSimplifiers, func(simplifyNumber func(float64) float64) bool {
			return simplifyNumber(x) == x || tryValue(simplifyNumber(x))
		})
		return
	}
	for _, stepCount := range []float64{1, 2, math.Floor(x / 2), x - 1} {
		if stepCount >= 1 && stepCount < input.Scalar(s.smallestQuery) {
			tryValue(stepCount)
		}
	}
}

func (s *shrinker) simplifyRewards() {
	blockSize := 1
	if s.accepts.Rewards == mdp.RewardsOnStates {
		blockSize = s.countActions()
	}
	for _, simplifyNumber := range numberSimplifiers {
		s.tryRowBlocks(blockSize, func(outcomes []mdp.Outcome) []mdp.Outcome {
			return transform.EditRow(outcomes, func(o *mdp.Outcome) { o.Reward = simplifyNumber(o.Reward) })
		})
	}
}

func toSign(x float64) float64 { return float64(cmp.Compare(x, 0)) }

// numberSimplifiers is in order of preference. Each function leaves the results of the earlier functions unchanged.
var numberSimplifiers = []func(float64) float64{
	func(float64) float64 { return 0 },
	toSign,
	func(x float64) float64 { return jsonnum.RoundToDigits(x, 1) },
	func(x float64) float64 { return jsonnum.RoundToDigits(x, 3) },
}
