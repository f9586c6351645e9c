package oracle

import (
	"fmt"

	"github.com/mdpconform/mdpconform/mdp"
)

// A deviation is the error of one entry of an answer.
type deviation struct {
	absError, radius float64 // the exact error is within radius of absError
	tolerance        float64 // the pass tolerance of the entry
}

// An errorClass relates a deviation to its limit. The constants are in order of severity.
type errorClass int

const (
	withinTolerance errorClass = iota // at most the bound plus the pass tolerance
	undetermined                      // the radius is too large to classify the error
	withinRounding                    // above the pass tolerance, but within the rounding error bound
	exceedsLimit                      // above the bound plus the rounding error bound
)

// compareWithLimit returns the class of d. A NaN error or an infinite radius is undetermined under a finite limit.
func (d deviation) compareWithLimit(limit Limit) errorClass {
	radius := d.radius + 4*machineEpsilon*d.absError // absError is rounded too
	minError, maxError := d.absError-radius, d.absError+radius
	passThreshold := min(limit.Bound+d.tolerance, limit.Total())
	switch {
	case minError > limit.Total():
		return exceedsLimit
	case maxError <= passThreshold:
		return withinTolerance
	case minError > passThreshold && maxError <= limit.Total():
		return withinRounding
	}
	return undetermined
}

// machineEpsilon is the spacing of float64 at 1.
const machineEpsilon = 0x1p-52

// isAccurate reports whether d.absError has three significant digits: d.radius ≤ d.absError/1000.
func (d deviation) isAccurate() bool { return d.radius <= d.absError/1000 }

// findWorstDeviation returns, among entryCount entries, the entry with the most severe class and then the maximum error.
// It calls computeTolerance, which is expensive, only for an entry whose class depends on the result.
func findWorstDeviation(entryCount int, limit Limit, computeDeviation func(i int) deviation, computeTolerance func(i int) float64) (index int, worstDeviation deviation) {
	var worstClass errorClass
	for i := range entryCount {
		d := computeDeviation(i)
		class := d.compareWithLimit(limit)
		if class == undetermined || class == withinRounding {
			d.tolerance = computeTolerance(i)
			class = d.compareWithLimit(limit)
		}
		if i == 0 || class > worstClass || class == worstClass && d.absError > worstDeviation.absError {
			index = i
			worstDeviation = d
			worstClass = class
		}
	}
	return index, worstDeviation
}

// A check is the result of comparing one field of an answer with one limit, at the worst entry.
type check struct {
	deviation
	limit          Limit
	kind           Kind // if the check fails
	field          mdp.Field
	measurementKey string // in [Judgement.Measured]; empty to omit the check
	state          int    // of the worst entry
	describeError  func() string
}

func (c check) classify() errorClass { return c.compareWithLimit(c.limit) }

// toMeasurement reports an upper bound on the error if c passes with c.radius > c.limit.Bound/16.
func (c check) toMeasurement() Measurement {
	if c.classify() == withinTolerance && c.radius > c.limit.Bound/16 && c.limit.Bound > 0 {
		c.absError += c.radius
	}
	return Measurement{Error: c.absError, Limit: c.limit, State: c.state}
}

func (c check) toJudgement() Judgement {
	return c.buildJudgement(func(limit Limit) string { return fmt.Sprintf("The solver claims %v.", limit) })
}

// buildJudgement returns the verdict of c. Unless it is a pass, its message includes describeLimit(c.limit).
func (c check) buildJudgement(describeLimit func(Limit) string) Judgement {
	j := Judgement{Verdict: Pass, Key: string(c.field), AbsError: c.absError, Limit: c.limit}
	if c.classify() == withinTolerance {
		return j
	}
	j.Message = c.describeError() + " " + describeLimit(c.limit)
	switch c.classify() {
	case undetermined:
		return j.toInconclusive(fmt.Sprintf("%s The oracle's enclosure is too wide to decide: its radius is %.2g.", j.Message, c.radius))
	case withinRounding:
		return j.toInconclusive(fmt.Sprintf("%s The error is within the rounding error bound, but exceeds the pass tolerance of %.2g.", j.Message, c.tolerance))
	}
	j.Verdict = Fail
	j.Kind = c.kind
	return j
}
