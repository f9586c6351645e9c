import mdpconform
import numpy as np
import pytest

CYCLE = (np.array([[[0.0, 1.0]], [[1.0, 0.0]]]), np.array([[1.0], [0.0]]))


def iterate_relative_values(P, R, step_size, max_sweep_count=10_000):
    bias = np.zeros(len(R))
    for _ in range(max_sweep_count):
        q = R + P @ bias
        residual = q.max(axis=1) - bias
        if np.ptp(residual) <= 1e-4:
            break
        bias += step_size * residual - bias[0]
    return residual.min(), q.argmax(axis=1)


def run_iteration(step_size):
    return mdpconform.run(
        lambda P, R: iterate_relative_values(P, R, step_size),
        "dense",
        values="residual",
        policy="residual",
        epsilon=1e-4,
        accepts={"criterion": "average", "periodic": True},
        profile="quick",
        cases=40,
    )


def test_solve_and_check_average():
    solution = mdpconform.solve(CYCLE, criterion="average")
    assert solution.gain == pytest.approx([0.5, 0.5], abs=1e-6)
    assert solution.bias == pytest.approx([0.25, -0.25], abs=1e-5)
    with pytest.raises(mdpconform.Error, match="average criterion"):
        _ = solution.q
    assert mdpconform.evaluate(CYCLE, [0, 0], criterion="average").gain == solution.gain
    assert mdpconform.check(CYCLE, criterion="average", gain=0.5, bias=np.array([0.5, 0.0]))
    assert not mdpconform.check(CYCLE, criterion="average", gain=0.5, bias=[1.0, 0.0])
    assert not mdpconform.check(CYCLE, criterion="average", gain=1.0)


def test_periodic_chain_requires_damping():
    assert run_iteration(0.5)
    assert list(run_iteration(1.0).findings[0].causes) == ["periodic"]


def test_measure_finds_claims_and_class():
    def solve(P, R):
        return iterate_relative_values(P, R, 0.5, max_sweep_count=200_000)

    keywords = mdpconform.measure(
        solve, "dense", accepts={"criterion": "average", "max_states": 10}, cases=40
    )
    assert 1e-4 <= keywords["epsilon"] <= 4e-4
    assert keywords["accepts"]["chain_structure"] == "weakly_communicating"
    assert keywords["accepts"]["periodic"]
    assert "gamma_max" not in keywords["accepts"]
    assert mdpconform.run(solve, "dense", **keywords, cases=40)
