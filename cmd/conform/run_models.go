package main

import (
	"cmp"
	"encoding/json/v2"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/app/service"
	"github.com/mdpconform/mdpconform/internal/suite/generate"
)

// modelFlags select the user's models that run beside the suite.
type modelFlags struct {
	paths        []string
	requestJSONs []string
	defaults     service.ReadOptions // the criterion, the discount and the regularization of each model
}

// A modelRequest is the value of --model-json: the members of a query that select and read a model, and its name.
type modelRequest struct {
	service.ReadOptions
	Name         string            `json:"name"`
	Model        service.Source    `json:"model"`
	DisplayNames map[string]string `json:"display_names"`
}

func (f *modelFlags) registerFlags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.paths, "model", nil, "also test the solver on the model in `FILE` (repeatable)")
	cmd.Flags().Float64("gamma", 0, "the discount `G` of each --model; required if a file has none")
	cmd.Flags().StringVar((*string)(&f.defaults.Criterion), "criterion", "", "the criterion of each --model: `average` for the long-run average reward")
	cmd.Flags().Float64("temperature", 0, "the temperature `T` of each --model")
	cmd.Flags().StringVar((*string)(&f.defaults.Regularizer), "regularizer", "", "the regularizer of each --model: `entropy` (the default) or kl_uniform")
	cmd.Flags().StringArrayVar(&f.requestJSONs, "model-json", nil, "like --model, but `JSON` has the key model and the read options of \"conform query\" (repeatable)")
	cmd.PreRun = func(cmd *cobra.Command, _ []string) {
		f.defaults.Gamma, f.defaults.Temperature = getOptionalFloat(cmd, "gamma"), getOptionalFloat(cmd, "temperature")
	}
}

// listArguments returns the command-line arguments that select the same models.
func (f *modelFlags) listArguments() []string {
	return slices.Concat(repeatFlag("--model", f.paths), repeatFlag("--model-json", f.requestJSONs), f.listDefaultArguments())
}

// listDefaultArguments returns the command-line arguments that set f.defaults.
func (f *modelFlags) listDefaultArguments() (args []string) {
	if f.defaults.Gamma != nil {
		args = append(args, "--gamma", fmt.Sprint(*f.defaults.Gamma))
	}
	if f.defaults.Criterion != "" {
		args = append(args, "--criterion", string(f.defaults.Criterion))
	}
	if f.defaults.Temperature != nil {
		args = append(args, "--temperature", fmt.Sprint(*f.defaults.Temperature))
	}
	if f.defaults.Regularizer != "" {
		args = append(args, "--regularizer", string(f.defaults.Regularizer))
	}
	return args
}

// loadModels reads the models, and adds the notes of their readers to r.
func (f *modelFlags) loadModels(r *response) (models []generate.UserModel, err error) {
	var requests []modelRequest
	for _, path := range f.paths {
		requests = append(requests, modelRequest{Model: service.Source{Path: path}})
	}
	for _, requestJSON := range f.requestJSONs {
		var request modelRequest
		if err := json.Unmarshal([]byte(requestJSON), &request, json.RejectUnknownMembers(true)); err != nil {
			return nil, fmt.Errorf("--model-json: %w", err)
		}
		requests = append(requests, request)
	}
	if args := f.listDefaultArguments(); requests == nil && args != nil {
		return nil, fmt.Errorf("%s requires --model; the solver's accepts sets the criterion, the discounts and the temperatures of the suite", args[0])
	}
	r.displayNames = map[string]string{}
	for _, request := range requests {
		request.Gamma = cmp.Or(request.Gamma, f.defaults.Gamma)
		request.Criterion = cmp.Or(request.Criterion, f.defaults.Criterion)
		request.Temperature = cmp.Or(request.Temperature, f.defaults.Temperature)
		request.Regularizer = cmp.Or(request.Regularizer, f.defaults.Regularizer)
		job, err := (&service.Request{Model: request.Model, ReadOptions: request.ReadOptions}).Load()
		maps.Copy(r.displayNames, request.DisplayNames)
		r.Notes = append(r.Notes, job.Notes...)
		if err != nil {
			return nil, err
		}
		name := cmp.Or(request.Name, filepath.Base(job.File.Paths[0]))
		if slices.ContainsFunc(models, func(m generate.UserModel) bool { return m.Name == name }) {
			name = fmt.Sprintf("%s-%d", name, len(models))
		}
		models = append(models, generate.UserModel{Name: name, Model: job.File.Model})
	}
	return models, nil
}

// addModels returns suite with the cases of the models that f.models selects. If f.Only does not mention them, it is extended to include them.
func (f *runFlags) addModels(suite conformance.Suite) (conformance.Suite, error) {
	models, err := f.models.loadModels(f.response)
	if err != nil || models == nil {
		return suite, err
	}
	if f.response.syntax == nil {
		printNotes(f.response.Notes...)
	}
	if f.Only != nil && !slices.ContainsFunc(f.Only, func(pattern string) bool { return strings.HasPrefix(pattern, generate.UserModelGroup) }) {
		f.Only = append(f.Only, generate.UserModelGroup)
	}
	return generate.AddUserModels(suite, models, f.seed), nil
}
