package replay

import "context"

// maxWork limits the cost of all branches of one comparison to about two seconds.
const maxWork = 200_000

// A branchEnumerator enumerates the sequences of unrecorded choices in depth-first order. Each sequence is one branch.
type branchEnumerator struct {
	ctx            context.Context
	choices        []choice
	choiceIndex    int            // of the next choice of the current branch
	variantsByName map[string]int // the results of chooseVariant in the current branch
	work           int            // in updates of small numbers
}

type choice struct{ index, optionCount int }

// chooseOption returns the index of one of optionCount options. Each index is returned in some branch.
func (b *branchEnumerator) chooseOption(optionCount int) int {
	if b.choiceIndex == len(b.choices) {
		b.choices = append(b.choices, choice{0, optionCount})
	}
	b.choiceIndex++
	return b.choices[b.choiceIndex-1].index
}

// chooseVariant is chooseOption for a property of the learner's code, which has the same result for name throughout a branch.
func (b *branchEnumerator) chooseVariant(name string, optionCount int) int {
	if _, isChosen := b.variantsByName[name]; !isChosen {
		b.variantsByName[name] = b.chooseOption(optionCount)
	}
	return b.variantsByName[name]
}

// advanceBranch moves to the next branch, and reports whether it exists.
func (b *branchEnumerator) advanceBranch() bool {
	b.choiceIndex = 0
	clear(b.variantsByName)
	for len(b.choices) > 0 {
		lastChoice := &b.choices[len(b.choices)-1]
		if lastChoice.index++; lastChoice.index < lastChoice.optionCount {
			return true
		}
		b.choices = b.choices[:len(b.choices)-1]
	}
	return false
}

// addUpdateCost adds the cost of computing result, which is quadratic in its bit length, to b.work.
func (b *branchEnumerator) addUpdateCost(result Number) {
	wordCount := result.value.Denom().BitLen() / 64
	b.work += 1 + wordCount/2 + wordCount*wordCount/256
}

func (b *branchEnumerator) hasBudget() bool { return b.work <= maxWork && b.ctx.Err() == nil }
