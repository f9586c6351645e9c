package modelfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/big"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/internal/base/textfile"
	"github.com/mdpconform/mdpconform/mdp"
)

// AnswerOptions specify which fields an answer file holds, and their locations.
type AnswerOptions struct {
	Content                string // "values", "policy" or "q", for an unlabelled list or matrix whose content is ambiguous
	ValuesPath, PolicyPath string // JSONPath expressions
	IsFiniteHorizon        bool   // the file may have a policy for each step, with or without other fields
}

// An Answer is the content of an answer file, in the order of the model's states and
// actions. It is not validated: a field may have an incorrect length, or contain NaN.
type Answer struct {
	mdp.Answer
	Float32 bool     // some numbers were stored as float32
	Notes   []string // messages on unused content and inferred field roles

	// Float64Fields lists the numeric fields, such as "values" and "q", that may have numbers
	// that were not stored as float32. It applies only if Float32 is set.
	Float64Fields []string

	// PolicyFractions holds the rational values of the entries of Policy.Mixed that were written as fractions.
	PolicyFractions [][]*big.Rat

	// UndefinedStates are the states that have several available actions, and no action in the policy.
	// Each has the action −1, or a row of zeros.
	UndefinedStates []int

	// TerminalValue is the entry of largest magnitude among the terminal states that occur
	// in the model file only as next states. TerminalState is the name of its state.
	TerminalValue float64
	TerminalState string

	// PrintErrors bounds the rounding error of each number that was parsed from text, by field: "values",
	// "q", "advantage" or "occupancy". Matrices are in row-major order. IsCoarse is set if the
	// digit count satisfies [jsonnum.Digits.IsCoarse], so the numbers may be exact rather than rounded.
	PrintErrors map[string][]float64
	IsCoarse    bool

	// PolicyDigits has the printed digits of the probabilities in Policy and Policies, if the model has a temperature.
	PolicyDigits jsonnum.Digits
}

// ReadAnswer reads values, a policy or a Q-table from the JSON, CSV, NumPy or whitespace-separated
// file at path. If the model was read as costs, the file holds costs too, and they are negated.
func (f *File) ReadAnswer(path string, opts AnswerOptions) (*Answer, error) {
	return (&answerReader{File: f, AnswerOptions: opts}).readAnswer(path)
}

func (r *answerReader) readAnswer(path string) (*Answer, error) {
	if err := r.readFile(path); err != nil {
		return nil, prefixErrorPath(path, err)
	}
	if r.Model.Sparse().NegatedCosts {
		r.negateValues()
	}
	r.renameValues()
	return &r.answer, nil
}

// ReadPolicy reads the policy in the file at path, and validates it against f.Model.
func (f *File) ReadPolicy(path string) (mdp.Policy, error) {
	q := &mdp.Query{Model: f.Model}
	err := f.ReadPolicyInto(q, path)
	return q.Policy, err
}

// ReadPolicyInto is [File.ReadPolicy], but stores the policy in q, whose model must be f.Model.
// q also records the probabilities before normalization, and their fractions.
// For [mdp.OpFiniteHorizonOccupancy], the file may have a policy for each step instead.
func (f *File) ReadPolicyInto(q *mdp.Query, path string) error {
	r := &answerReader{File: f, Content: rolePolicy, IsFiniteHorizon: q.Op == mdp.OpFiniteHorizonOccupancy, allowsOtherFields: true, isInputPolicy: true}
	a, err := r.readAnswer(path)
	if err != nil {
		return err
	}
	if r.hasStepPolicies() {
		return prefixErrorPath(path, a.setQueryPolicies(q))
	}
	if a.UndefinedStates != nil {
		return prefixErrorPath(path, fmt.Errorf("the policy has no action for the state %q", f.Model.StateName(a.UndefinedStates[0])))
	}
	err = q.SetPolicy(a.Policy)
	q.PolicyFractions = a.PolicyFractions
	return prefixErrorPath(path, err)
}

// The roles of a column, a key or an array. All except roleState and roleProbability are fields of an answer.
const (
	roleState       = "state"
	roleValues      = "values"
	roleExactValues = exactRolePrefix + roleValues
	rolePolicy      = "policy"
	roleProbability = "probability"
	roleQ           = "q"
	roleAdvantage   = "advantage"
	roleOccupancy   = "occupancy"
)

var answerColumnAliases = newColumnAliases(map[string]string{
	roleState:       "state states s idstate statename statenames stateid stateindex statelabel statelabels",
	roleValues:      "value values v vstar vs vpi valuefunction optimalvalue statevalue utility",
	roleExactValues: "exact exactvalues",
	rolePolicy:      "policy action actions pi sigma idaction a bestaction optimalaction optimalpolicy greedyaction greedypolicy",
	roleQ:           "q qtable qvalue qvalues qstar qsa actionvalue actionvalues",
	roleAdvantage:   "advantage advantages",
	roleOccupancy:   "occupancy",
})

func (r *answerReader) getRole(name string) string { return r.getAliases()[normalizeColumnName(name)] }

func (r *answerReader) hasAnswerRole(name string) bool { return r.getRole(name) != "" }

// An answerReader parses each field of a file into a [table], and passes the table to [alignTable].
type answerReader struct {
	*File
	AnswerOptions
	answer Answer
	parser numberParser

	// The lists of names in the answer file, such as state_names. The indices in the file refer to these lists.
	declaredStateNames, declaredActionNames []string

	allowsOtherFields bool // the caller uses only the field Content
	isInputPolicy     bool // the policy is evaluated, and is not judged
	isSparseVector    bool // the values may omit states, without a note

	// The counts of the numbers in a text that are known to be float32, and of the numbers in its numeric fields.
	float32Count, parsedNumberCount int

	isRounded bool // the format always rounds, so a low digit count does not imply exact numbers

	// Lookup tables, built on first use.
	aliases      map[string]string
	stateIndices map[string]int
	choiceNames  map[string]bool
}

// References to the options that error messages name.
var (
	asValuesOption          = option.Ref{Name: "as", Value: roleValues}
	asPolicyOption          = option.Ref{Name: "as", Value: rolePolicy}
	asQOption               = option.Ref{Name: "as", Value: roleQ}
	actionsByNameOption     = option.Ref{Name: "actions_by", Value: "name"}
	actionsByPositionOption = option.Ref{Name: "actions_by", Value: "position"}
	valuesPathOption        = option.Ref{Name: "values_path"}
	policyPathOption        = option.Ref{Name: "policy_path"}
)

var (
	errPathWithoutJSON = errors.New("a JSONPath is set, but the file is not JSON")
	errEmptyAnswer     = errors.New("there are no numbers in the file")
)

func (r *answerReader) hasJSONPath() bool { return r.ValuesPath != "" || r.PolicyPath != "" }

// readFile validates the options of r, and reads the file at path into r.answer.
func (r *answerReader) readFile(path string) (err error) {
	r.Content = strings.ToLower(r.Content)
	extension := strings.ToLower(filepath.Ext(path))
	isNumpy := extension == ".npy" || extension == ".npz"
	switch {
	case !slices.Contains([]string{"", roleValues, rolePolicy, roleQ}, r.Content):
		return option.Errorf("%v is %q, but must be values, policy or q", option.Ref{Name: "as"}, r.Content)
	case !slices.Contains([]string{"", "name", "position"}, r.actionsBy):
		return option.Errorf("%v is %q, but must be name or position", option.Ref{Name: "actions_by"}, r.actionsBy)
	case isNumpy && r.hasJSONPath():
		return errPathWithoutJSON
	case isNumpy:
		_, err = readBinaryFile(path, func(file io.ReaderAt, fileSize int64) (any, error) {
			return nil, r.readNumpyFile(file, fileSize, extension)
		})
	case checkUnsupportedFormat(path) != nil:
		return fmt.Errorf("the format %q is not supported; save the answer as CSV, JSON or .npy", extension)
	default:
		var text []byte
		if text, err = textfile.ReadFile(path); err == nil {
			err = r.readText(text, extension == ".json")
		}
	}
	if err == nil && r.Content != "" && !r.hasField(r.Content) && (r.Content != rolePolicy || !r.hasStepPolicies()) {
		return fmt.Errorf("the file has no %s field in its header or keys", r.Content)
	}
	for _, role := range []string{roleValues, rolePolicy, roleQ} {
		if err == nil && r.Content != "" && role != r.Content && r.hasField(role) && !r.hasJSONPath() && !r.allowsOtherFields {
			return option.Errorf("%v is %q, but the file also has a %s field; omit the option to check every field, or remove that field", option.Ref{Name: "as"}, r.Content, role)
		}
	}
	return err
}

// readText reads JSON or delimited text. If isJSON is set, text that is not valid JSON is an error.
func (r *answerReader) readText(text []byte, isJSON bool) error {
	normalizedJSON, err := normalizeJSON(text)
	switch {
	case err == nil && (bytes.HasPrefix(normalizedJSON, []byte("[")) || bytes.HasPrefix(normalizedJSON, []byte("{"))):
		return r.readJSON(normalizedJSON)
	case err != nil && (isJSON || bytes.HasPrefix(bytes.TrimSpace(text), []byte("{"))):
		return err
	case r.hasJSONPath():
		return errPathWithoutJSON
	case err == nil: // a single JSON number, which has no decimal comma
		return r.readDelimitedText(text)
	}
	defer r.markMixedPrecision()
	return cmp.Or(r.readDelimitedText(normalizeNewlines(text)), r.parser.checkDecimalMarks())
}

func (r *answerReader) negateValues() {
	a := &r.answer
	rows := slices.Concat([][]float64{a.Values}, a.Q, a.Advantage)
	for _, field := range r.Model.Criterion().ListAuxiliaryFields() {
		rows = append(rows, *a.Vector(field))
	}
	for _, row := range rows {
		floats.Scale(-1, row)
	}
	if a.Objective != nil {
		*a.Objective *= -1
	}
}

func (r *answerReader) addNote(format string, args ...any) {
	r.answer.Notes = append(r.answer.Notes, fmt.Sprintf(format, args...))
}
