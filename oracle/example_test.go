package oracle_test

import (
	"context"
	"fmt"
	"math"
	"math/big"

	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// putermanModel is example 6.2.1 of Puterman's Markov Decision Processes.
var putermanModel = mdp.Table{Gamma: 0.95, States: [][]mdp.Action{
	{{Reward: 5, To: []mdp.Transition{{State: 0, Prob: 0.5}, {State: 1, Prob: 0.5}}}, mdp.Sure(10, 1)},
	{mdp.Sure(-1, 1), {}},
}}.MustModel()

func ExampleJudge() {
	m := mdp.Table{Gamma: 0.99, States: [][]mdp.Action{{mdp.Sure(1, 0)}}}.MustModel()
	claims := mdp.Claims{Values: mdp.Epsilon, Policy: mdp.None, Epsilon: 1e-3}
	j, _ := oracle.Judge(context.Background(), &mdp.Query{Op: mdp.OpSolve, Model: m}, claims, &mdp.Answer{Values: []float64{91.98}})
	fmt.Println(j.Verdict, j.Kind)
	fmt.Println(j.Message)
	// Output:
	// fail wrong_values
	// The value of state 0: actual 91.98, expected 100, absolute error 8.02. The solver claims at most 0.001 (+ 1.3e-10 for rounding).
}

func ExampleExact() {
	m := oracle.Exact(putermanModel)
	v, optimalActions, _ := m.Optimal(context.Background())
	fmt.Println(v, optimalActions)

	m.Gamma = big.NewRat(10, 11) // not representable as a float
	v, optimalActions, _ = m.Optimal(context.Background())
	fmt.Println(v, optimalActions)
	// Output:
	// [-60/7 -20/1] [[0] [0]]
	// [0/1 -11/1] [[0 1] [0]]
}

func ExampleIsInfinite() {
	m := mdp.Table{Gamma: 1, States: [][]mdp.Action{{mdp.Sure(1, 0)}, {mdp.Sure(0, 1)}}}.MustModel() // self-loops with rewards 1 and 0
	v, _, _ := oracle.Exact(m).Optimal(context.Background())
	for _, value := range v {
		fmt.Println(oracle.IsInfinite(value), value.Sign())
	}
	// Output:
	// true 1
	// false 0
}

func ExampleSolve() {
	solution, _ := oracle.Solve(context.Background(), putermanModel, 1e-9)
	fmt.Printf("%.6f %v %v\n", solution.Values, solution.Policy, solution.ErrorBound <= 1e-9)
	// Output: [-8.571429 -20.000000] [0 0] true
}

// The rewards 0 and ln 3 at the temperature 1 give the softmax policy (1/4, 3/4), which earns ln 4 per step.
func ExampleSolve_temperature() {
	m := mdp.Table{Gamma: 0.5, Temperature: 1, States: [][]mdp.Action{{mdp.Sure(0, 0), mdp.Sure(math.Log(3), 0)}}}.MustModel()
	solution, _ := oracle.Solve(context.Background(), m, 1e-9)
	fmt.Printf("%.6f %.2f\n", solution.Values, solution.StochasticPolicy)
	// Output: [2.772589] [[0.25 0.75]]
}
