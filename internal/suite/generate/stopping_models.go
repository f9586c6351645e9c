package generate

import "github.com/mdpconform/mdpconform/mdp"

// drawStoppingRuleTable draws a model on which one of the common invalid stopping rules stops too early.
func drawStoppingRuleTable(spec caseSpec) mdp.Table {
	return spec.drawElement(
		drawZeroSpanTable, drawSlowMixingTable, drawSmallRewardTable, drawSingleSlowStateTable, drawZeroSpanTable, drawZeroSumTable, drawTwoRateTable,
	)(spec)
}

// drawZeroSpanTable makes the first Jacobi or Gauss-Seidel sweep change every value equally, so that a span test stops after that sweep.
func drawZeroSpanTable(spec caseSpec) mdp.Table {
	t := drawIntegerTable(spec, spec.drawStateCount(2, 4), spec.drawInt(2, 3))
	valueChange, isGaussSeidel := 10*spec.computeRewardUnit()*spec.drawSign(), spec.drawElement(true, true, false)
	v := make([]float64, len(t.States)) // the values that the first sweep reads
	for s, actions := range t.States {
		greedyAction := spec.drawInt(0, len(actions)-1)
		for a, action := range actions {
			actionValue := valueChange
			if a != greedyAction {
				actionValue -= spec.computeRewardUnit() * float64(spec.drawInt(1, 3))
			}
			actions[a].Reward = computePlantedReward(actionValue, action.To, spec.gamma, v)
		}
		if isGaussSeidel {
			v[s] = valueChange
		}
	}
	return t
}

// drawSlowMixingTable draws states with self-loop probabilities near 1, so that the span of the error decays at a rate near γ.
func drawSlowMixingTable(spec caseSpec) mdp.Table {
	stateCount := spec.drawStateCount(2, 3)
	return buildTable(spec.gamma, stateCount, 2, func(s, _ int) mdp.Action {
		exitProbability := 0.0
		if stateCount > 1 {
			exitProbability = spec.drawElement(0.001, 0.01, 0.0001, 0.1)
		}
		return mdp.Action{Reward: spec.drawSmallInteger() * spec.computeRewardUnit(), To: buildSlipRow(s, (s+1)%stateCount, exitProbability)}
	})
}

// drawSmallRewardTable draws rewards below ε whose discounted sum exceeds the claimed error.
func drawSmallRewardTable(spec caseSpec) mdp.Table {
	t := drawTinyTable(spec)
	rewardFactor := max(spec.drawGap(0)*(1-spec.gamma)/spec.computeRewardUnit(), spec.getMinRatio(1e-9))
	for _, action := range iterateActions(t.States...) {
		action.Reward *= rewardFactor
	}
	return t
}

// drawSingleSlowStateTable draws a model in which only one value changes. The mean or a sample of the residuals underestimates that change.
func drawSingleSlowStateTable(spec caseSpec) mdp.Table {
	stateCount := spec.limitStateCount(spec.drawElement(8, 3, 16, 30))
	slowState, t := spec.NewRand().IntN(stateCount), buildAbsorbingTable(spec.gamma, stateCount)
	t.States[slowState][0].Reward = spec.computeRewardUnit() * spec.drawSign()
	return t
}

// drawZeroSumTable draws self-loops or cycles whose residuals sum to 0.
func drawZeroSumTable(spec caseSpec) mdp.Table {
	stateCount, stride := spec.limitStateCount(2*spec.drawInt(1, 3)), spec.drawInt(0, 2)
	return buildTable(spec.gamma, stateCount, 1, func(s, _ int) mdp.Action {
		return mdp.Sure(spec.computeRewardUnit()*float64(1-s%2*2), (s+stride)%stateCount)
	})
}

// drawTwoRateTable combines a small value that converges at the rate γ with a large value that converges faster,
// so that the rate estimated from the residuals is too low.
func drawTwoRateTable(spec caseSpec) mdp.Table {
	stateCount, rewardUnit := spec.limitStateCount(spec.drawElement(3, 3, 18)), spec.computeRewardUnit()
	t := buildAbsorbingTable(spec.gamma, stateCount)
	copy(t.States[1:], [][]mdp.Action{
		{mdp.Sure(max(spec.drawGap(rewardUnit)*(1-spec.gamma), rewardUnit*spec.getMinRatio(0)), 1)},
		{{Reward: 5 * rewardUnit, To: buildSlipRow(2, 0, 0.6)}},
	})
	return t
}
