import mdpconform
import numpy as np
import pytest
import solvers

OPTIONS = {"profile": "quick", "cases": 40}


def select_solver(op, form):
    claims, table_solver, dense_solver = solvers.SOLVERS_BY_OP[op]
    keywords = {"op": op, "accepts": {"gamma_max": 0.9}, **claims, **OPTIONS}
    return table_solver if form == "table" else dense_solver, keywords


@pytest.mark.parametrize("form", ["table", "dense"])
@pytest.mark.parametrize("op", solvers.SOLVERS_BY_OP)
def test_correct_solver(op, form):
    solve, keywords = select_solver(op, form)
    report = mdpconform.run(solve, form, **keywords)
    assert report
    assert report.counts["pass"] >= 10


@pytest.mark.parametrize("form", ["table", "dense"])
@pytest.mark.parametrize("op", solvers.SOLVERS_BY_OP)
def test_faulty_solver(op, form):
    solve, keywords = select_solver(op, form)
    faulty_solver, expected_cause = solvers.square_discount(solve), "discount"
    if op == "occupancy":
        faulty_solver, expected_cause = solvers.scale_occupancy(solve), "scaled"
    if op == "lp":  # the discount is diagnosed from the values
        faulty_solver = solvers.drop_occupancy(faulty_solver)
    report = mdpconform.run(faulty_solver, form, **keywords)
    assert report.verdict == "fail"
    assert {cause for finding in report.findings for cause in finding.causes} == {expected_cause}


def test_terminal_values():
    def induct(P, horizon, values, gamma):
        for _ in range(horizon):
            values = solvers.back_up_table(P, values, gamma)
        return values

    keywords = {"op": "finite_horizon", "accepts": {"terminal_values": True}, **OPTIONS}
    assert mdpconform.run(induct, **keywords)
    report = mdpconform.run(lambda P, h, _, gamma: solvers.induct_table(P, h, gamma), **keywords)
    assert report.verdict == "fail"
    assert any(report.findings[0].example["terminal_values"])


def test_deterministic_policy_input():
    def evaluate(P, R, actions, gamma):
        return solvers.evaluate_dense(P, R, np.eye(R.shape[1])[actions], gamma)

    keywords = {"op": "evaluate", "values": "exact", "accepts": {"stochastic_policies": False}}
    assert mdpconform.run(evaluate, "dense", **keywords, **OPTIONS)


@pytest.mark.parametrize(("shape", "is_stochastic"), [("stationary", True), ("per_step", False)])
def test_policy_shape(shape, is_stochastic):
    def count_visits(P, R, policy, start, horizon, gamma):
        matrices = policy if is_stochastic else np.eye(R.shape[1])[policy]
        assert matrices.shape == (R.shape if shape == "stationary" else (horizon, *R.shape))
        return solvers.count_dense_visits(P, R, matrices, start, horizon, gamma)

    keywords = {"op": "finite_horizon_occupancy", **OPTIONS, "cases": 200}
    accepts = {"stochastic_policies": is_stochastic}
    report = mdpconform.run(count_visits, "dense", accepts=accepts, **keywords)
    assert {cause for finding in report.findings for cause in finding.causes} == {"policy-shape"}
    assert f'accepts={{"policy_shape": "{shape}"}}' in report.text
    accepts["policy_shape"] = shape
    assert mdpconform.run(count_visits, "dense", accepts=accepts, **keywords)


@pytest.mark.parametrize("op", solvers.SOLVERS_BY_OP)
def test_measured_claims_pass(op):
    solve, _ = select_solver(op, "dense")
    accepts = {"max_states": 4, "gamma_max": 0.5}
    keywords = mdpconform.measure(solve, "dense", op=op, accepts=accepts, cases=10)
    assert keywords["values"] == ("epsilon" if op == "solve" else "exact")
    assert mdpconform.run(solve, "dense", seed=9, **keywords, **OPTIONS)


@pytest.mark.parametrize("op", ["solve", "evaluate", "backup", "occupancy"])
def test_user_models(op):
    gymnasium = pytest.importorskip("gymnasium")
    solve, keywords = select_solver(op, "table")
    keywords |= {"models": [gymnasium.make("FrozenLake-v1")], "gamma": 0.9, "only": "models"}
    assert mdpconform.run(solve, **keywords).counts["pass"] == 1
    assert mdpconform.run(solvers.square_discount(solve), **keywords).verdict == "fail"


def test_excluded_user_model():
    solve, keywords = select_solver("solve", "dense")
    model = np.full((2, 2, 2), 0.5), np.eye(2)
    report = mdpconform.run(solve, "dense", models=[model], gamma=0.95, **keywords)
    assert report.verdict == "inconclusive"
    assert "gamma 0.95 is outside accepts" in report.text
    with pytest.raises(mdpconform.Error, match=r"models\[0\].*gamma="):
        mdpconform.run(solve, "dense", models=[model], **keywords)
    with pytest.raises(TypeError, match="gamma requires models"):
        mdpconform.run(solve, "dense", gamma=0.9, **keywords)


def test_reversed_result_has_no_other_cause():
    solve, keywords = select_solver("solve", "table")
    report = mdpconform.run(
        lambda *arguments: solve(*arguments)[::-1], **keywords | {"policy": "none"}
    )
    [finding] = report.findings
    assert (finding.kind, finding.causes) == ("error", [])
    assert "looks like (policy, values)" in finding.message


def evaluate_masked_table(P, policy, gamma):
    p, r = solvers.convert_table(P)
    rewards = (policy * np.where(policy > 0, r, 0)).sum(axis=1)
    return np.linalg.solve(np.eye(len(P)) - gamma * np.einsum("sa,sat->st", policy, p), rewards)


def improve_masked_table(P, values, gamma):
    p, r = solvers.convert_table(P)
    return np.eye(r.shape[1])[(r + gamma * p @ values).argmax(axis=1)]


@pytest.mark.parametrize(
    ("op", "function"), [("evaluate", evaluate_masked_table), ("greedy", improve_masked_table)]
)
def test_action_unavailable_in_every_state(op, function):
    R = np.array([[1.0, 2.0, -np.inf], [-np.inf, 3.0, -np.inf]])
    mdpconform.assert_conforms(
        function,
        op=op,
        values="exact",
        accepts={"unavailable_actions": True},
        models=[(np.full((2, 3, 2), 0.5), R)],
        gamma=0.5,
        only="models",
    )


def test_measured_visitation_precision():
    def count_visits(*arguments):
        return solvers.count_dense_visits(*arguments).astype(np.float32)

    keywords = {"op": "finite_horizon_occupancy", "accepts": {"max_states": 4}, "cases": 10}
    assert mdpconform.measure(count_visits, "dense", **keywords)["precision"] == "float32"


@pytest.mark.parametrize(("action_count", "expected"), [(2, "fail"), (1001, "inconclusive")])
def test_memory_error(action_count, expected):
    def improve_policy(P, R, values, gamma):
        raise MemoryError

    model = (np.ones((1, action_count, 1)), np.arange(float(action_count))[None])
    report = mdpconform.run(
        improve_policy, "dense", op="greedy", models=[model], gamma=0.5, only="models"
    )
    assert report.verdict == expected
    assert "MemoryError" in report.text
