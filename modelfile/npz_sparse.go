package modelfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/mdpconform/mdpconform/internal/base/memory"
	"github.com/mdpconform/mdpconform/internal/numeric/hugepage"
	"github.com/mdpconform/mdpconform/mdp"
)

const sparseExportHint = "with M = P.tocsr(), where row s × A + a is for state s and action a, " +
	"write numpy.savez(file, indptr=M.indptr, indices=M.indices, data=M.data, rewards=R)"

// A sparseFormat is a SciPy storage format for the (states × actions) × states transition matrix.
type sparseFormat struct {
	outerKey, innerKey string // the index arrays; the inner array is parallel to the array "data"

	// setRows sets the rows of m from the index arrays and the probabilities.
	setRows func(m *parsedModel, outerIndices, innerIndices []int32, probabilities []float64) error
}

var sparseFormats = map[string]sparseFormat{
	"csr": {"indptr", "indices", (*parsedModel).setRowsFromCSR},
	"csc": {"indptr", "indices", (*parsedModel).setRowsFromCSC},
	"coo": {"row", "col", (*parsedModel).setRowsFromCOO},
}

// outcomeKeys are the optional arrays that are parallel to the array "data" in the csr format.
var outcomeKeys = strings.Fields("outcome_rewards terminated probability_fractions reward_fractions unscaled_probabilities")

func (z npzArchive) isSparse() bool {
	return z.members["indptr"] != nil || z.members["format"] != nil && z.members["data"] != nil
}

// readSparseLayout reads the array "rewards" and a sparse transition matrix.
func (z npzArchive) readSparseLayout() (*parsedModel, error) {
	format, err := z.selectSparseFormat()
	if err != nil {
		return nil, err
	}
	m := &parsedModel{layoutKeys: sparseKeys}
	if m.States, m.Actions, err = z.readSparseSize(); err != nil {
		return nil, err
	}
	var outerIndices, innerIndices []int32
	var probabilities []float64
	var readerGroup errgroup.Group
	readerGroup.Go(func() error { return loadOptionalArray(z, "data", &probabilities, readNumbers[float64]) })
	readerGroup.Go(func() error { return loadOptionalArray(z, format.innerKey, &innerIndices, readNumbers[int32]) })
	readerGroup.Go(func() error { return loadOptionalArray(z, format.outerKey, &outerIndices, readNumbers[int32]) })
	err = errors.Join(
		loadOptionalArray(z, "rewards", &m.Reward, readNumbers[float64]),
		loadOptionalArray(z, "outcome_rewards", &m.OutcomeReward, readNumbers[float64]),
		loadOptionalArray(z, "terminated", &m.Terminated, (*numpyArray).readBools),
		loadOptionalArray(z, "unscaled_probabilities", &m.Fractions.UnscaledProb, readNumbers[float64]),
		m.Fractions.Read(func(key string) ([]string, error) { return readOptionalArray(z, key, (*numpyArray).readStrings) }),
		readerGroup.Wait(),
	)
	if err != nil {
		return nil, err
	}
	if len(innerIndices) != len(probabilities) {
		return nil, fmt.Errorf("%s has %d entries, but data has %d", format.innerKey, len(innerIndices), len(probabilities))
	}
	return m, format.setRows(m, outerIndices, innerIndices, probabilities)
}

// selectSparseFormat returns the format that the array "format" names, or csr if it is absent or is a version number.
// It returns an error if z lacks a required array of the format, or has an array that the format does not support.
func (z npzArchive) selectSparseFormat() (sparseFormat, error) {
	var name string
	var err error
	if isVersion, _ := readOptionalArray(z, "format", func(a *numpyArray) (bool, error) { return !a.isText(), nil }); !isVersion {
		err = z.decodeValue("format", &name)
	}
	name = cmp.Or(name, "csr")
	format, isSupported := sparseFormats[name]
	if err != nil || !isSupported {
		return format, cmp.Or(err, fmt.Errorf("the sparse format %q is not supported; %s", name, sparseExportHint))
	}
	for _, key := range []string{"rewards", "data", format.outerKey, format.innerKey} {
		if z.members[key] == nil {
			return format, fmt.Errorf("the file has a sparse matrix but no array %q; %s", key, sparseExportHint)
		}
	}
	if key, isFound := findListedKey(z.listKeys(), outcomeKeys); isFound && name != "csr" {
		return format, fmt.Errorf("the array %q requires the format csr, not %s", key, name)
	}
	return format, nil
}

// readSparseSize returns the shape of the array "rewards", after checking it against the array "shape" and the size and memory limits.
func (z npzArchive) readSparseSize() (stateCount, actionCount int, err error) {
	rewards, rewardErr := z.openArray("rewards")
	data, dataErr := z.openArray("data")
	shape, shapeErr := z.readDenseArray("shape")
	if err := cmp.Or(rewardErr, dataErr, shapeErr); err != nil {
		return 0, 0, err
	}
	if len(rewards.shape) != 2 {
		return 0, 0, fmt.Errorf("rewards has the shape %v, but must be states × actions", rewards.shape)
	}
	stateCount, actionCount = rewards.shape[0], rewards.shape[1]
	const maxListedAxisCount = 8
	if expectedShape := []float64{float64(rewards.elementCount), float64(stateCount)}; shape != nil && !slices.Equal(shape.data, expectedShape) {
		return 0, 0, fmt.Errorf("the matrix has the shape %.0f, but %d states and %d actions require %.0f; %s",
			shape.data[:min(len(shape.data), maxListedAxisCount)], stateCount, actionCount, expectedShape, sparseExportHint)
	}
	return stateCount, actionCount, cmp.Or(
		mdp.CheckSize(stateCount, actionCount),
		memory.CheckAvailable("the model", estimateModelBytes(float64(stateCount), float64(rewards.elementCount), float64(data.elementCount))),
	)
}

func (m *parsedModel) setRowsFromCSR(rowOffsets, columns []int32, probabilities []float64) error {
	if rowCount := m.States * m.Actions; len(rowOffsets) != rowCount+1 {
		return fmt.Errorf("indptr has %d entries, but rewards of the shape [%d %d] require %d; %s", len(rowOffsets), m.States, m.Actions, rowCount+1, sparseExportHint)
	}
	m.RowStart = rowOffsets
	m.Next = columns
	m.Prob = probabilities
	return nil
}

func (m *parsedModel) setRowsFromCSC(columnOffsets, rows []int32, probabilities []float64) error {
	if len(columnOffsets) != m.States+1 || columnOffsets[0] != 0 || int(columnOffsets[m.States]) != len(rows) || !slices.IsSorted(columnOffsets) {
		return fmt.Errorf("in the csc format, indptr must have %d non-decreasing entries from 0 to %d", m.States+1, len(rows))
	}
	columns := hugepage.MakeSlice[int32](len(rows))
	for column := range m.States {
		for i := columnOffsets[column]; i < columnOffsets[column+1]; i++ {
			columns[i] = int32(column)
		}
	}
	return m.setRowsFromCOO(rows, columns, probabilities)
}

func (m *parsedModel) setRowsFromCOO(rows, columns []int32, probabilities []float64) error {
	if len(rows) != len(probabilities) {
		return fmt.Errorf("row has %d entries, but data has %d", len(rows), len(probabilities))
	}
	rowCount := m.States * m.Actions
	if i := slices.IndexFunc(rows, func(row int32) bool { return row < 0 || int(row) >= rowCount }); i >= 0 {
		return fmt.Errorf("row %d of the matrix is out of range (0 to %d)", rows[i], rowCount-1)
	}
	m.Next = hugepage.MakeSlice[int32](len(rows))
	m.Prob = hugepage.MakeSlice[float64](len(rows))
	m.RowStart = sortByRow(rowCount, rows, func(oldIndex int, newIndex int32) {
		m.Next[newIndex] = columns[oldIndex]
		m.Prob[newIndex] = probabilities[oldIndex]
	})
	return nil
}
