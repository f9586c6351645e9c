package oracle

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/criterion"
	"github.com/mdpconform/mdpconform/mdp"
)

// A reply holds the validated fields of an answer that are judged. Matrices are in row-major order.
type reply struct {
	numericFields map[mdp.Field][]float64
	policy        mdp.Policy
	policies      []mdp.Policy
	worstRows     []policyRow // for each state, among the soft policies that had to be normalized; nil if there is none
}

// A replyReader validates the fields of answer, and records the first failure.
type replyReader struct {
	model          *mdp.Model
	answer         *mdp.Answer
	allowsInfinity bool

	field     mdp.Field // currently being read
	failure   *Judgement
	worstRows []policyRow
}

// readReply returns the fields of a to which claims apply, and a failure if one of them is malformed.
func readReply(q *mdp.Query, claims mdp.Claims, a *mdp.Answer) (reply, *Judgement) {
	validatedReply := reply{numericFields: map[mdp.Field][]float64{}}
	r := &replyReader{model: q.Model, answer: a, allowsInfinity: criterion.Select(q.Model).AllowsInfiniteValues() && q.Op.IsIterative()}
	// Numbers are read first, so that NaN is reported rather than the illegal action that results from it.
	for _, output := range q.Outputs() {
		if !isFieldJudged(output.Field, claims, q.Model) {
			continue
		}
		r.field = output.Field
		isRequired := q.Output(r.field) == mdp.Required
		switch p := output.Pointer(a).(type) {
		case *[]float64:
			if r.field == q.Model.Criterion().GetValueField() {
				p = new(a.GetValues(q.Model))
			}
			validatedReply.numericFields[r.field] = r.readVector(*p, isRequired)
		case *[][]float64:
			if q.Op == mdp.OpFiniteHorizonOccupancy {
				validatedReply.numericFields[r.field] = r.readFiniteHorizonOccupancy(*p)
				continue
			}
			validatedReply.numericFields[r.field] = r.readMatrix(*p, isRequired || q.Op.Output(r.field) == mdp.Alternative && a.Values == nil)
		case **float64:
			validatedReply.numericFields[r.field] = r.readScalar(*p, isRequired)
		}
	}
	if r.field = mdp.FieldPolicy; q.Op.Output(r.field) != mdp.Unused && claims.Policy != mdp.None {
		validatedReply.policy = r.readPolicy(a.Policy, q.Op.Output(r.field) == mdp.Required)
	}
	if r.field = mdp.FieldPolicies; q.Op.Output(r.field) != mdp.Unused {
		validatedReply.policies = r.readPolicies(a.Policies, q.Horizon, claims.Values == mdp.None)
	}
	validatedReply.worstRows = r.worstRows
	return validatedReply, r.failure
}

// isFieldJudged reports whether claims.Values applies to a numeric field of an answer on m. A stopping rule
// on the span implies no bound at γ = 0, where it stops immediately, or at γ = 1.
func isFieldJudged(field mdp.Field, claims mdp.Claims, m *mdp.Model) bool {
	return claims.Values != mdp.None &&
		(claims.Values != mdp.UpToConstant || field != mdp.FieldAdvantage && criterion.Select(m).SupportsSpanClaim(m))
}

func (r *replyReader) recordFailure(kind Kind, format string, args ...any) {
	if r.failure == nil {
		r.failure = newFieldFailure(kind, r.field, format, args...)
	}
}

func newFieldFailure(kind Kind, field mdp.Field, format string, args ...any) *Judgement {
	return &Judgement{Verdict: Fail, Kind: kind, Key: string(field), Message: fmt.Sprintf(format, args...)}
}

// checkPresence returns isPresent. It records a failure if r.field could not be decoded, or is required and absent.
func (r *replyReader) checkPresence(isPresent, isRequired bool) bool {
	if err := r.answer.DecodeError(r.field); err != nil {
		r.recordFailure(BadReply, "The reply cannot be read: %v.", err)
	} else if isRequired && !isPresent {
		r.recordFailure(BadReply, "The reply has no %q.", r.field)
	}
	return isPresent
}

// checkFiniteEntry records a failure if x, the entry of r.field at indices, is not finite. If r.allowsInfinity,
// it rejects only NaN in the values: in a matrix, JSON encoders write null for an infinity.
func (r *replyReader) checkFiniteEntry(x float64, indices ...int) {
	if !math.IsNaN(x) && !math.IsInf(x, 0) || r.allowsInfinity && (!math.IsNaN(x) || r.field != mdp.FieldValues) {
		return
	}
	path := string(r.field)
	for _, i := range indices {
		path += fmt.Sprintf("[%d]", i)
	}
	likelyCauses := "a division by zero, or 0 × infinity at an unavailable action"
	if r.model.IsRegularized() {
		likelyCauses = "an overflow in exp, ln 0, or 0 × infinity"
	}
	r.recordFailure(BadReply, "%s is %v, not a finite number. Check for %s.", path, x, likelyCauses)
}

func (r *replyReader) readVector(v []float64, isRequired bool) []float64 {
	if r.checkPresence(v != nil, isRequired) && len(v) != r.model.States() {
		r.recordFailure(BadReply, "%s has %d entries for %d states.", r.field, len(v), r.model.States())
	}
	for s, x := range v {
		r.checkFiniteEntry(x, s)
	}
	return v
}

func (r *replyReader) readScalar(x *float64, isRequired bool) []float64 {
	if !r.checkPresence(x != nil, isRequired) {
		return nil
	}
	r.checkFiniteEntry(*x)
	return []float64{*x}
}

// checkShape reports whether rows is states × actions, and records a failure otherwise.
func (r *replyReader) checkShape(rows [][]float64) bool {
	message := describeShapeError(r.field, rows, r.model.States(), r.model.Actions())
	if message != "" {
		r.recordFailure(BadReply, "%s", message)
	}
	return message == ""
}

// describeShapeError returns a message unless rows, the value of field, is stateCount × actionCount.
func describeShapeError(field mdp.Field, rows [][]float64, stateCount, actionCount int) string {
	invalidRowIndex := slices.IndexFunc(rows, func(row []float64) bool { return len(row) != actionCount })
	switch {
	case len(rows) == stateCount && invalidRowIndex < 0:
		return ""
	case len(rows) == actionCount && len(rows[0]) == stateCount:
		return fmt.Sprintf("%s is %d × %d, but must be states × actions, %d × %d. Transpose it.", field, actionCount, stateCount, stateCount, actionCount)
	case len(rows) != stateCount:
		return fmt.Sprintf("%s has %d rows for %d states.", field, len(rows), stateCount)
	}
	return fmt.Sprintf("%s[%d] has %d entries for %d actions.", field, invalidRowIndex, len(rows[invalidRowIndex]), actionCount)
}

func (r *replyReader) readMatrix(rows [][]float64, isRequired bool) []float64 {
	if !r.checkPresence(rows != nil, isRequired) || !r.checkShape(rows) {
		return nil
	}
	entries := slices.Concat(rows...)
	for i, x := range entries {
		if s, a := i/r.model.Actions(), i%r.model.Actions(); math.IsNaN(x) && !r.model.Available(s, a) {
			entries[i] = 0 // null
		} else if r.field == mdp.FieldOccupancy {
			r.checkFiniteEntry(x, s, a)
			entries[i] = clampMass(x)
		} else if r.model.Available(s, a) {
			r.checkFiniteEntry(x, s, a)
		}
	}
	return entries
}

// clampMass clamps an entry of an occupancy to ±1e100, which prevents overflow in its sums.
func clampMass(mass float64) float64 { return max(-1e100, min(mass, 1e100)) }

func (r *replyReader) readPolicy(d mdp.Decision, isRequired bool) mdp.Policy {
	if !r.checkPresence(!d.IsZero(), isRequired) || d.Mixed != nil && !r.checkShape(d.Mixed) {
		return nil
	}
	pi, err := d.Policy(r.model)
	if err != nil && d.Mixed != nil && r.model.IsRegularized() {
		pi, err = mdp.Decision{Mixed: r.normalizeSoftPolicy(d.Mixed)}.Policy(r.model)
	}
	switch {
	case errors.Is(err, mdp.ErrIllegalAction) && d.Actions != nil && slices.Min(d.Actions) >= 1 && slices.Max(d.Actions) == r.model.Actions():
		r.recordFailure(IllegalAction, "In %s, %v. Action indices start at 0: if the solver counts from 1, subtract 1.", r.field, err)
	case errors.Is(err, mdp.ErrIllegalAction):
		r.recordFailure(IllegalAction, "In %s, %v.", r.field, err)
	case err != nil:
		r.recordFailure(BadReply, "In %s, %v.", r.field, err)
	}
	return pi
}

func (r *replyReader) readPolicies(decisions []mdp.Decision, horizon int, isRequired bool) []mdp.Policy {
	if !r.checkPresence(decisions != nil, isRequired) {
		return nil
	}
	if len(decisions) != horizon {
		r.recordFailure(BadReply, "%s has %d entries for a horizon of %d.", r.field, len(decisions), horizon)
	}
	return xslices.Map(decisions, func(d mdp.Decision) mdp.Policy { return r.readPolicy(d, true) })
}
