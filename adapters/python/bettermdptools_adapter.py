"""Adapter for bettermdptools' Planner at its default settings, which compute in float32.

Planner stops when the residual is below theta, which is the claim "residual". Its warning at
the iteration limit is reported as not_converged. docs/adapters.md quotes the documentation.

The default discount is 1, and the library's examples include FrozenLake, which has zero-reward
end components. There the residual implies no error bound, so the undiscounted adapters claim
an epsilon that the library does not document.
"""

import sys
import warnings
from typing import Any

import mdpconform
import numpy as np
from bettermdptools.algorithms.planner import Planner

PLANNER_METHODS = {
    "vi": Planner.value_iteration,
    "vi-vectorized": Planner.value_iteration_vectorized,
    "pi": Planner.policy_iteration,
}

DISCOUNTED_OPTIONS: mdpconform.Json = {"values": "residual", "policy": "residual", "epsilon": 1e-10}
UNDISCOUNTED_OPTIONS: mdpconform.Json = {
    "values": "epsilon",
    "policy": "epsilon",
    "epsilon": 1e-3,
    "accepts": {"gamma_min": 1, "gamma_max": 1, "undiscounted": "free_loops"},
}

variant_name = sys.argv[1]
algorithm = variant_name.removesuffix("-undiscounted")


def solve_table(table: mdpconform.Table, gamma: float) -> tuple[Any, Any, bool]:
    np.random.seed(0)  # policy iteration starts from a random policy
    with warnings.catch_warnings(record=True) as recorded_warnings:
        warnings.simplefilter("always")
        values, _, policy = PLANNER_METHODS[algorithm](Planner(table), gamma=gamma)
    has_converged = not any(
        "Max iterations" in str(warning.message) for warning in recorded_warnings
    )
    return values, policy, has_converged


mdpconform.serve_table(
    solve_table,
    name=f"bettermdptools:{variant_name}",
    precision="float32",
    **(DISCOUNTED_OPTIONS if variant_name == algorithm else UNDISCOUNTED_OPTIONS),
)
