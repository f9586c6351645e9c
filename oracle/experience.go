package oracle

import (
	"cmp"
	"context"
	"fmt"

	"github.com/mdpconform/mdpconform/mdp"
)

// A judgeFunc judges the output fields of a, regardless of a.Status. q is valid.
type judgeFunc func(ctx context.Context, q *mdp.Query, claims mdp.Claims, a *mdp.Answer) (Judgement, error)

// experienceJudges has an entry for each op without a model.
var experienceJudges = map[mdp.Op]judgeFunc{
	mdp.OpEstimate: judgeEstimate,
	mdp.OpLearn:    judgeLearner,
}

// judgeExperienceCheck is c.toJudgement for an op without a model, whose solver need not claim a tolerance.
func judgeExperienceCheck(c check, precision mdp.Precision) Judgement {
	precision = cmp.Or(precision, mdp.Float64)
	return c.buildJudgement(func(limit Limit) string {
		if limit.Bound == 0 {
			return fmt.Sprintf("Rounding in %s explains at most %.2g.", precision, limit.Allowance)
		}
		return fmt.Sprintf("The declared tolerance allows %.4g, and rounding in %s adds at most %.2g.", limit.Bound, precision, limit.Allowance)
	})
}
