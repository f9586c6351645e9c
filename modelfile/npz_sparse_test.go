package modelfile

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mdpconform/mdpconform/mdp"
)

func newIndexArray(name string, indices ...int32) npyFixture {
	return npyFixture{name, "<i4", strconv.Itoa(len(indices)) + ",", indices}
}

// encodeSciPyNPZ encodes members together with the metadata arrays that scipy.sparse.save_npz writes.
func encodeSciPyNPZ(format string, rowCount, columnCount int32, members ...npyFixture) string {
	return encodeNPZ(append(members, npyFixture{"format", "|S3", "", []byte(format)}, newIndexArray("shape", rowCount, columnCount), npyFixture{"_is_array", "|b1", "", true})...)
}

func TestSciPyLayouts(t *testing.T) {
	rewards := npyFixture{"rewards", "<f8", "3, 2", denseRewards}
	rowMajorData := npyFixture{"data", "<f8", "8,", []float64{.25, .75, 1, 1, 1, 1, .5, .5}}
	columnMajorData := npyFixture{"data", "<f8", "8,", []float64{.25, 1, .5, .75, 1, 1, 1, .5}}
	rows := []int32{0, 2, 5, 0, 3, 1, 4, 5}
	for name, content := range map[string]string{
		"csr": encodeSciPyNPZ("csr", 6, 3, rewards, rowMajorData, newIndexArray("indptr", 0, 2, 3, 4, 5, 6, 8), newIndexArray("indices", 0, 1, 2, 0, 1, 2, 0, 2)),
		"csc": encodeSciPyNPZ("csc", 6, 3, rewards, columnMajorData, newIndexArray("indptr", 0, 3, 5, 8), newIndexArray("indices", rows...)),
		"coo": encodeSciPyNPZ("coo", 6, 3, rewards, columnMajorData, newIndexArray("row", rows...), newIndexArray("col", 0, 0, 0, 1, 1, 2, 2, 2)),
	} {
		file := loadModel(t, "a.npz", content)
		assert.Equal(t, expectedModelTable.States, file.Model.Table().States, name)
		assert.Empty(t, file.Notes, name)
	}
	for expectedMessage, content := range map[string]string{
		`"bsr" is not supported; with M = P.tocsr()`: encodeSciPyNPZ("bsr", 6, 3, rewards, rowMajorData, newIndexArray("indptr", 0)),
		`"dia" is not supported`:                     encodeSciPyNPZ("dia", 6, 3, rewards, rowMajorData, newIndexArray("offsets", 0)),
		`no array "rewards"; with M = P.tocsr()`:     encodeSciPyNPZ("csr", 6, 3, rowMajorData),
		"the shape [3 6], but 3 states and 2":        encodeSciPyNPZ("csc", 3, 6, rewards, rowMajorData, newIndexArray("indptr", 0), newIndexArray("indices", 0)),
		"indptr must have 4 non-decreasing entries":  encodeSciPyNPZ("csc", 6, 3, rewards, columnMajorData, newIndexArray("indptr", 0, 9, 5, 8), newIndexArray("indices", rows...)),
		`no array "row"`:                             encodeSciPyNPZ("coo", 6, 3, rewards, rowMajorData),
		"row 6 of the matrix is out of range":        encodeSciPyNPZ("coo", 6, 3, rewards, columnMajorData, newIndexArray("row", 0, 1, 2, 3, 4, 5, 6, 7), newIndexArray("col", rows...)),
		"row has 1 entries, but data has 8":          encodeSciPyNPZ("coo", 6, 3, rewards, columnMajorData, newIndexArray("row", 0), newIndexArray("col", rows...)),
	} {
		_, err := Read(writeTempFile(t, "a.npz", content), Options{Gamma: new(0.9)})
		assert.ErrorContains(t, err, expectedMessage)
	}
}

// With one action the matrix is square, and the transpose of a cycle is also a valid model.
func TestSquareCSCOrientation(t *testing.T) {
	file := loadModel(t, "a.npz", encodeSciPyNPZ("csc", 3, 3, npyFixture{"rewards", "<f8", "3, 1", []float64{1, 0, 0}},
		npyFixture{"data", "<f8", "3,", []float64{1, 1, 1}}, newIndexArray("indptr", 0, 1, 2, 3), newIndexArray("indices", 2, 0, 1)))
	assert.Equal(t, [][]mdp.Action{{mdp.Sure(1, 1)}, {mdp.Sure(0, 2)}, {mdp.Sure(0, 0)}}, file.Model.Table().States)
}
