package modelfile

import (
	"fmt"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func limitMemory(t *testing.T, byteCount int64) {
	t.Helper()
	previousLimit := debug.SetMemoryLimit(byteCount)
	t.Cleanup(func() { debug.SetMemoryLimit(previousLimit) })
}

func TestExpandedModelMemoryLimit(t *testing.T) {
	var columnEntries, resetEntries, diagonalCSV strings.Builder
	diagonalCSV.WriteString("s,a,s',p,r\n")
	for i := range 3000 {
		fmt.Fprintf(&columnEntries, "T: * : * : %d 0.1\n", i)
		fmt.Fprintf(&resetEntries, "T: 0 : %d reset\n", i)
		fmt.Fprintf(&diagonalCSV, "%d,%d,0,1,0\n", i, i)
	}
	zeros := make([]uint8, 9_000_000)
	contents := map[string]string{
		"uniform.mdp":    "states: 22000 actions: 1 T: * uniform",
		"summed.mdp":     "states: 1300 actions: 3 T: 0 uniform T: 1 uniform T: 2 uniform",
		"columns.mdp":    "states: 3000 actions: 1\n" + columnEntries.String(),
		"identity.mdp":   "states: 50000000 actions: 10 T: * identity",
		"start.mdp":      "states: 50000000 actions: 1 start: uniform",
		"resets.mdp":     "states: 100000 actions: 1 start: uniform\n" + resetEntries.String(),
		"observed.pomdp": "states: 1 actions: 1 observations: 50000000 T: * identity O: * uniform R: * : * : * : 0 1",
		"square.csv":     diagonalCSV.String(),
		"dense.npz":      encodeNPZ(npyFixture{"P", "|u1", "3000, 1, 3000", zeros}, npyFixture{"R", "|u1", "3000,", zeros[:3000]}),
		"sparse.npz": encodeNPZ(npyFixture{"indptr", "|u1", "1000001,", zeros[:1000001]}, npyFixture{"indices", "|u1", "1,", zeros[:1]},
			npyFixture{"data", "|u1", "1,", zeros[:1]}, npyFixture{"rewards", "|u1", "1000000, 1", zeros[:1000000]}),
	}
	answerPath := writeTempFile(t, "a.npz", encodeNPZ(npyFixture{"policy", "|u1", "9000000,", zeros}))
	limitMemory(t, 100e6)
	const expectedMessage = "GB of memory, but GOMEMLIMIT allows 0.1 GB"
	for name, content := range contents {
		_, err := Read(writeTempFile(t, name, content), Options{Gamma: new(0.9)})
		assert.ErrorContains(t, err, expectedMessage, name)
	}
	_, err := loadModel(t, "clean.csv", canonicalCSV).ReadAnswer(answerPath, AnswerOptions{})
	assert.ErrorContains(t, err, expectedMessage)

	// 22,000² transitions of 24 bytes.
	_, err = Read(writeTempFile(t, "a.mdp", contents["uniform.mdp"]), Options{})
	assert.ErrorContains(t, err, "a model of 4.84e+08 transitions would need about 11.6 GB")
}

func TestOverriddenWildcardMemory(t *testing.T) {
	limitMemory(t, 100e6)
	file := loadModel(t, "a.mdp", "states: 30000 actions: 2 T: * uniform T: 0 identity T: 1 identity T: 1 : 7 uniform")
	assert.Len(t, file.Model.Sparse().Next, 30000+29999+30000)
}

func TestDecompressedTextMemoryLimit(t *testing.T) {
	path := writeTempFile(t, "m.csv.gz", strings.Repeat(compressText(strings.Repeat("\n", 1<<20), "gz"), 100))
	limitMemory(t, 40<<20)
	_, err := Read(path, Options{})
	assert.ErrorContains(t, err, "reading the text would need")
}

func TestTotalRewardMemoryLimit(t *testing.T) {
	limitMemory(t, 90<<20)
	_, err := Read(writeTempFile(t, "m.tra", "400000 1 1\n0 0 0 1\n"), Options{Property: "Pmax=? [F true]"})
	assert.ErrorContains(t, err, "at γ = 1 would need")
}
