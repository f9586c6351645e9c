package estimators

import (
	"fmt"
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/reference"
)

// ListCorrect returns estimators that must pass: several algorithms in both precisions, and the reference under each convention.
func ListCorrect() []Estimator {
	estimators := slices.Concat(listAlgorithms[float64](mdp.Float64), listAlgorithms[float32](mdp.Float32))
	for _, estimator := range []mdp.Estimator{mdp.GAE, mdp.NStep, mdp.VTrace} {
		for _, c := range []conventions{
			{Truncation: mdp.TruncationTerminal}, {Truncation: mdp.TruncationNone, MaxSteps: new(4)},
			{Truncation: mdp.TruncationOwnValue, Layout: mdp.LayoutNextStep, BothFlags: new(false)},
			{Truncation: mdp.TruncationDrop, Layout: mdp.LayoutPadded}, {Layout: mdp.LayoutEpisode}, {Layout: mdp.LayoutTokens, Gamma: new(1.0)},
		} {
			c.Estimator = estimator
			estimators = append(estimators, newEstimator(fmt.Sprint("reference ", estimator, " ", c.Truncation, " ", c.Layout), c, reference.Estimate))
		}
	}
	truncatedFilter := newEstimator("filter that drops weights below 1e-7", conventions{}, mapColumns(applyRecurrence(newMatrixSolver[float64](1e-7))))
	truncatedFilter.Claims.Relative = 1e-6
	return append(estimators, truncatedFilter,
		newEstimator("reads values[t+1], and no mask", conventions{Layout: mdp.LayoutNextStep}, newMutant("")),
		newEstimator("reads values[t+1], and dones", conventions{Truncation: mdp.TruncationTerminal}, newMutant("dones only")),
		newEstimator("impala", conventions{Estimator: mdp.VTrace, VTraceAdvantage: mdp.VTraceAdvantageImpala, CBar: new(1.0)}, newVTraceMutant("no λ in the advantage")),
	)
}

func listAlgorithms[F float](precision mdp.Precision) (estimators []Estimator) {
	addAlgorithm := func(name string, estimator mdp.Estimator, estimateColumn columnFunc[F]) {
		e := newEstimator(fmt.Sprint(estimator, " ", name, " ", precision), conventions{Estimator: estimator}, mapColumns(estimateColumn))
		e.Claims.Precision = precision
		estimators = append(estimators, e)
	}
	for _, estimator := range []mdp.Estimator{mdp.GAE, mdp.VTrace} {
		addAlgorithm("loop", estimator, applyRecurrence(solveByLoop[F]))
		addAlgorithm("scan", estimator, applyRecurrence(solveByScan[F]))
		addAlgorithm("matrix", estimator, applyRecurrence(newMatrixSolver[F](0)))
		addAlgorithm("cumulative product", estimator, applyRecurrence(newQuotientSolver[F](1e-20)))
	}
	addAlgorithm("powers by exp", mdp.GAE, applyRecurrence(solveByExponentials[F]))
	addAlgorithm("λ-return", mdp.GAE, computeLambdaReturns[F])
	addAlgorithm("Horner", mdp.NStep, computeNStepByHorner[F])
	addAlgorithm("suffix differences", mdp.NStep, computeNStepByDifferences[F])
	return estimators
}

// solveByScan composes the affine maps by recursive doubling.
func solveByScan[F float](inputs, weights []F) []F {
	for distance := 1; distance < len(inputs); distance *= 2 {
		for t := range len(inputs) - distance {
			inputs[t] += weights[t] * inputs[t+distance]
			weights[t] *= weights[t+distance]
		}
	}
	return inputs
}

// newMatrixSolver multiplies by the triangular matrix of cumulative products, without its entries of at most minWeight.
func newMatrixSolver[F float](minWeight F) func(inputs, weights []F) []F {
	return func(inputs, weights []F) []F {
		sums := make([]F, len(inputs))
		for t := range inputs {
			for k, product := t, F(1); k < len(inputs) && product > minWeight; k++ {
				sums[t] += product * inputs[k]
				product *= weights[k]
			}
		}
		return sums
	}
}

// newQuotientSolver divides a suffix sum by a cumulative product. A new chunk starts after a weight of 0, or a product below minProduct.
func newQuotientSolver[F float](minProduct F) func(inputs, weights []F) []F {
	return func(inputs, weights []F) []F {
		sums, products := make([]F, len(inputs)+1), []F{1}
		isChunkEnd := func(t int) bool { return weights[t] == 0 || products[t] < minProduct }
		for t, weight := range weights {
			if products = append(products, products[t]*weight); isChunkEnd(t) {
				products[t+1] = 1
			}
		}
		var suffixSum F
		for t := range slices.Backward(inputs) {
			if isChunkEnd(t) {
				suffixSum = products[t] * weights[t] * sums[t+1]
			}
			suffixSum += products[t] * inputs[t]
			sums[t] = suffixSum / products[t]
		}
		return sums[:len(inputs)]
	}
}

// solveByExponentials is a finite impulse response filter for each episode, with the taps exp(k log γλ).
func solveByExponentials[F float](inputs, weights []F) []F {
	taps, logWeight := []F{1}, F(math.Log(float64(slices.Max(weights))))
	for k := range inputs {
		taps = append(taps, F(math.Exp(float64(F(k+1)*logWeight))))
	}
	sums := slices.Clone(inputs)
	for t := range inputs {
		for k := t; k+1 < len(inputs) && weights[k] > 0; k++ {
			sums[t] += taps[k+1-t] * inputs[k+1]
		}
	}
	return sums
}

func computeLambdaReturns[F float](col column[F]) (_, returns []F) { //nolint:unparam // a columnFunc
	returns = append(make([]F, len(col.rewards)), col.nextValues[len(col.rewards)-1])
	for t, reward := range slices.Backward(col.rewards) {
		lambda := col.lambda * col.traceMask[t]
		returns[t] = reward + col.gamma*col.bootstrapMask[t]*((1-lambda)*col.nextValues[t]+lambda*returns[t+1])
	}
	return nil, returns
}

// findWindowEnd returns the last step of the n-step window that starts at t.
func (col column[F]) findWindowEnd(t int) int {
	endRow := t
	for endRow-t+1 < col.n && endRow+1 < len(col.rewards) && col.traceMask[endRow] == 1 {
		endRow++
	}
	return endRow
}

func computeNStepByHorner[F float](col column[F]) (advantages, _ []F) { //nolint:unparam // a columnFunc
	for t, value := range col.values {
		endRow := col.findWindowEnd(t)
		target := col.bootstrapMask[endRow] * col.nextValues[endRow]
		for _, reward := range slices.Backward(col.rewards[t : endRow+1]) {
			target = reward + col.gamma*target
		}
		advantages = append(advantages, target-value)
	}
	return advantages, nil
}

// computeNStepByDifferences subtracts two suffix sums that are not cut at the ends of episodes.
func computeNStepByDifferences[F float](col column[F]) (_, returns []F) { //nolint:unparam // a columnFunc
	suffixSums := append(solveByLoop(slices.Clone(col.rewards), slices.Repeat([]F{col.gamma}, len(col.rewards))), 0)
	for t := range col.rewards {
		endRow := col.findWindowEnd(t)
		discount := F(math.Pow(float64(col.gamma), float64(endRow-t+1)))
		returns = append(returns, suffixSums[t]-discount*suffixSums[endRow+1]+discount*col.bootstrapMask[endRow]*col.nextValues[endRow])
	}
	return nil, returns
}
