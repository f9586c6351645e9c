// Package adapters embeds the programs that connect third-party solvers to the protocol, and the
// starter programs from which users write an adapter.
package adapters

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing/fstest"
)

//go:embed python/*.py python/mdpconform/*.py r/*.R java/*.java starters/*.* starters/go/main.go
var embeddedFiles embed.FS

// algorithmsByLibrary maps each library to its algorithms, the default first. The adapter program of a
// library takes the algorithm as its argument.
var algorithmsByLibrary = map[string][]string{
	"quantecon":      {"pi", "vi", "mpi", "lp", "pi-sparse", "vi-sparse", "mpi-sparse"},
	"pymdptoolbox":   {"pi", "vi", "gs", "mpi", "lp", "finite-horizon", "vi-span", "mpi-span", "vi-undiscounted", "pi-undiscounted", "rvi", "rvi-periodic"},
	"bettermdptools": {"vi", "vi-vectorized", "pi", "vi-undiscounted", "vi-vectorized-undiscounted", "pi-undiscounted"},
	"prism":          {"rmin", "rmin-interval", "rmax"},
	"mdptoolbox":     {"pi", "vi", "gs", "mpi", "lp", "evaluate", "evaluate-iterative", "rvi", "rvi-periodic"},
	"mdpsolver":      {"mpi", "pi", "vi", "mpi-gs", "pi-gs", "vi-gs", "mpi-sor", "pi-sor", "vi-sor"},
}

// ListNames returns the names of the adapters, in the form "library:algorithm".
func ListNames() (names []string) {
	for _, library := range slices.Sorted(maps.Keys(algorithmsByLibrary)) {
		for _, algorithm := range algorithmsByLibrary[library] {
			names = append(names, library+":"+algorithm)
		}
	}
	return names
}

// ExportAdapters writes the adapters to directory, with their shared protocol code: mdpconform.py, which
// has the serve functions of the Python package, and mdpconform.R. It returns an error if one of the
// files exists.
func ExportAdapters(directory string) error {
	sourcePaths := map[string]string{"mdpconform.R": "starters/solver.R"}
	for _, pattern := range []string{"python/*.py", "r/*", "java/*"} {
		matchingPaths, _ := fs.Glob(embeddedFiles, pattern) // the pattern is valid
		for _, sourcePath := range matchingPaths {
			sourcePaths[path.Base(sourcePath)] = sourcePath
		}
	}
	exportedFiles := fstest.MapFS{"mdpconform.py": {Data: buildStandaloneModule()}}
	for name, sourcePath := range sourcePaths {
		content, _ := embeddedFiles.ReadFile(sourcePath) // source is an embedded path
		exportedFiles[name] = &fstest.MapFile{Data: content}
	}
	return os.CopyFS(directory, exportedFiles)
}

// packageImportPattern matches the imports that are invalid inside a concatenation of the package's modules.
var packageImportPattern = regexp.MustCompile(`(?m)^from (__future__|\.\w+) import (\([^)]*\)|.*)\n`)

// buildStandaloneModule concatenates the Python modules that serve a solver, each after its dependencies.
func buildStandaloneModule() []byte {
	source := []byte("\"\"\"Serves a Python function over the mdpconform protocol: see serve_table and serve_dense.\"\"\"\n\nfrom __future__ import annotations\n")
	for _, name := range []string{"criteria", "labels", "stacks", "serving", "forms", "calls", "functions"} {
		content, _ := embeddedFiles.ReadFile("python/mdpconform/" + name + ".py") // the path is embedded
		source = append(append(source, "\n\n"...), packageImportPattern.ReplaceAll(content, nil)...)
	}
	return source
}

// ExportPackage writes the Python package to the subdirectory mdpconform of directory.
func ExportPackage(directory string) error {
	sourcePaths, _ := fs.Sub(embeddedFiles, "python/mdpconform") // the path is valid
	return os.CopyFS(filepath.Join(directory, "mdpconform"), sourcePaths)
}

// BuildArguments returns the path of the program for the adapter name, as exported to directory,
// followed by the algorithm. The extension of the path identifies the language. A name without an
// algorithm selects the library's default.
func BuildArguments(directory, name string) ([]string, error) {
	library, algorithm, hasAlgorithm := strings.Cut(strings.ToLower(name), ":")
	if !hasAlgorithm && algorithmsByLibrary[library] != nil {
		algorithm = algorithmsByLibrary[library][0]
	}
	if !slices.Contains(algorithmsByLibrary[library], algorithm) {
		return nil, fmt.Errorf("unknown adapter %q, expected one of %s", name, strings.Join(ListNames(), ", "))
	}
	programFileName := map[string]string{"prism": "PrismAdapter.java", "mdptoolbox": "mdptoolbox_adapter.R"}[library]
	return []string{filepath.Join(directory, cmp.Or(programFileName, library+"_adapter.py")), algorithm}, nil
}
