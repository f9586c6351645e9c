package modelfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mdpconform/mdpconform/mdp"
)

// A keyedFile is a JSON object or an .npz archive. All keys are in lower case.
type keyedFile interface {
	// listKeys returns the keys in sorted order.
	listKeys() []string
	// readDenseArray returns nil if key is absent.
	readDenseArray(key string) (*denseArray, error)
	// decodeValue stores the value of key in target, which is a *string, *[]string or *bool.
	// An absent key is not an error.
	decodeValue(key string, target any) error
}

// The keys of a keyedFile, grouped by the layouts that read them.
var (
	gammaKeys    = strings.Fields("gamma discount beta")
	commonKeys   = slices.Concat(gammaKeys, strings.Fields("start state_names action_names criterion temperature regularizer objective negated_costs relative_bounds"))
	rationalKeys = strings.Fields("gamma_fraction probability_fractions reward_fractions unscaled_probabilities")
	pairKeys     = strings.Fields("s_indices a_indices")
	nativeKeys   = slices.Concat(rationalKeys, strings.Fields("transitions rewards model"))
	sparseKeys   = slices.Concat(rationalKeys, strings.Fields("indptr indices data rewards outcome_rewards terminated format shape row col _is_array"))

	// reservedKeys define part of a model, so they are an error in a layout that does not read them.
	reservedKeys = slices.Concat(rationalKeys, pairKeys, strings.Fields("outcome_rewards terminated rewards"))

	// npzModelKeys are the keys that at least one .npz layout reads.
	npzModelKeys = slices.Concat(commonKeys, pairKeys, sparseKeys, strings.Fields("p q r"))
)

// readCommonKeys reads commonKeys from file, and checks the keys that the layout of m did not read.
// itemType is the term for a key in messages: "key" or "array".
func (m *parsedModel) readCommonKeys(file keyedFile, itemType string) error {
	startArray, startErr := file.readDenseArray("start")
	if startArray != nil {
		m.Start = startArray.data
	}
	return errors.Join(
		m.checkUnreadKeys(file, itemType),
		m.readGamma(file),
		m.readRegularization(file),
		startErr,
		file.decodeValue("state_names", &m.StateNames),
		file.decodeValue("action_names", &m.ActionNames),
		file.decodeValue("criterion", (*string)(&m.Criterion)),
		file.decodeValue("objective", (*string)(&m.Objective)),
		file.decodeValue("negated_costs", &m.NegatedCosts),
		file.decodeValue("relative_bounds", &m.RelativeBounds),
	)
}

// readGamma sets m.Gamma from gammaKeys, or to NaN if file has none of those keys.
func (m *parsedModel) readGamma(file keyedFile) error {
	m.Gamma = math.NaN()
	for _, key := range gammaKeys {
		switch array, err := file.readDenseArray(key); {
		case err != nil:
			return err
		case array == nil:
		case len(array.data) != 1 || math.IsNaN(array.data[0]):
			return fmt.Errorf("%s must be a single number, found shape %v or NaN", key, array.shape)
		case !math.IsNaN(m.Gamma) && m.Gamma != array.data[0]:
			return fmt.Errorf("conflicting discount factors %v and %v", m.Gamma, array.data[0])
		default:
			m.Gamma = array.data[0]
			m.Fractions.Gamma = cmp.Or(array.getNumber(0).Fraction, m.Fractions.Gamma)
		}
	}
	return nil
}

// checkUnreadKeys checks the keys of file that are in neither commonKeys nor m.layoutKeys. It returns an error for
// a reserved key and for an incorrect state or action count, and adds a note for any other key.
func (m *parsedModel) checkUnreadKeys(file keyedFile, itemType string) error {
	usedKeys := slices.Sorted(slices.Values(slices.Concat(commonKeys, m.layoutKeys)))
	unreadKeys := slices.DeleteFunc(file.listKeys(), func(key string) bool {
		_, isUsed := slices.BinarySearch(usedKeys, key)
		return isUsed
	})
	if key, isFound := findListedKey(unreadKeys, reservedKeys); isFound {
		return fmt.Errorf("the %s %q does not apply to a model in this layout; remove it, or use a layout that supports it", itemType, key)
	}
	isCountKey := map[string]bool{}
	if array, err := file.readDenseArray("format"); err == nil && array != nil && len(array.shape) == 0 {
		if err := mdp.CheckFormatVersion(array.data[0]); err != nil {
			return err
		}
		isCountKey["format"] = true
	}
	for i, key := range []string{"states", "actions"} {
		array, err := file.readDenseArray(key)
		isCountKey[key] = err == nil && array != nil && len(array.shape) == 0
		if expectedCount := []int{m.States, m.Actions}[i]; isCountKey[key] && array.data[0] != float64(expectedCount) {
			return fmt.Errorf("the %s %q is %v, but the model has %d %s", itemType, key, array.data[0], expectedCount, key)
		}
	}
	m.notes = append(m.notes, formatUnusedNotes(itemType, unreadKeys, func(key string) bool { return isCountKey[key] })...)
	return nil
}

// findListedKey returns the first element of keys that is in listedKeys.
func findListedKey(keys, listedKeys []string) (key string, isFound bool) {
	if i := slices.IndexFunc(keys, func(key string) bool { return slices.Contains(listedKeys, key) }); i >= 0 {
		return keys[i], true
	}
	return "", false
}
