package main

import (
	"os"
	"os/exec"
	"runtime"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// formatCommandLine returns the invocation of this program with args, quoted for a shell.
func formatCommandLine(args ...string) string {
	program := []string{os.Args[0]}
	if installedPath, err := exec.LookPath("conform"); err == nil && installedPath == os.Args[0] {
		program = []string{"conform"}
	} else if strings.Contains(os.Args[0], "go-build") { // "go run" deletes its binary
		program = []string{"go", "run", "./cmd/conform"}
	}
	return quoteArguments(append(program, args...))
}

func quoteArguments(argv []string) string {
	if runtime.GOOS != "windows" {
		return shellescape.QuoteCommand(argv)
	}
	for i, arg := range argv {
		if strings.ContainsAny(arg, " \t&|<>^()\"'$;") {
			argv[i] = `"` + strings.ReplaceAll(arg, `"`, `""`) + `"`
		}
	}
	return strings.Join(argv, " ")
}
