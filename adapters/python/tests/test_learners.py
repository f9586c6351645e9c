import collections
import copy
import random
import re
import sys
from pathlib import Path

import mdpconform
import numpy as np
import pytest
from mdpconform import environment
from mdpconform.learned_tables import convert_table
from mdpconform.serving import CallError

DOCUMENT_PATH = Path(__file__).parents[3] / "docs" / "learners.md"
REQUEST = {
    "algorithm": "q_learning",
    "initial": 5.0,
    "states": 3,
    "actions": 2,
    "seed": 0,
    "episodes": [{"start": 1, "steps": [[2.0, 0, True, False]]}],
}


def learn_sarsa(env, gamma, alpha, episodes):
    q = collections.defaultdict(float)

    def select_action(state):
        if random.random() < 0.2:
            return env.action_space.sample()
        return max(range(env.action_space.n), key=lambda action: q[state, action])

    env.reset(seed=0)
    for _ in range(episodes):
        state, _ = env.reset()
        action, done = select_action(state), False
        while not done:
            next_state, reward, terminated, truncated, _ = env.step(action)
            next_action = select_action(next_state)
            target = reward + (0 if terminated else gamma * q[next_state, next_action])
            q[state, action] += alpha * (target - q[state, action])
            state, action, done = next_state, next_action, terminated or truncated
    env.close()
    return q


def test_documented_example():
    code, output = re.findall(
        r"```(?:python|text)\n(.*?)```", DOCUMENT_PATH.read_text("utf-8"), re.S
    )
    namespace = {}
    exec(code, namespace)
    with pytest.raises(mdpconform.ConformanceError) as error:
        namespace["test_q_learning"]()
    assert all(line in str(error.value) for line in output.splitlines())
    exec(code.replace("(not done)", "(not terminated)"), namespace)
    namespace["test_q_learning"]()


def test_without_gymnasium(monkeypatch, request):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    environment.load_environment_class.cache_clear()
    request.addfinalizer(environment.load_environment_class.cache_clear)
    report = mdpconform.run_learner(learn_sarsa, algorithm="sarsa")
    assert report
    assert "follows the update rule of sarsa" in report.text


def test_greedy_sarsa_coverage(monkeypatch):
    mdpconform.assert_learner(learn_sarsa, algorithm="sarsa", profile="quick")
    monkeypatch.setattr(random, "random", lambda: 1.0)
    report = mdpconform.run_learner(learn_sarsa, algorithm="sarsa", profile="quick")
    assert report.verdict == "inconclusive"
    assert "a non-greedy next action" in report.text


def test_gymnasium_wrappers():
    wrappers = pytest.importorskip("gymnasium").wrappers

    def learn(env, *arguments):
        assert copy.deepcopy(env).unwrapped.np_random.random() == env.np_random.random()
        env = wrappers.RecordEpisodeStatistics(wrappers.TimeLimit(env, 100))
        return learn_sarsa(env, *arguments)

    mdpconform.assert_learner(learn, algorithm="sarsa")


def test_counterexample_replay(tmp_path):
    state = random.getstate()
    (finding,) = mdpconform.run_learner(learn_sarsa, out=tmp_path, fork=False).findings
    assert random.getstate() == state
    assert finding.causes == ["algorithm"]
    (path,) = tmp_path.rglob("*.json")
    (replayed_finding,) = mdpconform.run_learner(learn_sarsa, fixture=path).findings
    assert replayed_finding.answer == finding.answer


def ignore_truncation(env, gamma, alpha, episodes):
    for _ in range(episodes):
        env.reset()
        while not env.step(0)[2]:
            pass
    return {}


def unpack_old_step(env, gamma, alpha, episodes):
    env.reset()
    state, reward, done, info = env.step(0)


def store_reset_tuple(env, gamma, alpha, episodes):
    state = env.reset()
    return {}[state]


@pytest.mark.parametrize(
    ("learn", "expected"),
    [
        (ignore_truncation, "another step in episode 0 after truncated was true"),
        (unpack_old_step, "not that of Gym before 0.26"),
        (store_reset_tuple, "not that of Gym before 0.26"),
        (lambda env, gamma, alpha, episodes: env.step(0), "called before env.reset"),
        (lambda env, *_: (env.reset(), env.step([0])), "the action [0], expected an integer"),
        (lambda env, episodes, alpha, gamma: range(episodes), "Pass a lambda"),
    ],
)
def test_misuse_messages(learn, expected):
    assert expected in mdpconform.run_learner(learn, cases=50).text


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ({"algorithm": "expected_sarsa"}, "requires exploration"),
        ({"algorithm": "dyna"}, 'algorithm is "dyna"'),
        ({"exploration": 0.1}, "applies only to expected_sarsa"),
        ({"initial": None}, "initial is None, expected a number"),
        ({"epsilon": 0.1}, "epsilon is not a keyword"),
    ],
)
def test_invalid_keywords(keywords, expected):
    with pytest.raises((TypeError, mdpconform.Error), match=expected):
        mdpconform.assert_learner(learn_sarsa, **keywords)


@pytest.mark.parametrize(
    "table",
    [
        np.array([[5, 5], [1, 5], [5, 5]], dtype=np.float32),
        ((5, 5), [np.float64(1), 5], np.full(2, 5)),
        {np.int64(1): np.array([1.0, 5.0])},
        {1: {0: 1}},
        {(1, np.int64(0)): np.array(1.0)},
    ],
)
def test_action_value_containers(table):
    assert convert_table(table, REQUEST) == {"q": [[5, 5], [1, 5], [5, 5]]}


@pytest.mark.parametrize("table", [{1: 1}, np.array([5, 1, 5]), np.array([[5], [1], [5]])])
def test_state_value_containers(table):
    assert convert_table(table, {**REQUEST, "algorithm": "mc_first"}) == {"values": [5, 1, 5]}


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (None, "returned a NoneType"),
        ((np.zeros((3, 2)), [0.0]), "returned a tuple of length 2"),
        ({"1": [0, 0]}, "the state key '1'"),
        ({(1, 2): 0}, "the action key 2"),
        ([[0, 0], ["0", 0], [0, 0]], "the row of state 1"),
    ],
)
def test_invalid_tables(table, expected):
    with pytest.raises(CallError, match=expected):
        convert_table(table, REQUEST)
