package regularized_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/internal/criterion/regularized"
	"github.com/mdpconform/mdpconform/internal/numeric/soft"
	"github.com/mdpconform/mdpconform/internal/testsupport/models"
	"github.com/mdpconform/mdpconform/mdp"
)

// BenchmarkValues times both tiers at their precision limit, on random models with 4 actions and 5 successors.
func BenchmarkValues(b *testing.B) {
	for _, stateCount := range []int{5, 30, 300, 500_000} {
		b.Run(fmt.Sprint(stateCount, " states"), func(b *testing.B) {
			rows := models.NewGarnet(stateCount, 4, 5, 0.99).Sparse()
			rows.Temperature = 0.1
			m, err := rows.Model()
			require.NoError(b, err)
			var estimate []float64
			b.Run("float64", func(b *testing.B) {
				for b.Loop() {
					v, _, err := regularized.Criterion{}.EncloseValues(b.Context(), &mdp.Query{Model: m}, 0, nil)
					require.NoError(b, err)
					estimate = v.Mid
				}
			})
			if stateCount <= 300 {
				b.Run("precise", func(b *testing.B) {
					for b.Loop() {
						_, err := soft.EnclosePrecisely(b.Context(), m, nil, estimate)
						require.NoError(b, err)
					}
				})
			}
		})
	}
}
