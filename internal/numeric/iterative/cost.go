package iterative

// The cost model. The unit of work is the time of one entry in a parallel scalar loop. The size of a chain or
// a problem is its number of entries plus rowCost per row. Costs do not depend on the CPU, so neither do results.
const (
	sweepOverhead = 200 // fixed work per sweep
	rowCost       = 4   // work per row, in addition to its entries

	greedyCost      = 0.9  // work of a greedy sweep, relative to the problem size
	denseEntryCost  = 0.25 // replaces greedyCost for an entry of a row with consecutive successors
	gatherCost      = 1.5  // work per row of a greedy sweep that reads the sum of the row's representative
	jacobiCost      = 0.8  // work of a float64 Jacobi sweep, relative to the chain size
	gaussSeidelCost = 1.5  // work of a float64 Gauss-Seidel sweep, relative to the chain or problem size

	float32BlockCost = 0.5  // work per block of a float32 Jacobi sweep
	float32RowCost   = 0.5  // work per row of a float32 Jacobi sweep
	sliceSweepCost   = 1.2  // work of a float32 Gauss-Seidel sweep by slices, in float32 Jacobi sweeps
	rowSweepCost     = 5    // work of a float32 Gauss-Seidel sweep by rows, in float32 Jacobi sweeps
	float32LoadCost  = 7    // work of copying every row to float32, in float32 Jacobi sweeps
	andersonCost     = 0.08 // work per byte of the vectors of an Anderson extrapolation
	pointerJumpCost  = 2    // work per state of a pass of pointer jumping

	deduplicationEntryCost = 1  // work per entry of a search for equal rows
	deduplicationRowCost   = 30 // work per row of that search

	softRowCost = 3 // work per row and per state of a soft sweep, in addition to that of a greedy sweep
	mixCost     = 4 // work per entry of mixing the rows of a stochastic policy

	renumberCost     = 20 // work of renumbering the states, relative to the problem size
	orderingCost     = 30 // work of selecting an elimination order, relative to the chain size
	eliminationCost  = 20 // work per operation of the LU factorization, which is sequential
	substitutionCost = 4  // work per entry of the factors in a triangular solve
)

// estimateChainSize returns the size of the chain.
func (c *policyChain) estimateChainSize() float64 {
	return float64(c.entryCount + rowCost*c.stateCount + sweepOverhead)
}

// estimateProblemSize returns the size of the problem.
func (s *solver) estimateProblemSize() float64 {
	return float64(len(s.Next)) + float64(rowCost*len(s.Reward)+sweepOverhead)
}

// estimateGreedyCost returns the work of one greedy sweep over all actions.
func (s *solver) estimateGreedyCost() float64 {
	if s.DistinctRows != nil {
		return s.estimateDeduplicatedCost(s.DistinctRows.Size())
	}
	return float64(greedyCost*s.estimateProblemSize()) + float64(rowCost*s.States)
}

// estimateDeduplicatedCost returns the work of a greedy sweep with rowCount representatives that have entryCount entries.
func (s *solver) estimateDeduplicatedCost(rowCount, entryCount int) float64 {
	return float64(greedyCost*float64(entryCount+rowCost*rowCount)) + float64(gatherCost*float64(len(s.Reward))) + float64(rowCost*s.States+sweepOverhead)
}

// estimateFactorizationCost returns the expected work of an attempt at a complete LU factorization of a chain with flow.
func (s *solver) estimateFactorizationCost(flow flowProfile) float64 {
	if flow.isBanded {
		return 2 * orderingCost * s.estimateChainSize()
	}
	return factorizationBudget * s.estimateChainSize()
}
