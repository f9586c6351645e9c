package generate

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// A generator builds the cases for one contract and seed.
type generator struct {
	seed     uint64
	contract mdp.Contract
	families []family
	theorems []Theorem

	ops            []mdp.Op // set by the planner
	keepsShortForm bool     // disables convertToLongForm
}

// formatName returns "<group>/<seed>-<part>-…".
func (g generator) formatName(group string, nameParts ...any) string {
	name := fmt.Sprintf("%s/%d", group, g.seed)
	for _, part := range nameParts {
		name += fmt.Sprintf("-%v", part)
	}
	return name
}

func hashName(name string) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name)) // never fails
	return hash.Sum64()
}

// newNamedRand returns a generator seeded by name. It is the only source of randomness, so a name determines its case.
func newNamedRand(name string) *rand.Rand { return rand.New(rand.NewPCG(hashName(name), 0)) }

// drawQueries calls draw with a caseSpec for c whose Sampler is seeded by seed.
func drawQueries(seed int, c mdp.Contract, draw func(spec caseSpec) []*mdp.Query) []*mdp.Query {
	return DrawExample(seed, func(d Sampler) []*mdp.Query {
		d.drawBool() // rapid requires at least one draw
		return xslices.Map(draw(caseSpec{Sampler: d, contract: c}), func(q *mdp.Query) *mdp.Query {
			return adaptVisitationQuery(transform.RestrictInputs(q, c.Accepts), c.Accepts, seed)
		})
	})
}

// newLazyCase returns a case that calls draw when it is run, and sends the queries that draw returns.
func (g generator) newLazyCase(name string, draw func(spec caseSpec, rng *rand.Rand) []*mdp.Query) conformance.Case {
	return conformance.NewLazyCase(name, func() []*mdp.Query {
		return drawQueries(newNamedRand(name).Int(), g.contract, func(spec caseSpec) []*mdp.Query {
			return draw(spec, newNamedRand(name+"/choices"))
		})
	})
}

// newAdaptedCase is [generator.newLazyCase] with each query adapted to the accepts of g.contract.
func (g generator) newAdaptedCase(name string, draw func(spec caseSpec, rng *rand.Rand) []*mdp.Query) conformance.Case {
	return g.newLazyCase(name, func(spec caseSpec, rng *rand.Rand) []*mdp.Query {
		return xslices.Map(draw(spec, rng), func(q *mdp.Query) *mdp.Query {
			q = adaptRewards(q, g.contract.Accepts)
			if g.keepsShortForm {
				return q
			}
			// Every query gets the same seed, so that the queries of a sequence stay similar.
			return convertToLongForm(q, g.contract.Accepts, newNamedRand(name+"/outcomes"))
		})
	})
}

func (g generator) newFamilyCase(f family, caseIndex int) conformance.Case {
	return g.newAdaptedCase(g.formatName("generated/"+f.name, caseIndex), func(spec caseSpec, rng *rand.Rand) []*mdp.Query {
		spec.caseIndex = caseIndex
		spec.op = g.ops[0]
		if rng.IntN(4) > 0 {
			spec.op = chooseElement(rng, g.ops...)
		}
		spec.gamma = spec.drawDiscount(rng)
		return f.drawCaseQueries(spec)
	})
}

func (g generator) newTheoremCase(th Theorem, caseIndex int) conformance.Case {
	name := g.formatName("theorems/"+th.Name, caseIndex)
	return conformance.Case{Name: name, Theorem: th.Name, Run: func(sendQuery conformance.QueryFunc) oracle.Judgement {
		return th.Check(newNamedRand(name).Int(), sendQuery)
	}}
}
