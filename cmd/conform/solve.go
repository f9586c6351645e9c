package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mdpconform/mdpconform/internal/app/report"
	"github.com/mdpconform/mdpconform/internal/app/service"
)

func newSolveCommand() *cobra.Command {
	var f requestFlags
	cmd := &cobra.Command{
		Use:   "solve MODEL",
		Short: "Print V*, an optimal policy and a proven error bound",
		Long: `Print V*, an optimal policy and a proven error bound.

If the requested epsilon cannot be proven, the tightest proven bound is printed, and the exit code is 3.`,
		Example: `  conform solve model.json
  conform solve transitions.csv --gamma 0.95 --exact
  conform solve episodic.csv --gamma 1
  conform solve queue.csv --criterion average
  conform solve grid.csv --gamma 0.95 --temperature 0.1
  conform solve inventory.csv --gamma 1 --horizon 12 --terminal-values salvage.csv
  conform solve model.drn --property 'Pmax=? [F "goal"]'
  conform solve big.npz --gamma 0.99 --json answer.json
  conform solve model.json --policy policy.csv --q --occupancy`,
		Args: requireArgumentCount(1, 1),
		RunE: f.runRequest,
	}
	f.registerPolicyFlags(cmd, "evaluate the policy in `FILE` instead")
	f.registerHorizonFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.Q, "q", false, "add the action values")
	flags.BoolVar(&f.Advantage, "advantage", false, "add the advantages")
	flags.BoolVar(&f.Occupancy, "occupancy", false, "add the occupancy, from --start, the model's start distribution or else a uniform one")
	f.registerSolutionFlags(cmd)
	return cmd
}

// registerSolutionFlags registers the flags that solve and evaluate share.
func (f *requestFlags) registerSolutionFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.String("start", "", "the start distribution: a `STATE`, or a file with the probability of each state")
	flags.Float64("epsilon", service.DefaultEpsilon, "the absolute error bound to prove; for a property, the relative error bound")
	flags.BoolVar(&f.Exact, "exact", false, "add the exact values, as fractions")
	flags.BoolVar(&f.printsAllStates, "all", false, fmt.Sprintf("print every state, even if there are more than %d", report.MaxPrintedStateCount))
	flags.StringVar(&f.jsonPath, "json", "", "write the answer to `FILE` (- for stdout)")
}
