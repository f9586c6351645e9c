package modelfile

import (
	"cmp"
	"errors"
	"math/big"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/criterion"
	"github.com/mdpconform/mdpconform/mdp"
)

// A propertyReduction reduces a property of a checkerModel to reward maximization with terminal states.
type propertyReduction struct {
	*checkerModel
	*property
	rewards        *rewardStructure
	isGoal         statePredicate // a goal state is terminal, with the reward goalReward
	isSafe         statePredicate // a state that is neither safe nor a goal is terminal, with reward 0
	goalReward     float64
	isUnboundedRow []bool // by row: the reward is replaced by 1, which makes the value infinite
}

// buildModel returns the model whose optimal values are the values of opts.Property.
// The default property maximizes the reward at the discount opts.Gamma, or under opts.Criterion.
func (c *checkerModel) buildModel(opts Options) (*parsedModel, error) {
	if opts.Property == "" && opts.Gamma == nil && (opts.Criterion == "" || opts.Criterion.IsContraction()) {
		return nil, option.Errorf("the file does not specify a property; set %v, or set %v to maximize its rewards; %s", propertyOption, gammaOption, propertyHelpText)
	}
	p, err := parseProperty(cmp.Or(opts.Property, "Rmax=? [C]"))
	if err != nil {
		return nil, err
	}
	if opts.Gamma != nil {
		if p.hasDiscount && p.discount.Float != *opts.Gamma {
			return nil, option.Errorf("the property has discount=%v, but %v is %v; set only one discount", p.discount.Float, gammaOption, *opts.Gamma)
		}
		p.discount = number{Float: *opts.Gamma}
	}
	reduction, err := c.reduceProperty(p)
	if err != nil {
		return nil, err
	}
	m, err := reduction.buildSparseModel()
	if err == nil && p.requiresGoal() && !p.isMinimization() {
		m, err = reduction.rebuildWithUnboundedRows(m)
	}
	if err != nil {
		return nil, err
	}
	m.usesProperty = opts.Property != ""
	m.RelativeBounds = m.usesProperty && !p.isLongRun
	return m, nil
}

// reduceProperty resolves the labels and the reward selector of p in c.
func (c *checkerModel) reduceProperty(p *property) (*propertyReduction, error) {
	if p.direction == "" && c.countMaxChoices() > 1 {
		return nil, errors.New("the model is nondeterministic, so the property requires min or max")
	}
	r := &propertyReduction{checkerModel: c, property: p, rewards: &rewardStructure{}, goalReward: 1}
	var rewardErr, goalErr, safeErr error
	if p.isReward {
		r.goalReward = 0
		r.rewards, rewardErr = c.selectRewardStructure(p.rewardSelector)
	}
	r.isGoal, goalErr = p.compileFormula(p.goalFormula, c.statesByLabel)
	r.isSafe, safeErr = p.compileFormula(p.safeFormula, c.statesByLabel)
	if err := cmp.Or(rewardErr, goalErr, safeErr); err != nil {
		return nil, err
	}
	if p.isLongRun && !p.isReward {
		r.replaceGoalByRewards()
	}
	return r, nil
}

// replaceGoalByRewards gives each goal state the reward 1 for each step, instead of making it terminal.
func (r *propertyReduction) replaceGoalByRewards() {
	r.rewards.stateRewards = make([]number, r.stateCount)
	for state := range int32(r.stateCount) {
		if r.isGoal(state) {
			r.rewards.stateRewards[state] = number{Float: 1}
		}
	}
	r.isGoal = func(int32) bool { return false }
}

// rebuildWithUnboundedRows rebuilds m with reward 1 on the rows of its end components. The maximum
// reward until the goal is infinite in each state from which some policy can avoid the goal.
func (r *propertyReduction) rebuildWithUnboundedRows(m *parsedModel) (*parsedModel, error) {
	model, err := m.Model()
	if err != nil {
		return nil, err
	}
	r.isUnboundedRow = criterion.MarkEndComponentRows(model, nil)
	return r.buildSparseModel()
}

func (r *propertyReduction) buildSparseModel() (*parsedModel, error) {
	m := &parsedModel{
		Criterion: r.getCriterion(), Gamma: r.discount.Float, Fractions: mdp.Fractions{Gamma: r.discount.Fraction}, States: r.stateCount, Actions: max(1, r.countMaxChoices()),
		Start: r.computeStartDistribution(), NegatedCosts: r.isMinimization(), source: sourceLabels{choices: r.choices}, notes: r.notes,
	}
	if r.requiresGoal() && r.isMinimization() {
		m.Objective = mdp.MustEnd
	}
	rowCount := m.States * m.Actions
	if err := cmp.Or(checkTableSize(m.States, m.Actions, len(r.transitions)), checkTotalRewardMemory(m.Gamma, m.States, rowCount, len(r.transitions))); err != nil {
		return nil, err
	}
	if err := m.reserveCapacity(rowCount, float64(len(r.transitions)+m.States), 0); err != nil {
		return nil, err
	}
	return m, m.buildRows(func(state, action int, buffer []outcome) ([]outcome, error) {
		outcomes := r.appendOutcomes(buffer, int32(state), action)
		for i := range outcomes {
			if xslices.GetOrZero(r.isUnboundedRow, state*m.Actions+action) {
				outcomes[i].reward = number{Float: 1}
			}
			if m.NegatedCosts {
				outcomes[i].reward = outcomes[i].reward.NegateNumber()
			}
		}
		return outcomes, nil
	})
}

// appendOutcomes appends the outcomes of action in state to outcomes, or returns nil if action is unavailable.
// A deadlock state is assigned a self-loop, as in PRISM and Storm.
func (r *propertyReduction) appendOutcomes(outcomes []outcome, state int32, action int) []outcome {
	choiceIndex := r.choiceOffsets[state] + action
	hasChoice, isTerminal := choiceIndex < r.choiceOffsets[state+1], r.isGoal(state) || !r.isSafe(state)
	stateReward := xslices.GetOrZero(r.rewards.stateRewards, int(state))
	switch {
	case action > 0 && (isTerminal || !hasChoice):
		return nil
	case r.isGoal(state):
		return append(outcomes, outcome{next: state, terminated: true, probability: number{Float: 1}, reward: number{Float: r.goalReward}})
	case isTerminal:
		return append(outcomes, outcome{next: state, terminated: true, probability: number{Float: 1}})
	case !hasChoice:
		return append(outcomes, outcome{next: state, probability: number{Float: 1}, reward: stateReward})
	}
	rowReward := addRationals(stateReward, xslices.GetOrZero(r.rewards.choiceRewards, choiceIndex))
	for i, endIndex := r.getTransitionRange(choiceIndex); i < endIndex; i++ {
		reward := addRationals(rowReward, xslices.GetOrZero(r.rewards.transitionRewards, i))
		outcomes = append(outcomes, outcome{next: r.transitions[i].next, probability: r.transitions[i].probability, reward: reward})
	}
	return outcomes
}

// addRationals returns x + y in rational arithmetic.
func addRationals(x, y number) number {
	if x == (number{}) || y == (number{}) {
		return cmp.Or(x, y)
	}
	return jsonnum.NewNumber(new(big.Rat).Add(x.ToRational(), y.ToRational()))
}
