import collections
import functools
import io
import json

import mdpconform
import numpy as np
import pytest

REQUEST = {
    "id": 1,
    "op": "estimate",
    **{"gamma": 0.5, "lambda": 0.8, "n": 1, "rho_bar": 1.0, "c_bar": 1.0},
    **{"rewards": [[1.0], [2.0]], "values": [[4.0], [2.0]], "next_values": [[3.0], [6.0]]},
    **{"terminated": [[False], [False]], "truncated": [[True], [False]]},
    **{"ratios": [[1.0], [1.0]], "mask": [[True], [True]]},
}
ADVANTAGES, RETURNS = [[1.0], [2.0]], [[3.0], [4.0]]


def compute_gae(batch):
    advantages, advantage = np.zeros_like(batch.rewards), 0
    for t in reversed(range(len(advantages))):
        target = batch.rewards[t] + batch.gamma * ~batch.terminated[t] * batch.next_values[t]
        decay = batch.gamma * batch.lambda_ * ~batch.dones[t]
        advantages[t] = advantage = target - batch.values[t] + decay * advantage
    return advantages, advantages + batch.values


def get_reply(estimate, **keywords):
    reply_stream = io.StringIO()
    mdpconform.serve_estimator(estimate, streams=([json.dumps(REQUEST)], reply_stream), **keywords)
    return json.loads(reply_stream.getvalue())


def test_batch_attributes():
    batches = []
    get_reply(batches.append, precision="float32")
    batch = batches[0]
    assert (batch.gamma, batch.lambda_, batch.n) == (0.5, 0.8, 1)
    assert (batch.rewards.dtype, batch.mask.dtype) == (np.float32, bool)
    list_batch = batch.map_arrays(np.ndarray.tolist)
    assert list_batch.dones == [[True], [False]]
    assert list_batch.episode_starts == [[True], [True]]
    assert list_batch.last_values == [6.0]
    assert not np.shares_memory(batch.last_values, batch.next_values)


class TensorWithGradient:
    """Converts as a PyTorch tensor with requires_grad does."""

    def __init__(self, entries):
        self.tolist = lambda: entries

    def __array__(self, *args, **keywords):
        raise RuntimeError("Can't call numpy() on Tensor that requires grad")


@pytest.mark.parametrize(
    "result",
    [
        (np.array(ADVANTAGES), RETURNS),
        [TensorWithGradient(ADVANTAGES), [TensorWithGradient(row) for row in RETURNS]],
        {"returns": RETURNS, "advantages": ADVANTAGES, "deltas": None},
        collections.namedtuple("Output", "returns advantages")(RETURNS, ADVANTAGES),
        collections.namedtuple("Output", "vs advantages")(RETURNS, ADVANTAGES),
        collections.namedtuple("Output", "gae targets")(ADVANTAGES, RETURNS),
    ],
)
def test_result_forms(result):
    assert get_reply(lambda batch: result) == {
        "id": 1,
        "advantages": ADVANTAGES,
        "returns": RETURNS,
    }


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (None, "must return the pair"),
        ({"advantages": ADVANTAGES, "return": RETURNS}, "no 'returns', but has ['return']"),
        (
            collections.namedtuple("Output", "gae returns deltas")(ADVANTAGES, RETURNS, None),
            "no 'advantages', but has ['gae', 'deltas']",
        ),
        (np.array(ADVANTAGES), "but returned a ndarray"),
        ((None, np.zeros((2, 1, 1))), "returns has 3 axes"),
        (([[1.0], [2.0, 3.0]], None), "advantages is not an array of numbers"),
    ],
)
def test_invalid_result(result, message):
    assert message in get_reply(lambda batch: result)["message"]


@pytest.mark.parametrize(
    ("estimate", "keywords", "message"),
    [
        (compute_gae, {"lam": 0.9}, "lam is not a keyword"),
        (compute_gae, {"both_flags": "no"}, "expected True or False"),
        (compute_gae, {"n": 2.5}, "expected an integer"),
        (compute_gae, {"precision": np.float32}, "precision is"),
        (compute_gae, {"truncation": "ignore"}, 'truncation is "ignore"'),
        (compute_gae, {"lambda_": 95}, "lambda 95 is outside"),
        (compute_gae, {"n": 3}, "n applies only to the estimator n_step"),
        (lambda rewards, values: None, {}, "one argument, the batch"),
    ],
)
def test_invalid_arguments(estimate, keywords, message):
    with pytest.raises((TypeError, ValueError, mdpconform.Error), match=message):
        mdpconform.assert_estimator(estimate, **keywords)


def test_input_mutation():
    def estimate(batch):
        batch.rewards += batch.gamma * batch.truncated * ~batch.terminated * batch.next_values
        batch.terminated |= batch.truncated
        return compute_gae(batch)

    report = mdpconform.run_estimator(estimate, precision="float32")
    assert report, report
    assert 'truncation="bootstrap", both_flags=True, precision="float32"' in report.text


def test_exception_condition():
    def estimate(batch):
        1 / (batch.gamma * batch.lambda_)
        return compute_gae(batch)

    with pytest.raises(mdpconform.ConformanceError, match="The failure needs [γλ] = 0"):
        mdpconform.assert_estimator(estimate)


def collect_rollout(batch, reads_final_observation):
    """Overwrites batch with the outputs of a vector environment, and applies compute_gae."""
    envs = pytest.importorskip("mdpconform.collectors").make_vector_env(batch)
    observations, _ = envs.reset()
    for t in range(len(batch.rewards)):
        batch.values[t] = observations[:, 0]
        step = envs.step(np.zeros(envs.num_envs, dtype=int))
        observations, batch.rewards[t], batch.terminated[t], batch.truncated[t], info = step
        batch.next_values[t] = observations[:, 0]
        for column in np.flatnonzero(info.get("_final_obs", [])) if reads_final_observation else []:
            batch.next_values[t, column] = info["final_obs"][column][0]
    batch.dones = batch.terminated | batch.truncated
    return compute_gae(batch)


@pytest.mark.parametrize(
    ("layout", "reads_final_observation", "causes"),
    [
        ("stream", True, []),
        ("next_step", False, []),
        ("stream", False, ["bootstrap-from-reset"]),
    ],
)
def test_collector(layout, reads_final_observation, causes):
    pytest.importorskip("gymnasium")
    collect = functools.partial(collect_rollout, reads_final_observation=reads_final_observation)
    report = mdpconform.run_estimator(collect, layout=layout, cases=100, max_steps=20)
    assert [cause for finding in report.findings for cause in finding.causes] == causes
    assert bool(report) == (not causes), report


def test_replay_env_requires_reset():
    collectors = pytest.importorskip("mdpconform.collectors")

    def step_twice(batch):
        env = collectors.ReplayEnv(batch)
        assert env.reset()[0].tolist() == [4.0]
        assert env.step(0)[1:4] == (1.0, False, True)
        env.step(0)

    assert "called step without reset" in get_reply(step_twice)["message"]
