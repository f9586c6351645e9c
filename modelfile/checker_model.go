package modelfile

// A checkerModel is a labelled MDP with reward structures, as PRISM and Storm export it.
// Together with a property it determines an [mdp.Model].
type checkerModel struct {
	stateCount       int
	choiceOffsets    []int                     // the choices of state s have the indices [choiceOffsets[s], choiceOffsets[s+1])
	choices          []choice                  // sorted by state
	transitions      []checkerTransition       // sorted by choice
	statesByLabel    map[string]map[int32]bool // not nil
	rewardStructures []*rewardStructure
	parser           numberParser
	notes            []string
}

// A choice is an action of one state. Its transitions extend from firstTransitionIndex to the firstTransitionIndex of the next choice.
type choice struct {
	state                int32
	firstTransitionIndex int
	name                 string // the action label, or empty
}

type checkerTransition struct {
	next        int32
	probability number
}

// getTransitionRange returns the half-open range of c.transitions that belongs to the choice at choiceIndex.
func (c *checkerModel) getTransitionRange(choiceIndex int) (startIndex, endIndex int) {
	if choiceIndex+1 < len(c.choices) {
		return c.choices[choiceIndex].firstTransitionIndex, c.choices[choiceIndex+1].firstTransitionIndex
	}
	return c.choices[choiceIndex].firstTransitionIndex, len(c.transitions)
}

// addLabel declares the label name if it is new, and adds states to the label's set.
func (c *checkerModel) addLabel(name string, states ...int32) {
	if c.statesByLabel[name] == nil {
		c.statesByLabel[name] = map[int32]bool{}
	}
	for _, state := range states {
		c.statesByLabel[name][state] = true
	}
}

// countMaxChoices returns the maximum number of choices of a state.
func (c *checkerModel) countMaxChoices() (maxCount int) {
	for state := range c.stateCount {
		maxCount = max(maxCount, c.choiceOffsets[state+1]-c.choiceOffsets[state])
	}
	return maxCount
}

// computeStartDistribution returns the uniform distribution on the states labelled "init", or nil if no state has that label.
func (c *checkerModel) computeStartDistribution() []float64 {
	initialStates := c.statesByLabel["init"]
	if len(initialStates) == 0 {
		return nil
	}
	startDistribution := make([]float64, c.stateCount)
	for state := range initialStates {
		startDistribution[state] = 1 / float64(len(initialStates))
	}
	return startDistribution
}
