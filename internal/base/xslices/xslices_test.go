package xslices

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMap(t *testing.T) {
	assert.Equal(t, []string{"3", "1", "2"}, Map([]int{3, 1, 2}, strconv.Itoa))
	assert.Equal(t, []string{}, Map(nil, strconv.Itoa), "an empty result must encode as [] in JSON, not as null")
}

func TestZeroPadding(t *testing.T) {
	assert.Nil(t, PadWithZeros([]int(nil), 3))
	assert.Equal(t, []int{0, 0}, PadWithZeros([]int{}, 2))
	assert.Equal(t, []int{7, 8}, PadWithZeros([]int{7, 8}, 2))
	assert.Equal(t, []int{7, 0, 0}, PadWithZeros([]int{7, 8, 9}[:1], 3), "spare capacity must be zeroed")
}

func TestSparseAssignment(t *testing.T) {
	s := SetSparse([]int(nil), 4, 0)
	assert.Nil(t, s)
	s = SetSparse(s, 2, 7)
	assert.Equal(t, []int{0, 0, 7}, s)
	assert.Equal(t, []int{0, 0, 7}, SetSparse(s, 5, 0))
	assert.Equal(t, []int{0, 0, 7, 8}, SetSparse(s, 3, 8))
}

func TestSparseLookup(t *testing.T) {
	assert.Equal(t, 8, GetOrZero([]int{7, 8}, 1))
	assert.Zero(t, GetOrZero([]int{7, 8}, 2))
	assert.Zero(t, GetOrZero([]int(nil), 0))
}
