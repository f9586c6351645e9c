package mdp

import "math"

// Stats are the statistics of a model that validation computes.
type Stats struct {
	MaxRowLength          int     // maximum number of entries in a row
	MaxReward             float64 // maximum |reward| of an outcome with positive probability
	MinReward             float64 // minimum nonzero |reward| of such an outcome, or 0 if all are 0
	SumError              float64 // maximum |Σp − 1| of a row, summed in float64, plus the rounding error of rescaling
	RescaledRowCount      int     // number of rows whose |Σp − 1| exceeded the rounding error
	RescaleError          float64 // maximum |Σp − 1| of a rescaled row before rescaling
	HasUnavailableActions bool
	HasUnsortedRows       bool // the next states of some row are not strictly increasing
	HasOutcomeRewards     bool // the outcomes of some action have different rewards
	HasTermination        bool // some outcome is terminated
}

// mergeChunk adds the statistics of a chunk of states to s. It ignores HasTermination, which is computed for the entire model.
func (s *Stats) mergeChunk(chunk Stats) {
	s.addReward(chunk.MinReward)
	s.addReward(chunk.MaxReward)
	s.MaxRowLength = max(s.MaxRowLength, chunk.MaxRowLength)
	s.SumError = max(s.SumError, chunk.SumError)
	s.RescaledRowCount += chunk.RescaledRowCount
	s.RescaleError = max(s.RescaleError, chunk.RescaleError)
	s.HasUnavailableActions = s.HasUnavailableActions || chunk.HasUnavailableActions
	s.HasUnsortedRows = s.HasUnsortedRows || chunk.HasUnsortedRows
	s.HasOutcomeRewards = s.HasOutcomeRewards || chunk.HasOutcomeRewards
}

func (s *Stats) addReward(reward float64) {
	magnitude := math.Abs(reward)
	if magnitude > s.MaxReward {
		s.MaxReward = magnitude
	}
	if (magnitude < s.MinReward || s.MinReward == 0) && magnitude > 0 {
		s.MinReward = magnitude
	}
}
