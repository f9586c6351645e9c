package experience

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mdpconform/mdpconform/mdp"
)

// A testFault has its first letter as its cause id.
type testFault string

func (f testFault) CauseID() string { return string(f[:1]) }

type testHypotheses = []Hypothesis[testFault]

func TestConfirmHypotheses(t *testing.T) {
	faults := []testFault{"a", "b", "c"}
	confirmHypotheses := func(ctx context.Context, isConsistent func(Hypothesis[testFault]) bool) testHypotheses {
		isPlausible := func(h Hypothesis[testFault]) bool { return h[1] == "c" }
		return ConfirmHypotheses(ctx, isConsistent, CombineFaults(faults, 4, nil), CombineFaults(faults, 1, nil), CombineFaults(faults, 2, isPlausible))
	}
	hasFaultA := func(h Hypothesis[testFault]) bool { return slices.Contains(h, "a") }
	assert.Equal(t, testHypotheses{{"a"}}, confirmHypotheses(t.Context(), hasFaultA))
	assert.Equal(t, testHypotheses{{"a", "c"}, {"b", "c"}}, confirmHypotheses(t.Context(), func(h Hypothesis[testFault]) bool { return len(h) > 1 }))

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.Nil(t, confirmHypotheses(ctx, hasFaultA))
}

func TestSharedFaults(t *testing.T) {
	hypotheses := testHypotheses{{"a1", "b"}, {"b", "a2"}, {"a3", "c"}}
	assert.Nil(t, FindAlternative(hypotheses[:2]))
	assert.Equal(t, hypotheses[0], SelectSharedFaults(hypotheses[:2]))
	assert.Equal(t, hypotheses[2], FindAlternative(hypotheses))
	assert.Equal(t, Hypothesis[testFault]{"a1"}, SelectSharedFaults(hypotheses))
}

func TestProberStopsAfterAbort(t *testing.T) {
	callCount := 0
	prober := NewProber(func(*mdp.Query) (Exchange, bool) {
		callCount++
		return Exchange{}, callCount != 2
	})
	for i := range 3 {
		_, isAnswered := prober.SendProbe(nil)
		assert.Equal(t, i == 0, isAnswered, "probe %d", i)
	}
	assert.Equal(t, 2, callCount)
}
