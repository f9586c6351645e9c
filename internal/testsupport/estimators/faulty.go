package estimators

import (
	"cmp"
	"maps"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mdpconform/mdpconform/mdp"
)

// causesByMutation maps a mutation to the id of its cause.
type causesByMutation = map[mutation]string

// ListFaulty returns estimators that must fail, with at least one estimator for each cause.
func ListFaulty() (estimators []Estimator) {
	addEstimator := func(name, cause string, c conventions, estimate estimateFunc) {
		e := newEstimator(name, c, estimate)
		e.Cause = cause
		estimators = append(estimators, e)
	}
	addMutants := func(c conventions, newEstimateFunc func(mutation) estimateFunc, causes causesByMutation) {
		for _, m := range slices.Sorted(maps.Keys(causes)) {
			addEstimator(cmp.Or(string(m), "unchanged"), causes[m], c, newEstimateFunc(m))
		}
	}
	addMutants(conventions{}, newMutant, causesByMutation{
		"dones only": "truncation-as-termination", "own value at truncation": "truncation-own-value", "drops truncated steps": "truncation-dropped",
		"terminated only": "truncation-ignored", "reset value": "bootstrap-from-reset", "truncation first": "both-flags", "swapped flags": "flags-swapped",
		"no terminal mask": "bootstrap-after-termination", "masked reward": "terminal-reward-dropped", "uncut": "trace-not-cut", "cut by terminated": "trace-not-cut",
		"no flags": "flags-ignored", "flags of column 0": "flags-of-other-column", "next row's flags": "flags-off-by-one",
		"no last value": "last-value-missing", "stale last value": "last-value-stale", "starts from the last value": "last-value-doubled",
		"next reward": "rewards-off-by-one", "own value everywhere": "values-off-by-one", "no bootstrap": "bootstrap-missing", "stops before row 0": "row-skipped",
		"clipped": "rewards-clipped", "no γ in the trace": "gamma-missing", "γ² in the trace": "gamma-power",
		"γ = 0.99": "fixed-parameter", "no λ": "lambda-missing", "no carry": "trace-missing", "swapped parameters": "gamma-lambda-swapped", "1 − λ": "lambda-misplaced",
		"no values in the returns": "wrong-baseline", "negated": "wrong-sign", "integer array": "integer-output",
		"chunks of 64": "chunk-boundary", "chunks of 4096": "chunk-boundary",
		"inverted flags": "flags-inverted", "no reset between columns": "columns-mixed", "forward loop": "forward-sum", "extra TD step": "vtrace-advantage",
	})
	addMutants(conventions{Truncation: mdp.TruncationTerminal}, newMutant, causesByMutation{"": "truncation-bootstrapped"})
	addMutants(conventions{Layout: mdp.LayoutTokens}, newTokenMutant, causesByMutation{
		"no mask": "mask-ignored", "reset at a masked row": "mask-ends-episode", "decay at a masked row": "mask-discounted",
	})
	addMutants(conventions{Estimator: mdp.NStep}, newNStepMutant, causesByMutation{
		"n + 1 rewards": "n-off-by-one", "all rewards": "n-ignored", "always γⁿ": "gamma-power", "γ^(k−1)": "gamma-power",
	})
	addMutants(conventions{Estimator: mdp.VTrace}, newVTraceMutant, causesByMutation{
		"unclipped ρ": "ratio-unclipped", "swapped thresholds": "ratio-misplaced", "no c": "ratio-missing",
		"no λ in the advantage": "vtrace-advantage", "shifted returns": "advantage-not-cut",
	})
	addEstimator("undeclared float32", "float32", conventions{}, mapColumns(applyRecurrence(solveByLoop[float32])))
	addEstimator("divides by a cumulative product", "underflow", conventions{}, mapColumns(applyRecurrence(newQuotientSolver[float64](0))))
	addEstimator("window of 32", "horizon-limited", conventions{}, mapColumns(computeAdvantagesInWindow))
	addEstimator("normalized", "normalized", conventions{}, editAdvantages(normalizeMatrix))
	addEstimator("transposed", "transposed", conventions{}, editAdvantages(transposeMatrix))
	addEstimator("not reversed back", "time-reversed", conventions{}, editAdvantages(func(matrix [][]float64) [][]float64 {
		slices.Reverse(matrix)
		return matrix
	}))
	addEstimator("undeclared dropping of weights", "", conventions{}, mapColumns(applyRecurrence(newMatrixSolver[float64](1e-7))))
	addEstimator("default for λ = 0", "", conventions{}, func(r *mdp.Rollout) ([][]float64, [][]float64) {
		r.Lambda = cmp.Or(r.Lambda, 0.95)
		return newMutant("")(r)
	})
	return estimators
}

// FindFaulty returns the element of [ListFaulty] with name. It panics if no element has name.
func FindFaulty(name string) Estimator {
	estimators := ListFaulty()
	return estimators[slices.IndexFunc(estimators, func(e Estimator) bool { return e.Name == name })]
}

func computeAdvantagesInWindow(col column[float64]) (sums, _ []float64) {
	inputs, weights := col.computeRecurrence()
	for t := range inputs {
		endRow := min(t+32, len(inputs))
		sums = append(sums, solveByLoop(slices.Clone(inputs[t:endRow]), weights[t:endRow])[0])
	}
	return sums, nil
}

func editAdvantages(editMatrix func([][]float64) [][]float64) estimateFunc {
	return func(r *mdp.Rollout) ([][]float64, [][]float64) {
		advantages, returns := newMutant("")(r)
		return editMatrix(advantages), returns
	}
}

func normalizeMatrix(matrix [][]float64) [][]float64 {
	mean, standardDeviation := stat.MeanStdDev(slices.Concat(matrix...), nil)
	for _, row := range matrix {
		for b, x := range row {
			row[b] = (x - mean) / (standardDeviation + 1e-8)
		}
	}
	return matrix
}

func transposeMatrix(matrix [][]float64) [][]float64 {
	columns := make([][]float64, len(matrix[0]))
	for _, row := range matrix {
		for b, x := range row {
			columns[b] = append(columns[b], x)
		}
	}
	return columns
}
