package mdp

import (
	"context"
	"slices"
)

// A Solver is the code under test: Go code, or a process that implements the protocol.
// It receives one query at a time, and only queries that its contract accepts.
// [Funcs] is the simplest implementation.
type Solver interface {
	Contract() Contract
	Answer(ctx context.Context, q *Query) (*Answer, error)
}

// Contract returns a contract that declares each op whose function is non-nil.
func (f Funcs) Contract() Contract {
	ops := slices.DeleteFunc(ListAllOps(), func(op Op) bool { return !op.findSpec().hasFunc(f) })
	return Contract{Name: f.Name, Ops: ops, Claims: f.Claims, Accepts: f.Accepts.WithDefaults()}
}

// Answer calls the function for q.Op, or returns the status [Declined] if the function is nil.
func (f Funcs) Answer(_ context.Context, q *Query) (*Answer, error) {
	spec := q.Op.findSpec()
	if spec.hasFunc == nil || !spec.hasFunc(f) {
		return &Answer{Status: Declined}, nil
	}
	a := &Answer{}
	spec.callFunc(f, q, a)
	if q.Model != nil && !q.Model.criterion.HasActionValues() {
		*a.Vector(q.Model.criterion.GetValueField()), a.Values = a.Values, nil
	}
	return a, nil
}
