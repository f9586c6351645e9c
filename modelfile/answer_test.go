package modelfile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/mdp"
)

type answerFile struct {
	name, content string
	AnswerOptions
}

var (
	valueFiles = []answerFile{
		{name: "a.txt", content: "7.25\n-8.5\n10\n"},
		{name: "a.txt", content: "\ufeffValues after 40 sweeps\r\n\r\n# V\r\n 7.25 \r\n-8.5\r\n\r\n1e1"},
		{name: "a.txt", content: "[ 7.25 -8.5\n 10.  ]"},
		{name: "a.txt", content: "array([7.25, -8.5, 10.])"},
		{name: "a.txt", content: "array([7.25, -8.5 ,\n 10.  ], dtype=float32)"},
		{name: "a.txt", content: "[np.float64(7.25), np.float64(-8.5), np.float64(10.0)]"},
		{name: "a.txt", content: "[1]  7.25 -8.50\n[3] 10.00\n"},
		{name: "a.csv", content: "7.25,-8.5,10"},
		{name: "a.csv", content: "7,25\n-8,5\n10\n"},
		{name: "a.csv", content: "7,25;-8,5;10"},
		{name: "a.csv", content: "Value\n7,25\n-8,5\n10\n"},
		{name: "a.csv", content: "V\n29/4\n-17/2\n10\n"},
		{name: "a.csv", content: ",value\n0,7.25\n1,-8.5\n2,10\n"},
		{name: "a.csv", content: ",0\n0,7.25\n1,-8.5\n2,10\n"},
		{name: "a.txt", content: "3 10\n1 7.25\n2 -8.5\n"},
		{name: "a.json", content: "[7.25,-8.5,10]"},
		{name: "a.json", content: `{"V":[[7.25],[-8.5],[10]],"actions":2,"status":"optimal"}`},
		{name: "a.json", content: `{"work":10,"home":7.25,"the park":-8.5}`},
		{"a.json", `{"s":{"2":{"v":10},"0":{"v":7.25},"1":{"v":-8.5}}}`, AnswerOptions{ValuesPath: "$.s.*.v"}},
		{name: "a.npy", content: string(npyFixture{"", "<f4", "3,", []float32{7.25, -8.5, 10}}.encodeNPY())},
	}
	policyFiles = []answerFile{
		{name: "a.txt", content: "bus\nWalk\nbus\n"},
		{"a.txt", "1\n0\n1\n", AnswerOptions{Content: "policy"}},
		{name: "a.csv", content: "state,action\nwork,1.0\nhome,bus\nthe park,0\n"},
		{name: "a.json", content: `{"policy":[1,0,1.0]}`},
		{name: "a.npy", content: string(npyFixture{"", "<i8", "3,", []int64{1, 0, 1}}.encodeNPY())},
	}
	valueAndPolicyFiles = []answerFile{
		{name: "a.csv", content: "Results\nAction;State;VALUE\nbus;work;10\nbus;home;7,25\nwalk;the park;-8,5\n"},
		{name: "a.txt", content: "7.25 1\n-8.5 0\n10 1\n"},
		{name: "a.tsv", content: "0\t7.25\tbus\n1\t-8.5\twalk\n2\t10\tbus\n"},
		{name: "a.json", content: `{"values":[7.25,-8.5,10],"policy":["bus","walk","bus"]}`},
		{"a.json", `{"out":[{"v":7.25,"a":1},{"v":-8.5,"a":0},{"v":10,"a":1}]}`, AnswerOptions{ValuesPath: "$.out[*].v", PolicyPath: "$..a"}},
		{name: "a.npz", content: encodeNPZ(npyFixture{"v", "<f8", "3,", []float64{7.25, -8.5, 10}}, npyFixture{"sigma", "<i4", "3,", []int32{1, 0, 1}})},
	}
)

func TestAnswerFormats(t *testing.T) {
	f, values, policy := loadModel(t, "named.csv", equivalentModelFiles["named.csv"]), []float64{7.25, -8.5, 10}, mdp.Decision{Actions: []int{1, 0, 1}}
	floats.Scale(-1, values) // the model file holds costs
	for expected, files := range map[*mdp.Answer][]answerFile{{Values: values}: valueFiles, {Policy: policy}: policyFiles, {Values: values, Policy: policy}: valueAndPolicyFiles} {
		for _, file := range files {
			answer, err := f.ReadAnswer(writeTempFile(t, file.name, file.content), file.AnswerOptions)
			if assert.NoError(t, err, file.content) {
				assert.Equal(t, *expected, answer.Answer, file.content)
			}
		}
	}
}

func TestAnswerErrors(t *testing.T) {
	f := loadModel(t, "clean.csv", canonicalCSV)
	for expectedMessage, file := range map[string]answerFile{
		"could be values or actions":     {name: "a.txt", content: "1\n0\n1\n"},
		"commas could be decimal marks":  {name: "a.csv", content: "7,1\n8,0\n9,1\n"},
		"if it is a policy":              {name: "a.json", content: "[[0.5,0.5],[1,0],[1,0]]"},
		`no entry for the state "2"`:     {name: "a.csv", content: "state,value\n0,1\n1,2\n"},
		`the state "1" occurs twice`:     {name: "a.csv", content: "state,value\n0,1\n1,2\n1,3\n"},
		"two keys could hold the values": {name: "a.json", content: `{"v":[1,2,3],"values":[1,2,3]}`},
		"set values_path or policy_path": {name: "a.json", content: `{"result":{"v":[1,2,3]}}`},
		"also has a values field":        {"a.json", `{"values":[0,0,0],"policy":[0,1,1]}`, AnswerOptions{Content: "policy"}},
		"matches nothing":                {"a.json", `{}`, AnswerOptions{ValuesPath: "$.v"}},
		`"x" is not a number`:            {name: "a.txt", content: "1.5\nx\n2.5\n"},
		"invalid JSON":                   {name: "a.json", content: "[1.5, 2.5"},
		"row 0 has 0 cells":              {name: "a.json", content: `{"columns":[],"data":[[]]}`},
		"no numbers":                     {name: "a.txt", content: ""},
	} {
		_, err := f.ReadAnswer(writeTempFile(t, file.name, file.content), file.AnswerOptions)
		assert.ErrorContains(t, err, expectedMessage)
	}
}

func TestAnswerPrintErrors(t *testing.T) {
	f := loadModel(t, "clean.csv", canonicalCSV)
	for content, expected := range map[string]string{
		"4.75478 5.41517 6.30000":  "[5e-06 5e-06 5e-06] false",
		"7.29000 8.10000 10.00000": "[5e-06 5e-06 5e-06] false",
		"123.457 0.00123457 5":     "[0.0005 5e-09 5e-06] false",
		"1.2340e+03 5.0000e-01 0":  "[0.05 5e-06 5e-06] true",
		"7,29;8,1;9":               "[0.005 0.005 0.005] true",
		"[100000.0, 2.0, 3.0]":     "[0.05 0.05 0.05] true",
	} {
		answer, err := f.ReadAnswer(writeTempFile(t, "a.txt", content), AnswerOptions{})
		require.NoError(t, err)
		assert.Equal(t, expected, fmt.Sprintf("%.1g %v", answer.PrintErrors["values"], answer.IsCoarse), content)
	}
}

func TestNumericActionNames(t *testing.T) {
	f := loadModel(t, "ones.csv", "s,a,to,p,r\n0,1,0,1,0\n0,2,0,1,5\n")
	for content, expected := range map[string]int{`{"policy":[2]}`: 1, `{"policy":[0]}`: 0, `{"policy":[1],"action_names":["1","2"]}`: 1} {
		answer, err := f.ReadAnswer(writeTempFile(t, "a.json", content), AnswerOptions{})
		require.NoError(t, err)
		assert.Equal(t, []int{expected}, answer.Policy.Actions, content)
	}
	ambiguousPath := writeTempFile(t, "a.json", `{"policy":[1]}`)
	_, err := f.ReadPolicy(ambiguousPath)
	require.Equal(t, []option.Ref{{Name: "actions_by", Value: "name"}, {Name: "actions_by", Value: "position"}}, option.ListRefs(err))
	f.actionsBy = "name"
	policy, err := f.ReadPolicy(ambiguousPath)
	require.NoError(t, err)
	assert.Equal(t, mdp.Policy{{1, 0}}, policy)
}

func TestUnusedContentNotes(t *testing.T) {
	f := loadModel(t, "a.json", strings.Replace(equivalentModelFiles["sas.json"], "{", `{"terminal":[0],`, 1))
	assert.Equal(t, []string{`The key "terminal" is not used.`}, f.Notes)
	assert.Equal(t, []string{`The array "mask" is not used.`}, loadModel(t, "a.npz", encodeNPZ(npyFixture{"P", "<f8", "1,1,1", 1.0}, npyFixture{"R", "<f8", "1,", 1.0}, npyFixture{"mask", "|b1", "1,", true})).Notes)
	for name, content := range map[string]string{"a.json": `{"v":[1,2,3],"choice":[0,0,0],"seconds":9}`, "a.csv": "value,choice\n1,0\n2,0\n3,0\n"} {
		answer, err := f.ReadAnswer(writeTempFile(t, name, content), AnswerOptions{})
		require.NoError(t, err)
		require.Len(t, answer.Notes, 1)
		assert.Contains(t, answer.Notes[0], `"choice" is not used`)
	}
}

func TestReadPolicy(t *testing.T) {
	f := loadModel(t, "clean.csv", canonicalCSV)
	for _, content := range []string{"0.25,0.75\n1,0\n0,1\n", "1/4 3/4\n1 0\n0 1\n", `{"policy":[[0.25,0.75],[1,0],[0,1]]}`} {
		policy, err := f.ReadPolicy(writeTempFile(t, "a.txt", content))
		require.NoError(t, err)
		assert.Equal(t, mdp.Policy{{0.25, 0.75}, {1, 0}, {0, 1}}, policy)
	}
	policy, err := loadModel(t, "gym.json", `{"0":{"0":[[1,0,3,true]],"1":[[1,0,1,false]]}}`).ReadPolicy(writeTempFile(t, "a.json", "[1]"))
	require.NoError(t, err)
	assert.Equal(t, mdp.Policy{{0, 1}}, policy)
}

func TestAnswerNotesUnusedScalars(t *testing.T) {
	f := loadModel(t, "clean.csv", canonicalCSV)
	for members, expected := range map[string][]string{
		`"gamma":0.123`:     {`The key "gamma" is not used.`},
		`"converged":false`: {`The key "converged" is not used.`},
		fmt.Sprintf(`"gamma":%v,"epsilon":1e-6,"seconds":{}`, f.Model.Sparse().Gamma): nil,
	} {
		answer, err := f.ReadAnswer(writeTempFile(t, "a.json", `{"values":[1,2,3],`+members+"}"), AnswerOptions{})
		require.NoError(t, err)
		assert.Equal(t, expected, answer.Notes, members)
	}
}
