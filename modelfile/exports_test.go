package modelfile

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/mdp"
)

// In each file, action 1 moves from state 0 to state 1 with reward 5. Action 0 is a self-loop, with reward 1 in state 0 and 2 in state 1.
func TestThirdPartyExports(t *testing.T) {
	expected := mdp.Table{Gamma: 0.9, States: [][]mdp.Action{{mdp.Sure(1, 0), mdp.Sure(5, 1), {}}, {mdp.Sure(2, 1), {}, {}}}}
	const juliaExport = "discount: 0.9\nstates: 2\nactions: 1\nobservations: 1\nT: 0 : 0 : 1 : 1.0\nT: 0 : 1 : 1 : 1\nO: * : * : * : 1\nR: 0 : 0 : * : * : 7\n"
	assert.Equal(t, 7.0, loadModel(t, "julia.pomdp", juliaExport).Model.Reward(0, 0))
	for name, content := range map[string]string{
		"records.json": `[{"state":0,"action":0,"next_state":0,"probability":1,"reward":1},{"action":1,"state":"0","next_state":1,"probability":1.0,"reward":5},
			{"state":1,"action":0,"next_state":1,"probability":"1/1","reward":2}]`,
		"r.txt":          "\"s\" \"a\" \"to\" \"p\" \"r\"\n\"4\" 0 0 0 1 1\n\"5\" 0 1 1 1 5\n\"9\" 1 0 1 1 2\n",
		"unquoted.txt":   "s a to p r\n1 0 0 0 1 1\n2 0 1 1 1 5\n3 1 0 1 1 2\n",
		"ssa.json":       `{"P":[[[1,0,0],[0,1,0]],[[0,0,0],[1,0,0]]],"R":[[1,5,null],[2,null,null]]}`,
		"quantecon.json": `{"Q":[[[1,0],[0,1]],[[0,1],[0,1]]],"R":[[1,5],[2,null]],"beta":0.9}`,
		"pairs.npz": encodeNPZ(npyFixture{"Q", "<f8", "3,2", []float64{0, 1, 1, 0, 0, 1}}, npyFixture{"R", "<f8", "3,", []float64{2, 1, 5}},
			npyFixture{"s_indices", "<i8", "3,", []int64{1, 0, 0}}, npyFixture{"a_indices", "<i8", "3,", []int64{0, 0, 1}},
			npyFixture{"state_names", "|S2", "2,", []byte("a\x00bc")}),
	} {
		actualModel := loadModel(t, name, content).Model
		for s, actions := range expected.States {
			for a, action := range actions[:actualModel.Actions()] {
				require.Equal(t, action.To != nil, actualModel.Available(s, a), name)
				if next, _ := actualModel.Row(s, a); action.To != nil {
					assert.Equal(t, []any{action.Reward, []int32{int32(action.To[0].State)}}, []any{actualModel.Reward(s, a), next}, name)
				}
			}
		}
	}
}

func TestCassandraStart(t *testing.T) {
	for line, expected := range map[string][]float64{
		"start: a c":         {0.5, 0, 0.5},
		"start: b":           {0, 1, 0},
		"start exclude: b":   {0.5, 0, 0.5},
		"start: 0.25 0 0.75": {0.25, 0, 0.75},
		"start include: *":   {1.0 / 3, 1.0 / 3, 1.0 / 3},
		"start: c b a":       {1.0 / 3, 1.0 / 3, 1.0 / 3},
	} {
		assert.Equal(t, expected, loadModel(t, "m.mdp", "states: a b c\nactions: 1\n"+line+"\nT: * identity").Model.Sparse().Start, line)
	}
}

func TestErrorHints(t *testing.T) {
	for file, expectedMessage := range map[[2]string]string{
		{"m.xlsx", ""}: "save the sheet as CSV",
		{"m.MAT", ""}:  "jsonencode",
		{"m.npy", ""}:  "numpy.savez",
		{"m.csv", "idstatefrom,idaction,idstateto,idoutcome,probability,reward\n0,0,0,0,1,1\n0,0,0,1,1,1\n"}: `"idoutcome" is not used`,
		{"m.csv", "s,a,to,p,r\nx,go,goal,1,1\n"}:                                          "add a column terminated",
		{"m.csv", "s,a,to,p,r\n1,0,1,1,2,5\n"}:                                            "a decimal comma",
		{"m.json", `[{"s":0,"a":0,"to":0,"p":1,"r":1},{"s":0,"a":1,"to":0,"p":1,"x":1}]`}: `record 2: the key "r" is missing`,
		{"m.json", `[{"s":0,"a":0,"to":null,"p":1,"r":1}]`}:                               `record 1: the cell in column "to" is empty`,
		{"m.json", `{"Q":[[1],[1]],"R":[1,2],"s_indices":[0,0],"a_indices":[0,0]}`}:       "pair 1: duplicate of state 0, action 0",
		{"m.json", `{"Q":[[1]],"R":[1],"s_indices":[1],"a_indices":[0]}`}:                 "state 1, action 0 is out of range",
	} {
		_, err := Read(writeTempFile(t, file[0], file[1]), Options{Gamma: new(0.9)})
		assert.ErrorContains(t, err, expectedMessage)
	}
}
