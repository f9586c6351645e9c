package modelfile

import (
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/ulikunitz/xz"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// An npyFixture is an array of a test file. dtype is a NumPy type string, followed by " True" for Fortran order.
type npyFixture struct {
	name, dtype, shape string
	data               any
}

// encodeNPY returns a in version 1.0 of the .npy format.
func (a npyFixture) encodeNPY() []byte {
	var byteOrder binary.ByteOrder = binary.LittleEndian
	if a.dtype[0] == '>' {
		byteOrder = binary.BigEndian
	}
	dtype, fortranOrder, _ := strings.Cut(a.dtype, " ")
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n", dtype, cmp.Or(fortranOrder, "False"), a.shape)
	content, _ := binary.Append(fmt.Appendf(nil, "\x93NUMPY\x01\x00%c\x00%s", len(header), header), byteOrder, a.data)
	return content
}

// encodeNPZ returns a compressed .npz file that contains arrays. Writes to a buffer cannot fail.
func encodeNPZ(arrays ...npyFixture) string {
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	for _, array := range arrays {
		w, _ := archive.Create(array.name + ".npy")
		_, _ = w.Write(array.encodeNPY())
	}
	_ = archive.Close()
	return buffer.String()
}

// compressText compresses text in format, which is "gz" or "xz". Writes to a buffer cannot fail.
func compressText(text, format string) string {
	var buffer bytes.Buffer
	var w io.WriteCloser = gzip.NewWriter(&buffer)
	if format == "xz" {
		w, _ = xz.NewWriter(&buffer)
	}
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return buffer.String()
}

// A fileSet maps file names to contents.
type fileSet map[string]string

// writeFiles writes s to a temporary directory, and returns the path of the file called name.
func (s fileSet) writeFiles(tb testing.TB, name string) string {
	tb.Helper()
	directory := tb.TempDir()
	for fileName, content := range s {
		require.NoError(tb, os.WriteFile(filepath.Join(directory, fileName), []byte(content), 0o600))
	}
	return filepath.Join(directory, name)
}

func writeTempFile(t *testing.T, name, content string) string {
	t.Helper()
	return fileSet{name: content}.writeFiles(t, name)
}

// loadModel reads content as a model file called name, with γ = 0.9.
func loadModel(t *testing.T, name, content string) *File {
	t.Helper()
	file, err := Read(writeTempFile(t, name, content), Options{Gamma: new(0.9)})
	require.NoError(t, err)
	return file
}

// convertModel writes model in the format of fileName, and reads the file back.
func convertModel(t *testing.T, model *mdp.Model, fileName string) *File {
	t.Helper()
	writeModel, err := SelectWriter(fileName)
	require.NoError(t, err)
	var buffer bytes.Buffer
	require.NoError(t, writeModel(&buffer, model))
	file, err := Read(writeTempFile(t, fileName, buffer.String()), Options{})
	require.NoError(t, err)
	return file
}

// assertRoundTrip asserts that each writable format preserves the outcomes, statistics and rationals of model.
func assertRoundTrip(t *testing.T, model *mdp.Model) {
	t.Helper()
	for _, fileName := range []string{"converted.json", "converted.npz"} {
		file := convertModel(t, model, fileName)
		assert.Equal(t, model.OutcomeTable(), file.Model.OutcomeTable(), fileName)
		assert.Equal(t, model.Stats(), file.Model.Stats(), fileName)
		assert.Equal(t, maps.Collect(model.Sparse().Fractions.All()), maps.Collect(file.Model.Sparse().Fractions.All()), fileName)
		assert.Empty(t, file.Notes, fileName)
	}
}

// formatExactValues returns the exact optimal values of m, separated by spaces. The values of a cost model are costs.
func formatExactValues(t *testing.T, m *mdp.Model) string {
	t.Helper()
	values, _, err := oracle.Exact(m).Optimal(t.Context())
	require.NoError(t, err)
	if m.Sign() < 0 {
		values = xslices.Map(values, rational.NegateValue)
	}
	return strings.Join(xslices.Map(values, rational.FormatValue), " ")
}

// formatFirstExactValue returns the exact optimal value of state 0.
func formatFirstExactValue(t *testing.T, m *mdp.Model) string {
	t.Helper()
	return strings.Fields(formatExactValues(t, m))[0]
}
