"""Serves the episodes of a learn request as a Gymnasium environment, with or without Gymnasium."""

from __future__ import annotations

import functools
import random
from collections.abc import Callable
from typing import Any

from .serving import CallError, Json


class ScriptOverrun(BaseException):
    """Stops a learner that steps beyond the script. `except Exception` does not catch it."""


class Discrete:
    """The part of gymnasium.spaces.Discrete that learners use, for use without Gymnasium."""

    start = 0
    shape = ()

    def __init__(self, n: int, seed: int):
        self.n = n
        self._generator = random.Random(seed)

    def seed(self, seed: int | None = None) -> int | None:
        self._generator.seed(seed)
        return seed

    def sample(self, mask: Any = None) -> int:
        return self._generator.choice([x for x in range(self.n) if mask is None or mask[x]])

    def contains(self, x: Any) -> bool:
        return x in range(self.n)

    __contains__ = contains


class ScriptedEnvironment:
    """Returns the outcomes of request["episodes"] for any actions, and records the actions.

    A reset that no step follows does not consume an episode.
    """

    metadata: Json = {"render_modes": []}
    render_mode = None
    spec = None

    def __init__(self, request: Json, build_space: Callable[..., Any] = Discrete):
        self.observation_space = build_space(request["states"], seed=request["seed"])
        self.action_space = build_space(request["actions"], seed=request["seed"])
        self.recorded_actions: list[list[int]] = []
        self.reset_result: tuple[int, Json] | None = None  # until the next step
        self._episodes = request["episodes"]
        self._random_seed = request["seed"]
        self._has_overrun = False

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, Json]:
        if seed is not None:
            self._random_seed = seed
            vars(self).pop("np_random", None)
        episode = self._episodes[len(self.recorded_actions) % len(self._episodes)]
        self.reset_result = (episode["start"], {})
        return self.reset_result

    def step(self, action: Any) -> tuple[int, float, bool, bool, Json]:
        if self._has_overrun:
            raise ScriptOverrun
        if self.reset_result is not None:
            self.recorded_actions.append([])
            self.reset_result = None
        if not self.recorded_actions:
            raise CallError("env.step was called before env.reset")
        actions = self.recorded_actions[-1]
        actions.append(_convert_action(action))
        try:
            steps = self._episodes[len(self.recorded_actions) - 1]["steps"]
            reward, next_state, terminated, truncated = steps[len(actions) - 1]
        except IndexError:
            self._has_overrun = True
            raise ScriptOverrun from None
        return next_state, reward, terminated, truncated, {}

    @functools.cached_property
    def np_random(self) -> Any:
        import numpy as np

        return np.random.default_rng(self._random_seed)

    @property
    def unwrapped(self) -> ScriptedEnvironment:
        return self

    def render(self) -> None:
        """Does nothing."""

    def close(self) -> None:
        """Does nothing."""

    def __enter__(self) -> ScriptedEnvironment:
        return self

    def __exit__(self, *exception_info: Any) -> None:
        self.close()


def _convert_action(action: Any) -> int:
    """Returns action, which is an integral number or an array or tensor with one such element."""
    try:
        number = action.item() if hasattr(action, "item") else action
        if number == int(number):
            return int(number)
    except (TypeError, ValueError, OverflowError, RuntimeError):
        pass
    raise CallError(f"env.step received the action {action!r:.60}, expected an integer")


@functools.cache
def load_environment_class() -> Callable[[Json], ScriptedEnvironment]:
    """Returns ScriptedEnvironment or, if Gymnasium is installed, a gymnasium.Env subclass."""
    try:
        import gymnasium
    except ImportError:
        return ScriptedEnvironment
    subclass = type("ScriptedEnvironment", (ScriptedEnvironment, gymnasium.Env), {})
    return functools.partial(subclass, build_space=gymnasium.spaces.Discrete)
