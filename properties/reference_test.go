package properties_test

import (
	"flag"
	"testing"
	"time"

	"github.com/mdpconform/mdpconform/internal/testsupport/soak"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/properties"
	"github.com/mdpconform/mdpconform/reference"
)

var maxStateCount = flag.Int("max-states", soak.SelectSize(30, 1000), "maximum state count of the models in TestReference")

// sizeLimitedSolver is the reference solver with Accepts.MaxStates set to maxStateCount.
type sizeLimitedSolver struct{ reference.Solver }

func (s sizeLimitedSolver) Contract() mdp.Contract {
	contract := s.Solver.Contract()
	contract.Accepts.MaxStates = *maxStateCount
	return contract
}

func TestReference(t *testing.T) {
	properties.TestSolver(t, sizeLimitedSolver{},
		properties.Fixtures("../fixtures/chain"), properties.Seed(2), properties.Cases(100), properties.Timeout(time.Minute))
}
