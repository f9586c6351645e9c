// A solver for mdpconform. Replace solve with a call to your solver, and set the claims.
import { createInterface } from "node:readline";

const epsilon = 1e-6;
const claims = { values: "epsilon", policy: "epsilon", epsilon };

// Value iteration. transitions[s][a] lists [next state, probability].
function solve({ gamma, states, transitions, rewards }) {
  let values = new Array(states).fill(0);
  for (;;) {
    const computeExpectation = (row) => row.reduce((sum, [nextState, p]) => sum + p * values[nextState], 0);
    const q = transitions.map((rows, s) => rows.map((row, a) => rewards[s][a] + gamma * computeExpectation(row)));
    const nextValues = q.map((row) => Math.max(...row));
    const residual = nextValues.reduce((norm, v, s) => Math.max(norm, Math.abs(v - values[s])), 0);
    values = nextValues;
    if (2 * gamma * residual <= epsilon * (1 - gamma)) {
      return { values, policy: q.map((row, s) => row.indexOf(nextValues[s])) };
    }
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  const reply = request.op === "hello" ? { protocol: 1, name: "my-solver", claims } : solve(request.model);
  console.log(JSON.stringify({ id: request.id, ...reply }));
}
