package oracle

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mdpconform/mdpconform/mdp"
)

func TestOpsAreRegistered(t *testing.T) {
	for _, op := range mdp.ListModelOps() {
		assert.Contains(t, opRegistry, op, "add oracle/op_%s.go", op)
	}
	assert.Len(t, opRegistry, len(mdp.ListModelOps()))
	assert.Len(t, experienceJudges, len(mdp.ListExperienceOps()))
}

// customRoundingOp is backupOp with a rounding error bound of 1e-7.
type customRoundingOp struct{ backupOp }

func (customRoundingOp) boundStepRounding(*mdp.Query, mdp.Precision, float64) (relativeBound, absoluteBound float64) {
	return 0, 1e-7
}

func TestOpRoundingBound(t *testing.T) {
	const replyJSON = `{"values":[7.00000009,4]}`
	assert.Equal(t, Fail, judgeJSON(t, backupQuery, exactClaims, replyJSON).Verdict)

	opRegistry[mdp.OpBackup] = customRoundingOp{}
	t.Cleanup(func() { opRegistry[mdp.OpBackup] = backupOp{} })
	assert.Equal(t, Limit{Allowance: 1e-7}, LimitsFor(backupQuery, exactClaims, 0).Values)
	assert.Equal(t, Pass, judgeJSON(t, backupQuery, exactClaims, replyJSON).Verdict)
	assert.Equal(t, Fail, judgeJSON(t, backupQuery, exactClaims, `{"values":[7.00000011,4]}`).Verdict)
}
