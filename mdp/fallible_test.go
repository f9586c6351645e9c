package mdp

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFallibleFuncsReturnErrors(t *testing.T) {
	script := &Script{States: 1, Actions: 1}
	for field := range reflect.TypeFor[Funcs]().Fields() {
		if field.Type.Kind() != reflect.Func {
			continue
		}
		var solver FallibleFuncs
		function := reflect.ValueOf(&solver).Elem().FieldByName(field.Name)
		require.True(t, function.IsValid(), "add %s to FallibleFuncs", field.Name)
		function.Set(reflect.MakeFunc(function.Type(), func([]reflect.Value) (results []reflect.Value) {
			for resultType := range field.Type.Outs() {
				results = append(results, reflect.Zero(resultType))
			}
			return append(results, reflect.ValueOf(&assert.AnError).Elem())
		}))
		require.Len(t, solver.Contract().Ops, 1, field.Name)
		q := &Query{Op: solver.Contract().Ops[0], Model: &Model{}, Experience: &Rollout{}}
		if q.Op == OpLearn {
			q.Experience = script
		}
		_, err := solver.Answer(t.Context(), q)
		assert.ErrorIs(t, err, assert.AnError, field.Name)
	}
}
