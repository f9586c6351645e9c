package properties

import (
	"crypto/sha256"
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// Known-failure lists store case names. Changing the queries of a named case requires an upgrade
// step in CHANGELOG.md.
func TestTheoremCaseStability(t *testing.T) {
	contract := mdp.Contract{Ops: []mdp.Op{mdp.OpSolve}, Claims: mdp.Claims{Values: mdp.Epsilon, Policy: mdp.Epsilon, Epsilon: 1e-6}}
	cases, hash := slices.Collect(Suite(DefaultSeed, DefaultCases)(contract).Cases), sha256.New()
	caseIndex := slices.IndexFunc(cases, func(c conformance.Case) bool { return c.Name == "theorems/invariance/1-0" })
	require.GreaterOrEqual(t, caseIndex, 0)
	cases[caseIndex].Run(func(q *mdp.Query) (*mdp.Answer, oracle.Judgement) {
		queryJSON, _ := q.MarshalJSON()
		hash.Write(queryJSON)
		return nil, oracle.Judgement{Verdict: oracle.Inconclusive}
	})
	if runtime.GOARCH == "amd64" { // on other architectures, fused multiply-add changes the last digits
		assert.Equal(t, "a06474d1", fmt.Sprintf("%x", hash.Sum(nil)[:4]))
	}
}
