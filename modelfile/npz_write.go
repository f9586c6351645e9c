package modelfile

import (
	"archive/zip"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"codeberg.org/sbinet/npyio/npy"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/hugepage"
	"github.com/mdpconform/mdpconform/mdp"
)

// An npzMember is an array to write. data holds the elements in row-major order and the host's byte order.
type npzMember struct {
	key, dtype string
	data       []byte
	shape      []int
}

func newVectorMember[T int32 | float64 | bool](key, dtype string, elements []T) npzMember {
	return npzMember{key, dtype, hugepage.AsBytes(elements), []int{len(elements)}}
}

// newStringMember encodes texts as NUL-padded UTF-32 strings of equal length.
func newStringMember(key string, texts []string) npzMember {
	maxLength := 1
	for _, text := range texts {
		maxLength = max(maxLength, utf8.RuneCountInString(text))
	}
	runes := make([]rune, maxLength*len(texts))
	for i, text := range texts {
		copy(runes[i*maxLength:], []rune(text))
	}
	return npzMember{key, fmt.Sprint("U", maxLength), hugepage.AsBytes(runes), []int{len(texts)}}
}

// listNPZMembers returns the arrays of the sparse layout of m, without the absent optional arrays.
// The criterion is not listed, unless it has no gamma, which otherwise determines it.
func listNPZMembers(m *mdp.Model) []npzMember {
	sparseModel := m.Sparse()
	members := []npzMember{
		newVectorMember("indptr", "i4", sparseModel.RowStart),
		newVectorMember("indices", "i4", sparseModel.Next),
		newVectorMember("data", "f8", sparseModel.Prob),
		{"rewards", "f8", hugepage.AsBytes(sparseModel.Reward), []int{sparseModel.States, sparseModel.Actions}},
		{"gamma", "f8", hugepage.AsBytes([]float64{sparseModel.Gamma}), nil},
		newVectorMember("start", "f8", sparseModel.Start),
		newVectorMember("outcome_rewards", "f8", sparseModel.OutcomeReward),
		newVectorMember("terminated", "b1", sparseModel.Terminated),
		newVectorMember("unscaled_probabilities", "f8", sparseModel.Fractions.UnscaledProb),
		newStringMember("state_names", sparseModel.StateNames),
		newStringMember("action_names", sparseModel.ActionNames),
	}
	if !sparseModel.Criterion.HasGamma() {
		members = slices.DeleteFunc(members, func(member npzMember) bool { return member.key == "gamma" })
		members = append(members, newStringMember("criterion", []string{string(sparseModel.Criterion)}))
	}
	if m.IsRegularized() {
		members = append(members,
			npzMember{"temperature", "f8", hugepage.AsBytes([]float64{m.Temperature()}), nil},
			newStringMember("regularizer", []string{string(m.Regularizer())}))
	}
	if version := m.GetFormatVersion(); version > 1 { // a reader of format 1 rejects it as an unknown sparse format
		members = append(members, npzMember{"format", "i4", hugepage.AsBytes([]int32{int32(version)}), nil})
	}
	if sparseModel.Objective == mdp.MustEnd {
		members = append(members, newStringMember("objective", []string{string(sparseModel.Objective)}))
	}
	if sparseModel.NegatedCosts {
		members = append(members, npzMember{"negated_costs", "b1", []byte{1}, nil})
	}
	if sparseModel.RelativeBounds {
		members = append(members, npzMember{"relative_bounds", "b1", []byte{1}, nil})
	}
	for key, rationals := range sparseModel.Fractions.All() {
		members = append(members, newStringMember(key, rationals))
	}
	return slices.DeleteFunc(members, func(member npzMember) bool { return len(member.data) == 0 })
}

// writeNPZ writes m in the sparse .npz layout, without compression.
func writeNPZ(w io.Writer, m *mdp.Model) error {
	archive := zip.NewWriter(w)
	for _, member := range listNPZMembers(m) {
		if err := member.writeToArchive(archive); err != nil {
			return err
		}
	}
	return archive.Close()
}

// writeToArchive adds m to archive in version 1.0 of the .npy format.
func (m npzMember) writeToArchive(archive *zip.Writer) error {
	const headerLength = 118 // with the 10-byte prefix, a multiple of the required alignment of 64
	byteOrder := ">"
	if isLittleEndianHost {
		byteOrder = "<"
	}
	shape := strings.Join(xslices.Map(m.shape, func(length int) string { return strconv.Itoa(length) + "," }), "")
	header := fmt.Sprintf("{'descr': '%s%s', 'fortran_order': False, 'shape': (%s), }", byteOrder, m.dtype, shape)
	w, err := archive.CreateHeader(&zip.FileHeader{Name: m.key + ".npy", Method: zip.Store})
	if err != nil {
		return err
	}
	_, headerErr := fmt.Fprintf(w, "%s\x01\x00%c\x00%-*s\n", npy.Magic[:], headerLength, headerLength-1, header)
	_, dataErr := w.Write(m.data)
	return cmp.Or(headerErr, dataErr)
}
