// Package estimators holds correct and faulty solvers of the op estimate, which test the suite.
// They share no code with the oracle, the reference or the fault models of the diagnosis.
package estimators

import (
	"slices"

	"github.com/mdpconform/mdpconform/mdp"
)

// An Estimator is a solver under test.
type Estimator struct {
	mdp.Funcs
	Cause string // the id of its fault; empty for a correct estimator, or if no id describes the fault
}

type (
	conventions  = mdp.EstimatorConventions
	estimateFunc = func(r *mdp.Rollout) (advantages, returns [][]float64)
)

func newEstimator(name string, c conventions, estimate estimateFunc) Estimator {
	return Estimator{Name: name, Accepts: mdp.Accepts{Estimate: c}, Estimate: estimate}
}

type float interface{ float32 | float64 }

// A column holds the transitions of one column of a rollout in the precision F, under [mdp.TruncationBootstrap].
type column[F float] struct {
	gamma, lambda               F
	n                           int
	rewards, values, nextValues []F
	rho, c                      []F // 1 unless the estimator is V-trace
	bootstrapMask, traceMask    []F // 1 − terminated and 1 − done
}

func toIndicator[F float](condition bool) F {
	if condition {
		return 1
	}
	return 0
}

// A columnFunc returns the advantages and the returns of a column. Either may be nil.
type columnFunc[F float] func(column[F]) (advantages, returns []F)

// mapColumns returns the estimator that applies estimateColumn to each column.
func mapColumns[F float](estimateColumn columnFunc[F]) estimateFunc {
	return func(r *mdp.Rollout) (advantages, returns [][]float64) {
		advantages, returns = r.NewMatrix(), r.NewMatrix()
		for b := range r.CountColumns() {
			col, rows := column[F]{gamma: F(r.Gamma), lambda: F(r.Lambda), n: r.N}, r.ListTransitionRows(b)
			for _, t := range rows {
				col.rewards = append(col.rewards, F(r.Rewards[t][b]))
				col.values = append(col.values, F(r.Values[t][b]))
				col.nextValues = append(col.nextValues, F(r.NextValues[t][b]))
				col.rho = append(col.rho, F(min(r.RhoBar, r.Ratios[t][b])))
				col.c = append(col.c, F(min(r.CBar, r.Ratios[t][b])))
				col.bootstrapMask = append(col.bootstrapMask, toIndicator[F](!r.Terminated[t][b]))
				col.traceMask = append(col.traceMask, toIndicator[F](!r.IsDone(t, b)))
			}
			columnAdvantages, columnReturns := estimateColumn(col)
			advantages = storeColumn(advantages, b, rows, columnAdvantages)
			returns = storeColumn(returns, b, rows, columnReturns)
		}
		return advantages, returns
	}
}

// storeColumn stores entries at rows of column b, and returns matrix, or nil if entries is nil.
func storeColumn[F float](matrix [][]float64, b int, rows []int, entries []F) [][]float64 {
	if entries == nil {
		return nil
	}
	for i, t := range rows {
		matrix[t][b] = float64(entries[i])
	}
	return matrix
}

// computeRecurrence returns the coefficients of E[t] = inputs[t] + weights[t] E[t+1].
func (col column[F]) computeRecurrence() (inputs, weights []F) {
	for t, reward := range col.rewards {
		inputs = append(inputs, col.rho[t]*(reward+col.gamma*col.bootstrapMask[t]*col.nextValues[t]-col.values[t]))
		weights = append(weights, col.gamma*col.lambda*col.c[t]*col.traceMask[t])
	}
	return inputs, weights
}

// applyRecurrence returns the GAE or V-trace that solves its recurrence with solveRecurrence.
func applyRecurrence[F float](solveRecurrence func(inputs, weights []F) []F) columnFunc[F] {
	return func(col column[F]) (advantages, returns []F) {
		inputs, _ := col.computeRecurrence()
		corrections := append(solveRecurrence(col.computeRecurrence()), 0)
		for t, value := range col.values {
			advantages = append(advantages, inputs[t]+col.rho[t]*col.gamma*col.lambda*col.traceMask[t]*corrections[t+1])
			returns = append(returns, corrections[t]+value)
		}
		return advantages, returns
	}
}

func solveByLoop[F float](inputs, weights []F) []F {
	var sum F
	for t := range slices.Backward(inputs) {
		sum = inputs[t] + weights[t]*sum
		inputs[t] = sum
	}
	return inputs
}
