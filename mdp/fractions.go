package mdp

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math/big"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// Fractions holds the exact value of each number in a model that represents a rational such as 1/3 instead of its
// shortest decimal. The pointer is nil for every other number, and a slice without rationals may be nil.
// Each rational must round to the corresponding float64.
type Fractions struct {
	Gamma        *big.Rat
	Prob, Reward []*big.Rat // parallel to [Sparse.Prob] and [Sparse.OutcomeReward]

	// UnscaledProb is [Sparse.Prob] before normalization, or nil if no row was rescaled. If it is non-nil,
	// Fractions.Prob refers to its entries, and exact arithmetic divides each of its rows by the exact row sum.
	UnscaledProb []float64
}

// UnscaledProb returns the probability of each entry before normalization.
func (p *Sparse) UnscaledProb() []float64 {
	if p.Fractions.UnscaledProb != nil {
		return p.Fractions.UnscaledProb
	}
	return p.Prob
}

// validateFractions returns an error unless p.Fractions is consistent with the float64 fields of p, whose shape must be valid.
func (p *Sparse) validateFractions() error {
	f := p.Fractions
	if f.UnscaledProb != nil && len(f.UnscaledProb) != len(p.Prob) {
		return fmt.Errorf("unscaled_probabilities has %d entries for %d outcomes", len(f.UnscaledProb), len(p.Prob))
	}
	for row := 0; f.UnscaledProb != nil && row < p.States*p.Actions; row++ {
		start, end := p.RowStart[row], p.RowStart[row+1]
		if start < end && !isNormalizationOf(p.Prob[start:end], f.UnscaledProb[start:end]) {
			return fmt.Errorf("state %d, action %d: unscaled_probabilities does not match the probabilities; correct it, or remove it", row/p.Actions, row%p.Actions)
		}
	}
	return errors.Join(
		validateRounding("gamma_fraction", []*big.Rat{f.Gamma}, []float64{p.Gamma}),
		validateRounding("probability_fractions", f.Prob, p.UnscaledProb()),
		validateRounding("reward_fractions", f.Reward, p.OutcomeReward),
	)
}

// validateRounding returns an error that names key unless each non-nil fractions[i] rounds to floats[i].
func validateRounding(key string, fractions []*big.Rat, floats []float64) error {
	if fractions != nil && len(fractions) != len(floats) {
		return fmt.Errorf("%s has %d entries for %d outcomes", key, len(fractions), len(floats))
	}
	for i, fraction := range fractions {
		if fraction == nil {
			continue
		}
		if nearestFloat, _ := fraction.Float64(); nearestFloat != floats[i] {
			return fmt.Errorf("%s has %.40s at entry %d, where the model has %v; correct it, or remove it", key, fraction.RatString(), i, floats[i])
		}
	}
	return nil
}

var fractionKeys = []string{"gamma_fraction", "probability_fractions", "reward_fractions"}

// All yields the file key and the formatted entries of each field of f that contains a rational.
// A nil entry is formatted as "".
func (f Fractions) All() iter.Seq2[string, []string] {
	return func(yield func(string, []string) bool) {
		for i, fractions := range [][]*big.Rat{{f.Gamma}, f.Prob, f.Reward} {
			if cmp.Or(fractions...) != nil && !yield(fractionKeys[i], xslices.Map(fractions, formatFraction)) {
				return
			}
		}
	}
}

func formatFraction(fraction *big.Rat) string {
	if fraction == nil {
		return ""
	}
	return fraction.String()
}

// Read is the inverse of [Fractions.All]. getTexts returns the entries for key, or nil if the file lacks key.
func (f *Fractions) Read(getTexts func(key string) ([]string, error)) error {
	gamma := []*big.Rat{f.Gamma}
	for i, destination := range []*[]*big.Rat{&gamma, &f.Prob, &f.Reward} {
		texts, err := getTexts(fractionKeys[i])
		if err == nil && texts != nil {
			*destination, err = mergeFractions(*destination, texts)
		}
		if err != nil {
			return jsonnum.WrapPath(fractionKeys[i], err)
		}
	}
	f.Gamma = gamma[0]
	return nil
}

// mergeFractions parses each non-empty texts[i] into fractions[i]. It allocates fractions if it is nil.
func mergeFractions(fractions []*big.Rat, texts []string) ([]*big.Rat, error) {
	if fractions == nil {
		fractions = make([]*big.Rat, len(texts))
	}
	if len(texts) != len(fractions) {
		return nil, fmt.Errorf("expected %d entries, found %d", len(fractions), len(texts))
	}
	fractionByText := map[string]*big.Rat{} // each distinct text is parsed once
	for i, text := range texts {
		if text != "" && fractionByText[text] == nil {
			n, err := jsonnum.ParseFraction(text)
			if err != nil {
				return nil, err
			}
			fractionByText[text] = n.ToRational()
		}
		fractions[i] = cmp.Or(fractionByText[text], fractions[i])
	}
	return fractions, nil
}
