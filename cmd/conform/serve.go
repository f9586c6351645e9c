package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/app/service"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/reference"
)

func newServeCommand() *cobra.Command {
	var isCertified bool
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Serve the reference solver over the protocol on stdin and stdout",
		Example: `  conform run --trace - --only chain -- conform serve`,
		Args:    requireArgumentCount(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			defer allocateHeapBallast()()
			var solver mdp.Solver = reference.Solver{}
			if isCertified {
				solver = oracle.Solver{Epsilon: service.DefaultEpsilon}
			}
			return conformance.Serve(cmd.Context(), solver, os.Stdin, os.Stdout)
		},
	}
	cmd.Flags().BoolVar(&isCertified, "certified", false, "serve the certified iterative solver instead, which accepts large models")
	return cmd
}
