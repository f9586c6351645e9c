import math
import pickle

import mdpconform
import numpy as np
import pytest

# One state with the rewards 0 and ln 3. At τ = 1 the policy is (1/4, 3/4), and a step earns ln 4.
BANDIT = (np.ones((1, 2, 1)), np.array([[0.0, math.log(3)]]))
SOFT_OPTIONS = {"gamma": 0.5, "temperature": 1.0}
CLAIMS = {"values": "epsilon", "policy": "epsilon", "epsilon": 1e-6}
RUN_OPTIONS = {"profile": "quick", "cases": 30}


def compute_backup(P, R, values, gamma, temperature):
    q = R + gamma * P @ values
    weights = np.exp((q - q.max(axis=1, keepdims=True)) / temperature)
    sums = weights.sum(axis=1)
    return q.max(axis=1) + temperature * np.log(sums), weights / sums[:, None]


def evaluate_policy(P, R, policy, gamma, temperature):
    rewards = (policy * (R - temperature * np.log(np.where(policy > 0, policy, 1)))).sum(axis=1)
    return np.linalg.solve(np.eye(len(R)) - gamma * np.einsum("sa,sat->st", policy, P), rewards)


def iterate_policies(P, R, gamma, temperature):
    values = np.zeros(len(R))
    for _ in range(30):
        policy = compute_backup(P, R, values, gamma, temperature)[1]
        values = evaluate_policy(P, R, policy, gamma, temperature)
    return values, policy


def solve_finite_horizon(P, R, horizon, gamma, temperature):
    values, policies = np.zeros(len(R)), []
    for _ in range(horizon):
        values, policy = compute_backup(P, R, values, gamma, temperature)
        policies.insert(0, policy)
    return values, policies


def test_solve_soft():
    solution = mdpconform.solve(BANDIT, **SOFT_OPTIONS)
    assert solution.values == pytest.approx([2 * math.log(4)], abs=solution.error_bound)
    assert np.asarray(solution.policy) == pytest.approx(np.array([[0.25, 0.75]]))
    assert solution.q[0] == pytest.approx([math.log(4), math.log(12)], abs=1e-6)
    assert "policy=[[0.2" in repr(pickle.loads(pickle.dumps(solution)))
    assert "<th>probability of 1</th>" in solution._repr_html_()
    assert "temperature 1 (entropy)" in solution._repr_html_()
    solution = mdpconform.solve(BANDIT, regularizer="kl_uniform", start=0, **SOFT_OPTIONS)
    assert solution.values == pytest.approx([2 * math.log(2)], abs=1e-6)
    assert solution.occupancy[0] == pytest.approx([0.25, 0.75], abs=1e-6)
    assert mdpconform.solve(BANDIT, 0.5, temperature=0).policy == [1]
    with pytest.raises(mdpconform.Error, match="set temperature="):
        mdpconform.solve(BANDIT, 0.5, regularizer="entropy")
    with pytest.raises(mdpconform.Error, match="temperature is nan"):
        mdpconform.solve(BANDIT, 0.5, temperature=math.nan)


def test_solve_soft_horizon():
    solution = mdpconform.solve(BANDIT, 1, temperature=1, horizon=3)
    assert solution.values == pytest.approx([3 * math.log(4)])
    assert np.asarray(solution.policies) == pytest.approx(np.array([[[0.25, 0.75]]] * 3))
    assert solution.policies[-1][0] == pytest.approx(solution.policy[0])
    assert mdpconform.solve(BANDIT, 1, temperature=1, horizon=0).policy is None


@pytest.mark.parametrize("temperature", [0, 1])
@pytest.mark.parametrize("states", [(0, 1), ("s", "terminal")])
def test_evaluate_solution_policies(states, temperature):
    # The optimal actions by step, [[0, 0], [1, 0]], have the shape of a policy matrix.
    state, terminal_state = states
    table = {
        state: {0: [(1, state, 1, False)], 1: [(1, terminal_state, 2, False)]},
        terminal_state: {},
    }
    keywords = {"gamma": 1, "horizon": 2, "temperature": temperature}
    policies = mdpconform.solve(table, **keywords).policies
    expected = math.log(math.e**2 * (2 + math.e)) if temperature else 3
    for policy in (policies, list(policies), np.asarray(policies)) if temperature else (policies,):
        values = mdpconform.evaluate(table, policy, start=state, **keywords).values
        assert values[state] == pytest.approx(expected)


def test_evaluate_and_check_soft():
    uniform_value = math.log(3) + 2 * math.log(2)
    evaluation = mdpconform.evaluate(BANDIT, [[0.5, 0.5]], start=0, **SOFT_OPTIONS)
    assert evaluation.values == pytest.approx([uniform_value], abs=1e-6)
    assert mdpconform.check(BANDIT, q=evaluation.q, evaluated_policy=[[0.5, 0.5]], **SOFT_OPTIONS)
    assert mdpconform.check(BANDIT, values=[2 * math.log(4)], policy=[[0.25, 0.75]], **SOFT_OPTIONS)
    verdict = mdpconform.check(BANDIT, policy=np.array([[0.5, 0.5]]), **SOFT_OPTIONS)
    assert verdict.verdict == "fail"
    gap = 2 * math.log(4) - uniform_value
    assert verdict.measured["policy"]["error"] == pytest.approx(gap, abs=1e-6)


def test_check_float32_policy():
    policy = iterate_policies(*BANDIT, 0.5, 700.0)[1].astype(np.float32)
    assert mdpconform.check(BANDIT, 0.5, temperature=700, policy=policy)


def test_state_without_actions_has_no_entropy():
    table = {
        "s": {"a": [(1, "terminal", 0, False)], "b": [(1, "terminal", math.log(3), False)]},
        "terminal": {},
    }
    solution = mdpconform.solve(table, **SOFT_OPTIONS)
    assert solution.values == pytest.approx({"s": math.log(4), "terminal": 0}, abs=1e-6)
    assert solution.policy["s"] == pytest.approx({"a": 0.25, "b": 0.75})
    assert solution.values["terminal"] == 0
    assert solution.policy["terminal"] == {"a": 0, "b": 0}
    assert mdpconform.check(table, values=solution.values, policy=solution.policy, **SOFT_OPTIONS)
    assert mdpconform.check(table, policy={"s": {"a": 0.25, "b": 0.75}}, **SOFT_OPTIONS)
    assert mdpconform.check(table, policy=np.array([[0.25, 0.75], [0.5, 0.5]]), **SOFT_OPTIONS)


@pytest.mark.parametrize(
    "op, function",
    [
        ("solve", iterate_policies),
        ("evaluate", evaluate_policy),
        ("backup", lambda *arguments: compute_backup(*arguments)[0]),
        ("greedy", lambda *arguments: compute_backup(*arguments)[1].tolist()),
        ("finite_horizon", solve_finite_horizon),
    ],
)
def test_soft_signatures(op, function):
    accepts = {"regularizer": "entropy"}
    keywords = {"models": [BANDIT], **SOFT_OPTIONS, **CLAIMS, **RUN_OPTIONS}
    mdpconform.assert_conforms(function, "dense", op=op, accepts=accepts, **keywords)


def test_soft_counterexample():
    accepts = {"regularizer": "kl_uniform"}
    report = mdpconform.run(iterate_policies, "dense", accepts=accepts, **CLAIMS, **RUN_OPTIONS)
    assert report.verdict == "fail"
    assert "(kl_uniform)" in report.text
    literal = report.text.split("Python: ")[1].splitlines()[0]
    exec(literal, arguments := {})
    assert arguments["temperature"] > 0
    assert arguments["regularizer"] == "kl_uniform"


def test_temperature_requires_regularizer():
    with pytest.raises(TypeError, match="temperature requires accepts"):
        mdpconform.run(iterate_policies, "dense", models=[BANDIT], **SOFT_OPTIONS, **CLAIMS)
    with pytest.raises(TypeError, match="temperature is True, expected a number"):
        mdpconform.run(iterate_policies, "dense", models=[BANDIT], temperature=True, **CLAIMS)
    with pytest.raises(TypeError, match="temperature requires models"):
        mdpconform.run(iterate_policies, "dense", temperature=1, **CLAIMS)


def test_undeclared_regularizer_hint():
    report = mdpconform.run(iterate_policies, "dense", **CLAIMS, **RUN_OPTIONS)
    assert 'declare accepts={"regularizer": "entropy"}' in report.findings[0].message
