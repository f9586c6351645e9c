import copy
import dataclasses
import importlib
import json
import pathlib
import pickle
import re
import subprocess
import sys
import warnings

import gymnasium
import mdpconform
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

rng = np.random.default_rng(0)
P, R = rng.dirichlet(np.ones(5), (5, 3)), rng.normal(size=(5, 3))
POLICY, START, GAMMA = rng.dirichlet(np.ones(3), 5), rng.dirichlet(np.ones(5)), 0.9

# Each move costs 1. At γ = 0.5 the optimal values are −1 in (0, 1), and −1.5 in (0, 0).
GRID = {
    (0, 1): {"west": [(1.0, (0, 0), -1, False)], "south": [(1.0, (1, 1), -1, False)]},
    (0, 0): {"east": [(1.0, (0, 1), -1, False)]},
    (1, 1): {},
}


def evaluate_by_linear_system(p, r, policy, start, gamma):
    inverse = np.linalg.inv(np.eye(len(p)) - gamma * np.einsum("sa,sat->st", policy, p))
    values = inverse @ (policy * r).sum(axis=1)
    q = r + gamma * p @ values
    occupancy = (1 - gamma) * (start @ inverse)[:, None] * policy
    return {"values": values, "q": q, "advantage": q - values[:, None], "occupancy": occupancy}


def assert_within_bounds(result, expected_fields):
    assert result.error_bound <= 1e-6
    for key, expected in expected_fields.items():
        assert result.error_bounds[key] <= result.error_bound
        tolerance = result.error_bounds[key] + 1e-13  # the error of the expected values
        np.testing.assert_allclose(getattr(result, key), expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("start", [START, list(START), dict(reversed(list(enumerate(START))))])
def test_evaluate(start):
    result = mdpconform.evaluate((P, R), POLICY, gamma=GAMMA, start=start)
    expected = evaluate_by_linear_system(P, R, POLICY, START, GAMMA)
    assert_within_bounds(result, expected)
    assert result.start_value == pytest.approx(START @ expected["values"], abs=1e-6)
    assert result.q[1][2] == result.q[1, 2] == np.asarray(result.q)[1, 2]
    options = {"gamma": GAMMA, "evaluated_policy": POLICY}
    assert mdpconform.check((P, R), values=result.values, q=result.q, **options)
    assert mdpconform.check((P, R), values=expected["values"] + 1e-4, **options).verdict == "fail"


def test_frozen_lake_advantage():
    env = gymnasium.make("FrozenLake-v1")
    p, r, policy = np.zeros((16, 4, 16)), np.zeros((16, 4)), np.full((16, 4), 0.25)
    for s, a in np.ndindex(16, 4):
        for probability, next_state, reward, terminated in env.unwrapped.P[s][a]:
            p[s, a, next_state] += probability * (not terminated)
            r[s, a] += probability * reward
    expected = evaluate_by_linear_system(p, r, policy, np.eye(16)[0], 0.99)
    assert_within_bounds(mdpconform.evaluate(env, policy, gamma=0.99), expected)

    undiscounted_result = mdpconform.evaluate(env, policy, gamma=1)
    expected = evaluate_by_linear_system(p, r, policy, np.eye(16)[0], 1)
    assert_within_bounds(undiscounted_result, {"advantage": expected["advantage"]})
    with pytest.raises(mdpconform.Error, match="no occupancy.*discount below 1"):
        undiscounted_result.occupancy  # noqa: B018


def test_missing_start():
    result = mdpconform.evaluate((P, R), POLICY, GAMMA)
    assert result.start_value is None
    expected = evaluate_by_linear_system(P, R, POLICY, np.full(5, 0.2), GAMMA)
    with pytest.warns(UserWarning, match="uniform"):
        assert_within_bounds(result, expected)
    for start, message in [(True, "no start"), (7, "not a state"), ({0: 0.5}, "sum to 0.5")]:
        with pytest.raises(mdpconform.Error, match=message):
            mdpconform.solve((P, R), GAMMA, start=start)


def test_check_from_distribution():
    # The policy has the suboptimality gap 2 in state 1, and none in state 0.
    table = [[[(1.0, s, 1, False)], [(1.0, s, 0, False)]] for s in range(2)]
    assert mdpconform.check(table, 0.5, policy=[0, 1], start={0: 1.0})
    result = mdpconform.check(table, 0.5, policy=[0, 1], start=np.array([0.75, 0.25]))
    assert result.verdict == "fail"
    assert result.measured["policy"]["error"] == pytest.approx(0.5)


def test_costs_and_names(tmp_path):
    path = tmp_path / "model.csv"
    path.write_text("state,action,next,p,cost\nx,stay,x,1,2\nx,go,y,1,1\ny,stay,y,1,0.5\n")
    result = mdpconform.evaluate(path, {"x": "stay", "y": "stay"}, 0.5, start="x")
    assert_within_bounds(result, {"values": [4, 1], "advantage": [[0, -2.5], [0, np.inf]]})
    assert result.q["x"]["go"] == result.q["x", "go"] == pytest.approx(1.5)
    solution = mdpconform.solve(path, 0.5, horizon=1, terminal_values={"y": 8})
    assert solution.values == pytest.approx([2, 4.5])
    assert (solution.policy, solution.policy["x"]) == ([0, 0], "stay")


@pytest.fixture
def markov():
    """An import at collection would load Numba, after which no test of any file would fork."""
    return importlib.import_module("quantecon.markov")


@pytest.mark.parametrize("gamma", [0.9, 1])
@pytest.mark.filterwarnings("ignore:infinite horizon")
def test_horizon(gamma, markov):
    terminal_values = np.array([9.0, 0, 0, -9, 0])
    values, policies = markov.backward_induction(markov.DiscreteDP(R, P, gamma), 6, terminal_values)
    result = mdpconform.solve((P, R), gamma, horizon=6, terminal_values=terminal_values)
    assert_within_bounds(result, {"values": values[0], "q": R + gamma * P @ values[1]})
    assert result.policies == policies.tolist()
    assert result.policies[0] == result.policy != result.policies[-1]
    assert mdpconform.solve((P, R), gamma, horizon=0).values == [0] * 5
    with pytest.raises(mdpconform.Error, match="terminal_values= requires horizon="):
        mdpconform.solve((P, R), gamma, terminal_values=terminal_values)


@pytest.mark.parametrize("matrix_type", [None, np.array, scipy.sparse.csr_array])
def test_discrete_dp(matrix_type, markov):
    rewards = R.copy()
    rewards[0, 1] = rewards[3, 2] = rewards[4, 0] = -np.inf
    problem = markov.DiscreteDP(rewards, P, GAMMA)
    expected = problem.solve("policy_iteration")
    if matrix_type:  # the pair (0, 1) is omitted, and two pairs have the reward −inf
        s, a = np.divmod(rng.permutation([0, *range(2, 15)]), 3)
        problem = markov.DiscreteDP(rewards[s, a], matrix_type(P[s, a]), GAMMA, s, a)
    result = mdpconform.solve(problem)
    assert_within_bounds(result, {"values": expected.v, "q": rewards + GAMMA * P @ expected.v})
    assert result.policy == expected.sigma.tolist()
    with pytest.warns(UserWarning, match="discount 0 overrides"):
        assert mdpconform.solve(problem, gamma=0).values == pytest.approx(rewards.max(axis=1))


def test_discrete_dp_empty_row(markov):
    problem = markov.DiscreteDP([1, 2], scipy.sparse.csr_array([[1], [0]]), GAMMA, [0, 0], [0, 1])
    with pytest.raises(mdpconform.Error, match="state 0 and action 1 has no transition"):
        mdpconform.solve(problem)


@pytest.mark.parametrize("options", [{"gamma": 0.5}, {"gamma": 1, "objective": "must_end"}])
def test_labelled_table(options):
    result = mdpconform.solve(GRID, **options)
    values = {(0, 1): -1, (0, 0): -1 - options["gamma"], (1, 1): 0}
    assert result.values == pytest.approx(values)
    assert np.asarray(result.values) == pytest.approx(list(values.values()))
    assert result.policy == {(0, 1): "south", (0, 0): "east", (1, 1): None}
    assert result.q[0, 1]["south"] == result.q[(0, 1), "south"] == pytest.approx(-1)
    assert result.q[0, 0]["west"] == -np.inf
    assert mdpconform.check(GRID, values=result.values, policy=result.policy, q=result.q, **options)
    assert mdpconform.check(GRID, values=pd.Series(values).sort_index(), **options)
    assert mdpconform.check(GRID, policy={(0, 1): "south"}, start=(0, 1), **options)
    del values[1, 1]
    assert mdpconform.check(GRID, values=values, **options)
    values[0, 0], values[0, 1] = values[0, 1], values[0, 0]
    assert mdpconform.check(GRID, values=values, **options).verdict == "fail"


def test_labelled_policy_and_start():
    policy = {(0, 0): "east", (np.int64(0), 1): {"west": 0.5, "south": 0.5}}
    result = mdpconform.evaluate(GRID, policy, 0.5, start={(0, 1): 1})
    # V(0, 1) = −1 + V(0, 0)/4 and V(0, 0) = −1 + V(0, 1)/2. A return to (0, 1) has the weight 1/8.
    assert result.start_value == pytest.approx(-10 / 7, abs=1e-6)
    assert result.occupancy[0, 1]["south"] == pytest.approx(0.5 * 8 / 7 * 0.5, abs=1e-6)


def test_integer_labels_are_not_indices():
    table = {s: {a: [(1.0, s, a * s, False)] for a in (1, -1, 0)} for s in (2, 1, -1)}
    result = mdpconform.solve(table, 0.5)
    assert result.values == pytest.approx({-1: 2, 1: 2, 2: 4})
    assert result.policy == {-1: -1, 1: 1, 2: 1}
    assert mdpconform.evaluate(table, {-1: 0, 1: 1, 2: 1}, 0.5).values[2] == pytest.approx(4)
    assert mdpconform.check(table, 0.5, policy=result.policy, q=result.q)
    with pytest.raises(mdpconform.Error, match="actions_by"):
        mdpconform.evaluate(table, np.array([0, 1, 1]), 0.5)


def test_terminal_states():
    table = [[[(1.0, 1, 3, False)], [(1.0, 0, 1, False)]], []]
    result = mdpconform.solve(table, 0.5)
    assert (result.values, result.policy) == (pytest.approx([3, 0]), [0, None])
    with pytest.raises(mdpconform.Error, match="terminal_values has 5 for 1"):
        mdpconform.solve(table, 0.5, horizon=2, terminal_values=[0, 5])
    assert mdpconform.solve({"a": {0: [(1.0, "end", 3, True)]}}, 1).values == {"a": 3, "end": 0}


def test_invalid_labels():
    for table, message in [
        ({"a": {0: [(1.0, "A", 0, False)]}}, "next state 'A', which is not in the table"),
        ({"a": {0: [(1.0, "a", 0)]}}, r"P\['a'\]\[0\] is"),
        ({-1: {0: [(1.0, -1, 0, False)]}, "-1": {}}, "have the text '-1'"),
    ]:
        with pytest.raises(mdpconform.Error, match=message):
            mdpconform.solve(table, 0.5)
    for arguments, message in [
        ({"values": {(0, 1): 0, (0, 0): 0, (5, 5): 0}}, r"\(5, 5\)\" is not a state"),
        ({"policy": {(0, 1): "up", (0, 0): "east"}}, '"up" is not an action'),
        ({"values": np.zeros((2, 2))}, "pass a dict by state"),
        ({"values": [0, 0, 0], "start": (1, 0)}, "not a state"),
    ]:
        with pytest.raises(mdpconform.Error, match=message):
            mdpconform.check(GRID, 0.5, **arguments)


def test_mixed_precision_within_field():
    table = [[[(1.0, s, 1000, False)]] for s in range(2)]
    assert mdpconform.check(table, 0.99, values=[np.float32(1e5), np.float32(99_999.9)])
    mixed_values = [np.float32(1e5), 99_999.9]
    assert mdpconform.check(table, 0.99, values=mixed_values).verdict == "inconclusive"
    assert mdpconform.check(table, 0.99, values=mixed_values, precision="float32")


def test_result_is_plain_data():
    result = mdpconform.solve((P, R), GAMMA)
    assert json.loads(json.dumps(dataclasses.asdict(result))).keys() == {
        "values",
        "policy",
        "error_bound",
    }
    for original in (result, mdpconform.solve(GRID, 0.5)):
        for clone in (pickle.loads(pickle.dumps(original)), copy.deepcopy(original)):
            assert (clone, clone.q) == (original, original.q)
    assert np.shares_memory(result.q, result.q)
    with pytest.raises(TypeError, match="np.asarray"):
        result.q[:, 0]


def test_solve_without_q():
    with pytest.raises(mdpconform.Error, match="q=False"):
        mdpconform.solve((P, R), GAMMA, q=False).q  # noqa: B018


def test_html_escapes_names():
    table = {"<b>": {"a&b": [(1.0, "<b>", 1, False)]}}
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        solution_html = mdpconform.solve(table, 0.5)._repr_html_()
        evaluation_html = mdpconform.evaluate(table, ["a&b"], 0.5)._repr_html_()
    assert "<td>&lt;b&gt;</td><td>2</td><td>a&amp;b</td>" in solution_html
    assert "<th>advantage of a&amp;b</th>" in evaluation_html


def test_documented_examples():
    page = pathlib.Path(__file__).parents[3] / "docs" / "python-models.md"
    examples = re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    variables = {}
    exec("".join(examples), variables)
    assert variables["advantage"].shape == (16, 4)
    assert variables["advantage"].mean(axis=1) == pytest.approx(0, abs=1e-6)


def test_failed_assertion_output(tmp_path):
    path = tmp_path / "test_answer.py"
    path.write_text(
        "import sys\nsys.modules['numpy'] = None\nimport mdpconform\n"
        "def test_answer():\n"
        "    table = [[[(1.0, 0, 1, False)]]]\n"
        "    assert mdpconform.evaluate(table, [0], 0.5).q[0][0] > 1.9\n"
        "    assert mdpconform.check(table, 0.5, values=[3])\n"
    )
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", path]
    output = subprocess.run(command, capture_output=True, encoding="utf-8").stdout
    assert output.count("FAIL  wrong_values\n  The value of state 0: actual 3") == 1
    assert output.count("actual 3") == 1


def test_finite_horizon_evaluation():
    # Action a leads to state a, and has the reward a.
    model = np.array([np.eye(2)] * 2), np.array([[0.0, 1.0]] * 2)
    keywords = {"gamma": 1, "order": "SAS", "horizon": 3, "start": 0}
    result = mdpconform.evaluate(model, [1, 0], **keywords)
    assert result.values == pytest.approx([2, 1])
    assert result.occupancy == pytest.approx(np.array([[0, 2], [1, 0]]))
    policies = np.eye(2)[[[0, 0], [1, 1], [1, 1]]]
    for policy in (policies, list(policies), policies.tolist()):
        result = mdpconform.evaluate(model, policy, **keywords)
        assert result.occupancy == pytest.approx(np.array([[1, 1], [0, 1]]))
    with pytest.raises(mdpconform.Error, match="policy has 2 steps for a horizon of 3"):
        mdpconform.evaluate(model, policies[:2], **keywords)
    soft_result = mdpconform.evaluate(model, np.full((2, 2), 0.5), temperature=2, **keywords)
    assert soft_result.values == pytest.approx([3 * (0.5 + 2 * np.log(2))] * 2)
