package average

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mdpconform/mdpconform/mdp"
)

const periodicFeature = "periodic"

func formatStructureFeature(structure mdp.ChainStructure) string {
	return "chain_structure: " + string(structure)
}

// CheckAccepted returns an error unless q is proven to be inside accepts.ChainStructure and accepts.Periodic.
func (c Criterion) CheckAccepted(_ context.Context, q *mdp.Query, accepts mdp.Accepts) error {
	if accepts.ChainStructure == mdp.Multichain && accepts.Periodic {
		return nil
	}
	switch class := c.ClassifyChain(q); {
	case class.Structure == mdp.Multichain && accepts.ChainStructure != mdp.Multichain:
		return fmt.Errorf("the request is multichain, and accepts.chain_structure is %s", accepts.ChainStructure)
	case !accepts.ChainStructure.Includes(class.Structure):
		return errors.New("a policy of the model may have several recurrent classes, and accepts.chain_structure is unichain")
	case class.MayBePeriodic && !accepts.Periodic:
		return errors.New("a policy of the model may be periodic, and accepts.periodic is false")
	}
	return nil
}

// ListFeatures returns each chain structure inside accepts, and periodicity. A model with one state is unichain and aperiodic.
func (Criterion) ListFeatures(accepts mdp.Accepts) (features []string) {
	for _, structure := range mdp.ListChainStructures() {
		if accepts.ChainStructure.Includes(structure) && (accepts.MaxStates > 1 || structure == mdp.Unichain) {
			features = append(features, formatStructureFeature(structure))
		}
	}
	if accepts.Periodic && accepts.MaxStates > 1 {
		features = append(features, periodicFeature)
	}
	return features
}

// DetectFeatures returns the class of q.
func (c Criterion) DetectFeatures(_ context.Context, q *mdp.Query) []string {
	class := c.ClassifyChain(q)
	if class.MayBePeriodic {
		return []string{formatStructureFeature(class.Structure), periodicFeature}
	}
	return []string{formatStructureFeature(class.Structure)}
}

// DescribeClass states the chain structure and the periodicity in accepts.
func (Criterion) DescribeClass(accepts mdp.Accepts) string {
	return fmt.Sprintf("The chain class is chain_structure: %s, periodic: %t.", accepts.ChainStructure, accepts.Periodic)
}

// ListExclusions describes the classes outside accepts.
func (Criterion) ListExclusions(accepts mdp.Accepts) []string {
	descriptions := []string{"every criterion except the average reward"}
	switch accepts.ChainStructure {
	case mdp.Unichain:
		descriptions = append(descriptions, "models in which a policy has several recurrent classes")
	case mdp.WeaklyCommunicating:
		descriptions = append(descriptions, "multichain models, whose gain can depend on the state")
	}
	if !accepts.Periodic {
		descriptions = append(descriptions, "periodic chains")
	}
	return descriptions
}

// ListWiderClasses returns accepts with each other combination of chain structure and periodicity that includes its own, the widest first.
func (Criterion) ListWiderClasses(accepts mdp.Accepts) (classes []mdp.Accepts) {
	for _, structure := range slices.Backward(mdp.ListChainStructures()) {
		for _, isPeriodic := range []bool{true, false} {
			class := accepts
			class.ChainStructure, class.Periodic = structure, isPeriodic
			if class != accepts && structure.Includes(accepts.ChainStructure) && (isPeriodic || !accepts.Periodic) {
				classes = append(classes, class)
			}
		}
	}
	return classes
}
