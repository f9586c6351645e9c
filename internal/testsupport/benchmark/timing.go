package main

import (
	"context"
	"log"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// epsilon is the absolute tolerance on V* or the gain.
const epsilon = 1e-6

// measureTimes returns the median times of the Python process's current task and of runOracle. The runs
// are interleaved so that both run under the same CPU load.
func (client pythonClient) measureTimes(baselineMethod string, runOracle func()) benchmarkResult {
	var baselineTimes, oracleTimes []float64
	for range *repetitionCount {
		baselineTimes = append(baselineTimes, client.sendRequest(pythonRequest{Op: "time"}).ElapsedSeconds)
		runtime.GC()
		time.Sleep(150 * time.Millisecond) // the Python process's BLAS threads busy-wait after a call
		startTime := time.Now()
		runOracle()
		oracleTimes = append(oracleTimes, time.Since(startTime).Seconds())
	}
	slices.Sort(baselineTimes)
	slices.Sort(oracleTimes)
	return benchmarkResult{baselineMethod: baselineMethod, baselineSeconds: baselineTimes[*repetitionCount/2], oracleSeconds: oracleTimes[*repetitionCount/2]}
}

// benchmarkCertified times the computation of V* for m to within epsilon. It exits if the oracle's bound
// exceeds epsilon, or if the peer differs by more than peerTolerance at one of sampleStates.
func (client pythonClient) benchmarkCertified(m *mdp.Model) benchmarkResult {
	sampleStates := []int{0, m.States() / 3, m.States() / 2, m.States() - 1}
	baselineResponse := client.sendRequest(pythonRequest{
		Op: *criterionName, ModelPath: client.saveModel(m, "model.npz"), SampleStates: sampleStates, Temperature: m.Temperature(), Regularizer: m.Regularizer(),
	})
	peerTolerance := 3 * epsilon
	if *criterionName == criterionAverage {
		peerTolerance = 1e-3 // on a multichain model the peer's stopping rule bounds no error
	}
	return client.measureTimes(baselineResponse.Method, func() {
		solution := must(oracle.Solve(context.Background(), m, epsilon))
		for i, s := range sampleStates {
			if !(solution.ErrorBound <= epsilon && math.Abs(solution.Values[s]-baselineResponse.SampleValues[i]) <= peerTolerance) {
				log.Fatalf("state %d: oracle value is %v ± %v, peer value is %v", s, solution.Values[s], solution.ErrorBound, baselineResponse.SampleValues[i])
			}
		}
	})
}

// benchmarkExact times policy evaluation in rational arithmetic for m, which must have one
// action. It exits if the oracle and FLINT compute different values for state 0.
func (client pythonClient) benchmarkExact(m *mdp.Model) benchmarkResult {
	baselineResponse, exactModel := client.sendRequest(pythonRequest{Op: "exact", ModelPath: client.saveModel(m, "model.json")}), oracle.Exact(m)
	pi := exactModel.NewDeterministicPolicy(make([]int, m.States()))
	if value := must(exactModel.Evaluate(context.Background(), pi))[0].RatString(); value != baselineResponse.ExactValue {
		log.Fatalf("state 0: oracle value is %s, FLINT value is %s", value, baselineResponse.ExactValue)
	}
	return client.measureTimes(baselineResponse.Method, func() { must(exactModel.Evaluate(context.Background(), pi)) })
}
