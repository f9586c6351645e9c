package transform

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSetOneHotAtMax(t *testing.T) {
	assert.Equal(t, []float64{0, 1, 0}, SetOneHotAtMax([]float64{0.2, 0.4, 0.4}))
}
