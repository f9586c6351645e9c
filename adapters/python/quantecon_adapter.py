"""Adapter for QuantEcon's DiscreteDP at its default settings.

The documentation specifies an exactly optimal policy for pi, and for vi and mpi an
epsilon-optimal policy with values within epsilon/2. A claim has a single epsilon, so the values
are checked against epsilon. The simplex method stops when no advantage exceeds its feasibility
tolerance, which is the claim "residual". A result with num_iter >= max_iter is reported as
not_converged. docs/adapters.md quotes the documentation.
"""

import sys
from typing import Any

import mdpconform
import numpy as np
import quantecon
from mdpconform import Json
from quantecon.markov import DiscreteDP, backward_induction
from scipy.sparse import csr_matrix

algorithm = sys.argv[1]
method, _, matrix_format = algorithm.partition("-")


def build_ddp(request: Json) -> Any:
    model = request["model"]
    if matrix_format != "sparse":
        p, r = mdpconform.dense(model)
        return DiscreteDP(r, p, model["gamma"])
    state_action_pairs = [
        (s, a, model["rewards"][s][a], row)
        for s, rows in enumerate(model["transitions"])
        for a, row in enumerate(rows)
        if row is not None
    ]
    states, actions, rewards, rows = zip(*state_action_pairs)
    successors, probabilities = zip(*(entry for row in rows for entry in row))
    row_offsets = np.cumsum([0, *map(len, rows)])
    p = csr_matrix((probabilities, successors, row_offsets), shape=(len(rows), model["states"]))
    return DiscreteDP(np.array(rewards), p, model["gamma"], np.array(states), np.array(actions))


def solve_model(request: Json) -> Json:
    result = build_ddp(request).solve(method=method)
    status = "not_converged" if result.num_iter >= result.max_iter else "ok"
    return {"values": result.v, "policy": result.sigma, "status": status}


def get_policy_actions(request: Json) -> Any:
    return np.argmax(request["policy"], axis=1)


def evaluate_policy(request: Json) -> Json:
    return {"values": build_ddp(request).evaluate_policy(get_policy_actions(request))}


def apply_backup(request: Json) -> Json:
    ddp = build_ddp(request)
    operator = (
        ddp.T_sigma(get_policy_actions(request)) if "policy" in request else ddp.bellman_operator
    )
    return {"values": operator(np.array(request["values"]))}


def compute_greedy_policy(request: Json) -> Json:
    return {"policy": build_ddp(request).compute_greedy(np.array(request["values"]))}


def solve_finite_horizon(request: Json) -> Json:
    terminal_values = np.array(request["terminal_values"])
    values, policies = backward_induction(build_ddp(request), request["horizon"], terminal_values)
    return {"values": values[0], "policies": policies}


ops = {"solve": solve_model}
accepts: Json = {
    "unavailable_actions": True,
    "repeated_successors": True,
    "stochastic_policies": False,
}
claims: Json = {"values": "exact", "policy": "exact"}
if method == "pi":
    ops |= {"evaluate": evaluate_policy, "backup": apply_backup, "greedy": compute_greedy_policy}
    ops |= {"finite_horizon": solve_finite_horizon}
if method == "lp":
    claims = {"values": "residual", "policy": "residual", "epsilon": 1e-6}
if method in ("vi", "mpi"):
    claims = {"values": "epsilon", "policy": "epsilon", "epsilon": 1e-3}
    if matrix_format == "sparse":
        accepts["max_states"] = 100_000

# Trigger JIT compilation before serving, so that it does not delay the first request.
warm_up_rows = [[[0, 0.5], [1, 0.5]], [[1, 1.0]]]
warm_up_model = {
    "gamma": 0.5,
    "states": 2,
    "actions": 2,
    "transitions": [warm_up_rows, warm_up_rows],
}
solve_model({"model": {**warm_up_model, "rewards": [[0.0, 1.0], [1.0, 0.0]]}})

solver_name = f"quantecon:{algorithm}"
mdpconform.serve(ops, name=solver_name, version=quantecon.__version__, accepts=accepts, **claims)
