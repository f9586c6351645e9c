package service

import (
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"maps"
	"os"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/mdp"
)

// readInputs sets job.Query and job.start.
func (job *Job) readInputs() (err error) {
	r := job.request
	unreadInputs := maps.Clone(r.Inputs)
	if start := r.Inputs[mdp.FieldStart]; start != nil {
		if job.start, err = job.readStart(start); err != nil {
			return err
		}
	}
	job.Query = &mdp.Query{Op: cmp.Or(r.Op, mdp.OpSolve), Model: job.File.Model}
	if acceptsStart := returnsSolution(job.Query.Op) && (r.Answer.isZero() || job.Query.Op.IsIterative()); acceptsStart {
		delete(unreadInputs, mdp.FieldStart)
	}
	switch {
	case r.PolicyFile != "" && !r.isHorizonEvaluation():
		job.Query.Op = mdp.OpEvaluate
		err = job.File.ReadPolicyInto(job.Query, r.PolicyFile)
	case r.Op == "" && len(unreadInputs) == 0 && !r.Answer.isZero() && job.File.Query != nil:
		job.Query = job.File.Query
	default:
		for _, input := range job.Query.Op.Inputs() {
			if err := job.readInput(input, r.Inputs[input.Field]); err != nil {
				return err
			}
			delete(unreadInputs, input.Field)
		}
		err = job.Query.Validate()
	}
	if err != nil || len(unreadInputs) == 0 {
		return err
	}
	return fmt.Errorf("the op %s does not have the inputs %q", job.Query.Op, slices.Sorted(maps.Keys(unreadInputs)))
}

// readInput decodes value, which is nil if the request omits input, into job.Query.
func (job *Job) readInput(input mdp.Input, value jsontext.Value) (err error) {
	q, key := job.Query, string(input.Field)
	switch {
	case input.Field == mdp.FieldStart && getStart(q.Model, job.start) != nil:
		q.Start = getStart(q.Model, job.start)
	case input.Field == mdp.FieldStart && job.request.isHorizonEvaluation():
		q.Start = getStartOrUniform(q.Model, nil)
	case input.Field == mdp.FieldPolicy && job.request.PolicyFile != "":
		err = job.File.ReadPolicyInto(q, job.request.PolicyFile)
	case value == nil && input.Field == mdp.FieldTerminalValues:
		q.TerminalValues = make([]float64, q.Model.States())
	case value == nil && q.Op.Input(input.Field) == mdp.Required:
		err = fmt.Errorf("the op %s requires the input %q", q.Op, key)
	case value == nil:
	case input.Axis == mdp.Scalar:
		number, err := jsonnum.NewCursor(value).ReadNumber()
		if input.SetScalar(q, number); err != nil || input.Scalar(q) != number {
			return fmt.Errorf("%.40s is not a valid %s", value, key)
		}
	case input.Axis == mdp.PerState:
		*input.Vector(q), err = job.readVector(input.Field, value)
		floats.Scale(q.Model.Sign(), *input.Vector(q))
	default:
		if isPerStep, err := q.DecodeStepPolicies(value); isPerStep {
			return err
		}
		err = job.readInputSource(input.Field, value, func(path string) error { return job.File.ReadPolicyInto(q, path) })
	}
	return err
}

// readInputSource calls readFile with the path that value holds, or with a temporary file whose content is value.
func (job *Job) readInputSource(field mdp.Field, value jsontext.Value, readFile func(path string) error) error {
	var source Source
	if err := source.UnmarshalJSON(value); err != nil {
		return err
	}
	return job.request.readSource(source, "the "+string(field), readFile)
}

// readVector reads a number for each state from value, which is a list, an object by state or a path.
// A state that a start distribution or terminal values omit has the entry 0.
func (job *Job) readVector(field mdp.Field, value jsontext.Value) (vector []float64, err error) {
	if kind := value.Kind(); kind != '{' && kind != '"' {
		return jsonnum.ReadMember(string(field), value, (*jsonnum.Cursor).ReadVector)
	}
	err = job.readInputSource(field, value, func(path string) (err error) {
		var notes []string
		vector, notes, err = job.File.ReadVector(path, field != mdp.FieldValues)
		job.Notes = slices.Concat(job.Notes, notes)
		return err
	})
	return vector, err
}

// readStart returns the distribution that value selects: a state, or a vector as for readVector.
func (job *Job) readStart(value jsontext.Value) ([]float64, error) {
	m, startOption := job.File.Model, option.Ref{Name: string(mdp.FieldStart)}
	if kind := value.Kind(); kind == '"' || kind == '0' {
		source := Source{Path: string(value)}
		if kind == '"' {
			_ = source.UnmarshalJSON(value) // value is a valid string
		}
		start, err := resolveStart(m, source.Path, startOption)
		switch _, statErr := os.Stat(source.Path); {
		case statErr != nil || kind == '0':
			return start, err
		case err == nil:
			return nil, option.Errorf("%v is %q, which is both a state and a file; write the file as ./%[2]s, or select the state by its index", startOption, source.Path)
		}
	}
	start, err := job.readVector(mdp.FieldStart, value)
	if err != nil {
		return nil, err
	}
	return m.NormalizeStart(start)
}
