// Package soak selects between the default size of a test and its size in CI.
package soak

import (
	"os"
	"runtime/debug"
)

// IsEnabled reports whether the environment variable MDPCONFORM_SOAK is set.
func IsEnabled() bool { return os.Getenv("MDPCONFORM_SOAK") != "" }

// ReduceGCFrequency is for the TestMain of a package whose tests allocate rapidly on a small heap.
func ReduceGCFrequency() { debug.SetGCPercent(800) }

// SelectSize returns soakSize if [IsEnabled], and otherwise defaultSize.
func SelectSize[T any](defaultSize, soakSize T) T {
	if IsEnabled() {
		return soakSize
	}
	return defaultSize
}
