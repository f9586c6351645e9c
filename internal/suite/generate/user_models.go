package generate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// UserModelGroup is the parent group of the cases of [AddUserModels].
const UserModelGroup = "models"

// userModelStepCounts has the horizon of each query that a user's model gets for an op with inputs.
var userModelStepCounts = []float64{2, 5, 20}

// A UserModel is a model on which the user wants the solver tested.
type UserModel struct {
	Name  string
	Model *mdp.Model
}

// AddUserModels returns suite with the required case "models/<name>/<op>" for each of models and each op of the solver.
// These cases follow the small cases. Their inputs are drawn from seed.
func AddUserModels(suite conformance.Suite, models []UserModel, seed uint64) conformance.Suite {
	return func(c mdp.Contract) conformance.Plan {
		c = c.WithDefaults()
		plan := suite(c)
		var modelCases []conformance.Case
		for _, m := range models {
			for _, op := range m.listOps(c) {
				name := fmt.Sprintf("%s/%s/%s", UserModelGroup, m.Name, op)
				m := m
				if c.Accepts.IsRegularized() && op.IsRegularized() && !m.Model.IsRegularized() && m.Model.Criterion().HasGamma() {
					m.Model = addDefaultTemperature(m.Model, c.Accepts)
					plan.Notes = append(plan.Notes, fmt.Sprintf("Regularized: the model of %s has no temperature, and was sent with the temperature %v.", name, m.Model.Temperature()))
				}
				queries, simplifications := m.drawQueries(op, c, newNamedRand(fmt.Sprint(name, seed)).Int())
				modelCase := conformance.NewQueryCase(name, queries...)
				modelCase.Required = true
				modelCase.RequiresDecision = true
				modelCases = append(modelCases, modelCase)
				if simplifications != nil {
					plan.Notes = append(plan.Notes, fmt.Sprintf("Simplified to satisfy accepts: %s was sent with %s.", name, strings.Join(simplifications, ", and ")))
				}
			}
		}
		suiteCases := plan.Cases
		plan.CaseCount += len(modelCases)
		plan.Cases = func(yield func(conformance.Case) bool) {
			pendingCases := modelCases
			yieldPendingCases := func() bool {
				isStopped := slices.ContainsFunc(pendingCases, func(modelCase conformance.Case) bool { return !yield(modelCase) })
				pendingCases = nil
				return !isStopped
			}
			for suiteCase := range suiteCases {
				if !suiteCase.IsSmall && !yieldPendingCases() || !yield(suiteCase) {
					return
				}
			}
			yieldPendingCases()
		}
		return plan
	}
}

// addDefaultTemperature returns m with the regularizer of accepts, and the accepted temperature nearest to 0.3 times its largest reward.
func addDefaultTemperature(m *mdp.Model, accepts mdp.Accepts) *mdp.Model {
	temperature := transform.ClampTemperature(accepts, jsonnum.RoundToDigits(0.3*cmp.Or(m.Stats().MaxReward, 1), 1))
	return transform.SetRegularization(&mdp.Query{Model: m}, mdp.Regularization{Temperature: temperature, Regularizer: accepts.Regularizer}).Model
}

// listOps returns the ops of c that apply to m. If there is none, it returns one op, whose refusal states the reason.
func (m UserModel) listOps(c mdp.Contract) []mdp.Op {
	declaredOps := slices.DeleteFunc(mdp.ListModelOps(), func(op mdp.Op) bool { return !slices.Contains(c.Ops, op) })
	applicableOps := slices.DeleteFunc(slices.Clone(declaredOps), func(op mdp.Op) bool {
		return !c.Supports(op) || !op.Supports(m.Model.Criterion()) || c.Accepts.IsRegularized() && !c.Accepts.Defines(op, m.Model.Criterion())
	})
	if len(applicableOps) == 0 {
		return append(declaredOps, mdp.OpSolve)[:1]
	}
	return applicableOps
}

// drawQueries returns queries of op on m, and the changes of [transform.SimplifyOutcomes] that c requires.
func (m UserModel) drawQueries(op mdp.Op, c mdp.Contract, seed int) (queries []*mdp.Query, simplifications []string) {
	model := m.Model
	hasOnlyAbsorbingTermination := !(&mdp.Query{Op: mdp.OpSolve, Model: model}).DependsOnTermination()
	for i, stepCount := range userModelStepCounts {
		q := drawQueries(seed+i, c, func(spec caseSpec) []*mdp.Query {
			return []*mdp.Query{transform.NewQuery(op, model, transform.InputSource{
				IncludeOptional: func() bool { return i > 0 },
				Policy:          func() mdp.Policy { return spec.DrawPolicy(model, c.Accepts.StochasticPolicies) },
				Values:          func() []float64 { return spec.DrawValues(model) },
				Distribution: func() []float64 {
					if start := model.Sparse().Start; start != nil && i == 0 {
						return slices.Clone(start)
					}
					return spec.DrawStartDistribution(model)
				},
				Scalar: func(mdp.Input) float64 { return stepCount },
			})}
		})[0]
		if c.Accepts.Termination == mdp.TerminationAbsorbing && hasOnlyAbsorbingTermination {
			q = adaptTermination(q, c.Accepts)
		}
		q, simplifications = transform.SimplifyOutcomes(q, c.Accepts)
		queries = append(queries, q)
		if len(op.Inputs()) == 0 {
			break
		}
	}
	return queries, simplifications
}
