package replay

import (
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/mdp"
)

// The treatments of an episode whose return is incomplete.
const (
	usesPartialReturn = iota
	discardsEpisode
	bootstrapsReturn
	incompleteVariantCount
)

// The orders of the updates of one episode. They differ only for every-visit Monte Carlo with a constant step size.
const (
	backwardOrder = iota
	forwardOrder
	offlineOrder // each increment is computed from the table at the start of the episode
	orderVariantCount
)

func (r *Replay) replayMonteCarlo(episode []Transition) {
	lastStep, nextReturn := episode[len(episode)-1], Zero
	variantName := ""
	if r.isEndedByStepLimit() {
		variantName = "return at the step limit"
	} else if lastStep.Truncated && r.Script.Truncation != mdp.TruncationTerminal {
		variantName = "return after truncation"
	}
	if variantName != "" {
		switch r.chooseVariant(variantName, incompleteVariantCount) {
		case discardsEpisode:
			if !lastStep.Terminated || r.chooseVariant(variantName+": discards a terminated episode", 2) == 1 {
				return
			}
		case bootstrapsReturn:
			if !lastStep.Terminated {
				nextReturn = r.ChooseEntry(r.Table[lastStep.Next])
			}
		}
	}
	updates, magnitude := make([]Update, len(episode)), math.Abs(nextReturn.Float64())
	for i, t := range slices.Backward(episode) {
		if !r.hasBudget() {
			return
		}
		updates[i] = Update{Transition: t, Gamma: r.Gamma, NextValue: nextReturn}
		nextReturn = updates[i].ComputeTarget()
		r.addUpdateCost(nextReturn)
		magnitude = math.Abs(t.Reward.Float64()) + r.Script.Gamma*magnitude
		r.maxMagnitude = max(r.maxMagnitude, magnitude)
	}
	for _, fault := range r.faults {
		if fault.EditReturns != nil {
			updates = fault.EditReturns(r, updates)
		}
	}
	r.applyReturns(updates)
}

// applyReturns applies the elements of updates that the algorithm selects. updates has the steps of one episode, in order.
func (r *Replay) applyReturns(updates []Update) {
	order := forwardOrder
	if firstVisits := SelectFirstVisits(updates); len(firstVisits) < len(updates) {
		r.features[RepeatedVisit] = true
		if r.Script.Algorithm == mdp.MonteCarloFirstVisit {
			updates = firstVisits
		} else if r.Script.StepSize == mdp.StepSizeGiven {
			order = r.chooseVariant("order", orderVariantCount)
		}
	}
	switch order {
	case offlineOrder:
		r.applyOffline(updates)
		return
	case backwardOrder:
		slices.Reverse(updates)
	}
	for _, u := range updates {
		r.applyUpdate(u)
	}
}

// SelectFirstVisits returns the first element of updates for each entry of the table.
func SelectFirstVisits(updates []Update) (firstVisits []Update) {
	isVisited := map[[2]int]bool{}
	for _, u := range updates {
		if key := [2]int{u.State, u.Action}; !isVisited[key] {
			isVisited[key] = true
			firstVisits = append(firstVisits, u)
		}
	}
	return firstVisits
}

// applyOffline adds to each entry the sum of the increments of updates, each computed from the old entry.
func (r *Replay) applyOffline(updates []Update) {
	maxVisitCount := 0
	for _, firstVisit := range SelectFirstVisits(updates) {
		state, action := firstVisit.State, firstVisit.Action
		oldEntry := r.Table[state][action]
		newEntry, visitCount := oldEntry, 0
		for _, u := range updates {
			if u.State == state && u.Action == action {
				r.applyUpdate(u)
				newEntry = newEntry.Add(r.Table[state][action].Sub(oldEntry))
				r.Table[state][action] = oldEntry
				visitCount++
			}
		}
		r.storeEntry(state, action, newEntry)
		maxVisitCount = max(maxVisitCount, visitCount)
	}
	r.errorGrowth *= max(1, 2*float64(maxVisitCount)*r.Script.Alpha-1)
}
