package modelfile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/memory"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// A sectionKind is the content type of an explicit file, or of one section of a combined file.
type sectionKind string

const (
	transitionSection       sectionKind = "transitions"
	labelSection            sectionKind = "labels"
	valuationSection        sectionKind = "states"
	stateRewardSection      sectionKind = "state rewards"
	transitionRewardSection sectionKind = "transition rewards"
)

// An explicitParser parses the explicit formats of PRISM and Storm. Storm's variant has no counts in its first lines.
type explicitParser struct {
	checkerModel
	isStorm, isMarkovChain bool
	lastActionIndex        int32 // the choice index in the latest transition line
	declaredChoiceCount    int   // from the first line of a PRISM MDP

	file            explicitFile
	hasRewardHeader bool
	section         explicitSection
	rewardSections  []*rewardSection
	rewardBytes     float64

	labelNames      map[string]string // by the token that denotes the label in a state's line
	isInDeclaration bool              // between Storm's #DECLARATION and #END
}

// An explicitSection is the parser state of the current section.
type explicitSection struct {
	kind              sectionKind
	hasHeading        bool   // a comment line started the section
	declaredType      string // from the heading "# Transitions (TYPE)"
	lineCount         int    // excluding comments
	declaredLineCount int    // including the line of counts; 0 if the section has no such line
}

var (
	sectionHeadingPattern = regexp.MustCompile(`(?i)^#\s*(transitions|labels|states|state rewards|transition rewards)\s*(?:\((\w+)\))?$`)
	rewardHeaderPattern   = regexp.MustCompile(`(?i)^#\s*reward structure\b\s*:?\s*(?:"([^"]*)"|(\S*))$`)
)

func newExplicitParser() *explicitParser {
	return &explicitParser{statesByLabel: map[string]map[int32]bool{}, labelNames: map[string]string{}}
}

// parseSections parses text, the contents of file. The first section is of file.kind, unless a heading overrides the kind.
func (p *explicitParser) parseSections(text []byte, file explicitFile) error {
	p.file = file
	p.hasRewardHeader = false
	p.section = explicitSection{kind: file.kind}
	err := visitCheckerLines(text, func(line, _ string) error {
		if line[0] != '#' {
			return p.parseDataLine(line)
		}
		if match := sectionHeadingPattern.FindStringSubmatch(line); match != nil {
			return p.beginSection(sectionKind(strings.ToLower(match[1])), match[2])
		}
		if match := rewardHeaderPattern.FindStringSubmatch(line); match != nil {
			p.file.name = cmp.Or(match[1], match[2], file.name)
			p.hasRewardHeader = true
		}
		if directive := strings.ToUpper(line); p.section.kind == labelSection && (directive == "#DECLARATION" || directive == "#END") {
			p.isInDeclaration = directive == "#DECLARATION"
		}
		return nil
	})
	if err != nil {
		return err
	}
	return p.endSection()
}

// beginSection ends the current section, and starts the section whose heading has kind and the optional modelType.
func (p *explicitParser) beginSection(kind sectionKind, modelType string) error {
	if p.section.lineCount > 0 || p.section.hasHeading {
		if err := p.endSection(); err != nil {
			return err
		}
	}
	if (kind == transitionSection) == (p.choiceOffsets != nil) {
		return fmt.Errorf("unexpected section %q: the transitions must be the first section, and occur once", kind)
	}
	p.section = explicitSection{kind: kind, hasHeading: true, declaredType: modelType}
	return checkModelType(cmp.Or(modelType, "mdp"))
}

func (p *explicitParser) endSection() error {
	switch section := p.section; {
	case section.declaredLineCount != 0 && section.declaredLineCount != section.lineCount:
		return fmt.Errorf("the first line of the %s declares %d entries, but there are %d; the file may be truncated", section.kind, section.declaredLineCount-1, section.lineCount-1)
	case p.isInDeclaration:
		return errors.New("#DECLARATION has no matching #END")
	case section.kind != labelSection && section.kind != valuationSection && section.lineCount == 0:
		return fmt.Errorf("there are no %s; the file may be truncated", section.kind)
	case section.kind == transitionSection:
		return p.indexTransitions()
	}
	return nil
}

// indexTransitions validates the counts, fills p.choiceOffsets and sorts the transitions of each choice by successor.
func (p *explicitParser) indexTransitions() error {
	modelBytes := estimateModelBytes(float64(p.stateCount), float64(p.stateCount), 0)
	if err := errors.Join(mdp.CheckSize(p.stateCount, 1), memory.CheckAvailable("the model", modelBytes)); err != nil {
		return err
	}
	if !p.isStorm && !p.isMarkovChain && p.declaredChoiceCount != len(p.choices) {
		return fmt.Errorf("the first line of the transitions declares %d choices, but there are %d", p.declaredChoiceCount, len(p.choices))
	}
	p.choiceOffsets = make([]int, p.stateCount+1)
	for i, c := range p.choices {
		p.choiceOffsets[c.state+1]++
		startIndex, endIndex := p.getTransitionRange(i)
		slices.SortStableFunc(p.transitions[startIndex:endIndex], compareSuccessors)
	}
	for state := range p.stateCount {
		// Storm's variant has no counts, so a state without transitions is the only evidence of truncation.
		if p.isStorm && p.choiceOffsets[state+1] == 0 {
			return fmt.Errorf("state %d has no transition; the file may be truncated. If the state is absorbing, add a self-loop", state)
		}
		p.choiceOffsets[state+1] += p.choiceOffsets[state]
	}
	return nil
}

// parseDataLine parses a line that is not a comment.
func (p *explicitParser) parseDataLine(line string) error {
	kind := p.section.kind
	if kind == labelSection {
		return p.parseLabelLine(line)
	}
	p.section.lineCount++
	isFirstLine := p.section.lineCount == 1
	if isFirstLine && (kind == stateRewardSection || kind == transitionRewardSection) {
		if err := p.beginRewardSection(); err != nil {
			return err
		}
	}
	switch fields := strings.Fields(line); {
	case kind == valuationSection:
		return nil
	case isFirstLine && kind == transitionSection:
		return p.parseTransitionHeader(fields)
	case isFirstLine && !p.isStorm:
		return p.parseCounts(fields)
	case kind == transitionSection:
		return p.parseTransition(fields)
	case kind == stateRewardSection:
		return p.parseStateReward(fields)
	default:
		return p.parseTransitionReward(fields)
	}
}

// parseTransitionHeader parses fields as PRISM's counts or as Storm's model type.
func (p *explicitParser) parseTransitionHeader(fields []string) error {
	if xslices.GetOrZero(fields, 1) == "=" {
		return errors.New("PRISM's MATLAB format is not supported; export the model again without -exportmatlab or the option matlab")
	}
	p.isStorm = len(fields) == 1
	p.isMarkovChain = len(fields) == 2 || strings.EqualFold(fields[0], "dtmc")
	if modelType := p.section.declaredType; modelType != "" && strings.EqualFold(modelType, "dtmc") != p.isMarkovChain {
		return fmt.Errorf("the heading declares the model type %s, but the first line, %.40q, is for a different type", modelType, strings.Join(fields, " "))
	}
	if p.isStorm {
		return checkModelType(fields[0])
	}
	var stateErr, choiceErr error
	p.stateCount, stateErr = strconv.Atoi(fields[0])
	p.declaredChoiceCount, choiceErr = strconv.Atoi(fields[1])
	if stateErr != nil || choiceErr != nil || len(fields) > 3 {
		return fmt.Errorf(`the first line must be "states choices transitions", or "mdp" in Storm's format; found %.40q`, strings.Join(fields, " "))
	}
	return p.parseCounts(fields)
}

// parseCounts parses fields as the state count, the choice count if the section has choices, and the entry count.
func (p *explicitParser) parseCounts(fields []string) error {
	expectedFields := []string{strconv.Itoa(p.stateCount)}
	if !p.isMarkovChain && p.section.kind != stateRewardSection {
		expectedFields = append(expectedFields, strconv.Itoa(p.declaredChoiceCount))
	}
	entryCount, err := strconv.Atoi(fields[len(fields)-1])
	if err != nil || entryCount < 0 || !slices.Equal(fields[:len(fields)-1], expectedFields) {
		return fmt.Errorf("the first line of the %s must be %q, as in the transitions, followed by the number of lines", p.section.kind, strings.Join(expectedFields, " "))
	}
	p.section.declaredLineCount = entryCount + 1
	return nil
}

// parseState parses text as a state index. In Storm's transitions, the maximum index determines p.stateCount.
func (p *explicitParser) parseState(text string) (int32, error) {
	state, err := parseModelIndex(text)
	if p.isStorm && p.section.kind == transitionSection {
		p.stateCount = max(p.stateCount, int(state)+1)
	}
	if err == nil && int(state) >= p.stateCount {
		err = fmt.Errorf("state %d is out of range (0 to %d)", state, p.stateCount-1)
	}
	return state, err
}

// parseEntry parses fields as "state choice successor number". A Markov chain omits the choice.
func (p *explicitParser) parseEntry(fields []string) (state, action, next int32, value number, err error) {
	if strings.Contains(xslices.GetOrZero(fields, 1), ":") {
		return 0, 0, 0, value, errors.New(`PRISM's row format ("state probability:successor …") is not supported; export the model again without -exportrows or the option rows`)
	}
	if p.isMarkovChain {
		fields = slices.Insert(fields, 1, "0")
	}
	hasActionLabel := len(fields) == 5 && p.section.kind == transitionSection
	if len(fields) != 4 && !hasActionLabel {
		return 0, 0, 0, value, fmt.Errorf(`expected "state choice successor number", without the choice in a Markov chain; found %.40q`, strings.Join(fields, " "))
	}
	state, stateErr := p.parseState(fields[0])
	action, actionErr := parseModelIndex(fields[1])
	next, nextErr := p.parseState(fields[2])
	value, valueErr := parseCheckerNumber(fields[3], &p.parser)
	return state, action, next, value, cmp.Or(stateErr, actionErr, nextErr, valueErr)
}

func (p *explicitParser) parseTransition(fields []string) error {
	state, action, next, probability, err := p.parseEntry(fields)
	if err != nil {
		return err
	}
	lastChoice := xslices.GetOrZero(p.choices, max(0, len(p.choices)-1))
	isNewState := p.choices == nil || state > lastChoice.state
	switch {
	case isNewState && action == 0 || !isNewState && state == lastChoice.state && action == p.lastActionIndex+1:
		p.choices = append(p.choices, newChoice(state, len(p.transitions), xslices.GetOrZero(fields, 4)))
	case isNewState || state != lastChoice.state || action != p.lastActionIndex:
		return fmt.Errorf("state %d, choice %d is out of order: sort the lines by state, and number the choices of each state from 0", state, action)
	}
	p.lastActionIndex = action
	p.transitions = append(p.transitions, checkerTransition{next, probability})
	return nil
}
