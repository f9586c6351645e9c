package solvers

import (
	"fmt"
	"iter"
	"slices"
	"testing"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/testsupport/soak"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/properties"
)

const maxSmallStateCount = 10

var isSoak = soak.IsEnabled()

func TestMain(m *testing.M) {
	soak.ReduceGCFrequency()
	m.Run()
}

// A caseCache holds the queries of each case by seed, contract and case name, so that solvers with equal
// contracts share them. The entry of a case with more than maxSmallStateCount states is nil.
type caseCache map[string][]*mdp.Query

// formatContractKey returns a key that is equal for the contracts that get the same cases from seed.
func formatContractKey(seed uint64, contract mdp.Contract) string {
	contract.Name = ""
	return fmt.Sprintf("%d %+v", seed, contract)
}

// sharedPlans holds the plans of [getSharedSuite], by [formatContractKey].
var sharedPlans = map[string]conformance.Plan{}

// getSharedSuite returns the default suite of seed. The solvers with equal contracts share one plan,
// since iterating a plan generates its small cases. It is not safe for concurrent runs.
func getSharedSuite(seed uint64) conformance.Suite {
	return func(contract mdp.Contract) conformance.Plan {
		key := formatContractKey(seed, contract)
		plan, isCached := sharedPlans[key]
		if !isCached {
			plan = properties.Suite(seed, properties.DefaultCases)(contract)
			plan.Cases = memoizeCases(plan.Cases)
			sharedPlans[key] = plan
		}
		return plan
	}
}

// memoizeCases returns a sequence that reads each element of source at most once.
func memoizeCases(source iter.Seq[conformance.Case]) iter.Seq[conformance.Case] {
	var cases []conformance.Case
	pullCase, _ := iter.Pull(source) // it is needed until the process exits
	return func(yield func(conformance.Case) bool) {
		for i := 0; ; i++ {
			if i == len(cases) {
				c, hasCase := pullCase()
				if !hasCase {
					return
				}
				cases = append(cases, c)
			}
			if !yield(cases[i]) {
				return
			}
		}
	}
}

// buildSmallSuite returns the default suite of seed without the theorems and the cases with more than maxSmallStateCount states.
func (cache caseCache) buildSmallSuite(seed uint64) conformance.Suite {
	return func(contract mdp.Contract) conformance.Plan {
		keyPrefix := formatContractKey(seed, contract)
		return conformance.Plan{Cases: func(yield func(conformance.Case) bool) {
			for c := range getSharedSuite(seed)(contract).Cases {
				queries, isCached := cache[keyPrefix+c.Name]
				if !isCached && c.Theorem == "" {
					queries = generateSmallQueries(c)
					cache[keyPrefix+c.Name] = queries
				}
				if queries != nil && !yield(conformance.NewQueryCase(c.Name, queries...)) {
					return
				}
			}
		}}
	}
}

// generateSmallQueries returns the queries of c, or nil if any has more than maxSmallStateCount states.
func generateSmallQueries(c conformance.Case) (queries []*mdp.Query) {
	c.Run(func(q *mdp.Query) (*mdp.Answer, oracle.Judgement) {
		queries = append(queries, q)
		return nil, oracle.Judgement{}
	})
	if slices.ContainsFunc(queries, func(q *mdp.Query) bool { return q.Model.States() > maxSmallStateCount }) {
		return nil
	}
	return queries
}

// limitFailures returns suite truncated after maxFailureCount cases have an answer that fails.
func limitFailures(suite conformance.Suite, maxFailureCount int) conformance.Suite {
	return func(contract mdp.Contract) conformance.Plan {
		isFailedCase := map[string]bool{}
		return conformance.Plan{Cases: func(yield func(conformance.Case) bool) {
			for c := range suite(contract).Cases {
				runCase := c.Run
				c.Run = func(sendQuery conformance.QueryFunc) oracle.Judgement {
					return runCase(func(q *mdp.Query) (*mdp.Answer, oracle.Judgement) {
						answer, judgement := sendQuery(q)
						if judgement.Verdict == oracle.Fail {
							isFailedCase[c.Name] = true
						}
						return answer, judgement
					})
				}
				if !yield(c) || len(isFailedCase) >= maxFailureCount {
					return
				}
			}
		}}
	}
}
