package main

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mdpconform/mdpconform/adapters"
	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/app/report"
	"github.com/mdpconform/mdpconform/reference"
)

// solverFlags select the solver under test.
type solverFlags struct {
	argv                               []string
	adapterName, pythonPath, tracePath string
}

func (f *solverFlags) registerFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.adapterName, "adapter", "", "test a third-party solver by its adapter's `NAME`; \"conform adapters\" lists them")
	cmd.Flags().StringVar(&f.pythonPath, "python", "", "the Python `PROGRAM` for --adapter (default $MDPCONFORM_PYTHON, or python3)")
	cmd.Flags().StringVar(&f.tracePath, "trace", "", "write every line to and from the solver to `FILE` (- for stderr)")
	_ = cmd.RegisterFlagCompletionFunc("adapter", cobra.FixedCompletions(adapters.ListNames(), cobra.ShellCompDirectiveNoFileComp))
}

// listArguments returns the command-line arguments that select the same solver.
func (f *solverFlags) listArguments() []string {
	switch {
	case f.adapterName != "" && f.pythonPath != "":
		return []string{"--adapter", f.adapterName, "--python", f.pythonPath}
	case f.adapterName != "":
		return []string{"--adapter", f.adapterName}
	case len(f.argv) > 0:
		return append([]string{"--"}, f.argv...)
	}
	return nil
}

// newOpener returns the opener of the selected solver. The caller must call releaseResources after the run, unless err is not nil.
func (f *solverFlags) newOpener() (openSolver conformance.Opener, releaseResources func(), err error) {
	switch {
	case f.adapterName != "" && len(f.argv) > 0:
		return nil, nil, errors.New("--adapter and a command are mutually exclusive")
	case f.adapterName == "" && f.pythonPath != "":
		return nil, nil, errors.New("--python requires --adapter")
	case f.adapterName == "" && len(f.argv) == 0 && f.tracePath != "":
		return nil, nil, errors.New("--trace requires a command; to trace the reference solver, append: -- conform serve")
	case f.adapterName == "" && len(f.argv) == 0:
		return conformance.InProcess(reference.Solver{}), func() {}, nil
	}
	moduleDirectory, err := os.MkdirTemp("", "mdpconform-")
	if err != nil {
		return nil, nil, err
	}
	// Any Python solver can import the module mdpconform from moduleDirectory.
	modulePath := strings.Join(append(filepath.SplitList(os.Getenv("PYTHONPATH")), moduleDirectory), string(filepath.ListSeparator))
	executablePath, _ := os.Executable() // the module serves a solver even without this path
	command := &conformance.Command{Argv: f.argv, Env: []string{"PYTHONPATH=" + modulePath, "MDPCONFORM_PROGRAM=" + executablePath}}
	command.HostPID, _ = strconv.Atoi(os.Getenv("MDPCONFORM_HOST_PID")) // set by the Python package
	if err = adapters.ExportPackage(moduleDirectory); err == nil && f.adapterName != "" {
		command.Argv, err = f.buildAdapterArgv(moduleDirectory)
	}
	closeTrace := func() error { return nil }
	if err == nil && f.tracePath == "-" {
		command.Trace = sanitizingWriter{os.Stderr}
	} else if err == nil && f.tracePath != "" {
		var traceFile *os.File
		traceFile, closeTrace, err = openFileInPlace(f.tracePath)
		command.Trace = sanitizingWriter{traceFile}
	}
	releaseResources = func() {
		_ = os.RemoveAll(moduleDirectory)
		_ = closeTrace()
	}
	if err != nil {
		releaseResources()
	}
	return command.Open, releaseResources, err
}

func (f *solverFlags) buildAdapterArgv(moduleDirectory string) ([]string, error) {
	arguments, err := adapters.BuildArguments(moduleDirectory, f.adapterName)
	if err = cmp.Or(err, adapters.ExportAdapters(moduleDirectory)); err != nil {
		return nil, err
	}
	interpreters := map[string]string{".java": "java", ".R": "Rscript", ".py": cmp.Or(f.pythonPath, os.Getenv("MDPCONFORM_PYTHON"), getDefaultPython())}
	return append([]string{interpreters[filepath.Ext(arguments[0])]}, arguments...), nil
}

func getDefaultPython() string {
	if runtime.GOOS == "windows" {
		return "python"
	}
	return "python3"
}

// A sanitizingWriter escapes the control characters in a solver's output.
type sanitizingWriter struct{ *os.File }

func (w sanitizingWriter) Write(line []byte) (int, error) {
	_, err := w.WriteString(report.SanitizeText(string(line)))
	return len(line), err
}
