package report

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

func TestVisitationArguments(t *testing.T) {
	m := mdp.Table{Gamma: 0.5, States: [][]mdp.Action{{mdp.Sure(0, 0), mdp.Sure(0, 0)}}}.MustModel()
	q := &mdp.Query{Op: mdp.OpFiniteHorizonOccupancy, Model: m, Policy: mdp.Policy{{0, 1}}, Start: []float64{1}, Horizon: 2}
	assert.Contains(t, formatGoArguments(q), "; start := []float64{1}; policies := slices.Repeat([]mdp.Policy{{{0, 1}}}, 2)")
	q = transform.RepeatPolicy(q)
	assert.Contains(t, formatGoArguments(q), "; policies := []mdp.Policy{{{0, 1}}, {{0, 1}}}")
	assert.Contains(t, formatPythonArguments(q, conformance.PythonTable, mdp.DefaultAccepts()), "policy = np.array([[[0.0, 1.0]], [[0.0, 1.0]]]); start = np.array([1.0]); horizon = 2")
	assert.Contains(t, formatPythonArguments(q, conformance.PythonTable, mdp.Accepts{}), "policy = np.array([[1], [1]])")
}

func TestShortOccupancyTable(t *testing.T) {
	actionTable := table{{"state", "action", "reward", "actual occupancy", "expected"}, {"0", "0", "7", "1", "0.5"}, {"0", "1", "8", "0.5", "1"}}
	e := counterexample{Tables: []table{actionTable}, stateTable: table{{"state", "start"}, {"0", "1"}}, isVisitation: true}
	assert.Equal(t, []table{{{"state", "0", "0"}, {"action", "0", "1"}, {"actual occupancy", "1", "0.5"}, {"expected", "0.5", "1"}}}, e.buildAnswerTables())
}

func TestStateOccupancyColumns(t *testing.T) {
	m := mdp.Table{Gamma: 0.5, States: [][]mdp.Action{{mdp.Sure(0, 0), mdp.Sure(0, 0)}}}.MustModel()
	actual := make(table, 3)
	actual.addOccupancyColumns(&mdp.Query{Op: mdp.OpFiniteHorizonOccupancy, Model: m}, &mdp.Answer{Occupancy: [][]float64{{2}}}, []float64{1, 0.5})
	assert.Equal(t, table{{"actual state occupancy", "expected"}, {"2", "1.5"}, {"", ""}}, actual)
}
