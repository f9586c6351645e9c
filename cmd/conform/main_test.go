package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/testsupport/estimators"
	"github.com/mdpconform/mdpconform/internal/testsupport/soak"
	"github.com/mdpconform/mdpconform/internal/testsupport/solvers"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"conform": main, "test_solver": serveTestSolver, "test_estimator": serveTestEstimator})
}

// serveTestSolver is the command "test_solver NAME".
func serveTestSolver() {
	ctx := context.Background()
	solver, err := solvers.FindByName(os.Args[1]).Open(ctx)
	if err = cmp.Or(err, conformance.Serve(ctx, solver, os.Stdin, os.Stdout)); err != nil {
		panic(err)
	}
}

// serveTestEstimator is the command "test_estimator NAME".
func serveTestEstimator() {
	if err := conformance.Serve(context.Background(), estimators.FindFaulty(os.Args[1]), os.Stdin, os.Stdout); err != nil {
		panic(err)
	}
}

var repositoryRoot, _ = filepath.Abs("../..")

func getPythonPath() string { return cmp.Or(os.Getenv("MDPCONFORM_PYTHON"), "python3") }

// isAvailable reports whether argv succeeds. In CI it is always true, so that a missing program fails its test.
func isAvailable(argv ...string) bool {
	return os.Getenv("CI") != "" && os.Getenv("MDPCONFORM_PYTHON") != "" || exec.Command(argv[0], argv[1:]...).Run() == nil
}

// buildProgram builds conform, and returns its directory. It starts in less than half the time of the
// test binary, which runs as conform only if coverage is measured.
func buildProgram(t *testing.T) string {
	t.Helper()
	directory := t.TempDir()
	if testing.CoverMode() == "" {
		output, err := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-ldflags=-w", "-o", directory, ".").CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	return directory
}

func TestScripts(t *testing.T) {
	programDirectory := buildProgram(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			// The scripts use the user's own tools, with their caches.
			for _, variable := range os.Environ() {
				if name, value, _ := strings.Cut(variable, "="); !slices.Contains([]string{"PATH", "TMPDIR", "WORK", "PWD"}, name) {
					env.Setenv(name, value)
				}
			}
			env.Setenv("PATH", programDirectory+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("ROOT", repositoryRoot)
			env.Setenv("MDPCONFORM_PYTHON", getPythonPath())
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return os.CopyFS(filepath.Join(env.WorkDir, "examples"), os.DirFS(filepath.Join(repositoryRoot, "examples")))
		},
		Condition: func(condition string) (bool, error) {
			switch kind, name, _ := strings.Cut(condition, ":"); kind {
			case "soak":
				return soak.IsEnabled(), nil
			case "python":
				return isAvailable(getPythonPath(), "-c", "import "+name), nil
			case "node":
				return isAvailable("node", "--version"), nil
			case "r":
				return isAvailable("Rscript", "-e", "library(jsonlite)"), nil
			}
			return false, fmt.Errorf("unknown condition %q", condition)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"expect_exit": expectExit, "validate_json": validateJSON, "extract_code": extractCode, "contains_lines": containsLines, "replace_text": replaceText,
		},
	})
}

// expectExit implements "expect_exit CODE COMMAND…", which runs COMMAND and checks its exit code.
func expectExit(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
		code = exit.ExitCode()
	} else if _, err := exec.LookPath(args[1]); err != nil && !strings.Contains(args[1], "/") {
		ts.Fatalf("%v", err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d, expected %s", code, args[0])
	}
}

// validateJSON implements "validate_json SCHEMA FILE". SCHEMA is relative to the repository root.
func validateJSON(ts *testscript.TestScript, _ bool, args []string) {
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(repositoryRoot, args[0]))
	ts.Check(err)
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(ts.ReadFile(args[1])))
	ts.Check(err)
	ts.Check(schema.Validate(document))
}

// extractCode implements "extract_code PAGE LANGUAGE FILE [N]", which appends to FILE
// all code blocks of PAGE in LANGUAGE, or the Nth.
func extractCode(ts *testscript.TestScript, _ bool, args []string) {
	existingText, _ := os.ReadFile(ts.MkAbs(args[2])) // FILE need not exist
	var code []byte
	for i, block := range strings.Split(ts.ReadFile(filepath.Join(repositoryRoot, args[0])), "```"+args[1]+"\n")[1:] {
		if len(args) == 3 || args[3] == strconv.Itoa(i+1) {
			block, _, _ = strings.Cut(block, "```")
			code = append(code, block...)
		}
	}
	if code == nil {
		ts.Fatalf("%s has no such block of %s", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[2]), append(existingText, code...), 0o600))
}

// containsLines implements "contains_lines FILE", which checks that stdout contains each line of FILE.
func containsLines(ts *testscript.TestScript, _ bool, args []string) {
	for line := range strings.Lines(ts.ReadFile(args[0])) {
		if !strings.Contains(ts.ReadFile("stdout"), strings.TrimSpace(line)) {
			ts.Fatalf("stdout does not contain %q", line)
		}
	}
}

// replaceText implements "replace_text FILE OLD NEW".
func replaceText(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s has no %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o600))
}
