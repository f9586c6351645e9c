package adapters

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestArguments(t *testing.T) {
	for _, test := range []struct{ name, programFileName, algorithm string }{
		{"quantecon", "quantecon_adapter.py", "pi"},
		{"QuantEcon:VI-sparse", "quantecon_adapter.py", "vi-sparse"},
		{"mdpsolver", "mdpsolver_adapter.py", "mpi"},
		{"mdptoolbox:gs", "mdptoolbox_adapter.R", "gs"},
		{"prism:rmax", "PrismAdapter.java", "rmax"},
	} {
		actualArguments, err := BuildArguments("exported", test.name)
		require.NoError(t, err, test.name)
		assert.Equal(t, []string{filepath.Join("exported", test.programFileName), test.algorithm}, actualArguments, test.name)
	}
}

func TestUnknownAdapter(t *testing.T) {
	for _, name := range []string{"", "unknown", "quantecon:", "quantecon:rmin", ":pi"} {
		_, err := BuildArguments("exported", name)
		require.ErrorContains(t, err, `unknown adapter "`+name+`"`)
		assert.ErrorContains(t, err, "quantecon:pi")
	}
}

func TestExport(t *testing.T) {
	directory := t.TempDir()
	require.NoError(t, ExportAdapters(directory))
	require.NotEmpty(t, ListNames())
	for _, name := range ListNames() {
		arguments, err := BuildArguments(directory, name)
		require.NoError(t, err)
		assert.FileExists(t, arguments[0])
	}
	assert.FileExists(t, filepath.Join(directory, "mdpconform.py"))
	assert.FileExists(t, filepath.Join(directory, "mdpconform.R"))
}

func TestExportPreservesExistingFile(t *testing.T) {
	directory := t.TempDir()
	path := filepath.Join(directory, "quantecon_adapter.py")
	require.NoError(t, os.WriteFile(path, []byte("modified"), 0o600))
	require.ErrorIs(t, ExportAdapters(directory), fs.ErrExist)
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "modified", string(content))
}

func TestExportPackage(t *testing.T) {
	directory := t.TempDir()
	require.NoError(t, ExportPackage(directory))
	modulePaths, err := filepath.Glob("python/mdpconform/*.py")
	require.NoError(t, err)
	require.NotEmpty(t, modulePaths)
	for _, path := range modulePaths {
		assert.FileExists(t, filepath.Join(directory, "mdpconform", filepath.Base(path)))
	}
}

func TestStarterSource(t *testing.T) {
	expectedSubstrings := map[string]string{"python": "import json", "javascript": "node:readline", "r": "jsonlite::", "go": "package main"}
	require.Len(t, ListStarters(), len(expectedSubstrings))
	for _, starter := range ListStarters() {
		source, err := starter.ReadSource()
		require.NoError(t, err)
		require.Contains(t, expectedSubstrings, starter.Language)
		assert.Contains(t, string(source), expectedSubstrings[starter.Language])
	}
}
