// Benchmark times the oracle's certified and exact solvers against peers in Python, and prints a row for each workload
// and the summary of docs/performance.md. Its arguments are model files, which replace the built-in workloads.
//
// The peers are QuantEcon and python-flint for the discounted criterion, and value iteration on SciPy's sparse
// matrices for the average criterion and for soft values.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// The values of the flag -criterion, which are also the ops of peer.py.
const (
	criterionDiscounted = "discounted"
	criterionAverage    = "average"
	criterionSoft       = "soft"
)

var (
	pythonPath       = flag.String("python", "python3", "Python interpreter with quantecon and python-flint installed")
	criterionName    = flag.String("criterion", criterionDiscounted, "discounted, average or soft")
	temperatureList  = flag.String("temperature", "0.01,0.1,1", "comma-separated temperatures at which -criterion soft solves each model")
	workloadFilter   = flag.String("only", "", "run only the workloads whose set and name match this regular expression")
	repetitionCount  = flag.Int("turns", 7, "number of timed runs of each solver; the median is reported")
	stateCountScale  = flag.Float64("scale", 1, "fraction of the full state count")
	firstSeed        = flag.Int("first", 5000, "first seed of the random models; seeds below 5000 are reserved for tuning")
	randomModelCount = flag.Int("drawn", 48, "number of random models")
	chartPath        = flag.String("chart", "", "write a chart to this SVG file")
)

func main() {
	flag.Parse()
	if names := []string{criterionDiscounted, criterionAverage, criterionSoft}; !slices.Contains(names, *criterionName) {
		log.Fatalf("-criterion is %q, expected one of %s", *criterionName, strings.Join(names, ", "))
	}
	modelDirectory := must(os.MkdirTemp("", "mdpconform-bench-"))
	defer os.RemoveAll(modelDirectory)
	client, workloadPattern := startPythonClient(modelDirectory), regexp.MustCompile(*workloadFilter)
	fmt.Printf("%s, %s, %d cores\n\n", client.sendRequest(pythonRequest{Op: "versions"}).Versions, runtime.Version(), runtime.GOMAXPROCS(0))
	fmt.Println("| Set | Workload | Transitions | Peer method | Peer, ms | Oracle, ms | Speedup |\n|---|---|--:|---|--:|--:|--:|")
	var results []benchmarkResult
	for _, baseWorkload := range listWorkloads(flag.Args()) {
		for _, w := range listVariants(baseWorkload) {
			if workloadPattern.MatchString(w.setName + " " + w.name) {
				results = append(results, client.runWorkload(w))
			}
		}
	}
	writeSummary(os.Stdout, results)
	if *chartPath != "" {
		exitOnError(os.WriteFile(*chartPath, drawChart(results), 0o644))
	}
}

// runWorkload times w, and prints its row.
func (client pythonClient) runWorkload(w workload) benchmarkResult {
	m, runBenchmark := w.buildModel(), client.benchmarkCertified
	if w.setName == exactSetName {
		runBenchmark = client.benchmarkExact
	}
	r := runBenchmark(m)
	r.setName, r.workloadName = w.setName, w.name
	fmt.Printf("| %s | %s | %d | %s | %.1f | %.1f | %.1f |\n", w.setName, w.name, len(m.Sparse().Next), r.baselineMethod, 1e3*r.baselineSeconds, 1e3*r.oracleSeconds, r.computeSpeedup())
	return r
}

func exitOnError(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// must returns value, or exits if err is not nil.
func must[T any](value T, err error) T {
	exitOnError(err)
	return value
}
