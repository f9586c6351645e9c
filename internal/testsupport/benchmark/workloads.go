package main

import (
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/mdpconform/mdpconform/internal/testsupport/models"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/modelfile"
)

// exactSetName is the name of the set whose models are solved in rational arithmetic.
const exactSetName = "exact"

// A workload is a named model, which is built on demand.
type workload struct {
	setName, name string
	buildModel    func() *mdp.Model
}

// listWorkloads returns the workloads of the selected criterion, or the models in paths if there are any.
func listWorkloads(paths []string) (workloads []workload) {
	addSet := func(setName string, set []models.Workload) {
		for _, w := range set {
			workloads = append(workloads, workload{setName, w.Name, func() *mdp.Model { return w.Build(*stateCountScale) }})
		}
	}
	switch {
	case len(paths) > 0:
		workloads = listFileWorkloads(paths)
	case *criterionName == criterionAverage:
		addSet(criterionAverage, models.ListAverage(uint64(*firstSeed)))
	default:
		workloads = listDrawnWorkloads()
		addSet("applied", models.ListApplied())
		addSet("classic", models.ListClassic())
		if *criterionName == criterionDiscounted {
			workloads = append(workloads, listExactWorkloads()...)
		}
	}
	return workloads
}

// listVariants returns w at each selected temperature for soft values, and otherwise w alone.
func listVariants(w workload) (variants []workload) {
	if *criterionName != criterionSoft {
		return []workload{w}
	}
	buildModel := sync.OnceValue(w.buildModel)
	for text := range strings.SplitSeq(*temperatureList, ",") {
		temperature := must(strconv.ParseFloat(text, 64))
		exitOnError(mdp.CheckTemperature(temperature))
		variants = append(variants, workload{w.setName, w.name + ", τ " + text, func() *mdp.Model {
			rows := buildModel().Sparse()
			rows.Temperature = temperature
			return must(rows.Model())
		}})
	}
	return variants
}

func listFileWorkloads(paths []string) (workloads []workload) {
	var options modelfile.Options
	if *criterionName == criterionAverage {
		options.Criterion = mdp.CriterionAverage
	}
	for _, path := range paths {
		workloads = append(workloads, workload{"files", path, func() *mdp.Model { return must(modelfile.Read(path, options)).Model }})
	}
	return workloads
}

func listDrawnWorkloads() (workloads []workload) {
	for seed := *firstSeed; seed < *firstSeed+*randomModelCount; seed++ {
		drawModel := func() (*mdp.Model, string) { return models.DrawModel(seed, *stateCountScale) }
		_, name := drawModel() // the model is drawn again when it is needed, so that only one is in memory
		workloads = append(workloads, workload{"drawn", fmt.Sprintf("%d: %s", seed, name), func() *mdp.Model {
			m, _ := drawModel()
			return m
		}})
	}
	return workloads
}

func listExactWorkloads() (workloads []workload) {
	for _, stateCount := range []int{30, 100, 200} {
		for _, successorCount := range []int{5, stateCount} {
			name := fmt.Sprintf("%d states, %d successors", stateCount, successorCount)
			workloads = append(workloads, workload{exactSetName, name, func() *mdp.Model { return models.NewGarnet(stateCount, 1, successorCount, 0.99) }})
		}
	}
	return workloads
}
