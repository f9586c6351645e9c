"""A solver for mdpconform. Replace solve with a call to your solver, and set the claims."""

import json
import sys
from typing import Any

EPSILON = 1e-6
CLAIMS = {"values": "epsilon", "policy": "epsilon", "epsilon": EPSILON}


def solve(model: dict[str, Any]) -> dict[str, Any]:
    """Value iteration. transitions[s][a] lists [next state, probability]."""
    gamma, values = model["gamma"], [0.0] * model["states"]
    state_actions = [list(zip(*state)) for state in zip(model["rewards"], model["transitions"])]
    while True:
        q = []
        for actions in state_actions:
            row = []
            for reward, successors in actions:
                expected_value = 0.0
                for successor, probability in successors:
                    expected_value += probability * values[successor]
                row.append(reward + gamma * expected_value)
            q.append(row)
        previous_values, values = values, list(map(max, q))
        residual = max(
            [abs(value - previous_value) for value, previous_value in zip(values, previous_values)]
        )
        if 2 * gamma * residual <= EPSILON * (1 - gamma):
            return {"values": values, "policy": [row.index(max(row)) for row in q]}


for line in sys.stdin:
    request = json.loads(line)
    if request["op"] == "hello":
        reply = {"protocol": 1, "name": "my-solver", "claims": CLAIMS}
    else:
        reply = solve(request["model"])
    print(json.dumps({"id": request["id"], **reply}), flush=True)
