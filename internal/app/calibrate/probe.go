package calibrate

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/app/report"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/failure/diagnose"
	"github.com/mdpconform/mdpconform/internal/suite/generate"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// A probeShape holds the parameters of the models at one point of a growth curve.
type probeShape struct{ gamma, stateCount, rewardScale float64 }

var baselineShape = probeShape{gamma: 0.9, stateCount: 12, rewardScale: 1}

func (s probeShape) formatCaseName() string {
	return fmt.Sprintf("probes/%v-%v-%v", s.gamma, s.stateCount, s.rewardScale)
}

// clampToAccepts returns s inside accepts. If accepts has no discounted models, gamma is kept as the probability of not terminating.
func (s probeShape) clampToAccepts(accepts mdp.Accepts) probeShape {
	if accepts.SupportsAny(mdp.Criterion.IsContraction) {
		s.gamma = clampGamma(accepts, s.gamma)
	}
	s.stateCount = min(s.stateCount, float64(accepts.MaxStates))
	return s
}

// A probeAxis varies one parameter of baselineShape.
type probeAxis struct {
	name         string
	values       []float64
	getParameter func(*probeShape) *float64
}

const gammaAxisName = "γ"

var probeAxes = []probeAxis{
	{gammaAxisName, []float64{0.5, 0.9, 0.99, 0.999}, func(s *probeShape) *float64 { return &s.gamma }},
	{"states", []float64{3, 12, 50, 200}, func(s *probeShape) *float64 { return &s.stateCount }},
	{"rewards", []float64{1e-6, 1e-3, 1, 1e3, 1e6}, func(s *probeShape) *float64 { return &s.rewardScale }},
}

// listShapes returns the distinct shapes on axis after clamping to accepts. Without a discount, the axis of γ has none.
func (axis probeAxis) listShapes(accepts mdp.Accepts) []probeShape {
	if axis.name == gammaAxisName && !accepts.Criterion.HasGamma() {
		return nil
	}
	return slices.Compact(xslices.Map(axis.values, func(value float64) probeShape {
		shape := baselineShape
		*axis.getParameter(&shape) = value
		return shape.clampToAccepts(accepts)
	}))
}

// buildProbePlan returns one case for each distinct shape on probeAxes. It uses the first iterative op of contract, if there is one.
func buildProbePlan(contract mdp.Contract) conformance.Plan {
	op := slices.Concat(listIterativeOps(contract), contract.Ops, mdp.Ops())[0]
	var cases []conformance.Case
	for _, axis := range probeAxes {
		for _, shape := range axis.listShapes(contract.Accepts) {
			if name := shape.formatCaseName(); !slices.ContainsFunc(cases, func(c conformance.Case) bool { return c.Name == name }) {
				probeCase := conformance.NewLazyCase(name, func() []*mdp.Query {
					return generate.BuildProbes(contract, op, shape.gamma, int(shape.stateCount), shape.rewardScale)
				})
				probeCase.IsSmall = shape.isSmall(baselineShape.clampToAccepts(contract.Accepts))
				cases = append(cases, probeCase)
			}
		}
	}
	return conformance.Plan{CaseCount: len(cases), Cases: slices.Values(cases)}
}

// initializeContract stores the contract of the handshake, and replaces its claims with lenient claims, under which any query can be sent.
// It removes the ops without a model, which have no claims to measure.
func (c *calibrator) initializeContract(contract *mdp.Contract) {
	c.declaredContract = *contract
	contract.Ops = slices.DeleteFunc(slices.Clone(contract.Ops), func(op mdp.Op) bool { return !op.HasModel() })
	contract.Claims = contract.Claims.WithFallback(mdp.Claims{Values: mdp.Epsilon, Policy: mdp.Epsilon})
	*contract = makeLenientContract(*contract)
	c.contract = *contract
}

// runProbes sends the first queries. It infers the solver's output format from the answers, and returns the growth of their errors.
// If isSmallOnly is set, it sends only the small probes.
func (c *calibrator) runProbes(ctx context.Context, isSmallOnly bool) (report.Growth, error) {
	opts := c.Options
	opts.Amend = c.initializeContract
	opts.StopOnFailure = isSmallOnly
	opts.Profile = conformance.Standard
	if isSmallOnly {
		opts.Profile = conformance.Quick
	}
	exchangesByCase := map[string][]diagnose.Exchange{}
	err := c.runSuiteWithObserver(ctx, opts, buildProbePlan, func(caseName string, e diagnose.Exchange) {
		c.mu.Lock()
		defer c.mu.Unlock()
		exchangesByCase[caseName] = append(exchangesByCase[caseName], e)
	})
	if err != nil {
		return report.Growth{}, err
	}
	if c.declaredContract.HasOnlyExperienceOps() {
		return report.Growth{}, fmt.Errorf("measure finds the claims of an op on a model, but the solver has only the ops %v, which need no claims: use run", c.declaredContract.Ops)
	}
	caseNames := slices.Sorted(maps.Keys(exchangesByCase))
	exchanges := slices.Concat(xslices.Map(caseNames, func(name string) []diagnose.Exchange { return exchangesByCase[name] })...)
	c.applyOutputFormat(inferOutputFormat(ctx, exchanges, c.contract.Claims))

	maxErrors := map[string]map[string]float64{}
	for _, name := range caseNames {
		maxErrors[name] = map[string]float64{}
		for _, e := range exchangesByCase[name] {
			if e.Answer != nil { // the initial claims may have required an output that the solver omits
				e.Judgement, _ = oracle.Judge(ctx, e.Query, c.contract.GetClaims(e.Query.Op), e.Answer)
			}
			for output, absError := range c.recordExchange(ctx, e).Errors {
				maxErrors[name][output] = max(maxErrors[name][output], absError)
			}
		}
	}
	return buildGrowth(c.contract.Accepts, maxErrors), ctx.Err()
}

// buildGrowth returns the curve of each of probeAxes. maxErrors has the maximum error by case name and output.
func buildGrowth(accepts mdp.Accepts, maxErrors map[string]map[string]float64) report.Growth {
	growth := report.Growth{Baseline: baselineShape.clampToAccepts(accepts).describeModels(accepts), Curves: []report.Curve{}}
	for _, axis := range probeAxes {
		sentShapes := slices.DeleteFunc(axis.listShapes(accepts), func(shape probeShape) bool { return maxErrors[shape.formatCaseName()] == nil })
		points := xslices.Map(sentShapes, func(shape probeShape) report.Point {
			return report.Point{ParameterValue: *axis.getParameter(&shape), Errors: maxErrors[shape.formatCaseName()]}
		})
		if len(points) > 0 {
			growth.Curves = append(growth.Curves, report.Curve{Axis: axis.name, Points: points})
		}
	}
	return growth
}

// describeModels returns the parameters of the probes of s under accepts.
func (s probeShape) describeModels(accepts mdp.Accepts) string {
	gammaText := ""
	if accepts.SupportsAny(mdp.Criterion.IsContraction) {
		gammaText = fmt.Sprintf(", γ = %v", s.gamma)
	} else if accepts.Criterion.HasGamma() {
		gammaText = fmt.Sprintf(", a continuation probability of %v (shown as γ)", s.gamma)
	}
	return fmt.Sprintf("%v states%s and rewards of about %v", s.stateCount, gammaText, s.rewardScale)
}
