package modelfile

import (
	"cmp"
	"fmt"

	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/mdp"
)

var temperatureOption = option.Ref{Name: "temperature"}

// readRegularization reads the keys temperature and regularizer of file.
func (m *parsedModel) readRegularization(file keyedFile) error {
	switch array, err := file.readDenseArray("temperature"); {
	case err != nil:
		return err
	case array == nil:
	case len(array.data) != 1:
		return fmt.Errorf("temperature must be a single number, found shape %v", array.shape)
	default:
		m.Temperature = array.data[0]
	}
	return file.decodeValue("regularizer", (*string)(&m.Regularizer))
}

// applyRegularization overrides the temperature and the regularizer of m by those of opts. [mdp.Sparse.Model] validates the result.
func (m *parsedModel) applyRegularization(opts Options) error {
	if opts.Regularizer != "" && m.Temperature > 0 && cmp.Or(m.Regularizer, mdp.RegularizerEntropy) != opts.Regularizer {
		m.addNote("The regularizer %s overrides the model's regularizer %s.", opts.Regularizer, cmp.Or(m.Regularizer, mdp.RegularizerEntropy))
	}
	m.Regularizer = cmp.Or(opts.Regularizer, m.Regularizer)
	isRegularizerKnown := m.Regularizer == mdp.RegularizerEntropy || m.Regularizer == mdp.RegularizerKLUniform
	if opts.Temperature != nil {
		if m.Temperature != 0 && m.Temperature != *opts.Temperature {
			m.addNote("The temperature %v overrides the model's temperature %v.", *opts.Temperature, m.Temperature)
		}
		m.Temperature = *opts.Temperature
	}
	switch {
	case m.Temperature == 0 && isRegularizerKnown && opts.Temperature == nil:
		return option.Errorf("the regularizer %s requires a temperature; set %v", m.Regularizer, temperatureOption)
	case m.Temperature == 0 && isRegularizerKnown: // the limit of both regularizers is the hard maximum
		m.Regularizer = ""
	case m.Temperature != 0 && (m.usesProperty || m.RelativeBounds):
		return option.Errorf("%v does not apply to a property, which is a probability or an expected reward without an entropy term", temperatureOption)
	}
	return nil
}
