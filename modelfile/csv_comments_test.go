package modelfile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/mdp"
)

const (
	actionFirstCSV       = "action,state,next,p,r\nwait,a,a,1,1\n"
	hashPrefixedLabelCSV = "state,action,next,p,r\n#a,#1,#b,1,5\n# a comment, with commas\n#b,#2,#a,1,1\n"
)

func TestHashPrefixedLabels(t *testing.T) {
	quotedFile := loadModel(t, "a.csv", actionFirstCSV+`"#1",a,a,1,5`)
	assert.Equal(t, [][]mdp.Action{{mdp.Sure(1, 0), mdp.Sure(5, 0)}}, quotedFile.Model.Table().States)
	for _, separator := range []string{",", ";", "\t", " "} {
		file := loadModel(t, "a.csv", strings.ReplaceAll(hashPrefixedLabelCSV, ",", separator))
		assert.Equal(t, [][]mdp.Action{{mdp.Sure(5, 1), {}}, {{}, mdp.Sure(1, 0)}}, file.Model.Table().States)
		assert.Empty(t, file.Notes)
	}
}

func TestCommentedOutRowNote(t *testing.T) {
	for _, content := range []string{
		actionFirstCSV + "#wait,a,a,1,5", actionFirstCSV + "# jump,a,a,1,5", actionFirstCSV + "##wait,a,a,1,5", "r,p,s,a,next\n1,1,a,x,a\n#5,1,a,y,a",
	} {
		file := loadModel(t, "a.csv", content)
		assert.Equal(t, [][]mdp.Action{{mdp.Sure(1, 0)}}, file.Model.Table().States)
		require.Len(t, file.Notes, 1, content)
		assert.Contains(t, file.Notes[0], "line 3")
	}
	assert.Empty(t, loadModel(t, "a.csv", actionFirstCSV+"#action,state,next,p,r\n#1 is best\n\"# a, b\",,,,\n").Notes)
}

func TestAmbiguousHashRow(t *testing.T) {
	for _, content := range []string{
		actionFirstCSV + "#1,a,a,1,5", actionFirstCSV + "#,a,a,1,5", actionFirstCSV + "#1,a,a,1,five", "r,p,s,a,next\n1,1,a,x,a\n#N/A,1,a,y,a",
	} {
		_, err := Read(writeTempFile(t, "a.csv", content), Options{Gamma: new(0.9)})
		require.Error(t, err, content)
		assert.Regexp(t, "line 3: .* could be data or a comment; quote the cell", err.Error())
	}
}
