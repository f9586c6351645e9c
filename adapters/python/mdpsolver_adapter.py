"""Adapter for MDPSolver at its default settings, except for algorithm and update.

The library documents an epsilon-optimal policy, for a tolerance of 1e-3 and a discount above 0.
The adapter adds two undocumented claims: the values are within the same tolerance, and the
probabilities of repeated successors are summed. docs/adapters.md quotes the documentation.
"""

import sys

import mdpconform
import mdpsolver
from mdpconform import Json

algorithm, _, update_rule = sys.argv[1].partition("-")


def solve_model(request: Json) -> Json:
    model = request["model"]
    solver = mdpsolver.model()
    solver.mdp(
        discount=model["gamma"],
        rewards=model["rewards"],
        tranMatColumns=[[[s for s, _ in row] for row in rows] for rows in model["transitions"]],
        tranMatProbs=[[[p for _, p in row] for row in rows] for rows in model["transitions"]],
    )
    solver.solve(algorithm=algorithm, update=update_rule or "standard")
    return {"values": solver.getValueVector(), "policy": solver.getPolicy()}


mdpconform.serve(
    {"solve": solve_model},
    name=f"mdpsolver:{sys.argv[1]}",
    values="epsilon",
    policy="epsilon",
    epsilon=1e-3,
    accepts={"gamma_min": 0.001, "repeated_successors": True},
)
