package modelfile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// A drnParser parses Storm's explicit DRN format.
type drnParser struct {
	checkerModel
	headerKey      string // the latest @key; "@model" starts the body
	declaredCounts map[string]int
	placeholders   map[string]string
	modelType      string // "mdp" or "dtmc"
	rewardNameLine string // the untrimmed value of @reward_models
	isPRISMExport  bool
}

func parseDRN(text []byte, opts Options) (*parsedModel, error) {
	p := &drnParser{statesByLabel: map[string]map[int32]bool{}, declaredCounts: map[string]int{}, placeholders: map[string]string{}}
	if err := visitCheckerLines(text, p.parseLine); err != nil {
		return nil, err
	}
	if !p.isInBody() || p.modelType == "" {
		return nil, errors.New(`a DRN file requires the lines "@type: MDP" and "@model"`)
	}
	if err := cmp.Or(p.checkCount("@nr_states", p.stateCount), p.checkCount("@nr_choices", len(p.choices)), p.checkLastChoice()); err != nil {
		return nil, err
	}
	p.choiceOffsets = append(p.choiceOffsets, len(p.choices))
	if p.modelType == "dtmc" && p.countMaxChoices() > 1 {
		return nil, fmt.Errorf("@type is DTMC, but a state has %d actions", p.countMaxChoices())
	}
	if p.rewardStructures == nil {
		p.declareRewardStructures(strings.Fields(p.rewardNameLine))
	}
	if p.isPRISMExport { // PRISM's exporter writes the structures in reverse order
		slices.Reverse(p.rewardStructures)
	}
	for i, structure := range p.rewardStructures {
		structure.position = i + 1
	}
	return p.buildModel(opts)
}

func (p *drnParser) isInBody() bool { return p.headerKey == "@model" }

// checkCount returns an error if the header declares a count other than actualCount under key.
func (p *drnParser) checkCount(key string, actualCount int) error {
	if declaredCount, isDeclared := p.declaredCounts[key]; isDeclared && declaredCount != actualCount {
		return fmt.Errorf("%s is %d, but the file has %d; the file may be truncated", key, declaredCount, actualCount)
	}
	return nil
}

func (p *drnParser) parseLine(line, untrimmedLine string) error {
	switch keyword, arguments := cutFirstField(line); {
	case strings.HasPrefix(line, "//"):
		p.isPRISMExport = p.isPRISMExport || !p.isInBody() && strings.EqualFold(strings.Join(strings.Fields(line[2:]), " "), "Exported by prism")
		return nil
	case !p.isInBody():
		return p.parseHeaderLine(line, untrimmedLine)
	case strings.EqualFold(keyword, "state"):
		return p.parseState(arguments)
	case strings.EqualFold(keyword, "action"):
		return p.parseAction(arguments)
	}
	return p.parseTransition(line)
}

// cutFirstField splits text at the first run of spaces and tabs.
func cutFirstField(text string) (field, remainder string) {
	if i := strings.IndexAny(text, " \t"); i >= 0 {
		return text[:i], strings.TrimSpace(text[i:])
	}
	return text, ""
}

// parseHeaderLine parses "@key", "@key: value", or a value of the latest key.
func (p *drnParser) parseHeaderLine(line, untrimmedLine string) error {
	if strings.HasPrefix(line, "@") {
		key, value, _ := strings.Cut(line, ":")
		p.headerKey = strings.ToLower(strings.TrimSpace(key))
		line = strings.TrimSpace(value)
		untrimmedLine = line
	}
	if line == "" {
		return nil
	}
	switch p.headerKey {
	case "@type":
		p.modelType = strings.ToLower(line)
		return checkModelType(line)
	case "@value_type":
		if !slices.Contains([]string{"double", "rational", "parametric"}, strings.ToLower(line)) {
			return fmt.Errorf("@value_type is %.40q, but only double and rational values are supported", line)
		}
	case "@parameters":
		return errors.New("the model has parameters; instantiate them, and export the model again")
	case "@placeholders":
		name, value, _ := strings.Cut(line, ":")
		name = strings.TrimSpace(name)
		if _, isDefined := p.placeholders[name]; isDefined || !strings.HasPrefix(name, "$") {
			return fmt.Errorf("the placeholder %.40q must start with $ and be defined once", name)
		}
		p.placeholders[name] = strings.TrimSpace(value)
	case "@reward_models":
		if p.rewardNameLine != "" {
			p.rewardNameLine += " "
		}
		p.rewardNameLine += untrimmedLine
	case "@nr_states", "@nr_choices":
		declaredCount, err := strconv.Atoi(line)
		if err != nil {
			return fmt.Errorf("%s is %.40q, not an integer", p.headerKey, line)
		}
		p.declaredCounts[p.headerKey] = declaredCount
	default:
		return fmt.Errorf("%.40q is not part of a DRN header", line)
	}
	return nil
}

// drnLabelPattern matches a quoted or an unquoted label.
var drnLabelPattern = regexp.MustCompile(`"[^"]*"|\S+`)

// parseState parses arguments as "INDEX [REWARDS] LABELS".
func (p *drnParser) parseState(arguments string) error {
	indexText, arguments := cutFirstField(arguments)
	state, err := parseModelIndex(indexText)
	if err != nil {
		return err
	}
	if int(state) != p.stateCount {
		return fmt.Errorf("expected state %d, found state %d", p.stateCount, state)
	}
	p.stateCount++
	p.choiceOffsets = append(p.choiceOffsets, len(p.choices))
	labelText, err := p.parseRewardList(arguments, func(structure *rewardStructure, reward number) {
		structure.stateRewards = xslices.SetSparse(structure.stateRewards, int(state), reward)
	})
	for _, label := range drnLabelPattern.FindAllString(labelText, -1) {
		if strings.HasPrefix(label, "[") {
			return fmt.Errorf("found %.40q among the labels of state %d; the rewards must precede the labels", label, state)
		}
		p.addLabel(strings.Trim(label, `"`), state)
	}
	return errors.Join(err, p.checkLastChoice())
}

// checkLastChoice returns an error if the latest choice has no transition.
func (p *drnParser) checkLastChoice() error {
	if i := len(p.choices) - 1; i >= 0 && p.choices[i].firstTransitionIndex == len(p.transitions) {
		return fmt.Errorf("an action of state %d has no successor", p.choices[i].state)
	}
	return nil
}

// parseAction parses arguments as "NAME [REWARDS]".
func (p *drnParser) parseAction(arguments string) error {
	if p.stateCount == 0 {
		return errors.New("an action precedes the first state")
	}
	if err := p.checkLastChoice(); err != nil {
		return err
	}
	p.choices = append(p.choices, newChoice(int32(p.stateCount-1), len(p.transitions), arguments))
	// The name extends to the first space, and may contain brackets or be empty.
	if name, remainder := cutFirstField(arguments); !strings.HasPrefix(name, "[") || strings.HasPrefix(remainder, "[") {
		arguments = remainder
	}
	remainder, err := p.parseRewardList(arguments, func(structure *rewardStructure, reward number) {
		structure.choiceRewards = xslices.SetSparse(structure.choiceRewards, len(p.choices)-1, reward)
	})
	if err == nil && strings.Contains(remainder, "[") {
		return fmt.Errorf(`expected "action NAME [REWARDS]" with no space in NAME, but found %.40q after the name`, remainder)
	}
	return err
}

// splitRewardNames returns the names in line, given that the model has structureCount reward structures. An unnamed structure
// appears only as an extra space: PRISM joins the names with spaces, and Storm also writes a trailing space.
func splitRewardNames(line string, structureCount int) []string {
	nonEmptyNames, allNames := strings.Fields(line), strings.Split(line, " ")
	switch {
	case len(nonEmptyNames) == 0:
		return make([]string, structureCount)
	case len(nonEmptyNames) < structureCount && (len(allNames) == structureCount || len(allNames) == structureCount+1 && allNames[structureCount] == ""):
		return allNames[:structureCount]
	}
	return nonEmptyNames
}

func (p *drnParser) declareRewardStructures(names []string) {
	p.rewardStructures = xslices.Map(names, func(name string) *rewardStructure { return &rewardStructure{name: name} })
}

// parseRewardList parses an optional bracketed list at the start of text, calls setReward
// for each reward structure, and returns the text after the list.
func (p *drnParser) parseRewardList(text string, setReward func(*rewardStructure, number)) (remainder string, err error) {
	if !strings.HasPrefix(text, "[") {
		return text, nil
	}
	listText, remainder, isClosed := strings.Cut(text[1:], "]")
	elements := strings.Split(listText, ",")
	if p.rewardStructures == nil {
		p.declareRewardStructures(splitRewardNames(p.rewardNameLine, len(elements)))
	}
	if !isClosed || len(elements) != len(p.rewardStructures) {
		return "", fmt.Errorf("%.40q is not a list of one number for each of the %d reward models", text, len(p.rewardStructures))
	}
	for i, element := range elements {
		reward, err := p.parseValue(element)
		if err != nil {
			return "", err
		}
		setReward(p.rewardStructures[i], reward)
	}
	return remainder, nil
}

// parseValue parses text as a number or a placeholder.
func (p *drnParser) parseValue(text string) (number, error) {
	text = strings.TrimSpace(text)
	return parseCheckerNumber(cmp.Or(p.placeholders[text], text), &p.parser)
}

func (p *drnParser) parseTransition(line string) error {
	nextText, probabilityText, hasColon := strings.Cut(line, ":")
	if !hasColon || p.stateCount == 0 || len(p.choices) == p.choiceOffsets[p.stateCount-1] {
		return fmt.Errorf(`expected "state", "action", or after an action "successor : probability", but found %.40q`, line)
	}
	next, nextErr := parseModelIndex(strings.TrimSpace(nextText))
	probability, probabilityErr := p.parseValue(probabilityText)
	p.transitions = append(p.transitions, checkerTransition{next, probability})
	return cmp.Or(nextErr, probabilityErr)
}
