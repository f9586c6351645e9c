// Package modelfile reads and writes model files, and reads answer files. docs/formats.md
// specifies each format.
//
// If a file is ambiguous, the reader returns an error that names the option that resolves the ambiguity.
package modelfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"

	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/mdp"
)

// Options supply the parameters that a model file omits.
type Options struct {
	Gamma     *float64      // overrides the discount factor of the file
	Criterion mdp.Criterion // overrides the criterion of the file, and its discount factor unless it is discounted
	Order     string        // axis order of a dense array: "SAS", "ASS" or "SSA"
	ActionsBy string        // "name" or "position": how to resolve numeric action labels in an answer
	Format    string        // an element of [ListFormats]; the default is the file extension
	Objective mdp.Objective // overrides the objective of the file; requires the total-reward criterion

	Temperature *float64        // overrides the temperature of the file; 0 selects the hard maximum
	Regularizer mdp.Regularizer // overrides the regularizer of the file; the default with a temperature is entropy

	// The following fields apply to the formats of PRISM and Storm.
	Property string   // the property to evaluate, such as `Pmax=? [F "goal"]`
	Labels   string   // path of the label file; the default is derived from the path of the model
	Rewards  []string // paths of the reward files; the default is derived from the path of the model
}

// A File is a validated model with the metadata of its source file.
type File struct {
	Model *mdp.Model

	States int // equal to [mdp.Model.States]

	HasRelativeBounds bool // the model encodes an undiscounted property, so error bounds are relative

	Query *mdp.Query // the request, if the file is a fixture
	Notes []string   // messages for the user on how the file was interpreted
	Paths []string   // the model file, followed by its label and reward files

	actionsBy string
	source    sourceLabels
}

// A parsedModel is the unvalidated result of a format's reader. Gamma is NaN if the file has no discount factor.
type parsedModel struct {
	mdp.Sparse
	source          sourceLabels
	query           *mdp.Query
	notes           []string
	companionPaths  []string      // label and reward files, or the arrays of a directory
	layoutKeys      []string      // the keys of a JSON or .npz file that its layout reads, excluding commonKeys
	formatErrorHint func() string // optional; returns a suffix for a validation error

	preservesOutcomes  bool // buildRows neither merges nor reorders outcomes
	usesProperty       bool
	usesOrder          bool
	usesCompanionFiles bool
}

// Read reads and validates the model file at path. An error names the path, the location in the file and the cause.
func Read(path string, opts Options) (*File, error) {
	file, err := readModelFile(path, opts)
	return file, prefixErrorPath(path, err)
}

// prefixErrorPath prepends path to err, unless err is nil or wraps an [fs.PathError].
func prefixErrorPath(path string, err error) error {
	if _, hasPath := errors.AsType[*fs.PathError](err); err == nil || hasPath {
		return err
	}
	return fmt.Errorf("%s: %w", path, err)
}

func readModelFile(path string, opts Options) (*File, error) {
	if opts.Format == "" && isDirectory(path) {
		opts.Format = "npz"
	}
	format, err := findFormat(path, opts.Format)
	if err == nil && opts.Gamma != nil {
		err = mdp.CheckGamma(*opts.Gamma)
	}
	if err != nil {
		return nil, err
	}
	unvalidatedModel, err := format.readModel(path, opts)
	if err != nil {
		return nil, err
	}
	return unvalidatedModel.toFile(path, opts)
}

// toFile applies opts to m and validates the result. path is the file that m was read from.
func (m *parsedModel) toFile(path string, opts Options) (*File, error) {
	if err := cmp.Or(m.applyCriterion(opts), m.applyRegularization(opts)); err != nil {
		return nil, err
	}
	m.resolveGamma(opts.Gamma)
	if err := cmp.Or(m.checkOptionsApply(opts), checkTotalRewardMemory(m.Gamma, m.States, m.States*m.Actions, len(m.Next))); err != nil {
		return nil, err
	}
	if math.IsNaN(m.Gamma) {
		return nil, option.Errorf("%w; set %v", mdp.ErrNoGamma, gammaOption)
	}
	m.Objective = cmp.Or(opts.Objective, m.Objective)
	model, err := m.Model()
	if err != nil && m.formatErrorHint != nil {
		err = fmt.Errorf("%w%s", err, m.formatErrorHint())
	}
	if err != nil {
		return nil, err
	}
	if m.query != nil {
		m.query.Model = model
	}
	if rowCount := model.Stats().RescaledRowCount; rowCount > 0 {
		m.addNote("Rows of probabilities that summed to nearly 1 were rescaled (row count: %d).", rowCount)
	}
	return &File{
		Model:             model,
		States:            m.States,
		HasRelativeBounds: m.RelativeBounds && model.Criterion().HasObjective(),
		Query:             m.query,
		Notes:             m.notes,
		Paths:             append([]string{path}, m.companionPaths...),
		actionsBy:         opts.ActionsBy,
		source:            m.source,
	}, nil
}

// resolveGamma sets m.Gamma to gammaOverride if it is not nil, or else to the value that m.Criterion implies if
// the file has no discount factor. [mdp.Sparse.Model] then rejects a criterion that is unknown or contradicts m.Gamma.
func (m *parsedModel) resolveGamma(gammaOverride *float64) {
	switch {
	case gammaOverride != nil:
		if !math.IsNaN(m.Gamma) && m.Gamma != *gammaOverride {
			m.addNote("The discount %v overrides the model's discount %v.", *gammaOverride, m.Gamma)
		}
		m.Gamma = *gammaOverride
		m.Fractions.Gamma = nil
	case math.IsNaN(m.Gamma) && m.Criterion != "" && !m.Criterion.IsContraction():
		m.Gamma = 1
	}
}

// References to the options that error messages name.
var (
	formatOption    = option.Ref{Name: "format"}
	gammaOption     = option.Ref{Name: "gamma"}
	labelsOption    = option.Ref{Name: "labels"}
	objectiveOption = option.Ref{Name: "objective"}
	propertyOption  = option.Ref{Name: "property"}
	rewardsOption   = option.Ref{Name: "rewards"}
)

func newOrderOption(order string) option.Ref { return option.Ref{Name: "order", Value: order} }

// checkOptionsApply returns an error if opts sets an option that has no effect on m.
func (m *parsedModel) checkOptionsApply(opts Options) error {
	switch {
	case opts.Property != "" && !m.usesProperty:
		return option.Errorf("%v applies only to the formats of PRISM and Storm", propertyOption)
	case opts.Order != "" && !m.usesOrder:
		return option.Errorf("%v applies only to a dense array P with three axes, which this model does not have", newOrderOption(opts.Order))
	case opts.Labels != "" && !m.usesCompanionFiles:
		return option.Errorf("%v applies only to a .tra file", labelsOption)
	case len(opts.Rewards) > 0 && !m.usesCompanionFiles:
		return option.Errorf("%v applies only to a .tra file", rewardsOption)
	case opts.Objective != "" && (!mdp.InferCriterion(m.Gamma).HasObjective() || !m.Criterion.HasGamma() || m.usesProperty):
		return option.Errorf("%v applies only at γ = 1, without a property", objectiveOption)
	}
	return nil
}

func (m *parsedModel) addNote(format string, args ...any) {
	m.notes = append(m.notes, fmt.Sprintf(format, args...))
}

// formatUnusedNotes returns a note for each of names that isUsed rejects, up to maxNoteCount notes.
// itemType is the type of the named items, such as "column" or "key".
func formatUnusedNotes(itemType string, names []string, isUsed func(name string) bool) (notes []string) {
	const maxNoteCount = 8
	for _, name := range names {
		if !isUsed(name) && len(notes) < maxNoteCount {
			notes = append(notes, fmt.Sprintf("The %s %q is not used.", itemType, name))
		}
	}
	return notes
}
