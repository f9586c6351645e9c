// Package padic solves sparse linear systems exactly, one strongly connected component at a time.
// It uses Gaussian elimination if the fill-in is small, and otherwise Dixon's p-adic lifting
// ("Exact solution of linear equations using p-adic expansions", 1982).
//
// The matrix must be I − γP, or its transpose, for a discounted or terminating Markov chain, with each
// row of I − γP scaled to integers. Such a matrix is an M-matrix, so it needs no pivoting and the
// product of its diagonal bounds every minor.
package padic

import (
	"context"
	"errors"
	"fmt"
	"math/big"

	"github.com/mdpconform/mdpconform/internal/numeric/graph"
)

const (
	// maxLiftingUnknownCount is the maximum number of unknowns for lifting, whose LU factors are dense.
	maxLiftingUnknownCount = 3000

	// maxEliminationWork is the work limit, about a minute, for a component larger than maxLiftingUnknownCount.
	maxEliminationWork = 5e10
)

// ErrTooLarge indicates that a component exceeds the limits of both lifting and elimination.
var ErrTooLarge = errors.New("the model is too large for exact answers")

// An Entry is one coefficient of a row. Entries with the same Column are summed.
type Entry struct {
	Column int
	Value  *big.Int
}

// SolveSystem returns the solution of rows·x = b.
func SolveSystem(ctx context.Context, rows [][]Entry, b []*big.Rat) ([]*big.Rat, error) {
	x := make([]*big.Rat, len(rows))
	blockIndex := make([]int, len(rows))
	for component := range buildDependencyGraph(rows).FindComponents() {
		if s := int(component[0]); len(component) == 1 {
			x[s] = substituteRow(rows[s], s, b[s], x)
			continue
		}
		for i, s := range component {
			blockIndex[s] = i
		}
		block, rhs := make([][]Entry, len(component)), make([]*big.Rat, len(component))
		for i, s := range component {
			rhs[i] = new(big.Rat).Set(b[s])
			for _, e := range rows[s] {
				if value := x[e.Column]; value == nil {
					block[i] = append(block[i], Entry{blockIndex[e.Column], e.Value})
				} else if value.Sign() != 0 {
					term := new(big.Rat).SetInt(e.Value)
					rhs[i].Sub(rhs[i], term.Mul(term, value))
				}
			}
		}
		blockSolution, err := solveBlock(ctx, block, rhs)
		if err != nil {
			return nil, err
		}
		for i, s := range component {
			x[s] = blockSolution[i]
		}
	}
	return x, ctx.Err()
}

func buildDependencyGraph(rows [][]Entry) graph.Graph {
	g := graph.Graph{Start: make([]int32, 1, len(rows)+1)}
	for _, row := range rows {
		for _, e := range row {
			g.Next = append(g.Next, int32(e.Column))
		}
		g.Start = append(g.Start, int32(len(g.Next)))
	}
	return g
}

// solveBlock solves rows·x = b for one strongly connected component.
func solveBlock(ctx context.Context, rows [][]Entry, b []*big.Rat) ([]*big.Rat, error) {
	// A block within both limits uses lifting without an attempt at elimination.
	const (
		maxSmallUnknownCount = 256
		maxSmallBitsPerRow   = 256
	)
	n, determinantBitCount := len(rows), 0
	for i := range rows {
		determinantBitCount += sumDiagonalEntries(rows, i).BitLen()
	}
	if n <= maxSmallUnknownCount && determinantBitCount <= n*maxSmallBitsPerRow {
		return solveByLifting(ctx, rows, b, determinantBitCount)
	}
	digitCount := float64(countDigits(determinantBitCount))
	budget := float64(n) * digitCount * (digitCount + float64(n)/8) // about half the work of lifting
	if n > maxLiftingUnknownCount {
		budget = maxEliminationWork
	}
	x, err := solveByElimination(ctx, rows, b, budget)
	switch {
	case x != nil || err != nil:
		return x, err
	case n > maxLiftingUnknownCount:
		return nil, fmt.Errorf("%w: a dense strongly connected component has %d states, and the limit is %d", ErrTooLarge, n, maxLiftingUnknownCount)
	}
	return solveByLifting(ctx, rows, b, determinantBitCount)
}

// solveByLifting solves rows·x = b, given that every minor of rows has at most determinantBitCount bits.
func solveByLifting(ctx context.Context, rows [][]Entry, b []*big.Rat, determinantBitCount int) ([]*big.Rat, error) {
	rhs, scale := ToCommonDenominator(b)
	rhsSum := new(big.Int)
	for _, entry := range rhs {
		rhsSum.Add(rhsSum, new(big.Int).Abs(entry))
	}
	numeratorBitCount := determinantBitCount + rhsSum.BitLen()
	x, err := liftSolution(ctx, rows, rhs, numeratorBitCount+max(determinantBitCount, guardBitCount)+1)
	if err != nil {
		return nil, err
	}
	numerators, denominator := x.reconstructVector(numeratorBitCount)
	return ReduceFractions(numerators, denominator.Mul(denominator, scale)), nil
}

func sumDiagonalEntries(rows [][]Entry, i int) *big.Int {
	sum := new(big.Int)
	for _, e := range rows[i] {
		if e.Column == i {
			sum.Add(sum, e.Value)
		}
	}
	return sum
}
