package hugepage

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The lengths include both sides of the 2 MiB huge page threshold.
func TestAllocation(t *testing.T) {
	for _, length := range []int{0, 1, 1<<18 - 1, 1 << 18, 1<<19 + 3} {
		v := MakeSlice[float64](length)
		require.Equal(t, length, len(v))
		assert.False(t, slices.ContainsFunc(v, func(x float64) bool { return x != 0 }), "nonzero element at length %d", length)
	}
}

func TestByteAliasing(t *testing.T) {
	v := []int32{1, -1}
	b := AsBytes(v)
	require.Len(t, b, 8)
	assert.Equal(t, []byte{0xff, 0xff, 0xff, 0xff}, b[4:])
	binary.NativeEndian.PutUint32(b, 258)
	assert.Equal(t, []int32{258, -1}, v)
	assert.Empty(t, AsBytes([]float64(nil)))
}
