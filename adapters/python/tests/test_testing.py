import ctypes
import os
import time

import mdpconform
import numpy as np
import pytest
from solvers import solve_dense

CLAIMS = {"values": "residual", "policy": "residual", "epsilon": 1e-6}
SMALL_RUN_OPTIONS = {
    "profile": "quick",
    "cases": 30,
    "accepts": {"max_states": 12, "gamma_max": 0.9},
}


def build_value_iteration(uses_terminated_flag=True):
    def solve_table(P, gamma):
        v = [0.0] * len(P)
        while True:
            q = [[compute_action_value(P[s][a], gamma, v) for a in P[s]] for s in P]
            previous_v, v = v, [max(row) for row in q]
            if max(abs(x - y) for x, y in zip(v, previous_v)) < 1e-6:
                return v, [row.index(max(row)) for row in q]

    def compute_action_value(outcomes, gamma, v):
        return sum(
            p * (r + gamma * v[next_state] * (not (terminated and uses_terminated_flag)))
            for p, next_state, r, terminated in outcomes
        )

    return solve_table


@pytest.mark.parametrize("fork", [True, False])
def test_closure_verdict_and_diagnosis(fork, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mdpconform.assert_conforms(build_value_iteration(), fork=fork, **CLAIMS, **SMALL_RUN_OPTIONS)
    with pytest.raises(AssertionError, match="Diagnosis: .*terminated") as exception_info:
        mdpconform.assert_conforms(
            build_value_iteration(False), fork=fork, **CLAIMS, **SMALL_RUN_OPTIONS
        )
    assert "Minimal counterexample" in str(exception_info.value)
    assert "relay" not in str(exception_info.value)
    assert list(tmp_path.iterdir()) == []


def test_counterexample_replay(tmp_path):
    with pytest.raises(AssertionError, match="Replay: fixture="):
        mdpconform.assert_conforms(
            build_value_iteration(False), out=tmp_path, **CLAIMS, **SMALL_RUN_OPTIONS
        )
    with pytest.raises(AssertionError, match="1 of 1 cases failed"):
        mdpconform.assert_conforms(build_value_iteration(False), fixture=tmp_path, **CLAIMS)
    mdpconform.assert_conforms(build_value_iteration(), fixture=tmp_path, **CLAIMS)


LOOP_STACK_PATTERN = r"the solver was at test_testing.py:\d+ in run_infinite_loop"


def run_infinite_loop(P, gamma):
    while True:
        pass


@pytest.mark.parametrize(
    ("solve_table", "fork", "expected_pattern"),
    [
        (run_infinite_loop, True, LOOP_STACK_PATTERN),
        (run_infinite_loop, False, LOOP_STACK_PATTERN),
        (lambda P, gamma: time.sleep(1000), False, "timeout(?s:.*)in <lambda>"),
        (lambda P, gamma: ctypes.PyDLL(None).sleep(1000), True, "timeout"),  # holds the GIL
        (lambda P, gamma: print("final output") or os._exit(7), True, "crash(?s:.*)final output"),
        (lambda P, gamma: ctypes.string_at(0), True, "Segmentation fault(?s:.*)test_testing.py"),
        (lambda P, gamma: 1 / 0, True, "ZeroDivisionError"),
        (lambda P, gamma: np.zeros(len(P)), True, "must return \\(values, policy\\)"),
    ],
)
def test_timeouts_crashes_and_errors(solve_table, fork, expected_pattern):
    # A crash or an error must not race with a short timeout.
    expects_timeout = expected_pattern == LOOP_STACK_PATTERN or "timeout" in expected_pattern
    options = {"fork": fork, "timeout": 0.1 if expects_timeout else 60, "cases": 0}
    with pytest.raises(AssertionError, match=expected_pattern):
        mdpconform.assert_conforms(solve_table, only="degenerate/no-discount", **options, **CLAIMS)


def test_inconclusive_raises():
    with pytest.raises(AssertionError, match="not_converged"):
        mdpconform.assert_conforms(
            lambda P, gamma: ([0] * len(P), None, False), only="chain", **CLAIMS
        )


def test_invalid_keyword_errors():
    with pytest.raises(TypeError, match="mdpconform.measure"):
        mdpconform.assert_conforms(solve_dense, "dense")
    with pytest.raises(TypeError, match="epsilom"):
        mdpconform.assert_conforms(solve_dense, "dense", epsilom=1, **CLAIMS)
    with pytest.raises(TypeError, match="max_state is not"):
        mdpconform.assert_conforms(
            solve_dense, "dense", only="chain", accepts={"max_state": 9}, **CLAIMS
        )
    with pytest.raises(mdpconform.Error, match="^cases= must not be negative"):
        mdpconform.assert_conforms(solve_dense, "dense", cases=-1, **CLAIMS)
    with pytest.raises(mdpconform.Error, match="claims.values"):
        mdpconform.assert_conforms(solve_dense, "dense", values="roughly", policy="none")
