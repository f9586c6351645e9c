package mdp

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// A Contract holds the capabilities and the claims that a solver declares in its handshake.
type Contract struct {
	Name     string        `json:"name"`
	Version  string        `json:"version,omitempty"`
	Ops      []Op          `json:"ops"`
	Claims   Claims        `json:"claims"`
	OpClaims map[Op]Claims `json:"op_claims,omitempty"` // omitted fields fall back to Claims
	Accepts  Accepts       `json:"accepts"`
}

// WithDefaults returns a copy of c with the defaults of its Accepts, and with a value for each omitted claim that no op of c uses.
// Only an iterative op uses claims.values, and only an iterative op that returns a policy uses claims.policy.
func (c Contract) WithDefaults() Contract {
	c.Accepts = c.Accepts.WithDefaults()
	switch {
	case !slices.ContainsFunc(c.Ops, Op.IsIterative):
		c.Claims.Values = cmp.Or(c.Claims.Values, Exact)
		c.Claims.Policy = cmp.Or(c.Claims.Policy, Exact)
	case !slices.ContainsFunc(c.Ops, func(op Op) bool { return op.IsIterative() && op.Output(FieldPolicy) != Unused }):
		c.Claims.Policy = cmp.Or(c.Claims.Policy, None)
	}
	return c
}

// HasOnlyExperienceOps reports whether c declares an op without a model, and no op on a model.
func (c Contract) HasOnlyExperienceOps() bool {
	return len(c.Ops) > 0 && !slices.ContainsFunc(c.Ops, Op.HasModel)
}

// GetClaims returns the effective claims for op.
func (c Contract) GetClaims(op Op) Claims { return c.OpClaims[op].WithFallback(c.Claims) }

// Supports reports whether op is in c.Ops and its claims imply an error bound.
func (c Contract) Supports(op Op) bool {
	return slices.Contains(c.Ops, op) && c.GetClaims(op).AppliesTo(op)
}

// Refusal returns the reason why q must not be sent to the solver, or "" if q may be sent.
func (c Contract) Refusal(q *Query) string {
	if !slices.Contains(c.Ops, q.Op) {
		return fmt.Sprintf("%s is not in the solver's ops", q.Op)
	}
	if !c.Supports(q.Op) {
		return fmt.Sprintf("the solver's claims imply no error bound for %s", q.Op)
	}
	if q.Op.HasModel() && !q.Op.isDefined(q.Model.Criterion(), q.IsRegularized()) {
		return fmt.Sprintf("%s is not defined at gamma = %v", q.Op, q.Model.Gamma())
	}
	return c.Accepts.Refusal(q)
}

// Validate returns an error if c has an unknown op, invalid claims or an invalid Accepts.
func (c Contract) Validate() error {
	c = c.WithDefaults()
	if err := c.Claims.Validate(); err != nil {
		return err
	}
	for _, op := range slices.Concat(c.Ops, slices.Sorted(maps.Keys(c.OpClaims))) {
		if err := op.validate(); err != nil {
			return err
		}
		if err := c.GetClaims(op).Validate(); err != nil {
			return fmt.Errorf("op_claims.%s: %w", op, err)
		}
	}
	return cmp.Or(c.Accepts.validate(), c.validateCriteria(), c.validateRegularization())
}
