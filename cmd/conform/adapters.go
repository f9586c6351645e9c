package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mdpconform/mdpconform/adapters"
	"github.com/mdpconform/mdpconform/internal/app/report"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

func newAdaptersCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "adapters",
		Short:   "List the solvers that run --adapter supports",
		Example: "  conform adapters\n  conform adapters export my-adapters",
		Args:    requireArgumentCount(0, 0),
		Run:     func(*cobra.Command, []string) { fmt.Println(strings.Join(adapters.ListNames(), "\n")) },
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "export DIRECTORY",
		Short: "Write the adapters and their Python module into a directory",
		Args:  requireArgumentCount(1, 1),
		RunE:  func(_ *cobra.Command, args []string) error { return adapters.ExportAdapters(args[0]) },
	})
	return cmd
}

func newStarterCommand() *cobra.Command {
	languages := xslices.Map(adapters.ListStarters(), func(s adapters.Starter) string { return s.Language })
	return &cobra.Command{
		Use:       "starter " + strings.Join(languages, "|") + " [FILE]",
		Short:     "Write a working solver as a template for an adapter",
		Example:   "  conform starter python\n  conform run -- python3 solver.py",
		Args:      requireArgumentCount(1, 2),
		ValidArgs: languages,
		RunE: func(_ *cobra.Command, args []string) error {
			languageIndex := slices.Index(languages, strings.ToLower(args[0]))
			if languageIndex < 0 {
				return fmt.Errorf("unsupported language %q, expected one of %s", args[0], strings.Join(languages, ", "))
			}
			starter := adapters.ListStarters()[languageIndex]
			if len(args) > 1 {
				starter.FileName = args[1]
			}
			return writeStarter(starter)
		},
	}
}

func writeStarter(s adapters.Starter) error {
	source, err := s.ReadSource()
	if err != nil {
		return err
	}
	if s.FileName == "-" {
		_, err = os.Stdout.Write(source)
		return err
	}
	file, err := os.OpenFile(s.FileName, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(source)
	if err = errors.Join(err, file.Close()); err == nil {
		runCommand := formatCommandLine(slices.Concat([]string{"run", "--"}, strings.Fields(s.RunCommand), []string{s.FileName})...)
		fmt.Println(report.SanitizeLine("Wrote " + s.FileName + ". Test it with: " + runCommand))
	}
	return err
}
