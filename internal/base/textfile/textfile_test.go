package textfile

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/ulikunitz/xz"
)

func compressGzip(t *testing.T, content string) string {
	t.Helper()
	var buffer bytes.Buffer
	return writeAndClose(t, gzip.NewWriter(&buffer), &buffer, content)
}

func compressXZ(t *testing.T, content string) string {
	t.Helper()
	var buffer bytes.Buffer
	w, err := xz.NewWriter(&buffer)
	require.NoError(t, err)
	return writeAndClose(t, w, &buffer, content)
}

// writeAndClose writes content to w, closes w, and returns the contents of its destination buffer.
func writeAndClose(t *testing.T, w io.WriteCloser, buffer *bytes.Buffer, content string) string {
	t.Helper()
	_, err := io.WriteString(w, content)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return buffer.String()
}

func createTar(t *testing.T, contents ...string) string {
	t.Helper()
	var buffer bytes.Buffer
	archive := tar.NewWriter(&buffer)
	for i, content := range contents {
		require.NoError(t, archive.WriteHeader(&tar.Header{Name: fmt.Sprint("member", i), Size: int64(len(content))}))
		_, err := io.WriteString(archive, content)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return buffer.String()
}

// readTempFile writes content to a temporary file called name, and returns the result of ReadFile.
func readTempFile(t *testing.T, name, content string) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	text, err := ReadFile(path)
	return string(text), err
}

func TestReadFileEncodings(t *testing.T) {
	const expected = "γ=1"
	for name, content := range map[string]string{
		"utf8.txt":     expected,
		"utf8-bom.txt": "\xef\xbb\xbf" + expected,
		"utf16le.txt":  "\xff\xfe\xb3\x03=\x001\x00",
		"utf16be.txt":  "\xfe\xff\x03\xb3\x00=\x001",
		"text.GZ":      compressGzip(t, "\xef\xbb\xbf"+expected),
		"text.xz":      compressXZ(t, expected),
		"tar.gz":       compressGzip(t, createTar(t, expected)),
	} {
		actual, err := readTempFile(t, name, content)
		require.NoError(t, err, name)
		assert.Equal(t, expected, actual, name)
	}
}

func TestReadFileBufferGrowth(t *testing.T) {
	expected := strings.Repeat("0123456789", 10_000)
	actual, err := readTempFile(t, "text.gz", compressGzip(t, expected))
	require.NoError(t, err)
	assert.Equal(t, expected, actual)
}

func TestReadFileErrors(t *testing.T) {
	_, err := ReadFile(filepath.Join(t.TempDir(), "missing.txt"))
	require.ErrorIs(t, err, fs.ErrNotExist)

	_, err = readTempFile(t, "text.gz", "uncompressed text")
	require.ErrorIs(t, err, gzip.ErrHeader)

	compressedText := compressGzip(t, "text")
	_, err = readTempFile(t, "text.gz", compressedText[:len(compressedText)-1])
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)

	const gzipTrailerLength = 8 // CRC-32 and size
	corruptArchive := []byte(compressGzip(t, createTar(t, "text")))
	corruptArchive[len(corruptArchive)-gzipTrailerLength] ^= 1
	_, err = readTempFile(t, "tar.gz", string(corruptArchive))
	require.ErrorIs(t, err, gzip.ErrChecksum)

	_, err = readTempFile(t, "tar.gz", compressGzip(t, createTar(t, "first", "second")))
	assert.ErrorContains(t, err, `a second file, "member1"`)
}

func TestReadTextSizeLimit(t *testing.T) {
	const maxSize = 4096
	text, err := readText(bytes.NewReader(make([]byte, maxSize)), 0, maxSize)
	require.NoError(t, err)
	assert.Len(t, text, maxSize)
	_, err = readText(bytes.NewReader(make([]byte, 2*maxSize)), 0, maxSize)
	assert.ErrorContains(t, err, "exceeds the limit")
}

func TestTrimCompressionSuffix(t *testing.T) {
	for name, expected := range map[string]string{"m.csv.gz": "m.csv", "m.drn.XZ": "m.drn", "m.gz.csv": "m.gz.csv", "m": "m"} {
		assert.Equal(t, expected, TrimCompressionSuffix(name))
	}
}

func TestUnmarshal(t *testing.T) {
	var target struct{ Gamma float64 }
	require.NoError(t, Unmarshal([]byte(`{"gamma": 0.5}`), &target))
	assert.Equal(t, 0.5, target.Gamma)
	for text, expected := range map[string]string{
		"{\n\"gamma\": x}": "line 2, column 10: invalid JSON",
		`{"gamma": "0.5"}`: `"gamma" cannot be a JSON string`,
		"[1]":              "expected a JSON object, found a JSON array",
	} {
		assert.ErrorContains(t, Unmarshal([]byte(text), &target), expected)
	}
}
