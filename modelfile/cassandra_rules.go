package modelfile

import (
	"cmp"
	"slices"
)

// In Cassandra's format a later entry overrides an earlier entry, so each rule has a sequence number, starting at 1.

// wildcardIndex is the index of "*". All of its bits are set.
const wildcardIndex = -1

// bytesPerCellRule is the memory estimate for a cellRule in a growing slice.
const bytesPerCellRule = 128

// distributionRules holds the "T:" or the "O:" entries. Wildcards are expanded one row at a time,
// so an overridden wildcard uses no memory.
type distributionRules struct {
	rules     map[[2]int32]*rowRule // by action and state, either of which may be wildcardIndex
	ruleCount int                   // number of row and cell rules, which is also the latest sequence number
}

// A rowRule assigns an entire row, unless sequenceNumber is 0, and then the individual cells.
type rowRule struct {
	sequenceNumber int
	fillValue      number
	isIdentity     bool
	cells          []cellRule // in ascending sequence
}

type cellRule struct {
	sequenceNumber int
	column         int32
	probability    number
}

// setRow replaces the rule for key, including its cells.
func (d *distributionRules) setRow(key [2]int32, rule rowRule) {
	d.ruleCount++
	rule.sequenceNumber = d.ruleCount
	d.rules[key] = &rule
}

func (d *distributionRules) setCell(key [2]int32, column int32, probability number) {
	rule := d.rules[key]
	if rule == nil {
		rule = &rowRule{}
		d.rules[key] = rule
	}
	d.ruleCount++
	rule.cells = append(rule.cells, cellRule{d.ruleCount, column, probability})
}

func (d *distributionRules) setNonzeroCell(key [2]int32, column int, probability number) {
	if probability != (number{}) {
		d.setCell(key, int32(column), probability)
	}
}

// matchRules returns the latest row assignment that matches action and state, and for each matching key the later cell assignments.
func (d *distributionRules) matchRules(action, state int32) (baseRule rowRule, overrides [4][]cellRule) {
	keys := [...][2]int32{{action, state}, {action, wildcardIndex}, {wildcardIndex, state}, {wildcardIndex, wildcardIndex}}
	for i, key := range keys {
		if rule := d.rules[key]; rule != nil && !slices.Contains(keys[:i], key) {
			overrides[i] = rule.cells
			if rule.sequenceNumber > baseRule.sequenceNumber {
				baseRule = *rule
			}
		}
	}
	for i, cells := range overrides {
		startIndex, _ := slices.BinarySearchFunc(cells, baseRule.sequenceNumber, func(c cellRule, target int) int { return cmp.Compare(c.sequenceNumber, target) })
		overrides[i] = cells[startIndex:]
	}
	return baseRule, overrides
}

// appendOutcomes appends to outcomes the nonzero probabilities of the row for action and state, which has columnCount columns.
func (d *distributionRules) appendOutcomes(outcomes []outcome, action, state int32, columnCount int) []outcome {
	baseRule, overrides := d.matchRules(action, state)
	cells := slices.Concat(overrides[:]...)
	if baseRule.isIdentity && int(state) < columnCount {
		cells = append(cells, cellRule{baseRule.sequenceNumber, state, number{Float: 1}})
	}
	for column := int32(0); baseRule.fillValue.Float > 0 && int(column) < columnCount; column++ {
		cells = append(cells, cellRule{baseRule.sequenceNumber, column, baseRule.fillValue})
	}
	slices.SortFunc(cells, func(x, y cellRule) int {
		return cmp.Or(cmp.Compare(x.column, y.column), cmp.Compare(y.sequenceNumber, x.sequenceNumber))
	})
	outcomes = slices.Grow(outcomes, len(cells))
	for _, cell := range slices.CompactFunc(cells, func(x, y cellRule) bool { return x.column == y.column }) {
		if cell.probability != (number{}) {
			outcomes = append(outcomes, outcome{next: cell.column, probability: cell.probability})
		}
	}
	return outcomes
}

// boundNonzeroCount returns an upper bound on the number of nonzero probabilities in all rows, without expanding wildcards.
func (d *distributionRules) boundNonzeroCount(actionCount, stateCount, columnCount int) (nonzeroCount float64) {
	stateClassSizes := d.partitionAxis(1, stateCount)
	for action, actionClassSize := range d.partitionAxis(0, actionCount) {
		for state, stateClassSize := range stateClassSizes {
			nonzeroCount += actionClassSize * stateClassSize * float64(d.boundRowLength(action, state, columnCount))
		}
	}
	return nonzeroCount
}

// partitionAxis returns the sizes of the equivalence classes of the axisLength indices in element axis of a key.
// Each index that occurs in a rule is a class, and wildcardIndex represents all other indices.
func (d *distributionRules) partitionAxis(axis, axisLength int) map[int32]float64 {
	classSizes := map[int32]float64{wildcardIndex: 0}
	for key := range d.rules {
		classSizes[key[axis]] = 1
	}
	classSizes[wildcardIndex] = float64(axisLength - (len(classSizes) - 1))
	return classSizes
}

// boundRowLength returns an upper bound on the number of outcomes that appendOutcomes appends.
func (d *distributionRules) boundRowLength(action, state int32, columnCount int) (rowLength int) {
	baseRule, overrides := d.matchRules(action, state)
	if baseRule.fillValue.Float > 0 {
		return columnCount
	}
	if baseRule.isIdentity {
		rowLength++
	}
	for _, cells := range overrides {
		rowLength += len(cells)
	}
	return min(rowLength, columnCount)
}

// rewardRules holds the "R:" entries.
type rewardRules struct {
	rules         map[[4]int32]rewardRule // by action, state, next state and observation
	wildcardMasks [][4]int32              // the distinct keys of rules, with each explicit index replaced by 0
	ruleCount     int
}

type rewardRule struct {
	sequenceNumber int
	reward         number
}

func (r *rewardRules) setReward(key [4]int32, reward number) {
	r.ruleCount++
	r.rules[key] = rewardRule{r.ruleCount, reward}
	for i := range key {
		key[i] = min(key[i], 0)
	}
	if !slices.Contains(r.wildcardMasks, key) {
		r.wildcardMasks = append(r.wildcardMasks, key)
	}
}

// findReward returns the reward of the latest rule that matches key, or 0 if no rule matches.
func (r *rewardRules) findReward(key [4]int32) number {
	var latestRule rewardRule
	for _, mask := range r.wildcardMasks {
		for i := range mask {
			mask[i] |= key[i]
		}
		if rule := r.rules[mask]; rule.sequenceNumber > latestRule.sequenceNumber {
			latestRule = rule
		}
	}
	return latestRule.reward
}

func (r *rewardRules) hasObservationRules() bool {
	return slices.ContainsFunc(r.wildcardMasks, func(mask [4]int32) bool { return mask[3] != wildcardIndex })
}
