package modelfile

import (
	"cmp"
	"fmt"
	"math"

	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/mdp"
)

var criterionOption = option.Ref{Name: "criterion"}

// applyCriterion sets m.Criterion from opts. It returns an error if the file or opts gives a discount to a criterion that has none.
func (m *parsedModel) applyCriterion(opts Options) error {
	criterion, hasFileGamma := cmp.Or(opts.Criterion, m.Criterion), !math.IsNaN(m.Gamma)
	switch {
	case !m.Criterion.HasGamma() && hasFileGamma && m.layoutKeys != nil:
		return fmt.Errorf("criterion is %s, which has no discount, so gamma must be omitted", m.Criterion)
	case !criterion.HasGamma() && opts.Gamma != nil:
		return option.Errorf("the %s criterion has no discount, so %v does not apply", criterion, gammaOption)
	case opts.Criterion == "":
		return nil
	case m.usesProperty && opts.Criterion != cmp.Or(m.Criterion, mdp.InferCriterion(m.Gamma)):
		return option.Errorf("%v is %s, but the property has another criterion", criterionOption, opts.Criterion)
	case !opts.Criterion.IsContraction() && hasFileGamma && m.Gamma != 1 && opts.Gamma == nil:
		m.addNote("The criterion %s overrides the model's discount %v.", opts.Criterion, m.Gamma)
		m.Gamma = math.NaN()
		m.Fractions.Gamma = nil
	case m.Criterion != "" && m.Criterion != opts.Criterion:
		m.addNote("The criterion %s overrides the model's criterion %s.", opts.Criterion, m.Criterion)
	}
	m.Criterion = opts.Criterion
	return nil
}
