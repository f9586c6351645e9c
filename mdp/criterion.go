package mdp

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// This file maps models and Accepts values to criteria. The algorithms of each
// criterion are under internal/criterion.

// A Criterion specifies how the rewards of a trajectory are aggregated into a value.
type Criterion string

// The values of Criterion. If a model or an [Accepts] omits its criterion, the discount selects it.
const (
	CriterionDiscounted Criterion = "discounted" // expected discounted reward, 0 ≤ γ < 1
	CriterionTotal      Criterion = "total"      // expected total reward, γ = 1
	CriterionAverage    Criterion = "average"    // long-run reward per step; no discount implies it, so it must be named
)

// A criterionSpec holds the properties of one criterion. Code outside the criterion's own files tests a property, not the name.
type criterionSpec struct {
	criterion        Criterion
	isContraction    bool
	hasObjective     bool
	hasPerStepValues bool

	// outputs replaces the values, Q and the advantage in an answer: the field of the values, and then the auxiliary fields.
	// Each has a row of outputFields with the axis PerState. It is nil if the answers have the outputs of opSpecs.
	outputs []Field

	rules criterionRules // nil if the discount implies the criterion
}

// criterionRules are the defaults and the validation of a criterion without a discount, whose models have Gamma() = 1.
type criterionRules interface {
	applyDefaults(a Accepts) Accepts
	validateModel(m *Model) error

	// validateContract is called for a contract of any criterion, so that it can reject its own keys of accepts.
	validateContract(c Contract) error
}

var criterionSpecs = []criterionSpec{
	{criterion: CriterionDiscounted, isContraction: true},
	{criterion: CriterionTotal, hasObjective: true},
	{criterion: CriterionAverage, hasPerStepValues: true, outputs: []Field{FieldGain, FieldBias}, rules: averageRules{}},
}

var criterionNames = xslices.Map(criterionSpecs, func(spec criterionSpec) Criterion { return spec.criterion })

// findSpec returns the properties of criterion, or the zero criterionSpec if it is empty or unknown.
func (criterion Criterion) findSpec() criterionSpec {
	if i := slices.Index(criterionNames, criterion); i >= 0 {
		return criterionSpecs[i]
	}
	return criterionSpec{}
}

// HasGamma reports whether the models of criterion have a discount, which then implies criterion.
func (criterion Criterion) HasGamma() bool { return criterion.findSpec().rules == nil }

// impliesGammaOne reports whether an omitted discount is 1 under criterion.
func (criterion Criterion) impliesGammaOne() bool {
	return criterion.HasObjective() || !criterion.HasGamma()
}

// IsContraction reports whether the Bellman operators of criterion are γ-contractions, so that the horizon is 1/(1−γ).
func (criterion Criterion) IsContraction() bool { return criterion.findSpec().isContraction }

// HasObjective reports whether the values of criterion are undiscounted sums over episodes, to which an [Objective] applies.
func (criterion Criterion) HasObjective() bool { return criterion.findSpec().hasObjective }

// HasPerStepValues reports whether the values of criterion are rewards per step. The horizon then does not
// amplify a residual, and an answer may have a single value for all states.
func (criterion Criterion) HasPerStepValues() bool { return criterion.findSpec().hasPerStepValues }

// HasActionValues reports whether the values of criterion are a fixed point of the backup r + γPv, which is then Q.
func (criterion Criterion) HasActionValues() bool { return criterion.findSpec().outputs == nil }

// GetValueField returns the field of an answer to which claims.values applies under criterion.
func (criterion Criterion) GetValueField() Field {
	return cmp.Or(xslices.GetOrZero(criterion.findSpec().outputs, 0), FieldValues)
}

// ListAuxiliaryFields returns the optional per-state fields that accompany the values of criterion, such as the bias.
func (criterion Criterion) ListAuxiliaryFields() []Field {
	if outputs := criterion.findSpec().outputs; outputs != nil {
		return slices.Clone(outputs[1:])
	}
	return nil
}

// FormatTitle returns the name of the quantity that criterion maximizes, such as "average reward".
func (criterion Criterion) FormatTitle() string { return string(criterion) + " reward" }

// An Objective sets the value of a zero-reward end component under [CriterionTotal].
// The empty Objective is equivalent to [Total].
type Objective string

// The values of Objective.
const (
	Total   Objective = "total"    // 0, so an absorbing state with reward 0 is terminal
	MustEnd Objective = "must_end" // −∞, so only a terminated outcome terminates an episode
)

// CheckGamma returns an error unless 0 ≤ gamma ≤ 1.
func CheckGamma(gamma float64) error {
	if gamma >= 0 && gamma <= 1 {
		return nil
	}
	return fmt.Errorf("gamma is %v, but the discount must be from 0 to 1", gamma)
}

// InferCriterion returns the criterion that has the discount gamma.
func InferCriterion(gamma float64) Criterion {
	if gamma >= 1 {
		return CriterionTotal
	}
	return CriterionDiscounted
}

// validate returns an error unless criterion is empty, or is the criterion of gamma.
// The error refers to criterion as key, and to gamma as gammaKey.
func (criterion Criterion) validate(key, gammaKey string, gamma float64) error {
	if criterion == "" || criterion == InferCriterion(gamma) || !criterion.HasGamma() && gamma == 1 {
		return nil
	}
	if !criterion.HasGamma() {
		return criterion.newGammaError(key, gammaKey)
	}
	return cmp.Or(
		validateEnum(key, criterion, criterionNames...),
		fmt.Errorf("%s is %s, but %s is %v: total requires gamma = 1, and discounted requires gamma < 1", key, criterion, gammaKey, gamma),
	)
}

func (criterion Criterion) newGammaError(key, gammaKey string) error {
	return fmt.Errorf("%s is %s, which has no discount, so %s must be omitted", key, criterion, gammaKey)
}

// FormatCriterion returns "γ = 0.9" and any regularization for a model with a discount, and otherwise the title of its criterion.
func (m *Model) FormatCriterion() string {
	if m.IsRegularized() {
		return fmt.Sprintf("γ = %v, temperature %v (%s)", m.Gamma(), m.Temperature(), m.Regularizer())
	}
	if m.criterion.HasGamma() {
		return fmt.Sprintf("γ = %v", m.Gamma())
	}
	return m.criterion.FormatTitle()
}

// Criterion returns the model's criterion.
func (m *Model) Criterion() Criterion { return m.criterion }

// Objective returns [Total] or [MustEnd]. It applies only under [CriterionTotal].
func (m *Model) Objective() Objective { return cmp.Or(m.sparse.Objective, Total) }

// resolveCriterion sets m.criterion, and returns an error if a value could exceed maxValue. Under the total-reward
// criterion the rewards do not bound the values or imply that they exist, so each op that requires values checks them.
func (m *Model) resolveCriterion() error {
	p := &m.sparse
	if !p.Criterion.HasGamma() {
		return m.resolveCriterionWithoutGamma()
	}
	if err := errors.Join(p.Criterion.validate("criterion", "gamma", p.Gamma), validateEnum("objective", m.Objective(), Total, MustEnd)); err != nil {
		return err
	}
	m.criterion = InferCriterion(p.Gamma)
	p.Criterion = "" // implied by Gamma, so that a copy of p can change Gamma alone
	valueBound := m.stats.MaxReward * (MaxHorizon + 1)
	if m.criterion == CriterionDiscounted {
		valueBound = m.stats.MaxReward / (1 - p.Gamma)
		if p.Objective == Total {
			p.Objective = "" // the default, which is not sent to solvers
		}
	} else if fraction := p.Fractions.Gamma; fraction != nil && fraction.Cmp(big.NewRat(1, 1)) != 0 {
		return fmt.Errorf("gamma is a fraction that rounds to 1 in float64: %.60s", fraction.RatString())
	}
	if valueBound > maxValue {
		return fmt.Errorf("rewards of %g at gamma %v allow values that exceed the limit of %g", m.stats.MaxReward, p.Gamma, maxValue)
	}
	return nil
}

// resolveCriterionWithoutGamma is resolveCriterion for a criterion that has rules. A zero Gamma is an omitted field of a literal.
func (m *Model) resolveCriterionWithoutGamma() error {
	p := &m.sparse
	m.criterion = p.Criterion
	p.Gamma = cmp.Or(p.Gamma, 1)
	switch {
	case p.Gamma != 1 || p.Fractions.Gamma != nil:
		return p.Criterion.newGammaError("criterion", "gamma")
	case p.Objective != "":
		return fmt.Errorf("objective is %s, but it applies only to the total-reward criterion", p.Objective)
	}
	return p.Criterion.findSpec().rules.validateModel(m)
}

// validateCriteria applies the rules of each criterion to c.
func (c Contract) validateCriteria() (err error) {
	for _, spec := range criterionSpecs {
		if spec.rules != nil {
			err = cmp.Or(err, spec.rules.validateContract(c))
		}
	}
	return err
}

// SupportsAny reports whether a includes a criterion that has property, such as [Criterion.IsContraction].
func (a Accepts) SupportsAny(property func(Criterion) bool) bool {
	return slices.ContainsFunc(criterionNames, func(criterion Criterion) bool { return property(criterion) && a.Supports(criterion) })
}

// Supports reports whether a includes models of criterion.
func (a Accepts) Supports(criterion Criterion) bool {
	if !a.Criterion.HasGamma() {
		return criterion == a.Criterion
	}
	return criterion == InferCriterion(a.GammaMin) || criterion == InferCriterion(a.GammaMax)
}

// ListCriteria returns the criteria that a includes.
func (a Accepts) ListCriteria() []Criterion {
	return slices.DeleteFunc(slices.Clone(criterionNames), func(criterion Criterion) bool { return !a.Supports(criterion) })
}
