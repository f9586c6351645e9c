// A solver for mdpconform. Replace solve with a call to your solver, and set the claims.
package main

import (
	"encoding/json"
	"log"
	"math"
	"os"
)

const epsilon = 1e-6

type model struct {
	Gamma       float64
	Transitions [][][][2]float64 // [s][a] lists [next state, probability]
	Rewards     [][]float64
}

// solve runs value iteration on m and returns the values and a greedy policy.
func solve(m model) (values []float64, policy []int) {
	values = make([]float64, len(m.Rewards))
	policy = make([]int, len(m.Rewards))
	for {
		nextValues, residual := make([]float64, len(values)), 0.0
		for s, rewards := range m.Rewards {
			for a, q := range rewards {
				for _, transition := range m.Transitions[s][a] {
					q += m.Gamma * transition[1] * values[int(transition[0])]
				}
				if a == 0 || q > nextValues[s] {
					nextValues[s] = q
					policy[s] = a
				}
			}
			residual = max(residual, math.Abs(nextValues[s]-values[s]))
		}
		values = nextValues
		if 2*m.Gamma*residual <= epsilon*(1-m.Gamma) {
			return values, policy
		}
	}
}

func main() {
	decoder, encoder := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for decoder.More() {
		var request struct {
			ID    int
			Op    string
			Model model
		}
		if err := decoder.Decode(&request); err != nil {
			log.Fatal(err)
		}
		reply := map[string]any{"id": request.ID}
		if request.Op == "hello" {
			reply["protocol"] = 1
			reply["name"] = "my-solver"
			reply["claims"] = map[string]any{"values": "epsilon", "policy": "epsilon", "epsilon": epsilon}
		} else {
			reply["values"], reply["policy"] = solve(request.Model)
		}
		if err := encoder.Encode(reply); err != nil {
			log.Fatal(err)
		}
	}
}
