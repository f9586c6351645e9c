package mdp

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// This file has the types and the validation of [CriterionAverage]. docs/average.md defines the criterion.
// Its models have Gamma() = 1, so that r + γPv is their Bellman backup.

// A ChainStructure is a class of models under [CriterionAverage].
type ChainStructure string

// The values of ChainStructure. The first is the default, and each class includes the preceding classes.
const (
	Unichain            ChainStructure = "unichain"             // every policy has one recurrent class
	WeaklyCommunicating ChainStructure = "weakly_communicating" // one maximal end component, so the optimal gain is constant
	Multichain          ChainStructure = "multichain"           // any model; the optimal gain can depend on the state
)

// ListChainStructures returns the values of [ChainStructure] in order of inclusion.
func ListChainStructures() []ChainStructure {
	return []ChainStructure{Unichain, WeaklyCommunicating, Multichain}
}

// Includes reports whether every model in otherClass is also in class.
func (class ChainStructure) Includes(otherClass ChainStructure) bool {
	return slices.Index(ListChainStructures(), class) >= slices.Index(ListChainStructures(), otherClass)
}

// The fields of an answer under [CriterionAverage].
const (
	FieldGain Field = "gain"
	FieldBias Field = "bias"
)

// averageRules implements criterionRules.
type averageRules struct{}

func (averageRules) applyDefaults(a Accepts) Accepts {
	a.ChainStructure = cmp.Or(a.ChainStructure, Unichain)
	return a
}

func (averageRules) validateContract(c Contract) error {
	return cmp.Or(c.Accepts.validateAverageKeys(), c.validateAverageOps())
}

func (averageRules) validateModel(m *Model) error {
	switch p := &m.sparse; {
	case m.stats.HasTermination:
		row, _ := slices.BinarySearch(p.RowStart, int32(slices.Index(p.Terminated, true)+1))
		return fmt.Errorf("state %s, action %s: an outcome is terminated, but the average reward is defined only for a process that continues; "+
			"redirect the outcome to a start state, or to an absorbing state", m.StateName((row-1)/p.Actions), m.ActionName((row-1)%p.Actions))
	case m.stats.MaxReward*(MaxHorizon+1) > maxValue:
		return fmt.Errorf("rewards of %g allow a bias that exceeds the limit of %g", m.stats.MaxReward, maxValue)
	}
	return nil
}

// validateAverageKeys checks the keys of a that depend on whether a.Criterion is [CriterionAverage].
func (a Accepts) validateAverageKeys() error {
	switch {
	case a.Criterion != CriterionAverage && (a.ChainStructure != "" || a.Periodic):
		return errors.New(`accepts.chain_structure and accepts.periodic require accepts.criterion "average"`)
	case a.Criterion != CriterionAverage:
		return nil
	case a.Termination != TerminationNone:
		return fmt.Errorf("accepts.termination is %s, but must be none: the average reward is defined only for a process that continues", a.Termination)
	case a.Undiscounted != Transient || a.Objective != Total:
		return errors.New("accepts.undiscounted and accepts.objective apply only to the total-reward criterion; for the average reward, set accepts.chain_structure")
	}
	return validateEnum("accepts.chain_structure", a.ChainStructure, ListChainStructures()...)
}

// validateAverageOps returns an error if c has [CriterionAverage], and an op or a claim that the criterion does not define.
func (c Contract) validateAverageOps() error {
	for _, op := range c.Ops {
		switch claims := c.GetClaims(op); {
		case c.Accepts.Criterion != CriterionAverage || !op.HasModel():
		case !op.Supports(CriterionAverage):
			return fmt.Errorf("the op %s is not defined for the average criterion, whose ops are solve and evaluate", op)
		case claims.Values == UpToConstant:
			return errors.New("claims.values is the claim on the gain, so up_to_constant would allow any gain; for a stopping rule on the span, claim residual")
		case claims.UsesResidual() && c.Accepts.ChainStructure == Multichain:
			return errors.New("the claim residual is the stopping rule span(Th − h) ≤ ε, which never holds if the gain depends on the state; " +
				"claim epsilon, or set accepts.chain_structure to weakly_communicating")
		}
	}
	return nil
}
