import collections

import gymnasium
import mdpconform
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from gymnasium.envs.toy_text import FrozenLakeEnv

# In state 0, action 1 has reward 0 and leads to reward 2 per step: at γ = 0.5 its value is 2.
# The self-loop of action 0 in state 0 has the value 1.
P = np.array([[[1, 0], [0, 1], [1, 0]], [[0, 1], [0, 1], [0, 1]]], dtype=float)
R = np.array([[0.5, 0, 0], [2, 1, 1]])
TABLE = {s: {a: [(1.0, P[s, a].argmax(), R[s, a], False)] for a in range(3)} for s in np.arange(2)}


@pytest.mark.parametrize(
    "model",
    [
        (P, R),
        (P.tolist(), R.tolist()),
        (P.transpose(1, 0, 2), R),
        (P.transpose(0, 2, 1), R),
        (scipy.sparse.csc_array(P.reshape(6, 2)), R),
        ([scipy.sparse.csr_array(P[:, a]) for a in range(3)], R),
        TABLE,
        [list(actions.values()) for actions in TABLE.values()],
    ],
)
def test_model_types(model):
    solution = mdpconform.solve(model, gamma=0.5)
    assert solution.values == pytest.approx([2, 4], abs=solution.error_bound)
    assert solution.error_bound <= 1e-6
    assert solution.policy == [1, 0]
    assert mdpconform.check(model, gamma=0.5, values=[2, 4], policy={1: 0, 0: 1})
    assert not mdpconform.check(model, gamma=0.5, values=np.array([2, 4.1]))


def test_large_table_termination():
    state_count = 6000
    rows = [[(0.5, s - 1, -1, s == 1), (0.5, s - 1, -3, s == 1)] for s in range(1, state_count)]
    table = [[row] for row in [[(1.0, 0, 5, True)], *rows]]
    assert mdpconform.solve(table, gamma=1).values[:4] == pytest.approx([5, -2, -4, -6])


def run_q_learning(env, episode_count):
    rng, q = np.random.default_rng(0), collections.defaultdict(lambda: np.zeros(4))
    for _ in range(episode_count):
        (s, _), terminated = env.reset(), False
        while not terminated:
            a = rng.integers(4) if rng.random() < 0.1 else q[s].argmax()
            next_state, reward, terminated, _, _ = env.step(a)
            q[s][a] += 0.5 * (reward + (0 if terminated else q[next_state].max()) - q[s][a])
            s = next_state
    return q


@pytest.mark.filterwarnings("ignore:.*(latest versioned|lacks)")
def test_cliff_walking():
    env = gymnasium.make("CliffWalking")
    assert mdpconform.solve(env, gamma=1).values[36] == pytest.approx(-13, abs=1e-6)
    q = run_q_learning(env, 500)
    assert mdpconform.check(env, gamma=1, q=q, start=True)
    assert mdpconform.check(env, gamma=1, q=np.array([q[s] for s in range(48)]), start=36)
    all_states_result = mdpconform.check(env, gamma=1, q=q)
    assert all_states_result.verdict == "fail"
    assert "start=True" in all_states_result.text
    undertrained_result = mdpconform.check(env, gamma=0.99, q=run_q_learning(env, 3), start=True)
    assert undertrained_result.verdict == "fail"
    assert undertrained_result.measured["policy"]["error"] > 1


def test_invalid_input_errors():
    with pytest.raises(mdpconform.Error, match="^the model: .*gamma=") as exception_info:
        mdpconform.solve((P, R))
    assert (exception_info.value.kind, exception_info.value.options) == (
        "invalid_model",
        ("gamma",),
    )
    with pytest.raises(mdpconform.Error, match="^the answer: "):
        mdpconform.check((P, R), 0.5, values={"unknown": 1})
    with pytest.raises(mdpconform.Error, match='order="SAS"'):
        mdpconform.solve((P[:, :2], R[:, :2]), gamma=0.5)
    with pytest.raises(mdpconform.Error, match="CartPoleEnv is not a model"):
        mdpconform.solve(gymnasium.make("CartPole-v1"), gamma=0.5)


def test_numpy_scalar_options():
    table = [[[(1.0, 0, 1, False)]]]
    assert mdpconform.check(table, np.float32(0.9), values=[10], epsilon=1e-9, start=np.int64(0))


def test_notes_are_warnings(tmp_path):
    path = tmp_path / "model.json"
    path.write_text('{"gamma": 0.9, "P": [[[1]]], "R": [[1]]}')
    with pytest.warns(UserWarning, match="discount 0.5") as caught_warnings:
        assert mdpconform.solve(path, 0.5).values == pytest.approx([2])
    assert caught_warnings[0].filename == __file__


Q = np.array([[1.5, 2, 1], [4, 3, 3]])


@pytest.mark.parametrize(
    "q",
    [
        dict(enumerate(Q)),
        {s: dict(enumerate(row)) for s, row in enumerate(Q)},
        {(s, a): Q[s, a] for s in range(2) for a in range(3)},
        collections.defaultdict(lambda: Q[1], {0: Q[0]}),
    ],
)
def test_q_table_types(q):
    assert mdpconform.check((P, R), gamma=0.5, q=q)


def test_check_from_start_state():
    def get_start_verdict(**answer):
        return mdpconform.check((P, R), gamma=0.999, start=1, **answer).verdict

    assert get_start_verdict(policy={1: 0}) == "pass"
    assert get_start_verdict(policy={0: 0}) == "fail"
    assert get_start_verdict(policy={1: 0}, values=[0, 1999]) == "fail"
    assert get_start_verdict(q=np.array([[0, 0, 0], [0, 1, 0]], dtype=np.float32)) == "fail"
    assert get_start_verdict(q=np.array([[0, 0, 0], [np.nan, 0, 0]])) == "fail"
    assert get_start_verdict(q=collections.defaultdict(lambda: [0, 1, 0], {0: [0, 0, 0]})) == "fail"


def test_reward_wrapper_rejected():
    env = gymnasium.make("FrozenLake-v1")
    assert mdpconform.solve(env, gamma=0.9).values[5] == 0
    with pytest.raises(mdpconform.Error, match="TransformReward"):
        mdpconform.solve(gymnasium.wrappers.TransformReward(env, lambda r: -r), gamma=0.9)


def test_overridden_step_rejected():
    class StepCostLake(FrozenLakeEnv):
        def step(self, action):
            state, reward, *other_results = super().step(action)
            return state, reward - 1, *other_results

    class UnmodifiedLakeSubclass(FrozenLakeEnv):
        pass

    with pytest.raises(mdpconform.Error, match="overrides step"):
        mdpconform.solve(StepCostLake(), gamma=0.9)
    assert mdpconform.solve(UnmodifiedLakeSubclass(), gamma=0.9).values[5] == 0


def get_verdict(**answer):
    return mdpconform.check((P, R), gamma=0.5, **answer).verdict


def test_pandas_index():
    assert get_verdict(values=pd.Series({1: 4.0, 0: 2.0})) == "pass"
    assert get_verdict(values=pd.Series({1: 2.0, 0: 4.0})) == "fail"
    assert get_verdict(policy=pd.Series({1: 0, 0: 1})) == "pass"
    assert get_verdict(policy=pd.Series({1: 1, 0: 0})) == "fail"
    with pytest.raises(mdpconform.Error, match="twice"):
        get_verdict(values=pd.Series([2.0, 4.0], index=[0, 0]))


@pytest.mark.parametrize(
    "convert_frame",
    [
        lambda frame: frame,
        lambda frame: frame.stack(),
        lambda frame: frame.rename_axis(index="state", columns="action").unstack(),
        lambda frame: frame.rename_axis(index="state").reset_index(),
        lambda frame: frame.to_dict("index"),
        lambda frame: dict(frame.iterrows()),
    ],
)
def test_q_table_labels(convert_frame):
    shuffled_q = pd.DataFrame(Q).iloc[[1, 0], [2, 0, 1]]
    assert get_verdict(q=convert_frame(shuffled_q)) == "pass"
    mislabelled_q = pd.DataFrame(Q, index=[1, 0], columns=[2, 0, 1])
    assert get_verdict(q=convert_frame(mislabelled_q)) == "fail"


def test_q_by_action_names(tmp_path):
    path = tmp_path / "model.csv"
    path.write_text("state,action,next,p,reward\nx,stay,x,1,0\nx,go,x,1,1\n")
    assert mdpconform.check(path, gamma=0.5, q={"x": {"go": 2, "stay": 1}})
    assert mdpconform.check(path, gamma=0.5, q={("x", "go"): 2, ("x", "stay"): 1})
    assert not mdpconform.check(path, gamma=0.5, q={"x": {"stay": 2, "go": 1}})
    unknown_labels_q = pd.DataFrame(Q, columns=["up", "down", "left"])
    with pytest.raises(mdpconform.Error, match='actions_by="position"'):
        get_verdict(q=unknown_labels_q)
    assert get_verdict(q=unknown_labels_q, actions_by="position") == "pass"


def test_masked_arrays():
    assert get_verdict(values=np.ma.array([2.0, 4.0], mask=[0, 1])) == "fail"
    masked_rewards = np.ma.array([[1.0, 9.0]], mask=[[0, 1]])
    assert mdpconform.solve((np.ones((1, 2, 1)), masked_rewards), 0.5).values == pytest.approx([2])


def test_float32_containers():
    table, value = [[[(1.0, 0, 10, False)]]], np.float32(10 / 0.03)
    assert mdpconform.check(table, 0.97, q={0: np.array([value])})
    assert mdpconform.check(table, 0.97, values=[value])
    assert not mdpconform.check(table, 0.97, values=[float(value)])


def test_sparse_matrix_order():
    action_major_matrix = scipy.sparse.csr_array(P.transpose(1, 0, 2).reshape(6, 2))
    assert mdpconform.solve((action_major_matrix, R), 0.5, order="ASS").values == pytest.approx(
        [2, 4]
    )
    matrices_by_state = [scipy.sparse.csr_array(matrix) for matrix in P]
    assert mdpconform.solve((matrices_by_state, R), 0.5, order="SAS").values == pytest.approx(
        [2, 4]
    )
    with pytest.raises(mdpconform.Error, match="order"):
        mdpconform.solve(TABLE, 0.5, order="ASS")


def test_reward_label_order():
    assert mdpconform.solve((P, pd.DataFrame(R)), 0.5).values == pytest.approx([2, 4])
    with pytest.raises(mdpconform.Error, match=r"R has the labels \[1, 0\]"):
        mdpconform.solve((P, pd.DataFrame(R).iloc[::-1]), 0.5)


@pytest.mark.parametrize("row_type", [pd.Series, dict])
def test_list_of_labelled_rows_is_read_by_label(row_type):
    rows = [row_type({a: Q[s][a] for a in (2, 0, 1)}) for s in range(2)]
    assert mdpconform.check((P, R), 0.5, q=rows)
    mislabelled_rows = [row_type(dict(zip((2, 0, 1), row, strict=True))) for row in Q]
    assert mdpconform.check((P, R), 0.5, q=mislabelled_rows).verdict == "fail"


def test_boolean_policy_matrix_is_one_hot():
    assert mdpconform.check((P, R), 0.5, policy=np.eye(3, dtype=bool)[[1, 0]])
    assert mdpconform.check((P, R), 0.5, policy=np.eye(3, dtype=bool)[[0, 1]]).verdict == "fail"


def test_scalar_values_are_rejected():
    with pytest.raises(mdpconform.Error, match="values is the scalar 2.0"):
        mdpconform.check((P, R), 0.5, values=2.0)


def test_sparse_rewards_are_read_as_dense():
    solution = mdpconform.solve((P, scipy.sparse.csr_array(R)), 0.5)
    assert solution.values == pytest.approx([2, 4])


@pytest.mark.parametrize("p", [P, scipy.sparse.csr_array(P.reshape(6, 2))])
def test_reward_labels_are_names(p):
    model = (p, pd.DataFrame(R, index=["home", "work"], columns=["l", "r", "u"]))
    assert mdpconform.check(model, 0.5, policy={"work": "l", "home": "r"})
    assert mdpconform.check(model, 0.5, policy={"work": "r", "home": "l"}).verdict == "fail"
