// Package models builds the large models that the benchmarks solve.
package models

import (
	"github.com/mdpconform/mdpconform/mdp"
)

// A Workload is a named model. Build returns the model with the fraction scale of its states;
// scale 1 is the full size.
type Workload struct {
	Name  string
	Build func(scale float64) *mdp.Model
}
