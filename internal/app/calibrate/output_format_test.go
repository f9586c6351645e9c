package calibrate

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mdpconform/mdpconform/internal/failure/diagnose"
	"github.com/mdpconform/mdpconform/mdp"
)

func TestInferOutputFormat(t *testing.T) {
	const exactValue = 2.0 / 3 // of a self-loop with reward 1/3 at γ = 1/2
	query := &mdp.Query{Op: mdp.OpSolve, Model: mdp.Table{Gamma: 0.5, States: [][]mdp.Action{{mdp.Sure(1.0/3, 0)}}}.MustModel()}
	policy := mdp.Decision{Actions: []int{0}}
	for name, test := range map[string]struct {
		answer   mdp.Answer
		expected mdp.Claims
	}{
		"values only":     {mdp.Answer{Values: []float64{exactValue}}, mdp.Claims{Values: mdp.Exact, Policy: mdp.None}},
		"policy only":     {mdp.Answer{Policy: policy}, mdp.Claims{Values: mdp.None, Policy: mdp.Exact}},
		"four decimals":   {mdp.Answer{Values: []float64{0.6667}, Policy: policy}, mdp.Claims{Values: mdp.Exact, Policy: mdp.Exact, PrintError: 5e-5}},
		"float32":         {mdp.Answer{Values: []float64{roundToFloat32(exactValue)}, Policy: policy}, mdp.Claims{Values: mdp.Exact, Policy: mdp.Exact, Precision: mdp.Float32}},
		"constant offset": {mdp.Answer{Values: []float64{1.0 / 3}, Policy: policy}, mdp.Claims{Values: mdp.UpToConstant, Policy: mdp.Exact}},
	} {
		actual := inferOutputFormat(t.Context(), []diagnose.Exchange{{Query: query, Answer: &test.answer}}, mdp.Claims{Values: mdp.Exact, Policy: mdp.Exact})
		assert.Equal(t, test.expected, actual, name)
	}
}
