package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/mdpconform/mdpconform/modelfile"
)

func newConvertCommand() *cobra.Command {
	var f requestFlags
	cmd := &cobra.Command{
		Use:     "convert IN OUT",
		Short:   "Convert a model to the native JSON format or to the sparse .npz format",
		Example: "  conform convert taxi.json taxi.npz --gamma 0.99\n  conform convert tiger.pomdp tiger.json",
		Args:    requireArgumentCount(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			writeModel, err := modelfile.SelectWriter(args[1])
			if err != nil {
				return err
			}
			job, err := f.loadJob(cmd, args[0], args[1])
			if err != nil {
				return err
			}
			if job.File.Model.Sparse().NegatedCosts {
				printNotes("The costs are written as negative rewards, with the key negated_costs. solve and check still report costs.")
			}
			return writeFile(args[1], func(w io.Writer) error { return writeModel(w, job.File.Model) })
		},
	}
	f.registerModelFlags(cmd)
	return cmd
}
