package modelfile

import (
	"fmt"

	"github.com/mdpconform/mdpconform/internal/base/memory"
	"github.com/mdpconform/mdpconform/mdp"
)

// Memory estimates for a model, in bytes.
const (
	arrayOverheadFactor = 2 // the heap doubles between garbage collections, and the solver may copy the arrays
	bytesPerTransition  = arrayOverheadFactor * (4 + 8)
	bytesPerRow         = arrayOverheadFactor * (4 + 8)
	bytesPerState       = 128 // the solver's vectors
)

func estimateModelBytes(stateCount, rowCount, transitionCount float64) float64 {
	return bytesPerState*stateCount + bytesPerRow*rowCount + bytesPerTransition*transitionCount
}

// checkTotalRewardMemory returns an error if gamma selects the total-reward criterion, and solving
// a model with stateCount states, rowCount rows and transitionCount transitions under that criterion would exceed the memory limit.
func checkTotalRewardMemory(gamma float64, stateCount, rowCount, transitionCount int) error {
	if !mdp.InferCriterion(gamma).HasObjective() {
		return nil
	}
	// extraBytes is the memory for the end-component decomposition and the quotient model.
	extraBytes := 400*float64(stateCount) + 64*float64(rowCount) + 48*float64(transitionCount)
	return memory.CheckAvailable("the model at γ = 1", estimateModelBytes(float64(stateCount), float64(rowCount), float64(transitionCount))+extraBytes)
}

// checkTableSize returns an error if a stateCount × actionCount table exceeds the size or memory limits, or has more than
// 20,000,000 + 50 × entryCount rows. Without the last check, memory use could be quadratic in the file size.
func checkTableSize(stateCount, actionCount, entryCount int) error {
	if err := mdp.CheckSize(stateCount, actionCount); err != nil {
		return err
	}
	if stateCount*actionCount > 20_000_000+50*entryCount {
		return fmt.Errorf("%d states × %d distinct actions is too large a table for %d transitions; number the actions within each state from 0", stateCount, actionCount, entryCount)
	}
	// The reader's row index doubles the memory per row.
	return memory.CheckAvailable("the model", estimateModelBytes(float64(stateCount), 2*float64(stateCount*actionCount), float64(entryCount)))
}
