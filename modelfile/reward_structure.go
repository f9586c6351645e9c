package modelfile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// A rewardStructure holds state, choice and transition rewards. The slices omit trailing zeros.
type rewardStructure struct {
	name     string // empty if unnamed
	position int    // the n of R{n}, or 0 if the files define no order

	stateRewards, choiceRewards, transitionRewards []number
}

// A rewardSelector is the argument of the R operator. The zero value selects the default structure.
type rewardSelector struct {
	isByName bool
	name     string
	position int
}

// parseRewardSelector parses the text between the braces of R{…}: a position, or a name with optional quotes.
func parseRewardSelector(text string) (selector rewardSelector, isValid bool) {
	if position, err := strconv.Atoi(text); err == nil {
		return rewardSelector{position: position}, position > 0
	}
	return rewardSelector{isByName: text != "", name: strings.Trim(text, `"`)}, true
}

func (s rewardSelector) matchesStructure(structure *rewardStructure) bool {
	if s.isByName {
		return structure.name == s.name
	}
	return structure.position == cmp.Or(s.position, 1)
}

func (s rewardSelector) String() string {
	if s.isByName {
		return strconv.Quote(s.name)
	}
	return fmt.Sprint("at position ", cmp.Or(s.position, 1))
}

func (s *rewardStructure) String() string {
	name := "unnamed"
	if s.name != "" {
		name = strconv.Quote(s.name)
	}
	if s.position == 0 {
		return name
	}
	return fmt.Sprintf("%d: %s", s.position, name)
}

// selectRewardStructure returns the unique reward structure that selector matches.
func (c *checkerModel) selectRewardStructure(selector rewardSelector) (*rewardStructure, error) {
	if len(c.rewardStructures) == 0 {
		return nil, option.Errorf("the model has no rewards; if they are in separate files, list the files with %v", rewardsOption)
	}
	structureList := strings.Join(xslices.Map(c.rewardStructures, (*rewardStructure).String), ", ")
	matches := slices.DeleteFunc(slices.Clone(c.rewardStructures), func(s *rewardStructure) bool { return !selector.matchesStructure(s) })
	switch {
	case len(matches) == 0:
		return nil, option.Errorf(`the model has no reward structure %v; it has %.400s. Select a structure with R{"name"} in %v`, selector, structureList, propertyOption)
	case len(matches) > 1:
		return nil, option.Errorf("the reward structure %v is ambiguous; the model has %.400s. Select a structure by a unique name or position, or list its files with %v", selector, structureList, rewardsOption)
	case selector == rewardSelector{} && len(c.rewardStructures) > 1:
		c.notes = append(c.notes, fmt.Sprintf(`The first of the reward structures (%.400s) is used. R{"name"} or R{2} selects a different structure.`, structureList))
	}
	return matches[0], nil
}
