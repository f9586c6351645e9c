package main

import (
	"os"
	"slices"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/mdpconform/mdpconform/internal/app/report"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }

// selectTextStream returns stderr if one of outputPaths is "-", and otherwise stdout.
func selectTextStream(outputPaths ...string) *os.File {
	if slices.Contains(outputPaths, "-") {
		return os.Stderr
	}
	return os.Stdout
}

func selectStyle(stream *os.File) report.Style {
	return report.Style{UsesColor: isTerminal(stream) && os.Getenv("NO_COLOR") == "", Syntax: formatFlag}
}

// newSpinner returns a spinner with the elapsed time. It is visible only if stderr is a terminal.
func newSpinner(description string) *progressbar.ProgressBar {
	return progressbar.NewOptions(-1, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetVisibility(isTerminal(os.Stderr)),
		progressbar.OptionSetDescription(description), progressbar.OptionSpinnerType(9), progressbar.OptionClearOnFinish(),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetElapsedTime(true))
}

// startDelayedSpinner shows a spinner from 500 ms after the call until stopSpinner is called.
func startDelayedSpinner(description string) (stopSpinner func()) {
	getSpinner := sync.OnceValue(func() *progressbar.ProgressBar { return newSpinner(description) })
	timer := time.AfterFunc(time.Second/2, func() { getSpinner() })
	return func() {
		if !timer.Stop() {
			_ = getSpinner().Finish()
		}
	}
}
