package oracle

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mdpconform/mdpconform/mdp"
)

func TestFiniteHorizonWithoutValues(t *testing.T) {
	policyClaims := mdp.Claims{Values: mdp.None, Policy: mdp.Exact}
	j := judgeJSON(t, horizonQuery, policyClaims, `{"policies":[[1,0],[0,0]]}`)
	assert.Equal(t, Pass, j.Verdict)
	assert.False(t, j.Trivial)
	assert.Equal(t, WrongPolicy, judgeJSON(t, horizonQuery, policyClaims, `{"policies":[[0,0],[0,0]]}`).Kind)
	assert.Equal(t, WrongValues, judgeJSON(t, horizonQuery, policyClaims, `{"values":[0,0],"policies":[[1,0],[0,0]]}`).Kind)
	assert.Equal(t, BadReply, judgeJSON(t, horizonQuery, policyClaims, `{}`).Kind)
	assert.Equal(t, BadReply, judgeJSON(t, horizonQuery, exactClaims, `{"policies":[[1,0],[0,0]]}`).Kind)
}
