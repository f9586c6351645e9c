package main

import (
	"context"
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/app/calibrate"
	"github.com/mdpconform/mdpconform/internal/app/report"
)

func newMeasureCommand(r *response) *cobra.Command {
	f := runFlags{response: r, shardSpec: "1/1"}
	cmd := &cobra.Command{
		Use:   "measure [flags] [-- COMMAND [ARG...]]",
		Short: "Find the claims that a solver satisfies",
		Long: `Find the claims that a solver satisfies. Its handshake needs no claims.

It shows how the errors grow with the discount, the size and the rewards, and suggests the
tightest claims and accepts that hold with a margin. It takes about as long as three runs.
Unless the errors behave like a stopping rule, a tie tolerance, an iteration cap or rounding,
it suggests nothing, and shows a counterexample.

Exit codes: 0 claims are suggested, 1 the solver has a bug, 2 could not run, 3 inconclusive.`,
		Example: `  conform measure -- python3 solver.py
  conform measure --adapter pymdptoolbox:vi --html errors.html`,
	}
	f.registerSharedFlags(cmd, f.measureSolver)
	return cmd
}

func (f *runFlags) measureSolver(ctx context.Context) error {
	return f.testSolver(func(openSolver conformance.Opener) (report.Record, error) {
		record, err := calibrate.Task{Options: f.Options, Open: openSolver, Seed: f.seed, CaseCount: f.caseCount}.Run(ctx)
		if err != nil {
			return record, err
		}
		// A replay needs the claims and the seed of the last run.
		overrideJSON, err := json.Marshal(handshakeOverride{Claims: &record.Solver.Claims, OpClaims: record.Solver.OpClaims})
		f.handshakeJSON = string(overrideJSON)
		f.seed = record.Run.Seed
		return record, err
	})
}
