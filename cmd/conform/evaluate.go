package main

import (
	"github.com/spf13/cobra"

	"github.com/mdpconform/mdpconform/mdp"
)

func newEvaluateCommand() *cobra.Command {
	f := requestFlags{AllOutputs: true, horizonOp: mdp.OpFiniteHorizonOccupancy}
	cmd := &cobra.Command{
		Use:   "evaluate MODEL POLICY",
		Short: "Print a policy's values, Q, advantage and occupancy, with proven error bounds",
		Long: `Print a policy's values, Q, advantage and occupancy, with proven error bounds.

POLICY is a file with an action, or a row of probabilities, for each state. The occupancy is from --start,
or else from the model's start distribution, or else from a uniform one. At γ = 1 there is none.
With --horizon it is the expected discounted number of visits, which is not normalized and exists at γ = 1.`,
		Example: `  conform evaluate model.json policy.csv
  conform evaluate transitions.csv policy.npy --gamma 0.95 --start 0 --json answer.json`,
		Args: requireArgumentCount(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			f.PolicyFile = args[1]
			return f.runRequest(cmd, args[:1])
		},
	}
	f.registerModelFlags(cmd)
	f.registerActionsByFlag(cmd)
	cmd.Flags().Int("horizon", 0, "evaluate over `H` steps")
	f.registerSolutionFlags(cmd)
	return cmd
}
