package modelfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/memory"
)

// A rewardSection holds the state rewards or the transition rewards of one reward structure.
type rewardSection struct {
	explicitFile
	hasHeader    bool // a "# Reward structure" line declared the name, which may be empty
	unnamedIndex int  // the number of earlier unnamed sections of this kind in the file

	values     []number // by state or by transition
	isAssigned []bool
}

// beginRewardSection starts a section of the current file, at its first data line.
func (p *explicitParser) beginRewardSection() error {
	const maxSectionCount = 1000 // groupRewardSections is quadratic in the section count
	section := &rewardSection{explicitFile: p.file, hasHeader: p.hasRewardHeader}
	section.kind = p.section.kind
	for _, previousSection := range p.rewardSections {
		if section.name == "" && previousSection.name == "" && previousSection.path == section.path && previousSection.kind == section.kind {
			section.unnamedIndex++
		}
	}
	p.rewardSections = append(p.rewardSections, section)
	if len(p.rewardSections) > maxSectionCount {
		return fmt.Errorf("the model exceeds the limit of %d reward sections", maxSectionCount)
	}
	return nil
}

// assignReward sets the entries [startIndex, endIndex) of the current section, which has entryCount entries, to reward.
func (p *explicitParser) assignReward(entryCount, startIndex, endIndex int, reward number) error {
	section := p.rewardSections[len(p.rewardSections)-1]
	if section.values == nil {
		const bytesPerReward = 17
		p.rewardBytes += bytesPerReward * float64(entryCount)
		if err := memory.CheckAvailable("the reward structures", p.rewardBytes); err != nil {
			return err
		}
		section.values = make([]number, entryCount)
		section.isAssigned = make([]bool, entryCount)
	}
	if section.isAssigned[startIndex] {
		// Parallel transitions may each repeat the reward that they share.
		if endIndex-startIndex > 1 && section.values[startIndex].ToRational().Cmp(reward.ToRational()) == 0 {
			return nil
		}
		return errors.New("duplicate reward; one line applies to a state, or to all transitions of a choice to one successor")
	}
	for i := startIndex; i < endIndex; i++ {
		section.values[i] = reward
	}
	section.isAssigned[startIndex] = true
	return nil
}

func (p *explicitParser) parseStateReward(fields []string) error {
	if len(fields) != 2 {
		return fmt.Errorf(`expected "state reward", found %d fields`, len(fields))
	}
	state, stateErr := p.parseState(fields[0])
	reward, rewardErr := parseCheckerNumber(fields[1], &p.parser)
	if err := cmp.Or(stateErr, rewardErr); err != nil {
		return err
	}
	return p.assignReward(p.stateCount, int(state), int(state)+1, reward)
}

// parseTransitionReward parses fields as an entry, and applies its reward to every transition from its choice to its successor.
func (p *explicitParser) parseTransitionReward(fields []string) error {
	state, action, successor, reward, err := p.parseEntry(fields)
	if err != nil {
		return err
	}
	if choiceIndex := p.choiceOffsets[state] + int(action); choiceIndex < p.choiceOffsets[state+1] {
		startIndex, endIndex := p.getTransitionRange(choiceIndex)
		firstOffset, isFound := slices.BinarySearchFunc(p.transitions[startIndex:endIndex], checkerTransition{next: successor}, compareSuccessors)
		endOffset, _ := slices.BinarySearchFunc(p.transitions[startIndex:endIndex], checkerTransition{next: successor + 1}, compareSuccessors)
		if isFound {
			return p.assignReward(len(p.transitions), startIndex+firstOffset, startIndex+endOffset, reward)
		}
	}
	return fmt.Errorf("state %d, choice %d has no transition to state %d", state, action, successor)
}

func compareSuccessors(x, y checkerTransition) int { return cmp.Compare(x.next, y.next) }

// isSameStructure reports whether x and y belong to one reward structure.
func isSameStructure(x, y *rewardSection) bool {
	isSameSource := x.stem == y.stem && x.unnamedIndex == y.unnamedIndex
	switch {
	case x.name != "" && y.name != "":
		return x.name == y.name && (isSameSource || !x.isDiscovered && !y.isDiscovered)
	case x.name != y.name && x.hasHeader && y.hasHeader: // one header declares an unnamed structure
		return false
	}
	return isSameSource
}

// groupRewardSections builds p.rewardStructures. A structure takes at most one section of each kind, so sections are never summed.
func (p *explicitParser) groupRewardSections() error {
	var groups [][]*rewardSection
	for _, section := range p.rewardSections {
		i := slices.IndexFunc(groups, func(group []*rewardSection) bool {
			return !slices.ContainsFunc(group, func(member *rewardSection) bool { return !isSameStructure(member, section) })
		})
		if i < 0 {
			i = len(groups)
			groups = append(groups, nil)
			p.rewardStructures = append(p.rewardStructures, &rewardStructure{position: i + 1})
		}
		for _, member := range groups[i] {
			if member.kind == section.kind {
				return fmt.Errorf("the %s of the reward structure %q are defined twice, in %s and in %s", section.kind, section.name, member.path, section.path)
			}
		}
		groups[i] = append(groups[i], section)
		structure := p.rewardStructures[i]
		structure.name = cmp.Or(structure.name, section.name)
		if section.isDiscovered {
			structure.position = section.position
		}
		if section.kind == stateRewardSection {
			structure.stateRewards = section.values
		} else {
			structure.transitionRewards = section.values
		}
	}
	if len(p.rewardStructures) == 1 {
		p.rewardStructures[0].position = cmp.Or(p.rewardStructures[0].position, 1)
	}
	return nil
}
