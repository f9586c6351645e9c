package learn

import (
	"github.com/mdpconform/mdpconform/internal/numeric/replay"
	"github.com/mdpconform/mdpconform/mdp"
)

// ListCauseIDs returns the ids of the faults of all algorithms, with repetitions.
func ListCauseIDs() (ids []string) {
	for _, algorithm := range mdp.Algorithms() {
		for _, h := range listFaults(mdp.Learner{Algorithm: algorithm}.WithDefaults(), replay.Record{Table: [][]float64{{1}}}, true) {
			ids = append(ids, h.id)
		}
	}
	return ids
}
