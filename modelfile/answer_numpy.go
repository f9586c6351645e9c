package modelfile

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/memory"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

func (r *answerReader) readNumpyFile(file io.ReaderAt, fileSize int64, extension string) error {
	if extension == ".npy" {
		a, err := openNumpyArray(io.NewSectionReader(file, 0, fileSize), fileSize)
		if err != nil {
			return err
		}
		return r.setArray(a, r.Content)
	}
	archive, err := openArchive(file, fileSize)
	if err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(archive.members))
	keysByRole, err := r.assignKeys(names, func(name string) []string {
		labels, _ := readOptionalArray(archive, name, readCells) // the error recurs when the array is read
		return labels
	})
	if err != nil {
		return err
	}
	var statesErr, actionsErr error
	r.declaredStateNames, statesErr = readOptionalArray(archive, keysByRole[roleState], readCells)
	r.declaredActionNames, actionsErr = readOptionalArray(archive, keysByRole[roleActionNames], readCells)
	if err := cmp.Or(statesErr, actionsErr); err != nil {
		return err
	}
	if !r.hasAnswerField(keysByRole) {
		return fmt.Errorf(`there is no array named %q, "policy" or "q"`, r.Model.Criterion().GetValueField())
	}
	for _, role := range append(r.listFieldRoles(), roleStepPolicies) {
		if _, err := readOptionalArray(archive, keysByRole[role], func(a *numpyArray) (any, error) { return nil, r.setArray(a, role) }); err != nil {
			return err
		}
	}
	r.noteUnusedKeys("array", names, keysByRole)
	return nil
}

func checkArrayMemory(a *numpyArray) error {
	const bytesPerEntry = 64 // for a number or its text, and a slice header
	return memory.CheckAvailable("the array", float64(bytesPerEntry+a.itemSize)*float64(a.elementCount))
}

// readCells returns the entries of a as text. It returns nil for a scalar.
func readCells(a *numpyArray) ([]string, error) {
	if err := checkArrayMemory(a); err != nil || len(a.shape) == 0 {
		return nil, err
	}
	if a.isText() {
		cells, err := a.readStrings()
		if err == nil && a.isFortranOrder {
			cells = convertToRowMajor(cells, a.shape)
		}
		return cells, err
	}
	numbers, err := readNumbers[float64](a)
	return xslices.Map(numbers, func(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }), err
}

// setArray stores a as the field for role. Without a role, a matrix is Q, floats are values, and other entries are actions.
func (r *answerReader) setArray(a *numpyArray, role string) error {
	actionCount := r.Model.Actions()
	if role == roleStepPolicies || role == rolePolicy && r.IsFiniteHorizon && len(a.shape) == 3 && a.elementCount != r.States {
		return r.setArrayStepPolicies(a)
	}
	isMatrix := len(a.shape) == 2 && r.listStatesByPosition(a.shape[0]) != nil && a.shape[1] == actionCount && actionCount > 1
	if !isMatrix && (role == rolePolicy || role == "" && a.typeCode != 'f') || strings.HasPrefix(role, exactRolePrefix) || role == roleAmbiguous {
		if len(a.shape) == 0 {
			a.shape = []int{1}
		}
		cells, err := readCells(a)
		if err != nil {
			return err
		}
		return r.setField(cmp.Or(role, rolePolicy), newVector(cells, nil))
	}
	if err := checkArrayMemory(a); err != nil {
		return err
	}
	numbers, err := readNumbers[float64](a)
	if err != nil {
		return err
	}
	matrix := table[float64]{rows: xslices.SplitRows(numbers, actionCount)}
	if role == rolePolicy {
		probabilities, _ := convertCells(matrix, func(p float64) (number, error) { return number{Float: p}, nil })
		return r.setProbabilities(probabilities)
	}
	if a.typeCode == 'f' && a.itemSize == 4 {
		r.answer.Float32 = true
	} else {
		r.answer.Float64Fields = append(r.answer.Float64Fields, role)
	}
	switch {
	case isMatrix && r.getVector(role) != nil:
		return errAmbiguousMatrix
	case isMatrix && role == "":
		return cmp.Or(r.setNumbers(roleQ, matrix), r.checkInferredQ())
	case role == "" || r.getVector(role) != nil:
		if role == "" && allSatisfy(numbers, func(x float64) bool { return isIndex(x, actionCount) }) {
			r.addNote(inferredValuesNote)
		}
		return r.setNumbers(cmp.Or(role, roleValues), table[float64]{rows: [][]float64{numbers}})
	case !isMatrix && (actionCount > 1 || a.elementCount != r.States):
		return fmt.Errorf("the shape is %v, but %s must be states × actions, %d × %d", a.shape, role, r.States, actionCount)
	}
	return r.setNumbers(role, matrix)
}
