// Package service answers or checks one query on one model. It determines the verdict, and returns
// the result as data for package report to render.
package service

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"math"
	"time"

	"github.com/mdpconform/mdpconform/internal/app/report"
	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/modelfile"
)

// DefaultEpsilon is the absolute tolerance of a request that sets no Epsilon.
const DefaultEpsilon = 1e-6

// A Request specifies an op to compute or, if Answer is set, an answer to check.
// docs/query.md describes its JSON.
type Request struct {
	// Op defaults to solve, except that an answer to a fixture is checked against the fixture's query.
	Op      mdp.Op                       `json:"op"`
	Model   Source                       `json:"model"`
	Inputs  map[mdp.Field]jsontext.Value `json:"inputs"` // by the fields of Op.Inputs
	Answer  Source                       `json:"answer"`
	Epsilon *float64                     `json:"epsilon"`
	ReadOptions
	SolveOptions
	CheckOptions

	// DisplayNames maps the path of a temporary file to its name in error messages.
	DisplayNames map[string]string `json:"display_names"`

	// PolicyFile is the path of the input "policy", as an alternative to Inputs.
	PolicyFile string `json:"-"`
}

// ReadOptions are the JSON form of [modelfile.Options].
type ReadOptions struct {
	Gamma     *float64      `json:"gamma"`
	Criterion mdp.Criterion `json:"criterion"`
	Order     string        `json:"order"`
	ActionsBy string        `json:"actions_by"`
	Format    string        `json:"format"`
	Objective mdp.Objective `json:"objective"`
	Property  string        `json:"property"`
	Labels    string        `json:"labels"`
	Rewards   []string      `json:"rewards"`

	Temperature *float64        `json:"temperature"`
	Regularizer mdp.Regularizer `json:"regularizer"`
}

// An ErrorKind identifies the stage at which a request failed.
type ErrorKind string

// The kinds of error.
const (
	InvalidRequest ErrorKind = "invalid_request"
	InvalidModel   ErrorKind = "invalid_model"
	InvalidInput   ErrorKind = "invalid_input"
	InvalidAnswer  ErrorKind = "invalid_answer"
	CannotRun      ErrorKind = "cannot_run"
)

// An Error is an error with its kind.
type Error struct {
	Kind ErrorKind
	Err  error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// A Job is a request whose files have been read.
type Job struct {
	File  *modelfile.File
	Query *mdp.Query
	Notes []string // from the file readers

	// OnVerdict, if not nil, receives the result of a check before its diagnosis is computed.
	OnVerdict func(*report.Check)

	request      *Request
	answer       *modelfile.Answer
	start        []float64 // the input "start", or nil
	loadDuration time.Duration
}

// Load validates r and reads its files. If the error is not nil, it is an [*Error], and job has only
// the notes up to that error. Load adds the temporary files of inline sources to r.DisplayNames.
func (r *Request) Load() (job Job, err error) {
	if !r.Op.HasModel() {
		return r.loadExperience()
	}
	startTime := time.Now()
	job.request = r
	for _, stage := range []struct {
		kind ErrorKind
		run  func() error
	}{{InvalidRequest, r.validateOptions}, {InvalidModel, job.readModel}, {InvalidInput, job.readInputs}, {InvalidAnswer, job.readAnswer}} {
		if err := stage.run(); err != nil {
			return job, &Error{stage.kind, err}
		}
	}
	job.loadDuration = time.Since(startTime)
	return job, nil
}

func (r *Request) getEpsilon() float64 { return *cmp.Or(r.Epsilon, new(DefaultEpsilon)) }

func (r *Request) validateOptions() error {
	switch isCheck := !r.Answer.isZero(); {
	case r.Model.isZero():
		return option.Errorf(`"model" is missing`)
	case !isCheck && !(r.getEpsilon() > 0 && r.getEpsilon() < math.Inf(1)):
		return option.Errorf("%v must be a positive number, but is %v", option.Ref{Name: "epsilon"}, r.getEpsilon())
	case !isCheck && r.CheckOptions != CheckOptions{}:
		return option.Errorf(`the request has options for checking an answer, but "answer" is missing`)
	case !isCheck && r.ActionsBy != "" && r.PolicyFile == "" && len(r.Inputs) == 0:
		return option.Errorf("%v has no effect without a policy or an answer", option.Ref{Name: "actions_by"})
	case r.SolveOptions != SolveOptions{} && (isCheck || !returnsSolution(cmp.Or(r.Op, mdp.OpSolve)) && !r.isHorizonEvaluation()):
		return option.Errorf(`%v, %v, %v, %v, "all_outputs" and "array_file" apply only when the op solve, evaluate or finite_horizon is answered`,
			option.Ref{Name: "exact"}, option.Ref{Name: "q"}, option.Ref{Name: "advantage"}, option.Ref{Name: "occupancy"})
	case r.PolicyFile != "" && r.Op == mdp.OpFiniteHorizon:
		return option.Errorf("%v and %v cannot be combined here; use evaluate for a policy over a finite horizon", option.Ref{Name: "policy"}, horizonOption)
	case isCheck && r.Op == mdp.OpFiniteHorizon && (r.Epsilon != nil || r.Relative > 0):
		return option.Errorf("%v and %v have no effect with %v: backward induction may have only rounding error", epsilonOption, option.Ref{Name: "relative"}, horizonOption)
	case isCheck && r.Op == mdp.OpFiniteHorizonOccupancy && (r.Epsilon != nil || r.Relative > 0):
		return option.Errorf("%v and %v have no effect on the op %s, which may have only rounding error", epsilonOption, option.Ref{Name: "relative"}, r.Op)
	case r.Inputs[mdp.FieldTerminalValues] != nil && r.Inputs[mdp.FieldHorizon] == nil:
		return option.Errorf("%v requires %v", option.Ref{Name: string(mdp.FieldTerminalValues)}, horizonOption)
	case r.Inputs[mdp.FieldStart] != nil && r.From != "" && r.From != modelStartKeyword:
		return option.Errorf("%v and %v cannot be combined", option.Ref{Name: string(mdp.FieldStart)}, fromOption)
	}
	return nil
}

// hasRelativeBounds reports whether the bounds of job are relative to each value. Any other op than solve and evaluate has a rounding error bound.
func (job Job) hasRelativeBounds() bool {
	return job.File.HasRelativeBounds && hasIterativeSolver(job.Query.Op)
}

// Run answers the query or checks the answer. The text of the result refers to options in syntax.
func (job Job) Run(ctx context.Context, syntax option.Syntax) (report.Result, error) {
	switch {
	case !job.Query.Op.HasModel():
		return computeEstimateReply(job.Query.Experience.(*mdp.Rollout))
	case job.answer != nil:
		c := newChecker(job.request, job.hasRelativeBounds(), syntax)
		c.inputStart = job.start
		c.onVerdict = job.OnVerdict
		if job.start != nil && job.Query.Op.Input(mdp.FieldStart) == mdp.Unused && job.answer.Occupancy == nil {
			c.from = modelStartKeyword
		}
		return c.checkAnswer(ctx, job.Query, job.answer)
	case returnsSolution(job.Query.Op) || job.request.isHorizonEvaluation():
		return job.solveModel(ctx)
	}
	return computeReply(ctx, job.Query, job.request.getEpsilon())
}
