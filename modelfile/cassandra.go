package modelfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/memory"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// A cassandraParser parses an .mdp or .pomdp file. It stores the entries as rules, which buildModel expands.
type cassandraParser struct {
	cassandraLexer
	gamma                             number
	hasCosts                          bool
	states, actions, observations     cassandraAxis
	startDistribution                 []number
	transitionRules, observationRules distributionRules
	rewardRules                       rewardRules
}

// A cassandraAxis is the declared set of states, actions or observations.
type cassandraAxis struct {
	elementType  string // "state", "action" or "observation"
	elementCount int
	names        []string         // nil if the axis is declared by a count
	indices      map[string]int32 // by name
}

func parseCassandraModel(text []byte, _ Options) (*parsedModel, error) {
	p := &cassandraParser{
		cassandraLexer:   cassandraLexer{input: normalizeNewlines(text), lineNumber: 1, parser: &numberParser{}},
		gamma:            number{Float: math.NaN()},
		states:           cassandraAxis{elementType: "state"},
		actions:          cassandraAxis{elementType: "action"},
		observations:     cassandraAxis{elementType: "observation"},
		transitionRules:  distributionRules{rules: map[[2]int32]*rowRule{}},
		observationRules: distributionRules{rules: map[[2]int32]*rowRule{}},
		rewardRules:      rewardRules{rules: map[[4]int32]rewardRule{}},
	}
	for token := p.readToken(); token != ""; token = p.readToken() {
		if err := p.parseEntry(token); err != nil {
			return nil, prefixErrorLine(p.lineNumber, err)
		}
	}
	return p.buildModel()
}

// parseEntry parses the entry that starts with firstToken, which is already consumed.
func (p *cassandraParser) parseEntry(firstToken string) (err error) {
	keyword := strings.ToLower(firstToken)
	isInclude, isExclude := keyword == "start" && p.acceptToken("include"), keyword == "start" && p.acceptToken("exclude")
	if !p.acceptToken(":") {
		return fmt.Errorf(`expected an entry such as "T:", found %q; the previous entry may have too many numbers`, firstToken)
	}
	if slices.Contains([]string{"t", "o", "r"}, keyword) && p.states.elementCount*p.actions.elementCount == 0 || keyword == "start" && p.states.elementCount == 0 {
		return fmt.Errorf(`"states:" and "actions:" must precede %q`, firstToken+":")
	}
	switch keyword {
	case "discount":
		p.gamma, err = p.readNumber()
	case "values":
		p.hasCosts = p.acceptToken("cost") || p.acceptToken("costs")
		if !p.hasCosts && !p.acceptToken("reward") && !p.acceptToken("rewards") {
			err = errors.New(`"values:" must be reward or cost`)
		}
	case "states":
		err = p.states.declareElements(p.readArguments())
	case "actions":
		err = p.actions.declareElements(p.readArguments())
	case "observations":
		err = p.observations.declareElements(p.readArguments())
	case "start":
		err = p.parseStartDistribution(isInclude, isExclude)
	case "t":
		err = p.parseDistribution(&p.transitionRules, &p.states)
	case "o":
		err = p.parseDistribution(&p.observationRules, &p.observations)
	case "r":
		err = p.parseRewards()
	default:
		err = fmt.Errorf("unknown entry %q", firstToken+":")
	}
	return err
}

// declareElements initializes a from arguments, which is a count or a list of names.
func (a *cassandraAxis) declareElements(arguments []string) error {
	if a.elementCount > 0 || len(arguments) == 0 {
		return fmt.Errorf("the %ss must be declared once, by a count or a list of names", a.elementType)
	}
	if len(arguments) == 1 && isAllDigits(strings.TrimPrefix(arguments[0], "-")) {
		a.elementCount, _ = strconv.Atoi(arguments[0]) // on an error, the result fails the range check
		if a.elementCount < 1 || a.elementCount > mdp.MaxStates {
			return fmt.Errorf("the %s count %s is out of range (1 to %d)", a.elementType, arguments[0], mdp.MaxStates)
		}
		return nil
	}
	*a = cassandraAxis{a.elementType, len(arguments), arguments, map[string]int32{}}
	for i, name := range arguments {
		if _, isDuplicate := a.indices[name]; isDuplicate {
			return fmt.Errorf("duplicate %s name %q", a.elementType, name)
		}
		a.indices[name] = int32(i)
	}
	return nil
}

// resolveIndex returns the index of token, which is a name, an index or "*".
func (a *cassandraAxis) resolveIndex(token string) (int32, error) {
	if index, isName := a.indices[token]; isName {
		return index, nil
	}
	index, err := strconv.Atoi(token)
	switch {
	case token == "*":
		return wildcardIndex, nil
	case token == "":
		return 0, fmt.Errorf("expected the %s, found the end of the file", a.elementType)
	case err != nil:
		return 0, fmt.Errorf("no %s is named %q", a.elementType, token)
	case index < 0 || index >= a.elementCount:
		return 0, fmt.Errorf("%s %d is out of range (0 to %d)", a.elementType, index, a.elementCount-1)
	}
	return int32(index), nil
}

// parseIndices parses colon-separated indices for a non-empty prefix of axes.
func (p *cassandraParser) parseIndices(axes ...*cassandraAxis) (indices []int32, err error) {
	// A colon after the last axis is consumed too: POMDPFiles.jl writes a colon before the number.
	for (indices == nil || p.acceptToken(":")) && len(indices) < len(axes) {
		index, err := axes[len(indices)].resolveIndex(p.readToken())
		if err != nil {
			return nil, err
		}
		indices = append(indices, index)
	}
	return indices, nil
}

// parseStartDistribution parses the arguments of "start:", "start include:" or "start exclude:" into p.startDistribution.
func (p *cassandraParser) parseStartDistribution(isInclude, isExclude bool) (err error) {
	argumentLexer := p.cassandraLexer // rereads the arguments if they are probabilities
	arguments, stateCount := p.readArguments(), p.states.elementCount
	if err := memory.CheckAvailable(fmt.Sprintf("a model of %d states", stateCount), estimateModelBytes(float64(stateCount), float64(stateCount), float64(stateCount))); err != nil {
		return err
	}
	p.startDistribution = make([]number, stateCount)
	isNameList := len(arguments) > 0 && !slices.ContainsFunc(arguments, func(token string) bool {
		_, isName := p.states.indices[token]
		return !isName || isNumber(token)
	})
	switch _, singleStateErr := p.states.resolveIndex(strings.Join(arguments, " ")); {
	case len(arguments) == 1 && strings.EqualFold(arguments[0], "uniform") || !isExclude && slices.Contains(arguments, "*"):
		return p.setUniformStartDistribution(nil, true)
	case isInclude || isExclude || singleStateErr == nil || isNameList:
		return p.setUniformStartDistribution(arguments, isExclude)
	case len(arguments) != stateCount:
		return fmt.Errorf("the start distribution has %d entries, expected %d probabilities or a list of states", len(arguments), stateCount)
	}
	for state := 0; state < stateCount && err == nil; state++ {
		p.startDistribution[state], err = argumentLexer.readProbability()
	}
	return err
}

// setUniformStartDistribution makes p.startDistribution uniform on the states in stateTokens or, if isComplement is true, on all other states.
func (p *cassandraParser) setUniformStartDistribution(stateTokens []string, isComplement bool) error {
	isListed := map[int32]bool{}
	for _, token := range stateTokens {
		state, err := p.states.resolveIndex(token)
		if err != nil {
			return err
		}
		isListed[state] = true
	}
	supportSize := len(isListed)
	if isComplement {
		supportSize = len(p.startDistribution) - supportSize
	}
	for state := range p.startDistribution {
		if isListed[int32(state)] != isComplement {
			p.startDistribution[state].Float = 1 / float64(supportSize)
		}
	}
	return nil
}

// parseDistribution parses a "T:" or an "O:" entry into rules. columns is the axis of the next states or of the observations.
func (p *cassandraParser) parseDistribution(rules *distributionRules, columns *cassandraAxis) error {
	indices, err := p.parseIndices(&p.actions, &p.states, columns)
	if err != nil || columns.elementCount == 0 {
		return cmp.Or(err, errors.New(`"observations:" must precede "O:"`))
	}
	key := [2]int32{wildcardIndex, wildcardIndex}
	copy(key[:], indices)
	switch {
	case len(indices) == 3:
		var probability number
		if probability, err = p.readProbability(); indices[2] == wildcardIndex {
			rules.setRow(key, rowRule{fillValue: probability})
		} else {
			rules.setCell(key, indices[2], probability)
		}
	case p.acceptToken("identity"):
		rules.setRow(key, rowRule{isIdentity: true})
	case p.acceptToken("uniform") || columns == &p.states && p.startDistribution == nil && p.acceptToken("reset"):
		// Exact arithmetic normalizes each row, so equal floats represent exactly 1/count.
		rules.setRow(key, rowRule{fillValue: number{Float: 1 / float64(columns.elementCount)}})
	case columns == &p.states && p.acceptToken("reset"):
		err = p.setRowToStart(key)
	case len(indices) == 2:
		err = p.parseRow(rules, key, columns.elementCount)
	default:
		for key[1] = 0; int(key[1]) < p.states.elementCount && err == nil; key[1]++ {
			err = p.parseRow(rules, key, columns.elementCount)
		}
	}
	return err
}

// setRowToStart sets the transition row key to the start distribution.
func (p *cassandraParser) setRowToStart(key [2]int32) error {
	cellCount := p.transitionRules.ruleCount + floats.Count(func(x float64) bool { return x != 0 }, p.listStartProbabilities())
	if err := memory.CheckAvailable("the entries up to this line", bytesPerCellRule*float64(cellCount)); err != nil {
		return err
	}
	p.transitionRules.setRow(key, rowRule{})
	for state, probability := range p.startDistribution {
		p.transitionRules.setNonzeroCell(key, state, probability)
	}
	return nil
}

// parseRow parses columnCount probabilities into the row key of rules.
func (p *cassandraParser) parseRow(rules *distributionRules, key [2]int32, columnCount int) error {
	rules.setRow(key, rowRule{})
	for column := range columnCount {
		probability, err := p.readProbability()
		if err != nil {
			return fmt.Errorf("in a row of %d numbers, %w", columnCount, err)
		}
		rules.setNonzeroCell(key, column, probability)
	}
	return nil
}

// parseRewards parses an "R:" entry, which has one number for each combination of the omitted indices.
func (p *cassandraParser) parseRewards() error {
	axes := []*cassandraAxis{&p.actions, &p.states, &p.states, &p.observations}
	indices, err := p.parseIndices(axes...)
	if err != nil {
		return err
	}
	key := [4]int32{wildcardIndex, wildcardIndex, wildcardIndex, wildcardIndex}
	copy(key[:], indices)
	return p.parseRewardArray(key, axes, len(indices))
}

// parseRewardArray parses a row-major array over axes[depth:]. key[:depth] holds the indices of the preceding axes.
// The observation axis of an MDP is undeclared, and its index remains wildcardIndex.
func (p *cassandraParser) parseRewardArray(key [4]int32, axes []*cassandraAxis, depth int) (err error) {
	if depth == len(axes) || axes[depth].elementCount == 0 {
		reward, err := p.readNumber()
		p.rewardRules.setReward(key, reward)
		return err
	}
	for key[depth] = 0; int(key[depth]) < axes[depth].elementCount && err == nil; key[depth]++ {
		err = p.parseRewardArray(key, axes, depth+1)
	}
	return err
}

// listStartProbabilities returns p.startDistribution as floats, or nil if the file has no start distribution.
func (p *cassandraParser) listStartProbabilities() []float64 {
	if p.startDistribution == nil {
		return nil
	}
	return xslices.Map(p.startDistribution, func(probability number) float64 { return probability.Float })
}
