"""Tests the update rule of a tabular learner."""

from __future__ import annotations

import contextlib
import functools
import numbers
import random
import sys
import traceback
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from .calls import Parameters
from .environment import ScriptedEnvironment, ScriptOverrun, load_environment_class
from .learned_tables import convert_table
from .reports import Report, assert_pass
from .serving import CallError, Json, serve
from .stacks import describe_exception
from .suite import RunOptions, run_suite, split_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

Learner = Callable[..., Any]

ARGUMENT_NAMES = ("env", "gamma", "alpha", "episodes")
CONVENTION_KEYS = ("algorithm", "exploration", "step_size", "initial", "termination", "truncation")
OLD_API_HINT = (
    "The environment has the API of Gymnasium, not that of Gym before 0.26: write "
    "state, info = env.reset() and state, reward, terminated, truncated, info = env.step(action)"
)


class LearnerKeywords(RunOptions, total=False):
    """The keywords of run_learner."""

    algorithm: str
    exploration: float
    step_size: str
    initial: float
    termination: str
    truncation: str
    precision: str
    relative: float
    print_error: float
    name: str
    version: str


def run_learner(learn: Learner, **keywords: Unpack[LearnerKeywords]) -> Report:
    """Runs learn on scripted episodes, and returns the report for any verdict.

    learn(env, gamma, alpha, episodes) trains in the Gymnasium environment env, where episodes is
    the episode count. It returns its action values or, for td0 and Monte Carlo prediction, its
    state values. The first value of each keyword is the default:

        algorithm    "q_learning", "sarsa", "expected_sarsa", "td0", "mc_first", "mc_every"
        exploration  the epsilon of the target policy, which only "expected_sarsa" has
        step_size    "given", "1/n"
        initial      0, or another constant
        termination  "any", "absorbing"
        truncation   "bootstrap", "terminal", "none"
        precision    "float64", "float32"

    The other keywords are the options of run. docs/learners.md defines the update rules.
    """
    __tracebackhide__ = True  # for pytest
    options, handshake = split_options(keywords)
    return run_suite(functools.partial(serve_learner, learn, **handshake), options)


def assert_learner(learn: Learner, **keywords: Unpack[LearnerKeywords]) -> None:
    """Raises ConformanceError unless learn follows the declared update rule. See run_learner.

    Exploration and convergence are not tested.
    """
    __tracebackhide__ = True
    assert_pass(run_learner(learn, **keywords))


def serve_learner(learn: Learner, **keywords: Any) -> None:
    """Serves learn over the protocol. keywords declares its update rule, as for run_learner."""
    __tracebackhide__ = True
    if not callable(learn):
        raise TypeError(f"the learner must be a function, but is a {type(learn).__name__}")
    for key in keywords.keys() - {"streams", *LearnerKeywords.__annotations__}:
        raise TypeError(
            f"{key} is not a keyword for a learner; its update rule is declared by "
            f"{', '.join(CONVENTION_KEYS)} and precision"
        )
    conventions = {key: keywords.pop(key) for key in CONVENTION_KEYS if key in keywords}
    for key, value in conventions.items():
        is_number = key in ("exploration", "initial")
        if not isinstance(value, numbers.Real if is_number else str):
            raise TypeError(f"{key} is {value!r}, expected a {'number' if is_number else 'string'}")
    if conventions.get("algorithm") == "expected_sarsa" and "exploration" not in conventions:
        raise TypeError("expected_sarsa requires exploration, the epsilon of its target policy")
    load_environment_class()  # imports Gymnasium before a fork
    parameter_hint = Parameters(learn, "learn", ARGUMENT_NAMES).describe_parameter_mismatch()
    serve(
        {"learn": functools.partial(_answer_request, learn, parameter_hint)},
        accepts={"learn": conventions},
        **{"name": getattr(learn, "__name__", ""), **keywords},
    )


def _answer_request(learn: Learner, parameter_hint: str, request: Json) -> Json:
    env = load_environment_class()(request)
    reply = {"actions": env.recorded_actions, "message": parameter_hint}
    try:
        with _seed_global_generators(request["seed"]):
            result = learn(env, request["gamma"], request["alpha"], len(request["episodes"]))
    except ScriptOverrun:
        return reply
    except Exception as error:
        if hint := parameter_hint or _uses_old_api(error, env) and OLD_API_HINT:
            raise CallError(f"{describe_exception(error)}. {hint}") from error
        raise
    return {**reply, **convert_table(result, request)}


def _uses_old_api(error: Exception, env: ScriptedEnvironment) -> bool:
    """Returns whether the learner unpacked four results of step, or stored the tuple of reset."""
    return "too many values to unpack (expected 4" in str(error) or any(
        value is env.reset_result and value is not None
        for frame, _ in traceback.walk_tb(error.__traceback__)
        for value in frame.f_locals.values()
    )


@contextlib.contextmanager
def _seed_global_generators(seed: int) -> Iterator[None]:
    """Seeds the global generators of random, NumPy and PyTorch, and restores them afterwards."""
    with contextlib.ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        random.seed(seed)
        if numpy := sys.modules.get("numpy"):
            stack.callback(numpy.random.set_state, numpy.random.get_state())
            numpy.random.seed(seed)
        if generator := getattr(sys.modules.get("torch"), "default_generator", None):
            stack.callback(generator.set_state, generator.get_state())
            generator.manual_seed(seed)
        yield
