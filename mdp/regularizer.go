package mdp

import (
	"cmp"
	"errors"
	"fmt"
	"math"
)

// This file has the types and the validation of entropy regularization. docs/soft.md defines the soft Bellman equations.

// A Regularizer is the term that a policy earns in each state, besides the reward, in units of the temperature τ.
type Regularizer string

// The values of Regularizer.
const (
	RegularizerNone      Regularizer = "none"       // the backup is the maximum over the actions
	RegularizerEntropy   Regularizer = "entropy"    // H(π); the backup is log-sum-exp
	RegularizerKLUniform Regularizer = "kl_uniform" // H(π) − ln n for n available actions; the backup is log-mean-exp
)

// The range of a temperature.
const (
	MinTemperature = 1e-100
	MaxTemperature = 1e100
)

// The defaults of Accepts.TemperatureMin and Accepts.TemperatureMax.
const (
	defaultTemperatureMin = 0.01
	defaultTemperatureMax = 100
)

// Regularization makes the Bellman equations of a model soft. The zero value is no regularization.
type Regularization struct {
	Temperature float64     // τ, in the unit of the rewards
	Regularizer Regularizer // [RegularizerEntropy] if it is empty and Temperature is positive
}

// Temperature returns τ, or 0 if m is not regularized.
func (m *Model) Temperature() float64 { return m.sparse.Temperature }

// Regularizer returns the regularizer of m, which is [RegularizerNone] if and only if m has no temperature.
func (m *Model) Regularizer() Regularizer { return cmp.Or(m.sparse.Regularizer, RegularizerNone) }

// IsRegularized reports whether m has a temperature.
func (m *Model) IsRegularized() bool { return m.sparse.Temperature > 0 }

// BoundRegularizer returns τ ln m.Actions(), which bounds the magnitude of the regularization term of one step.
func (m *Model) BoundRegularizer() float64 { return m.Temperature() * math.Log(float64(m.Actions())) }

// CheckTemperature returns an error unless temperature is from [MinTemperature] to [MaxTemperature].
func CheckTemperature(temperature float64) error {
	if temperature >= MinTemperature && temperature <= MaxTemperature {
		return nil
	}
	return fmt.Errorf("temperature is %v, but must be from %g to %g; omit it for the hard maximum", temperature, MinTemperature, MaxTemperature)
}

// resolveRegularization validates the regularization of m, whose criterion is set, and applies the default regularizer.
func (m *Model) resolveRegularization() error {
	r := &m.sparse.Regularization
	switch {
	case r.Temperature == 0 && m.Regularizer() == RegularizerNone:
		*r = Regularization{}
		return nil
	case r.Temperature == 0:
		return cmp.Or(r.Regularizer.validate("regularizer"), fmt.Errorf("regularizer is %s, which requires a positive temperature", r.Regularizer))
	case r.Regularizer == RegularizerNone:
		return fmt.Errorf("temperature is %v, but regularizer is none", r.Temperature)
	case !m.criterion.HasGamma():
		return fmt.Errorf("temperature is %v, but the %s criterion has no regularization", r.Temperature, m.criterion)
	}
	r.Regularizer = cmp.Or(r.Regularizer, RegularizerEntropy)
	return cmp.Or(CheckTemperature(r.Temperature), r.Regularizer.validate("regularizer"))
}

func (regularizer Regularizer) validate(key string) error {
	return validateEnum(key, regularizer, RegularizerNone, RegularizerEntropy, RegularizerKLUniform)
}

// IsRegularized reports whether the answer to op depends on the regularization of the model.
func (op Op) IsRegularized() bool { return op.findSpec().regularizedCriteria != nil }

// IsRegularized reports whether the answer to q follows the soft Bellman equations.
func (q *Query) IsRegularized() bool { return q.Op.IsRegularized() && q.Model.IsRegularized() }

// IsRegularized reports whether a declares a regularizer.
func (a Accepts) IsRegularized() bool {
	return cmp.Or(a.Regularizer, RegularizerNone) != RegularizerNone
}

// applyTemperatureDefaults sets each omitted limit to its default, or to the other limit if that excludes the default.
func (a *Accepts) applyTemperatureDefaults() {
	if a.IsRegularized() {
		a.TemperatureMin = cmp.Or(a.TemperatureMin, min(defaultTemperatureMin, cmp.Or(a.TemperatureMax, defaultTemperatureMax)))
		a.TemperatureMax = cmp.Or(a.TemperatureMax, max(defaultTemperatureMax, a.TemperatureMin))
	}
}

// describeRegularizationRefusal returns the reason why a excludes the regularization of q.Model, or "".
func (a Accepts) describeRegularizationRefusal(q *Query) string {
	switch m := q.Model; {
	case !m.IsRegularized() && !q.Op.IsRegularized():
	case m.Regularizer() != cmp.Or(a.Regularizer, RegularizerNone):
		return fmt.Sprintf("the model has the regularizer %s, and accepts.regularizer is %s", m.Regularizer(), cmp.Or(a.Regularizer, RegularizerNone))
	case m.Temperature() < a.TemperatureMin || m.Temperature() > a.TemperatureMax:
		return fmt.Sprintf("temperature %v is outside accepts.temperature_min and temperature_max, [%v, %v]", m.Temperature(), a.TemperatureMin, a.TemperatureMax)
	}
	return ""
}

// validateRegularization checks the regularizer and the temperatures of c.Accepts, and that each op of c is defined for them.
func (c Contract) validateRegularization() error {
	a := c.Accepts
	switch {
	case !a.IsRegularized() && (a.TemperatureMin != 0 || a.TemperatureMax != 0):
		return errors.New(`accepts.temperature_min and accepts.temperature_max require accepts.regularizer "entropy" or "kl_uniform"`)
	case !a.IsRegularized():
		return nil
	case a.Regularizer.validate("") != nil:
		return a.Regularizer.validate("accepts.regularizer")
	case CheckTemperature(a.TemperatureMin) != nil || CheckTemperature(a.TemperatureMax) != nil || a.TemperatureMin > a.TemperatureMax:
		return fmt.Errorf("accepts has temperature_min %v and temperature_max %v, expected %g ≤ temperature_min ≤ temperature_max ≤ %g",
			a.TemperatureMin, a.TemperatureMax, MinTemperature, MaxTemperature)
	case !a.Criterion.HasGamma():
		return fmt.Errorf("accepts.regularizer is %s, but the %s criterion has no regularization", a.Regularizer, a.Criterion)
	}
	for _, op := range c.Ops {
		if op == OpLP {
			return fmt.Errorf("accepts.regularizer is %s, but the soft Bellman equations have no linear program, so remove the op lp", a.Regularizer)
		}
		if op.IsRegularized() && !a.Defines(op, CriterionDiscounted) && !a.Defines(op, CriterionTotal) {
			return fmt.Errorf("accepts.regularizer is %s, so the op %s requires gamma < 1, but accepts.gamma_min is 1", a.Regularizer, op)
		}
	}
	return nil
}

// Defines reports whether a includes criterion, and op is defined for it under the regularizer of a.
func (a Accepts) Defines(op Op, criterion Criterion) bool {
	return a.Supports(criterion) && op.isDefined(criterion, a.IsRegularized())
}

// checkRegularization returns an error if q.Op is defined for q.Model only without its temperature.
func (q *Query) checkRegularization() error {
	switch m := q.Model; {
	case q.Op.isDefined(m.Criterion(), m.IsRegularized()):
		return nil
	case q.Op.IsRegularized():
		return fmt.Errorf("the model has a temperature, so the op %s requires gamma < 1; at gamma = 1, soft values are defined only over a finite horizon", q.Op)
	}
	return fmt.Errorf("the op %s is not defined for a model with a temperature", q.Op)
}
