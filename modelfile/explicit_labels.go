package modelfile

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// labelDeclarationPattern matches PRISM's declaration 0="init".
var labelDeclarationPattern = regexp.MustCompile(`(\d+)\s*=\s*"([^"]*)"`)

// parseLabelLine parses line as Storm's label names, PRISM's label declarations, or the labels of one state.
func (p *explicitParser) parseLabelLine(line string) error {
	switch {
	case p.isInDeclaration:
		for name := range strings.FieldsSeq(line) {
			p.declareLabel(name, name)
		}
		return nil
	case labelDeclarationPattern.MatchString(line):
		return p.parseLabelDeclarations(line)
	}
	return p.parseStateLabels(strings.Fields(strings.Replace(line, ":", " ", 1)))
}

// parseLabelDeclarations parses PRISM's line of the form 0="init" 1="goal".
func (p *explicitParser) parseLabelDeclarations(line string) error {
	if remainder := strings.Trim(labelDeclarationPattern.ReplaceAllString(line, ""), " \t,"); remainder != "" {
		return fmt.Errorf(`%.40q is not a label declaration of the form 0="name"`, remainder)
	}
	for _, match := range labelDeclarationPattern.FindAllStringSubmatch(line, -1) {
		if _, isDuplicateIndex := p.labelNames[match[1]]; isDuplicateIndex || p.statesByLabel[match[2]] != nil {
			return fmt.Errorf("the label declaration %.40s repeats an index or a name", match[0])
		}
		p.declareLabel(match[1], match[2])
	}
	return nil
}

// declareLabel declares the label name, which the lines of the states denote by key.
func (p *explicitParser) declareLabel(key, name string) {
	p.labelNames[key] = name
	p.addLabel(name)
}

// parseStateLabels parses fields as a state index followed by label keys.
func (p *explicitParser) parseStateLabels(fields []string) error {
	state, err := p.parseState(xslices.GetOrZero(fields, 0))
	if err != nil {
		return err
	}
	for _, key := range fields[1:] {
		name, isDeclared := p.labelNames[key]
		if !isDeclared {
			return fmt.Errorf("the label %.40q is not declared", key)
		}
		p.addLabel(name, state)
	}
	return nil
}
