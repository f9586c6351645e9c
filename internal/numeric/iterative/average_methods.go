package iterative

import (
	"github.com/mdpconform/mdpconform/internal/numeric/kernel"
)

// The block sizes for a bias are odd, since Anderson acceleration cannot detect an oscillation whose period divides the block size.
// The two halves of a Gauss-Seidel sweep can have period 2, even in an aperiodic chain.
const (
	averageJacobiBlockSize      = 7
	averageGaussSeidelBlockSize = 3
)

// dampJacobi returns method with the step size ½ in every third sweep, or in every sweep if dampsEverySweep is true.
// This is the aperiodicity transform: without a discount, undamped sweeps do not converge on a periodic chain.
func dampJacobi[T kernel.Float](method iterativeMethod[T], dampsEverySweep bool) iterativeMethod[T] {
	sweep := method.sweep
	method.blockSize = averageJacobiBlockSize
	method.sweep = func(output, x []T, sweepIndex int) sweepResult {
		result := sweep(output, x, sweepIndex)
		if dampsEverySweep || sweepIndex%3 == 2 {
			kernel.AddScaled(output, output, -1, x)
			kernel.AddScaled(output, x, 0.5, output)
		}
		return result
	}
	return method
}

// eliminateGain subtracts a multiple of response from output, the result of a sweep from x, so that the mean over sampledStates
// is that of x. response is the change of output per unit added to b. It returns the multiple, which estimates the error in the gain.
func eliminateGain[T kernel.Float](output, x, response []T, sampledStates []int) (gainError T) {
	changeSum, responseSum := 0.0, 0.0
	for _, state := range sampledStates {
		changeSum += float64(output[state] - x[state])
		responseSum += float64(response[state])
	}
	gainError = T(changeSum / responseSum)
	kernel.AddScaled(output, output, -gainError, response)
	return gainError
}

// addGainToGaussSeidel returns method, a Gauss-Seidel iteration for s.float32Chain, with the gain as an additional unknown.
func (s *solver) addGainToGaussSeidel(method iterativeMethod[float32]) iterativeMethod[float32] {
	c, sweep := &s.float32Chain, method.sweep
	clear(c.b)
	clear(c.x)
	c.shift = 1
	for i := range c.gainResponses {
		if c.gainResponses[i] == nil {
			c.gainResponses[i] = c.newVector()
		}
		sweep(c.gainResponses[i], c.x, i)
	}
	method.blockSize = averageGaussSeidelBlockSize
	method.sweep = func(output, x []float32, sweepIndex int) sweepResult {
		result := sweep(output, x, sweepIndex)
		c.shift -= eliminateGain(output, x, c.gainResponses[sweepIndex%2], s.walks.visited)
		return result
	}
	return method
}

// addGainToPreconditioner returns method, an iteration for s.policyChain with an incomplete LU preconditioner, with the gain as
// an additional unknown. It can diverge if the chain is nearly decomposable, so a correction that increases the span is discarded.
func (s *solver) addGainToPreconditioner(method iterativeMethod[float64]) iterativeMethod[float64] {
	s.advanceWalks(s.measureFlow())
	sweep, response := method.sweep, s.newVector()
	for state := range s.b {
		s.b[state], s.x[state] = 1, 0
	}
	sweep(response, s.x, 0)
	method.isShiftInvariant, method.maxFinalSpan = true, s.sweepBound.ResidualRange.Width()
	method.sweep = func(output, x []float64, sweepIndex int) sweepResult {
		result := sweep(output, x, sweepIndex)
		eliminateGain(output, x, response, s.walks.visited)
		return result
	}
	return method
}

// shouldPropagateBias is called after each exact evaluation, and reports whether greedy Gauss-Seidel sweeps may follow. They use
// the gain of the previous policy, which can restrict a threshold to one state per step, so some steps omit them.
func (s *solver) shouldPropagateBias() bool {
	const omissionPeriod = 4
	s.exactStepCount++
	return s.exactStepCount%omissionPeriod != 0
}

// isBiasDrifting reports whether w is a bias whose evaluations need more work, although each policy improvement raises the span.
// This happens while the difference between two nearly closed sets of states grows linearly.
func (s *solver) isBiasDrifting() bool {
	const minSlowStepCount, maxBudgetExponent = 5, 3
	return s.isAverage && s.slowStepCount >= minSlowStepCount && s.budgetExponent < maxBudgetExponent && s.evaluationSpan > s.computeEvaluationTolerance()
}
