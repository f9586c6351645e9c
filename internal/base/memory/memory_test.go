package memory

import (
	"math"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func setMemoryLimit(t *testing.T, byteCount int64) {
	t.Helper()
	previousLimit := debug.SetMemoryLimit(byteCount)
	t.Cleanup(func() { debug.SetMemoryLimit(previousLimit) })
}

func TestRuntimeLimit(t *testing.T) {
	setMemoryLimit(t, 2e9)
	require.NoError(t, CheckAvailable("the array", 2e9))
	require.Error(t, CheckAvailable("the array", 2e9+1))
	assert.EqualError(t, CheckAvailable("the array", 3.5e9), "the array would need about 3.5 GB of memory, but GOMEMLIMIT allows 2 GB")
}

func TestRuntimeLimitOverridesSystemLimit(t *testing.T) {
	setMemoryLimit(t, 2e18)
	assert.NoError(t, CheckAvailable("the array", 1e18))
}

func TestSystemLimit(t *testing.T) {
	setMemoryLimit(t, math.MaxInt64)
	require.NoError(t, CheckAvailable("the array", 64<<20))
	err := CheckAvailable("the array", 1e18)
	require.ErrorContains(t, err, "the array would need about 1e+09 GB of memory")
	assert.NotContains(t, err.Error(), "GOMEMLIMIT")
}

func TestSmallAllocationsUnchecked(t *testing.T) {
	setMemoryLimit(t, 16<<20)
	require.NoError(t, CheckAvailable("the array", 32<<20))
	assert.Error(t, CheckAvailable("the array", 32<<20+1))
}
