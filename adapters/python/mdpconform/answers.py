"""Solves one model, evaluates a policy on it, or checks an answer, through `conform query`."""

from __future__ import annotations

import contextlib
import enum
import math
import numbers
import os
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from . import answer_files, model_files, program, results, tables
from .axes import Matrix, MatrixSequence, StepActions
from .criteria import CRITERIA, CRITERIA_BY_OUTPUT
from .results import Evaluation, Solution, Verdict
from .serving import Json


def solve(
    model: Any,
    gamma: float | None = None,
    *,
    criterion: str | None = None,
    temperature: float | None = None,
    regularizer: str | None = None,
    horizon: int | None = None,
    terminal_values: Any = None,
    start: Any = None,
    q: bool = True,
    epsilon: float | None = None,
    order: str | None = None,
    objective: str | None = None,
) -> Solution:
    """Returns optimal values, policy and q, with error at most epsilon (default 1e-6).

    q=False omits q, which saves time and memory on a large model, unless start is given.

    model is a Gymnasium environment or table, the tuple (P, R), a QuantEcon DiscreteDP, or a path.
    order is the axis order of P, if its shape is ambiguous: "SAS", "ASS" or "SSA".

    With horizon, it runs backward induction from terminal_values (default 0), and the result has
    the policies of all steps. With start, as for evaluate, it has the policy's occupancy.
    With criterion="average" and no gamma, the result has gain, bias and policy.

    With temperature, it solves the soft Bellman equations, and policy is a states × actions matrix.
    regularizer is "entropy" (the default) or "kl_uniform". temperature=0 is the hard maximum.
    """
    options = {"gamma": gamma, "criterion": criterion, "epsilon": epsilon, "objective": objective}
    options |= {"temperature": temperature, "regularizer": regularizer}
    with _open_request(model, order, **options) as request:
        if horizon is not None:
            request.members["op"] = "finite_horizon"
            request.inputs["horizon"] = horizon
        request.add_input("terminal_values", terminal_values)
        tables.check_terminal_values(terminal_values, request.axes)
        request.add_start(start)
        array_path = request.add_array_file()
        if start is None or start is False:
            request.members["q_if_defined"] = q
        else:
            request.members["all_outputs"] = True
        response = program.send_query(request.members)
        solution = results.read_solution(response, array_path, request.axes)
    _check_response(response, start)
    return solution


def evaluate(
    model: Any,
    policy: Any,
    gamma: float | None = None,
    *,
    criterion: str | None = None,
    temperature: float | None = None,
    regularizer: str | None = None,
    horizon: int | None = None,
    start: Any = None,
    epsilon: float | None = None,
    order: str | None = None,
    objective: str | None = None,
    actions_by: str | None = None,
) -> Evaluation:
    """Returns the values, q, advantage and occupancy of policy. See solve for model.

    policy has an action, or the probability of each action, for each state. start is a state or a
    distribution over the states, and defaults to the model's. Each error is at most epsilon.

    With horizon, the outputs are for that many steps, and the occupancy is not normalized. policy
    may then also be an array of the shape horizon × states × actions, or the policies of solve.
    """
    if policy is None:
        raise TypeError("evaluate requires a policy")
    options = {"gamma": gamma, "epsilon": epsilon, "objective": objective, "actions_by": actions_by}
    options |= {"criterion": criterion, "temperature": temperature, "regularizer": regularizer}
    with _open_request(model, order, op="evaluate", all_outputs=True, **options) as request:
        if horizon is not None:
            request.members["op"] = "finite_horizon_occupancy"
            request.inputs["horizon"] = horizon
        if horizon is not None and _is_policy_sequence(policy):
            request.inputs["policy"] = request.write_fields("policy", {"policies": policy})
        else:
            request.add_input("policy", policy)
        request.add_start(start)
        array_path = request.add_array_file()
        response = program.send_query(request.members)
        evaluation = results.read_evaluation(response, array_path, request.axes)
    _check_response(response, start)
    return evaluation


def check(
    model: Any,
    gamma: float | None = None,
    *,
    criterion: str | None = None,
    temperature: float | None = None,
    regularizer: str | None = None,
    values: Any = None,
    policy: Any = None,
    q: Any = None,
    evaluated_policy: Any = None,
    start: Any = False,
    epsilon: float | None = None,
    relative: float | None = None,
    precision: str | None = None,
    order: str | None = None,
    objective: str | None = None,
    actions_by: str | None = None,
    **outputs: Any,
) -> Verdict:
    """Checks any of values, policy and Q-table q with tolerance epsilon. See solve for model.

    They must be optimal, or with evaluated_policy, values and q must be those of that policy.

    start is a state, a distribution, or True for the model's. With it, policy and q are checked
    only by their suboptimality gap from there, and values only on its support.

    outputs replace values under a criterion that has its own: for criterion="average", gain (a
    number, or one for each state) and bias.

    Keys, indexes and column labels are matched to the model's states and actions. actions_by is
    "name" or "position", for ambiguous action labels.
    """
    for key in outputs.keys() - CRITERIA_BY_OUTPUT.keys():
        raise TypeError(f"check() got an unexpected keyword argument {key!r}")
    arguments = {"values": values, "policy": policy, "q": q}
    for key, output in outputs.items():
        arguments[key] = [output] if isinstance(output, numbers.Number) else output
    fields = {name: field for name, field in arguments.items() if field is not None}
    if not fields:
        raise TypeError("check requires values, policy or q")
    has_values = bool(fields.keys() & {"values", *(c.outputs[0] for c in CRITERIA.values())})
    if evaluated_policy is not None and not has_values and q is None:
        raise TypeError("evaluated_policy requires values or q")
    options = {
        "op": None if evaluated_policy is None else "evaluate",
        "gamma": gamma,
        "criterion": criterion,
        "temperature": temperature,
        "regularizer": regularizer,
        "epsilon": epsilon,
        "relative": relative,
        "precision": precision,
        "objective": objective,
        "actions_by": actions_by,
        "values_claim": "epsilon" if has_values else None,
        "print_error": 0,
    }
    with _open_request(model, order, **options) as request:
        request.members["answer"] = request.write_fields("answer", fields)
        request.add_input("policy", evaluated_policy)
        if start is True or request.is_state(start):
            request.members["from"] = "start" if start is True else request.get_state_name(start)
        else:
            request.add_start(start)
        response = program.send_query(request.members)
    measurements = {
        field: {key: float(number) for key, number in measurement.items()}
        for field, measurement in response.result.get("measured", {}).items()
    }
    worst_states = response.result.get("worst_states", {})
    return Verdict(response.verdict, measurements, worst_states, response.text)


def _check_response(response: program.Response, start: Any) -> None:
    """Raises Error if start is True and the model has none. Warns if epsilon is not proven."""
    if start is True and "start_value" not in response.result:
        raise program.Error("the model has no start distribution; set start= to the initial state")
    if "accuracy_limit" in response.result:
        warnings.warn(response.text, stacklevel=3)


def _is_policy_sequence(policy: Any) -> bool:
    """Returns whether policy is the policies of a Solution, or a sequence of matrices."""
    if isinstance(policy, (MatrixSequence, StepActions)):
        return True
    for axis in range(3):
        if isinstance(policy, Matrix):
            return axis == 1
        is_sequence = isinstance(policy, (list, tuple)) or getattr(policy, "ndim", 0) > 0
        if not is_sequence or hasattr(policy, "items") or len(policy) == 0:
            return False
        policy = policy[0]
    return True


def _is_number(text: str) -> bool:
    with contextlib.suppress(ValueError):
        return math.isfinite(float(text))
    return False


class _Request:
    """A request of `conform query`, whose model and inputs are files in directory."""

    def __init__(self, directory: Path, model: Any, order: str | None, options: Json):
        self.directory = directory
        self.inputs: Json = {}
        self.display_names: dict[str, str] = {}
        model = model_files.convert_table(model)
        self.axes = model.axes if isinstance(model, tables.IndexedTable) else None
        if self.axes and options.get("temperature"):
            for state in self.axes.terminal_states:  # with one action it earns no entropy
                model.rows[state][1:] = [[] for _ in self.axes.actions.labels[1:]]
        path, order = model_files.write_model(model, directory, order)
        if path.parent == directory:
            self.display_names[str(path)] = "the model"
        self.members = {
            **options,
            "model": str(path),
            "order": order,
            "inputs": self.inputs,
            "display_names": self.display_names,
        }

    def write_fields(self, name: str, fields: Json) -> str:
        """Writes fields to the file that error messages call "the <name>", and returns its path."""
        if self.axes and self.axes.actions.is_keyed and not self.members.get("actions_by"):
            is_builtin = isinstance(
                fields.get("policy", fields.get("policies")), (Mapping, list, tuple, StepActions)
            )
            # The numbers in an array may be column indices, as from argmax, so conform infers them.
            if is_builtin and any(map(_is_number, tables.format_names(self.axes.actions))):
                self.members["actions_by"] = "name"
        fields = {key: tables.replace_labels(key, fields[key], self.axes) for key in fields}
        path = str(answer_files.write_answer(fields, self.directory / name))
        self.display_names[path] = f"the {name}"
        return path

    def add_input(self, name: str, field: Any) -> None:
        """Adds field, a policy or a number for each state, unless it is None."""
        if isinstance(field, (str, os.PathLike)):
            self.inputs[name] = os.path.abspath(field)
        elif isinstance(field, numbers.Number):
            raise program.Error(f"{name} is the scalar {field}, expected one entry for each state")
        elif field is not None:
            key = "policy" if name == "policy" else "values"
            self.inputs[name] = self.write_fields(name, {key: field})

    def is_state(self, start: Any) -> bool:
        """Returns whether start is one state, and not a distribution or a flag."""
        if start is None or isinstance(start, bool):
            return False
        is_scalar = isinstance(start, (str, numbers.Number, enum.Enum))
        is_label = self.axes is not None and self.axes.states.has_label(start)
        # An unknown tuple, such as (0, 1), must not be read as a distribution.
        is_coordinate = isinstance(start, tuple) and self.axes and self.axes.states.is_keyed
        return is_scalar or is_label or bool(is_coordinate) or getattr(start, "ndim", None) == 0

    def get_state_name(self, state: Any) -> str:
        return tables.format_label(tables.get_name(self.axes.states, state) if self.axes else state)

    def add_start(self, start: Any) -> None:
        """Adds start, unless it is None or a flag. conform then uses the model's start."""
        if self.is_state(start):
            self.add_input("start", {self.get_state_name(start): 1})
        elif not isinstance(start, bool):
            self.add_input("start", start)

    def add_array_file(self) -> Path:
        path = self.directory / "arrays"
        self.members["array_file"] = str(path)
        return path


@contextlib.contextmanager
def _open_request(model: Any, order: str | None, **options: Any) -> Iterator[_Request]:
    with tempfile.TemporaryDirectory() as directory:
        yield _Request(Path(directory), model, order, options)
