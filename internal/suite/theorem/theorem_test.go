package theorem

import (
	"flag"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mdpconform/mdpconform/internal/suite/generate"
	"github.com/mdpconform/mdpconform/internal/testsupport/soak"
	"github.com/mdpconform/mdpconform/reference"
)

func TestMain(m *testing.M) {
	soak.ReduceGCFrequency()
	// m.Run parses the command line, which overrides these defaults.
	panicOnError(flag.Set("rapid.seed", "1"))
	panicOnError(flag.Set("rapid.checks", soak.SelectSize("100", "300")))
	panicOnError(flag.Set("rapid.nofailfile", "true"))
	os.Exit(m.Run())
}

var implementations = map[string]func() *implementation{"reference": newReferenceImplementation, "oracle": newExactOracle}

func TestTheorems(t *testing.T) {
	for _, th := range theorems {
		for name, newImplementation := range implementations {
			t.Run(th.name+"/"+name, func(t *testing.T) {
				t.Parallel()
				drawInstance := th.newInstanceGenerator(reference.Solver{}.Contract(), defaultMaxGamma)
				instanceGenerator := rapid.Custom(func(t *rapid.T) instance { return drawInstance(generate.Sampler{T: t}) })
				rapid.Check(t, func(t *rapid.T) {
					if violation := th.runTrial(newImplementation(), instanceGenerator.Draw(t, "instance")); violation != "" {
						t.Log(violation)
						t.Fatalf("theorem %s is violated on the %s implementation", th.name, name) // rapid shrinks only while the failure message is constant
					}
				})
			})
		}
	}
}

func TestExactOracleZeroTolerance(t *testing.T) {
	perturbation := newInteger(1)
	for range 10 {
		perturbation = perturbation.div(newInteger(1e18))
	}
	impl := newExactOracle()
	originalFunc := impl.evaluatePolicy
	impl.evaluatePolicy = func(m *intervalModel, pi vector) vector { return originalFunc(m, pi).addScalar(perturbation) }
	th := theorems[slices.IndexFunc(theorems, func(th theorem) bool { return th.name == "zero-mean-advantage" })]
	assert.Contains(t, th.runTrial(impl, generate.DrawExample(1, th.newInstanceGenerator(reference.Solver{}.Contract(), 0.9))), "Σ π A^π = 0")
}

func TestTheoremsDocumented(t *testing.T) {
	documentation, err := os.ReadFile("../../../docs/theorems.md")
	require.NoError(t, err)
	for _, th := range theorems {
		assert.Contains(t, string(documentation), "| `"+th.name+"` |")
	}
}
