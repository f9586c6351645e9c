//go:build !amd64

package kernel

import "unsafe"

const (
	usesAVX2  = false
	errNoAVX2 = "kernel: AVX2 requires amd64"
)

func multiplyRowsAVX2(_ *Entries, _ []float64, _, _ []int32, _ []float64, _ float64) (isInRange bool) {
	panic(errNoAVX2)
}

func gatherValuesAVX2(_, _ []float64, _ []int32) (isInRange bool) { panic(errNoAVX2) }

func selectGreedyActionsAVX2(_ []float64, _ []int32, _, _ []float64, _ int, _ float64) (switchCount int) {
	panic(errNoAVX2)
}

func sweepSlicesAVX2(_ *SlicedMatrix, _ *Sweep, _, _, _ int, _ *SweepStats) { panic(errNoAVX2) }

func computeDot32AVX2(_, _, _ unsafe.Pointer, _ int) { panic(errNoAVX2) }

func computeDot64AVX2(_, _, _ unsafe.Pointer, _ int) { panic(errNoAVX2) }

func addScaled32AVX2(_, _, _ unsafe.Pointer, _ int, _ float32) { panic(errNoAVX2) }

func addScaled64AVX2(_, _, _ unsafe.Pointer, _ int, _ float64) { panic(errNoAVX2) }

func computeRangeAVX2(_, _ unsafe.Pointer, _ int) (low, high, zeroOrNaN float64) { panic(errNoAVX2) }

func narrowDifferenceAVX2(_ []float32, _, _ []float64, _, _, _ float64) { panic(errNoAVX2) }

func addWidenedAVX2(_ []float64, _ []float32, _ float64) { panic(errNoAVX2) }

func exponentiateQuotientsAVX2(_ *float64, _ int, _ float64) { panic(errNoAVX2) }

func addLogarithmsAVX2(_, _ *float64, _ int, _ float64) { panic(errNoAVX2) }

func subtractMaximaAVX2(_, _, _, _ *float64, _, _ int, _ float64) { panic(errNoAVX2) }

func sumGroupsAVX2(_, _ *float64, _, _ int) { panic(errNoAVX2) }
