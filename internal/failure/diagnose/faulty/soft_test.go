package faulty

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mdpconform/mdpconform/mdp"
)

// The model has one state with τ = 2 and γ = 0.5. Its actions have the rewards 0 and 2 ln 3, so the softmax is (1/4, 3/4). A third is unavailable.
func TestSoftFaultBackups(t *testing.T) {
	ln3, ln4 := math.Log(3), math.Log(4)
	entropy := ln4 - 0.75*ln3
	for _, test := range []struct {
		descriptionPrefix string
		regularizer       mdp.Regularizer
		policy            mdp.Policy
		expected          float64
	}{
		{"takes the hard maximum", "", nil, 2 * ln3},
		{"omits the entropy: ", "", nil, 1.5 * ln3},
		{"computes ln Σ exp(Q/τ)", "", nil, ln4},
		{"computes τ ln Σ exp(Q)", "", nil, 2 * math.Log(10)},
		{"multiplies Q by τ", "", nil, 2 * math.Log(82)},
		{"divides ln Σ exp(Q/τ)", "", nil, ln4 / 2},
		{"takes the soft minimum", "", nil, -2 * math.Log(4.0/3)},
		{"adds 1e-05 inside", "", nil, 2 * (ln3 + math.Log(4.0/3+1e-5))},
		{"ignores the temperature", "", nil, math.Log(10)},
		{"uses 1/τ", "", nil, math.Log(82) / 2},
		{"divides the rewards by τ", "", nil, ln4},
		{"assigns the value 0 to an unavailable", "", nil, 2 * math.Log(5)},
		{"uses the regularizer kl_uniform", "", nil, 2 * math.Ln2},
		{"uses the regularizer entropy", mdp.RegularizerKLUniform, nil, 2 * ln4},
		{"counts the unavailable actions", mdp.RegularizerKLUniform, nil, 2 * math.Log(4.0/3)},
		{"omits the regularization term", mdp.RegularizerKLUniform, mdp.Policy{{0.25, 0.75, 0}}, 1.5 * ln3},
		{"omits the entropy from", "", mdp.Policy{{0.25, 0.75, 0}}, 1.5 * ln3},
		{"adds the entropy with the wrong sign", "", mdp.Policy{{0.25, 0.75, 0}}, 1.5*ln3 - 2*entropy},
		{"computes the entropy with ln(π + 1e-05)", "", mdp.Policy{{0.5, 0.5, 0}}, ln3 - 2*math.Log(0.50001)},
		{"multiplies the entropy by γ", "", mdp.Policy{{0.5, 0.5, 0}}, ln3 + math.Ln2},
		{"computes the entropy in bits", "", mdp.Policy{{0.5, 0.5, 0}}, ln3 + 2},
		{"computes the entropy with log₁₀", "", mdp.Policy{{0.5, 0.5, 0}}, ln3 + 2*math.Log10(2)},
	} {
		m := mdp.Table{Gamma: 0.5, Temperature: 2, Regularizer: test.regularizer, States: [][]mdp.Action{{mdp.Sure(0, 0), mdp.Sure(2*ln3, 0), {}}}}.MustModel()
		q := &mdp.Query{Op: mdp.OpBackup, Model: m}
		faults := ListQueryFaults(q)
		fault := faults[slices.IndexFunc(faults, func(f Fault) bool { return strings.HasPrefix(f.Description, test.descriptionPrefix) })]
		assert.InDelta(t, test.expected, NewOperator(q, fault).BackUpState(test.policy, []float64{0}, 0), 1e-14, fault.Description)
	}
}
