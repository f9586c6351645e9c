package main

import (
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/mdpconform/mdpconform/internal/app/report"
	"github.com/mdpconform/mdpconform/internal/app/service"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/modelfile"
)

// requestFlags are the flags of the commands that read a model.
type requestFlags struct {
	service.Request
	jsonPath        string
	printsAllStates bool
	horizonOp       mdp.Op // the op that --horizon selects, if it is not backward induction
}

func (f *requestFlags) registerModelFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Float64("gamma", 0, "the discount `G`; required if the file has none")
	flags.StringVar((*string)(&f.Criterion), "criterion", "", "`average` for the long-run average reward, which has no discount; discounted and total follow from --gamma")
	flags.Float64("temperature", 0, "the temperature `T` of the soft Bellman equations, whose policy is stochastic; 0 for the hard maximum")
	flags.StringVar((*string)(&f.Regularizer), "regularizer", "", "with a temperature: `entropy` (log-sum-exp, the default) or kl_uniform (log-mean-exp)")
	flags.StringVar((*string)(&f.Objective), "objective", "", "at γ = 1, whether a zero-reward end component has the value 0 (`total`, the default) or −∞ (must_end)")
	flags.StringVar(&f.Property, "property", "", "for PRISM and Storm files, the `PROPERTY` to compute, such as 'Pmax=? [F \"goal\"]'")
	flags.StringVar(&f.Labels, "labels", "", "the label `FILE` of a .tra file, if its base name differs")
	flags.StringArrayVar(&f.Rewards, "rewards", nil, "a reward `FILE` of a .tra file, instead of the files with the same base name (repeatable)")
	flags.StringVar(&f.Order, "order", "", "the axis order of a dense P: `SAS`, ASS or SSA; required if states = actions")
	flags.StringVar(&f.Format, "format", "", "the model's `FORMAT`, if it differs from the extension: "+strings.Join(modelfile.ListFormats(), ", "))
}

// registerPolicyFlags registers the model's flags, and --policy with policyUsage as its help text.
func (f *requestFlags) registerPolicyFlags(cmd *cobra.Command, policyUsage string) {
	f.registerModelFlags(cmd)
	cmd.Flags().StringVar(&f.PolicyFile, "policy", "", policyUsage)
	f.registerActionsByFlag(cmd)
}

func (f *requestFlags) registerActionsByFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.ActionsBy, "actions-by", "", "whether a policy lists actions by `name` or position, if their names are numbers; position also reads the columns of a table in order, if their labels are not the model's")
}

func (f *requestFlags) registerHorizonFlags(cmd *cobra.Command) {
	cmd.Flags().Int("horizon", 0, "use backward induction over `H` steps")
	cmd.Flags().String("terminal-values", "", "the `FILE` with the value of each state after the last step (default 0)")
}

// readInputFlags copies the flags that are inputs of an op to f.Inputs, and returns those of their values that may be paths.
func (f *requestFlags) readInputFlags(cmd *cobra.Command) (paths []string) {
	f.Inputs = map[mdp.Field]jsontext.Value{}
	if cmd.Flags().Changed("horizon") {
		f.Op = cmp.Or(f.horizonOp, mdp.OpFiniteHorizon)
		f.Inputs[mdp.FieldHorizon] = jsontext.Value(cmd.Flag("horizon").Value.String())
	}
	for field, name := range map[mdp.Field]string{mdp.FieldStart: "start", mdp.FieldTerminalValues: "terminal-values"} {
		if cmd.Flags().Changed(name) {
			path := cmd.Flag(name).Value.String()
			f.Inputs[field], _ = jsontext.AppendQuote(nil, path) // invalid UTF-8 is replaced, and the file is then not found
			paths = append(paths, path)
		}
	}
	return paths
}

// getOptionalFloat returns the value of the flag, or nil if it is not set.
func getOptionalFloat(cmd *cobra.Command, name string) *float64 {
	if value, err := cmd.Flags().GetFloat64(name); err == nil && cmd.Flags().Changed(name) {
		return &value
	}
	return nil
}

// loadJob reads the files of the request and prints their notes. It returns an error if outputPath is one of the files, or is not writable.
func (f *requestFlags) loadJob(cmd *cobra.Command, modelPath, outputPath string) (service.Job, error) {
	f.Model.Path = modelPath
	f.Gamma = getOptionalFloat(cmd, "gamma")
	f.Temperature = getOptionalFloat(cmd, "temperature")
	f.Epsilon = getOptionalFloat(cmd, "epsilon")
	f.PrintError = getOptionalFloat(cmd, "print-error")
	inputPaths := append(f.readInputFlags(cmd), modelPath, f.Answer.Path, f.PolicyFile)
	if err := checkOutputPaths([]string{outputPath}, inputPaths...); err != nil {
		return service.Job{}, err
	}
	job, err := f.Load()
	printNotes(job.Notes...)
	if err != nil {
		return job, err
	}
	return job, checkOutputPaths([]string{outputPath}, job.File.Paths...) // these include the label and reward files
}

func printNotes(notes ...string) {
	for _, note := range notes {
		fmt.Fprintln(os.Stderr, "Note:", report.SanitizeLine(note))
	}
}

// runRequest runs solve, evaluate or check. args holds the path of the model, and for check the path of the answer.
func (f *requestFlags) runRequest(cmd *cobra.Command, args []string) error {
	f.Answer.Path = strings.Join(args[1:], "")
	job, err := f.loadJob(cmd, args[0], f.jsonPath)
	if err != nil {
		return err
	}
	stream, printedVerdict := selectTextStream(f.jsonPath), ""
	stopSpinner := sync.OnceFunc(startDelayedSpinner("computing"))
	job.OnVerdict = func(check *report.Check) {
		stopSpinner()
		printedVerdict = check.FormatVerdict(selectStyle(stream))
		fmt.Fprint(stream, printedVerdict)
	}
	result, err := job.Run(cmd.Context(), formatFlag)
	stopSpinner()
	if err != nil {
		return err
	}
	if f.jsonPath != "" {
		err = writeFile(f.jsonPath, result.WriteJSON)
	}
	if solution, ok := result.(*report.Solution); ok && f.jsonPath != "-" {
		err = cmp.Or(err, writeFile("-", func(w io.Writer) error {
			solution.WriteTables(w, f.printsAllStates, formatFlag)
			return nil
		}))
	}
	fmt.Fprintln(stream, strings.TrimPrefix(result.FormatSummary(selectStyle(stream)), printedVerdict))
	return cmp.Or(err, getExitCode(result.GetVerdict()))
}
