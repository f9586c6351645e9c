package modelfile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/mdp"
)

func TestNumpyVersion3(t *testing.T) {
	const version1PrefixLength, dataLength = 10, 6 * 8
	version1 := npyFixture{"", "<f8", "3,2", []float64{1, 5, 0, 2, 0, 0}}.encodeNPY()
	version3 := fmt.Sprintf("\x93NUMPY\x03\x00%c\x00\x00\x00%s", len(version1)-version1PrefixLength-dataLength, version1[version1PrefixLength:])
	answer, err := loadModel(t, "m.csv", canonicalCSV).ReadAnswer(writeTempFile(t, "q.npy", version3), AnswerOptions{})
	require.NoError(t, err)
	assert.Equal(t, [][]float64{{1, 5}, {0, 2}, {0, 0}}, answer.Q)
}

func TestQTableFileLayouts(t *testing.T) {
	file, expected := loadModel(t, "clean.csv", canonicalCSV), mdp.Answer{Q: [][]float64{{1.5, -2.25}, {0, 0}, {3, 4.5}}}
	for _, test := range []struct{ name, content, contentOption string }{
		{name: "q.txt", content: "1.5 -2.25\n0 0\n3 4.5\n"},
		{name: "q.txt", content: "array([[ 1.5 , -2.25],\n       [ 0.  ,  0.  ],\n       [ 3.  ,  4.5 ]])"},
		{name: "q.csv", content: ",0,1\r\n2,3,4.5\r\n0,1.5,-2.25\r\n1,0,0\r\n"},
		{name: "q.csv", content: "State;Action;Q\n0;0;1,5\n0;1;-2,25\n2;1;4,5\n1;0;0\n1;1;0\n2;0;3\n"},
		{name: "q.csv", content: "0,1\n1.5,-2.25\n0,0\n3,4.5\n"},
		{name: "q.csv", content: ",action_1,action_0\n0,-2.25,1.5\n1,0,0\n2,4.5,3\n"},
		{name: "q.json", content: `{"q":{"*":[3,4.5],"1":[0,0],"0":[1.5,-2.25]}}`},
		{name: "q.json", content: "[[1.5,-2.25],[0,0],[3,4.5]]"},
		{name: "q.json", content: `{"Q":[[1.5,-2.25],[0,0],[3,4.5]]}`},
		{name: "q.json", content: `{"q_table":{"0":[1.5,-2.25],"2":[3,4.5]}}`},
		{name: "q.json", content: `{"0":[1.5,-2.25],"2":[3,4.5]}`, contentOption: "q"},
		{name: "q.npz", content: encodeNPZ(npyFixture{"Q", "<f8", "3,2", []float64{1.5, -2.25, 0, 0, 3, 4.5}})},
	} {
		answer, err := file.ReadAnswer(writeTempFile(t, test.name, test.content), AnswerOptions{Content: test.contentOption})
		require.NoError(t, err, test.content)
		assert.Equal(t, expected, answer.Answer, test.content)
	}
	namedFile := loadModel(t, "m.csv", "s,a,to,p,r\nx,stay,x,1,0\nx,go,x,1,1\n")
	answer, err := namedFile.ReadAnswer(writeTempFile(t, "q.csv", ",Go,stay\nx,10,9\n"), AnswerOptions{})
	require.NoError(t, err)
	assert.Equal(t, [][]float64{{9, 10}}, answer.Q)
	for content, expectedPattern := range map[string]string{
		"0.5 0.5\n0 0\n0.25 0.75\n":                     `as.policy`,
		"1.5 1.0\n0.5 0.0\n3.5 1.0\n":                   `as.q`,
		strings.Repeat("1.000000000000000000e+00\n", 3): "values or actions",
	} {
		_, err := file.ReadAnswer(writeTempFile(t, "a.txt", content), AnswerOptions{})
		require.Error(t, err, content)
		assert.Regexp(t, expectedPattern, err.Error())
	}
}

func TestHashPrefixedAnswerLabels(t *testing.T) {
	file := loadModel(t, "a.csv", hashPrefixedLabelCSV)
	values, policy := []float64{1.5, 2.5}, mdp.Decision{Actions: []int{0, 1}}
	for content, expected := range map[string]mdp.Answer{
		"state,value\n#b,2.5\n#c,9\n#a,1.5\n": {Values: values},
		"action,value\n#1,1.5\n#2,2.5\n":      {Values: values, Policy: policy},
		"# comment\n#1\n#2\n":                 {Policy: policy},
	} {
		answer, err := file.ReadAnswer(writeTempFile(t, "a.txt", content), AnswerOptions{})
		require.NoError(t, err, content)
		assert.Equal(t, expected, answer.Answer, content)
	}
	for _, content := range []string{"#N/A\n2.5\n", "value\n1.5\n#DIV/0!\n"} {
		_, err := file.ReadAnswer(writeTempFile(t, "a.txt", content), AnswerOptions{})
		assert.ErrorContains(t, err, "is not a number", content)
	}
}
