"""Replays a batch as a Gymnasium environment, to test a rollout collector with its estimator.

The observation is the state's value, so the critic under test must be the identity.
"""

from __future__ import annotations

import functools
from typing import Any

import gymnasium
import numpy as np

from .batch import Batch
from .serving import CallError

# The first value after the end of the batch is the last next value plus this offset, so that a
# bootstrap from the reset state is incorrect.
FINAL_RESET_OFFSET = 7.0


class ReplayEnv(gymnasium.Env[Any, Any]):
    """Replays the transitions of one column of batch for any actions. It skips masked rows.

    An observation is an array of shape [1].
    """

    def __init__(self, batch: Batch, column: int = 0):
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (1,), batch.values.dtype)
        self.action_space = gymnasium.spaces.Discrete(2)
        rows = batch.mask[:, column]
        self._values = batch.values[rows, column]
        self._next_values = batch.next_values[rows, column]
        self._rewards = batch.rewards[rows, column]
        self._terminated = batch.terminated[rows, column]
        self._truncated = batch.truncated[rows, column]
        self._step_index = 0
        self._needs_reset = True

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._needs_reset = False
        if self._step_index == len(self._values):
            return self._next_values[-1:] + FINAL_RESET_OFFSET, {}
        return self._values[[self._step_index]], {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        t = self._step_index
        if t == len(self._values):
            raise CallError("the collector took more steps than the batch has")
        if self._needs_reset:
            raise CallError("the collector called step without reset at the start of an episode")
        terminated, truncated = bool(self._terminated[t]), bool(self._truncated[t])
        self._step_index += 1
        self._needs_reset = terminated or truncated
        return self._next_values[[t]], float(self._rewards[t]), terminated, truncated, {}


def make_vector_env(batch: Batch) -> gymnasium.vector.SyncVectorEnv:
    """Returns a ReplayEnv for each column, with the autoreset mode that batch.layout describes."""
    if batch.layout not in ("stream", "next_step", "episode"):
        raise CallError(f"a vector environment cannot replay the layout {batch.layout}")
    modes = gymnasium.vector.AutoresetMode
    return gymnasium.vector.SyncVectorEnv(
        [functools.partial(ReplayEnv, batch, column) for column in range(batch.values.shape[1])],
        autoreset_mode=modes.NEXT_STEP if batch.layout == "next_step" else modes.SAME_STEP,
    )
