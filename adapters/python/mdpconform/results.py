"""The results of solve, evaluate and check."""

from __future__ import annotations

import array
import decimal
import html
import itertools
import reprlib
import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .axes import Axes, Axis, IndexedMatrix, KeyedMatrix, Matrix, MatrixSequence, StepActions
from .criteria import CRITERIA_BY_OUTPUT, find_criterion
from .program import Error, Response
from .serving import Json

MAX_DISPLAYED_STATE_COUNT = 10
MAX_DISPLAYED_ACTION_COUNT = 8
MATRIX_KEYS = ("q", "advantage", "occupancy")


class _Outputs:
    """The arrays that conform wrote to array_path, and the other members of its response."""

    def __init__(self, response: Response, array_path: Path, axes: Axes | None):
        self.members: Json = response.result
        if not self.members["arrays"]:
            raise Error(response.text, "cannot_run")
        self.arrays: dict[str, array.array[Any]] = {}
        with array_path.open("rb") as file:
            for header in self.members["arrays"]:
                elements = array.array("d" if header["type"] == "float64" else "i", [0])
                for length in header["shape"]:
                    elements *= length
                file.readinto(elements)
                self.arrays[header["key"]] = elements
        self.criterion = find_criterion(self.members)
        if self.criterion:
            self.arrays["values"] = self.arrays[self.criterion.outputs[0]]
        state_count = len(self.arrays["values"])
        self.axes = axes or Axes(
            Axis(self.members.get("state_names", range(state_count))),
            Axis(self.members.get("action_names", range(self.members["action_count"]))),
        )

    def get_values(self) -> Any:
        return self.axes.states.label_entries(self.arrays["values"].tolist())

    def build_matrix(self, elements: array.array[Any]) -> Matrix:
        """Returns elements, in row-major order, as a states × actions matrix."""
        states, actions = self.axes.states, self.axes.actions
        matrix_type = KeyedMatrix if states.is_keyed else IndexedMatrix
        return matrix_type(elements, states, len(actions.labels), actions.label_entries)

    def build_policy(self, elements: array.array[Any]) -> Any:
        """Returns the policy of one step: actions or, with a temperature, a matrix."""
        if "temperature" not in self.members:
            return self.axes.label_policy(elements.tolist())
        return self.build_matrix(elements)

    def get_error_bound(self) -> float:
        """Returns the bound of the values, or a larger bound of a matrix that is within epsilon."""
        bounds = [self.members.get(f"{key}_error_bound", 0.0) for key in MATRIX_KEYS]
        proven_bounds = [bound for bound in bounds if bound <= self.members["epsilon"]]
        return float(max([self.members["error_bound"], *proven_bounds]))


class _Result:
    """The members that a Solution and an Evaluation share."""

    values: Any
    error_bound: float
    _outputs: _Outputs

    @property
    def states(self) -> Sequence[Any]:
        """The labels of the states, in the order of the arrays."""
        return self._outputs.axes.states.labels

    @property
    def actions(self) -> Sequence[Any]:
        """The labels of the actions, in the order of the arrays."""
        return self._outputs.axes.actions.labels

    @property
    def error_bounds(self) -> dict[str, float]:
        """The proven bound of each field. That of the occupancy bounds the sum of its errors."""
        members = self._outputs.members
        keys = [key for key in (*MATRIX_KEYS, "start_value") if f"{key}_error_bound" in members]
        return {"values": members["error_bound"]} | {k: members[f"{k}_error_bound"] for k in keys}

    def __getattr__(self, key: str) -> Any:
        """Returns an output of a criterion in CRITERIA, such as gain or bias, for each state."""
        if key not in CRITERIA_BY_OUTPUT:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {key!r}")
        if key not in self._outputs.arrays:
            raise Error(f'there is no {key}: it requires criterion="{CRITERIA_BY_OUTPUT[key]}"')
        return self._outputs.axes.states.label_entries(self._outputs.arrays[key].tolist())

    @property
    def start_value(self) -> float | None:
        """The expected value from the start distribution, or None if there is none."""
        value = self._outputs.members.get("start_value")
        return None if value is None else float(value)

    @property
    def q(self) -> Matrix:
        """The action values. An unavailable action has −inf, or +inf in a model of costs."""
        return self._get_matrix("q")

    @property
    def occupancy(self) -> Matrix:
        """(1−γ) Σ γ^t Pr(S_t = s, A_t = a). It sums to less than 1 if episodes terminate."""
        members = self._outputs.members
        if "occupancy_error_bound" not in members and not self._outputs.criterion:
            reason = members.get("no_occupancy_reason", "solve computes it only with start=")
            raise Error(f"there is no occupancy: {reason}")
        if self.start_value is None and "occupancy_error_bound" in members:
            message = "the model has no start, so the occupancy is from a uniform one; set start="
            warnings.warn(message, stacklevel=2)
        return self._get_matrix("occupancy")

    def _get_matrix(self, key: str) -> Matrix:
        outputs, bound = self._outputs, self.error_bounds.get(key)
        if outputs.criterion:
            name, keys = outputs.members["criterion"], " and ".join(outputs.criterion.outputs)
            raise Error(f"there is no {key} under the {name} criterion; use {keys}")
        if bound is None:
            raise Error(f"there is no {key} with q=False, or for a horizon of 0")
        if key not in outputs.arrays:
            message = f"{key} is omitted: its error bound {bound:.3g} leaves no significant digit"
            raise Error(message, "cannot_run")
        if bound > self.error_bound:
            warnings.warn(f"{key} is proven only to within {bound:.3g}", stacklevel=3)
        return outputs.build_matrix(outputs.arrays[key])

    def __repr__(self) -> str:
        formatter = reprlib.Repr()
        formatter.maxlist = formatter.maxdict = 2 * MAX_DISPLAYED_STATE_COUNT
        fields = (
            f"{name}={formatter.repr(_copy_for_display(value, formatter.maxlist + 1))}"
            for name, value in vars(self).items()
            if not name.startswith("_")
        )
        return f"{type(self).__name__}({', '.join(fields)})"

    def _list_action_columns(self, name: str, matrix: Matrix) -> dict[str, Sequence[Any]]:
        """Returns the displayed part of matrix, by the header of each column."""
        row_count = min(len(matrix), MAX_DISPLAYED_STATE_COUNT)
        rows = [matrix.get_row(index) for index in range(row_count)]
        actions = self.actions[:MAX_DISPLAYED_ACTION_COUNT]
        return {f"{name} of {action}": column for action, column in zip(actions, zip(*rows))}

    def _format_table(self, columns: dict[str, Sequence[Any]]) -> str:
        """Returns HTML with the first states, their values, and the same rows of columns."""
        arrays = self._outputs.arrays
        values = {key: arrays[key] for key in CRITERIA_BY_OUTPUT if key in arrays}
        columns = {"state": self.states, **(values or {"value": arrays["values"]}), **columns}
        row_count = min(len(self.states), MAX_DISPLAYED_STATE_COUNT)
        rows = ["".join(f"<th>{html.escape(header)}</th>" for header in columns)]
        for index in range(row_count):
            cells = (_format_cell(column[index]) for column in columns.values())
            rows.append("".join(f"<td>{html.escape(cell)}</td>" for cell in cells))
        members = self._outputs.members
        caption = (
            f"{row_count} of {len(self.states)} states, "
            + (
                f"γ = {members['gamma']}"
                if "gamma" in members
                else f"{members['criterion']} reward"
            )
            + (
                f", temperature {members['temperature']} ({members['regularizer']})"
                if "temperature" in members
                else ""
            )
            + (f", step 0 of {members['horizon']}" if "horizon" in members else "")
            + (", in costs" if members.get("costs") else "")
            + f". Proven error bound, before rounding for display: {_round_up(self.error_bound)}."
        )
        # The classes stop MathJax from reading a name with dollar signs as a formula.
        return (
            '<div class="tex2jax_ignore mathjax_ignore"><table>'
            + "".join(f"<tr>{row}</tr>" for row in rows)
            + f"</table><p>{caption}</p></div>"
        )


def _copy_for_display(value: Any, row_count: int) -> Any:
    """Returns value as a builtin type, which reprlib abbreviates. A matrix keeps row_count rows."""
    if isinstance(value, KeyedMatrix):
        return {state: value[state].copy() for state in itertools.islice(value, row_count)}
    if isinstance(value, IndexedMatrix):
        return [row.copy() for row in value[:row_count]]
    return value.copy() if isinstance(value, (list, dict)) else value


def _round_up(bound: float) -> float:
    """Returns the minimum number with two significant digits that is at least bound."""
    context = decimal.Context(prec=2, rounding=decimal.ROUND_CEILING)
    return float(context.create_decimal(repr(bound)))


def _format_cell(cell: Any) -> str:
    return f"{cell:.6g}" if isinstance(cell, float) else str(cell)


@dataclass(frozen=True, repr=False)
class Solution(_Result):
    """error_bound bounds the error of values and q, and half the suboptimality gap of policy.

    values and policy are lists, or dictionaries if the states of the table have other labels than
    0, 1, 2, …. With a horizon, values, policy and q are those of step 0. With a temperature, policy
    is a matrix like q.
    """

    values: Any
    policy: Any
    error_bound: float

    @property
    def policies(self) -> Matrix | MatrixSequence | None:
        """The policy of each step, or None without a horizon."""
        outputs = self._outputs
        if "policies" not in outputs.arrays:
            return None
        if "temperature" in outputs.members:
            shape = (outputs.members["horizon"], len(self.states), len(self.actions))
            return MatrixSequence(outputs.arrays["policies"], shape, outputs.build_matrix)
        steps, label_policy = Axis(range(outputs.members["horizon"])), outputs.axes.label_policy
        return StepActions(outputs.arrays["policies"], steps, len(self.states), label_policy)

    def _repr_html_(self) -> str:
        if self.policy is None:
            return self._format_table({})
        if isinstance(self.policy, Matrix):
            return self._format_table(self._list_action_columns("probability", self.policy))
        states = self.states[:MAX_DISPLAYED_STATE_COUNT]
        actions = [self.policy[state] for state in states]
        if isinstance(self.states, range) and not self._outputs.axes.actions.is_keyed:
            actions = [None if action is None else self.actions[action] for action in actions]
        return self._format_table({"action": actions})


@dataclass(frozen=True, repr=False)
class Evaluation(_Result):
    """error_bound bounds the error of each entry of values, q, advantage and occupancy."""

    values: Any
    error_bound: float

    @property
    def advantage(self) -> Matrix:
        """q minus values. An unavailable action has −inf, or +inf in a model of costs."""
        return self._get_matrix("advantage")

    def _repr_html_(self) -> str:
        if self.error_bounds.get("advantage", float("inf")) > self.error_bound:
            return self._format_table({})
        return self._format_table(self._list_action_columns("advantage", self.advantage))


def read_solution(response: Response, array_path: Path, axes: Axes | None) -> Solution:
    outputs = _Outputs(response, array_path, axes)
    if "temperature" in outputs.members:  # a state without actions gets a row of zeros
        elements = outputs.arrays["policies" if "policies" in outputs.arrays else "policy"]
        action_count = len(outputs.axes.actions.labels)
        for offset in range(0, len(elements), len(outputs.arrays["values"]) * action_count):
            for state in outputs.axes.terminal_states:
                elements[offset + state * action_count] = 0
    if "policies" in outputs.arrays:
        step_size = len(outputs.arrays["policies"]) // max(outputs.members["horizon"], 1)
        outputs.arrays["policy"] = outputs.arrays["policies"][:step_size]
    policy = outputs.build_policy(outputs.arrays["policy"]) if outputs.arrays["policy"] else None
    solution = Solution(outputs.get_values(), policy, outputs.get_error_bound())
    vars(solution)["_outputs"] = outputs
    return solution


def read_evaluation(response: Response, array_path: Path, axes: Axes | None) -> Evaluation:
    outputs = _Outputs(response, array_path, axes)
    evaluation = Evaluation(outputs.get_values(), outputs.get_error_bound())
    vars(evaluation)["_outputs"] = outputs
    return evaluation


@dataclass(frozen=True, repr=False)
class Verdict:
    """The result of check. It is true only if verdict is "pass", not "fail" or "inconclusive".

    measured has the keys "error", "bound" and "allowance" for each field, such as "policy".
    """

    verdict: str
    measured: dict[str, dict[str, float]]
    worst_states: dict[str, str]
    text: str

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    def __repr__(self) -> str:
        # In a failed assertion pytest shows a repr twice, truncated and with escaped newlines.
        # It shows the captured output once, and unchanged.
        if not sys._getframe(1).f_globals.get("__name__", "").startswith("_pytest."):
            return self.text
        if not vars(self).get("_is_printed"):
            vars(self)["_is_printed"] = True
            print(self.text)
        return f"<{self.verdict}: see the captured stdout>"

    def __str__(self) -> str:
        return self.text
