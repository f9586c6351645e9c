package oracle

import "github.com/mdpconform/mdpconform/mdp"

// solveOp expects V^π if the query has a policy π, which a query of evaluate always has.
func init() { opRegistry[mdp.OpEvaluate] = solveOp{} }
