package modelfile

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/mdp"
)

// namedModelCSV has the states good, worn and broken, and the actions run and repair.
const namedModelCSV = `state,action,next,p,reward
good,run,good,1,1
good,repair,good,1,1
worn,run,good,1,1
worn,repair,good,1,1
broken,run,good,1,1
broken,repair,good,1,1
`

// assertAnswers asserts that f.ReadAnswer, with opts, parses each of contents to expected.
func assertAnswers(t *testing.T, f *File, expected mdp.Answer, opts AnswerOptions, contents ...string) {
	t.Helper()
	for _, content := range contents {
		answer, err := f.ReadAnswer(writeTempFile(t, "a.txt", content), opts)
		if assert.NoError(t, err, content) {
			assert.Equal(t, expected, answer.Answer, content)
		}
	}
}

func TestValueAlignment(t *testing.T) {
	f, expected := loadModel(t, "m.csv", namedModelCSV), mdp.Answer{Values: []float64{150, 250, 350}}
	assertAnswers(t, f, expected, AnswerOptions{},
		`{"state_names":["broken","good","worn"],"values":[350,150,250]}`,
		`{"states":["broken","good","worn"],"values":{"0":350,"1":150,"2":250}}`,
		`{"state":{"0":"broken","1":"good","2":"worn"},"value":{"0":350,"1":150,"2":250}}`,
		`{"name":"v","index":["broken","good","worn"],"data":[350,150,250]}`,
		`[{"state":"broken","value":350},{"state":"good","value":150},{"state":"worn","value":250}]`,
		`{"values":[150,250,350],"exact_values":["150","500/2","350"]}`,
		"broken,good,worn\n350,150,250\n",
		"My results\n,broken,good,worn\nvalue,350,150,250\n",
		"Optimal value function\n150 250 350\n",
		"Optimal values:\n[150 250 350]\n",
		"V3,V1,V2\n350,150,250\n",
		"# broken good worn\n350 150 250\n",
		"broken   good \n   350    150 \n  worn \n   250 \n",
		"  3   1   2 \n350 150 250 \n",
		"name,value\nbroken,350\ngood,150\nworn,250\n",
		",value,where\n0,350,broken\n1,150,good\n2,250,worn\n",
		"id,value\n2,350\n0,150\n1,250\n",
		"\"\",\"x\"\n\"broken\",350\n\"good\",150\n\"worn\",250\n",
		"broken    350.0\ngood      150.0\nworn      250.0\nName: v, dtype: float64\n",
		"        value\nbroken  350.0\ngood    150.0\nworn    250.0\n",
		"broken: 350\ngood: 150\nworn: 250\n",
		"2:(2,true)=350.0\n0:(0,true)=150.0\n1:(1,false)=250.0\n",
		"v = [\n150.0\n250.0\n350.0\n];\n",
		"V =\n\n   1.0e+02 *\n\n    1.5000\n    2.5000\n    3.5000\n",
		"   1.0e+02 *\n\n  Columns 1 through 2\n\n    1.5000    2.5000\n\n  Column 3\n\n    3.5000\n")
	assertAnswers(t, f, expected, AnswerOptions{ValuesPath: "$.out.v"}, `{"out":{"v":[350,150,250],"state_names":["broken","good","worn"]}}`)
	assertAnswers(t, f, expected, AnswerOptions{ValuesPath: "$.states[*].r.v"},
		`{"states":[{"name":"broken","r":{"v":350}},{"name":"good","r":{"v":150}},{"name":"worn","r":{"v":250}}]}`)

	answer, err := f.ReadAnswer(writeTempFile(t, "a.npz", encodeNPZ(npyFixture{"v", "<f8", "3,", []float64{350, 150, 250}}, npyFixture{"states", "<i8", "3,", []int64{2, 0, 1}})), AnswerOptions{})
	require.NoError(t, err)
	assert.Equal(t, expected, answer.Answer)
}

func TestQTableAlignment(t *testing.T) {
	f, expected := loadModel(t, "m.csv", namedModelCSV), mdp.Answer{Q: [][]float64{{1.5, 2.5}, {3.5, 4.5}, {5.5, 6.5}}}
	for _, content := range []string{"", "q"} {
		assertAnswers(t, f, expected, AnswerOptions{Content: content},
			"state,repair,run\nworn,4.5,3.5\ngood,2.5,1.5\nbroken,6.5,5.5\n",
			"repair,run\n2.5,1.5\n4.5,3.5\n6.5,5.5\n",
			"repair ,run ,\n4.5,3.5,worn\n2.5,1.5,good\n6.5,5.5,broken\n",
			",repair,run,remarks\nworn,4.5,3.5,ok\ngood,2.5,1.5,ok\nbroken,6.5,5.5,ok\n",
			"# repair run\n2.5 1.5\n4.5 3.5\n6.5 5.5\n",
			"\"\",\"repair\",\"run\"\n\"worn\",4.5,3.5\n\"good\",2.5,1.5\n\"broken\",6.5,5.5\n",
			"\"\",\"V2\",\"V1\"\n\"2\",4.5,3.5\n\"1\",2.5,1.5\n\"3\",6.5,5.5\n",
			"       repair run\nworn      4.5 3.5\ngood      2.5 1.5\nbroken    6.5 5.5\n",
			"     [,1] [,2]\n[1,]  1.5  2.5\n[2,]  3.5  4.5\n[3,]  5.5  6.5\n",
			"1,0\n2.5,1.5\n4.5,3.5\n6.5,5.5\n",
			"Q table\n1.5 2.5\n3.5 4.5\n5.5 6.5\n",
			"worn 3.5 4.5\ngood 1.5 2.5\nbroken 5.5 6.5\n",
			`{"q":[[2.5,1.5],[4.5,3.5],[6.5,5.5]],"action_names":["repair","run"]}`,
			`{"q":[[2.5,1.5],[4.5,3.5],[6.5,5.5]],"actions":["repair","run"]}`,
			`{"worn":{"repair":4.5,"run":3.5},"good":{"run":1.5,"repair":2.5},"broken":{"repair":6.5,"*":5.5}}`)
	}
	answer, err := f.ReadAnswer(writeTempFile(t, "q.csv", ",run,repair\ngood,1.5,\nworn,,2.5\nbroken,3.5,4.5\n"), AnswerOptions{})
	require.NoError(t, err)
	assert.True(t, math.IsNaN(answer.Q[0][1]) && math.IsNaN(answer.Q[1][0]))
}

func TestPolicyAlignment(t *testing.T) {
	f := loadModel(t, "m.csv", namedModelCSV)
	assertAnswers(t, f, mdp.Answer{Policy: mdp.Decision{Actions: []int{0, 0, 1}}}, AnswerOptions{},
		`{"policy":[0,1,1],"state_names":["broken","good","worn"],"action_names":["repair","run"]}`,
		"broken,good,worn\nrepair,run,run\n",
		"  broken     good     worn \n\"repair\"    \"run\"    \"run\" \n",
		"broken repair\ngood run\nworn run\n")
	assertAnswers(t, f, mdp.Answer{Policy: mdp.Decision{Mixed: mdp.Policy{{0.25, 0.75}, {1, 0}, {0, 1}}}}, AnswerOptions{Content: "policy"},
		"state,action,probability\nbroken,repair,1\ngood,repair,0.75\ngood,run,0.25\nworn,run,1\n",
		",repair,run\nworn,0,1\ngood,0.75,0.25\nbroken,1,0\n",
		`{"policy":{"worn":{"run":1},"good":{"repair":0.75,"run":0.25},"broken":{"repair":1}}}`)
}

func TestAnswerLabelErrors(t *testing.T) {
	f := loadModel(t, "m.csv", namedModelCSV)
	for _, test := range []struct {
		content, expectedMessage string
		opts                     AnswerOptions
	}{
		{content: `{"state_names":["x","y","z"],"values":[1,2,3]}`, expectedMessage: `"x" is not a state`},
		{content: `{"state_names":["good","worn"],"values":[1,2,3]}`, expectedMessage: "3 entries for the file's 2 state names"},
		{content: `{"values":{"good":1,"worn":2,"broken":3,"good":4}}`, expectedMessage: `the key "good" occurs twice`},
		{content: `{"policy":[0,0,0],"action_names":["run","fix"]}`, expectedMessage: `"fix" is not one of the model's 2 actions`},
		{content: `{"values":[1.5,2.5,3.5],"exact_values":["3/2","5/2","9/2"]}`, expectedMessage: "9/2 contradicts the value 3.5"},
		{content: "good,worn,borken\n1.5,2.5,3.5\n", expectedMessage: `"borken" is not a state`},
		{content: "x,y,z\n1.5,2.5,3.5\n", expectedMessage: `"x" is not a state`},
		{content: "name,value\ngood,1.5\nworn,2.5\nborken,3.5\n", expectedMessage: `"borken" is not a state`},
		{content: "rank,value\n3,1.5\n1,2.5\n2,3.5\n", expectedMessage: `"rank" could number the states`},
		{content: ",left,right\n0,1.5,2.5\n1,3.5,4.5\n2,5.5,6.5\n", expectedMessage: "set actions_by=position"},
		{content: "left right\n1.5 2.5\n3.5 4.5\n5.5 6.5\n", expectedMessage: "set actions_by=position"},
		{content: ",run,fix\n0,1.5,2.5\n1,3.5,4.5\n2,5.5,6.5\n", expectedMessage: `"fix" is not an action`},
		{content: ",good,worn,broken\nrun,1.5,3.5,5.5\nrepair,2.5,4.5,6.5\n", expectedMessage: "transpose it"},
		{content: "state,value,action,q\ngood,1,run,1\nworn,2,run,2\nbroken,3,run,3\n", expectedMessage: `"q" needs a row for each state and action`},
		{content: "state,action,q,value,exact\ngood,run,1,1,2\ngood,repair,1,1,2\nworn,run,1,1,1\nbroken,run,1,1,1\n", expectedMessage: "the exact value 2 contradicts the value 1"},
		{content: "2.5e+02 *\n1.5\n2.5\n3.5\n", expectedMessage: "line 1: the scale factor"},
		{content: "(0)=run\n(1)=run\n(2)=run\n", expectedMessage: "states=false"},
		{`{"values":[1,2,3]}`, "the file has no policy", AnswerOptions{Content: "policy"}},
	} {
		_, err := f.ReadAnswer(writeTempFile(t, "a.txt", test.content), test.opts)
		assert.ErrorContains(t, err, test.expectedMessage, test.content)
	}
	_, err := f.ReadAnswer(writeTempFile(t, "a.npy", ""), AnswerOptions{ValuesPath: "$.v"})
	require.ErrorIs(t, err, errPathWithoutJSON)

	f.actionsBy = "position"
	assertAnswers(t, f, mdp.Answer{Q: [][]float64{{1.5, 2.5}, {3.5, 4.5}, {5.5, 6.5}}}, AnswerOptions{}, ",up,down\n0,1.5,2.5\n1,3.5,4.5\n2,5.5,6.5\n")
}
