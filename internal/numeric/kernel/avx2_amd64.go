package kernel

import (
	"math"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// usesAVX2 selects the assembly kernels. GODEBUG=cpu.avx2=off disables them.
var usesAVX2 = cpu.X86.HasAVX2

// The callers check the lengths of all arguments. A block count must be positive.

//go:noescape
func multiplyRowsAVX2(e *Entries, sums []float64, starts, ends []int32, x []float64, emptySum float64) (isInRange bool)

//go:noescape
func gatherValuesAVX2(output, x []float64, indices []int32) (isInRange bool)

//go:noescape
func selectGreedyActionsAVX2(output []float64, policy []int32, sums, rewards []float64, actionCount int, gamma float64) (switchCount int)

//go:noescape
func sweepSlicesAVX2(m *SlicedMatrix, sweep *Sweep, sliceIndex, step, sliceCount int, stats *SweepStats)

//go:noescape
func computeDot32AVX2(lanes, u, v unsafe.Pointer, blockCount int)

//go:noescape
func computeDot64AVX2(lanes, u, v unsafe.Pointer, blockCount int)

//go:noescape
func addScaled32AVX2(output, u, v unsafe.Pointer, blockCount int, factor float32)

//go:noescape
func addScaled64AVX2(output, u, v unsafe.Pointer, blockCount int, factor float64)

//go:noescape
func computeRangeAVX2(u, v unsafe.Pointer, blockCount int) (low, high, zeroOrNaN float64)

//go:noescape
func narrowDifferenceAVX2(output []float32, u, v []float64, shift, threshold, scale float64)

//go:noescape
func addWidenedAVX2(output []float64, v []float32, factor float64)

//go:noescape
func subtractMaximaAVX2(differences, maxima, sums, rewards *float64, stateCount, actionCount int, gamma float64)

//go:noescape
func sumGroupsAVX2(totals, x *float64, groupCount, groupLength int)

//go:noescape
func exponentiateQuotientsAVX2(x *float64, blockCount int, divisor float64)

//go:noescape
func addLogarithmsAVX2(output, x *float64, blockCount int, factor float64)

// A seriesConstantTable has the constants of exp_log.go in the form that the assembly reads.
type seriesConstantTable struct { //nolint:unused // used by the assembly
	minExpArgument, log2E, ln2, ln2High, ln2Low, roundingShift, shiftedBias float64

	mantissaOffset uint64     // carries into the exponent of a mantissa of at least √2
	ones           [4]float64 // the bits of 1 are also the exponent bias
}

var seriesConstants = seriesConstantTable{ //nolint:unused // used by the assembly
	MinExpArgument, math.Log2E, math.Ln2, ln2High, ln2Low, roundingShift, roundingShift + exponentBias,
	math.Float64bits(1) - math.Float64bits(math.Sqrt2/2), [4]float64{1, 1, 1, 1},
}
