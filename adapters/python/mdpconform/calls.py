"""Calls the function under test for one op, and converts its result to a reply.

A check in this module raises only for a call or a result that cannot pass. Any other suspicion
becomes the message of the reply, which conform shows if the answer is wrong.
"""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from .criteria import CRITERIA, is_regularized
from .serving import CallError, Json
from .stacks import describe_exception

# For each op, the keys of the request that are passed between the model and gamma, and the keys of
# the reply that are returned.
SIGNATURES_BY_OP = {
    "solve": ((), ("values", "policy")),
    "evaluate": (("policy",), ("values",)),
    "greedy": (("values",), ("policy",)),
    "backup": (("values",), ("values",)),
    "occupancy": (("policy", "start"), ("occupancy",)),
    "lp": (("start",), ("occupancy", "values")),
    "finite_horizon": (("horizon", "terminal_values"), ("values", "policies")),
    "finite_horizon_occupancy": (("policy", "start", "horizon"), ("occupancy",)),
}

# The ops whose answer depends on the temperature.
REGULARIZED_OPS = ("solve", "evaluate", "greedy", "backup", "finite_horizon")
TEMPERATURE_NAMES = {"temperature", "temp", "tau", "alpha"}

DISTRIBUTION_TOLERANCE = 0.01


class Parameters:
    """The positional arguments with which op calls function."""

    def __init__(self, function: Callable[..., Any], op: str, argument_names: Sequence[str]):
        self._function, self._op, self._argument_names = function, op, argument_names
        name = getattr(function, "__name__", "")
        self._name = name if name.isidentifier() else "f"

    def describe_parameter_mismatch(self) -> str:
        """Returns a hint if the function's parameters contradict the arguments, or else ""."""
        try:
            signature = inspect.signature(self._function, follow_wrapped=False)
            kinds = [parameter.kind for parameter in signature.parameters.values()]
            if inspect.Parameter.VAR_POSITIONAL in kinds:  # a decorator that forwards its arguments
                signature = inspect.signature(self._function)
        except (TypeError, ValueError):  # a compiled function
            return ""
        names = {name.lower(): name for name in self._argument_names}
        try:
            bound_arguments = signature.bind(*names).arguments
        except TypeError:
            bound_arguments = None
        parameters = [
            parameter
            for parameter in signature.parameters.values()
            if parameter.name.lower() in names
            or parameter.default is parameter.empty
            and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        ]
        if bound_arguments is not None and all(
            bound_arguments.get(parameter.name) == parameter.name.lower()
            for parameter in parameters
            if parameter.name.lower() in names
        ):
            return ""
        arguments = [
            ("" if _is_positional(parameter) else f"{parameter.name}=")
            + names.get(parameter.name.lower(), parameter.name)
            for parameter in parameters
        ]
        return (
            f"op={self._op!r} calls {self._format_call()}, but its parameters are "
            f"({', '.join(signature.parameters)}). Pass a lambda that supplies them, such as "
            + self._format_lambda(f"{self._name}({', '.join(arguments)})")
            + self._suggest_regularizer([parameter.name.lower() for parameter in parameters])
        )

    def _suggest_regularizer(self, parameter_names: Sequence[str]) -> str:
        """Returns a hint if parameter_names has a temperature that the call does not pass."""
        if self._op not in REGULARIZED_OPS or "temperature" in self._argument_names:
            return ""
        if TEMPERATURE_NAMES.isdisjoint(parameter_names):
            return ""
        return (
            '. For a soft solver, declare accepts={"regularizer": "entropy"}, '
            "which passes the temperature after gamma"
        )

    def _format_call(self) -> str:
        return f"{self._name}({', '.join(self._argument_names)})"

    def _format_lambda(self, body: str) -> str:
        return f"lambda {', '.join(self._argument_names)}: {body}"


class Call(Parameters):
    """The calling convention of function for op. model_names are its first arguments."""

    def __init__(
        self, function: Callable[..., Any], op: str, model_names: Sequence[str], handshake: Json
    ):
        if op not in SIGNATURES_BY_OP:
            raise ValueError(f"op is {op!r}, expected one of {', '.join(SIGNATURES_BY_OP)}")
        if not callable(function):
            raise TypeError(f"the solver must be a function, but is a {type(function).__name__}")
        inputs, self._outputs = SIGNATURES_BY_OP[op]
        self.inputs = [key for key in inputs if handshake["accepts"].get(key, True)]
        self._accepts = handshake["accepts"]
        self.model_keys = self._list_model_keys(op)
        super().__init__(function, op, [*model_names, *self.inputs, *self.model_keys])
        claims = {**handshake, **(handshake.get("op_claims") or {}).get(op, {})}
        self._unclaimed_outputs = [key for key in self._outputs if claims.get(key) == "none"]
        self._single_output = self._find_single_output()
        self._did_return_pair: bool | None = None  # in the latest call
        self._parameter_hint = self.describe_parameter_mismatch()

    def _list_model_keys(self, op: str) -> Sequence[str]:
        """Returns the keys of the model whose values are the last arguments of op."""
        has_temperature = is_regularized(self._accepts) and op in REGULARIZED_OPS
        return ("gamma", "temperature") if has_temperature else ("gamma",)

    def _find_single_output(self) -> str | None:
        """Returns the output that the function may return alone, if there is one."""
        if self._op == "solve" and self._unclaimed_outputs:
            return "values" if "policy" in self._unclaimed_outputs else "policy"
        return None if self._op in ("solve", "lp") else self._outputs[0]

    def request_reply(self, arguments: Sequence[Any], model: Json) -> Json:
        """Calls the function with arguments, which describe model, and returns the reply."""
        try:
            result = self._function(*arguments)
            reply = self._convert_result(result, model["states"], model["actions"])
        except (Exception, SystemExit) as error:
            message = f"{error}" if isinstance(error, CallError) else describe_exception(error)
            raise CallError(". ".join(filter(None, [message, self._parameter_hint]))) from error
        return {"message": self._parameter_hint, **reply} if self._parameter_hint else reply

    def _build_result_error(self, actual: str, body_format: str, advice: str = "") -> CallError:
        """body_format is the body of the suggested lambda, with {} for the call."""
        expected = self._outputs[0] if len(self._outputs) == 1 else f"({', '.join(self._outputs)})"
        if len(self._outputs) > 1 and self._single_output:
            expected = f"{self._single_output} or {expected}"
        suggestion = self._format_lambda(body_format.format(self._format_call()))
        return CallError(
            f"{self._format_call()} must return {expected}, but returned {actual}. "
            f"{advice or 'Pass a lambda such as'} {suggestion}"
        )

    def _convert_result(self, result: Any, state_count: int, action_count: int) -> Json:
        if result is None:
            advice = "Add a return statement, or pass a lambda such as"
            raise self._build_result_error("None", "get_result({})", advice)
        if isinstance(result, Iterable) and not isinstance(result, (str, list, tuple)):
            if not hasattr(result, "shape") and not hasattr(result, "items"):
                result = tuple(result)
        if not self._has_parts(result, state_count, action_count):
            if self._single_output is None:
                raise self._build_single_result_error(result)
            return self._check_values({self._single_output: result}, state_count)
        parts, reply = list(result), {}
        if _is_boolean(parts[-1]):
            reply = {} if parts.pop() else {"status": "not_converged"}
        keys = self._outputs
        if len(parts) == 1 and self._single_output:
            keys = (self._single_output,)
        if len(parts) != len(keys):
            actual = f"{len(result)} results (a further result must be True or False: converged)"
            selection = "{}[0]" if len(keys) == 1 else "{}[:2]"
            raise self._build_result_error(actual, selection)
        field_names = getattr(result, "_fields", ("", ""))  # of a named tuple
        if len(keys) == 2 and (field_names[0] == keys[1] or field_names[1] == keys[0]):
            parts.reverse()
        elif len(keys) == 2 and self._is_reversed(parts[0], parts[1], state_count, action_count):
            error = self._build_result_error(f"what looks like ({keys[1]}, {keys[0]})", "{}[::-1]")
            if self._op != "solve" or not self._unclaimed_outputs:
                raise error
            # An unclaimed output may be anything, so the answer may still be correct.
            return {**dict(zip(keys, parts)), "status": "suspect", "message": f"{error}", **reply}
        return {**self._check_values(dict(zip(keys, parts)), state_count), **reply}

    def _has_parts(self, result: Any, state_count: int, action_count: int) -> bool:
        """Returns whether result is a sequence of outputs, as opposed to one output."""
        shape = _get_shape(result)
        if hasattr(result, "items") or not shape:
            return False
        if hasattr(result, "ndim") and self._op != "solve":
            return False
        if shape[0] != state_count:
            has_parts = shape[0] in (2, 3) or isinstance(result, tuple) and len(shape) > 1
            # A list of numbers with the wrong length is one output. On one state, (1.0, 0) is two.
            has_parts &= state_count == 1 or any(
                part is None or _get_shape(part) for part in result[:3]
            )
        elif all(_is_single_number(part) for part in result[:3]):
            has_parts = False
        elif shape[0] > 1 and _is_boolean(result[-1]):
            has_parts = True
        elif self._single_output not in ("policy", "occupancy"):
            has_parts = shape[0] > 1 and (isinstance(result, tuple) or shape[0] in (2, 3))
        elif not all(_is_action_row(part, action_count) for part in result[:3]):
            has_parts = isinstance(result, tuple) or self._op == "solve" and shape[0] in (2, 3)
        elif self._op == "solve" and state_count == 2:
            if action_count == 2 or hasattr(result[1], "items"):
                return self._is_output_pair(result)
            has_parts = False
        else:
            has_parts = False
        self._did_return_pair = has_parts
        return has_parts

    def _is_output_pair(self, result: Any) -> bool:
        """Returns whether result, for two states, is (values, policy) and not two policy rows."""
        rows = [list(_list_entries(row)) for row in result]
        if not all(_is_distribution(row) for row in rows):
            return True
        if any(entry % 1 for entry in rows[1]):
            return False
        return isinstance(result, tuple) if self._did_return_pair is None else self._did_return_pair

    def _build_single_result_error(self, result: Any) -> CallError:
        actual = f"one {type(result).__name__}"
        if self._op == "lp":
            return self._build_result_error(
                actual, "({}, None)" if len(_get_shape(result)) == 2 else "(None, {})"
            )
        advice = 'Claim policy="none" or values="none" for the other, or pass a lambda such as'
        return self._build_result_error(actual, "({}, None)", advice)

    def _is_reversed(self, first: Any, second: Any, state_count: int, action_count: int) -> bool:
        """Returns whether the outputs first and second are invalid, but valid in reverse order."""
        first_shape, second_shape = _get_shape(first), _get_shape(second)
        if self._op == "lp":
            return len(first_shape) == 1 and len(second_shape) == 2 and action_count > 1
        if self._op == "finite_horizon":
            return len(first_shape) > 1 and second_shape == (state_count,) and state_count > 1
        if second_shape != (state_count,) or first_shape[:1] != (state_count,):
            return False
        if _has_type(second, int) or _has_only_actions(second, action_count):
            return False
        if first_shape[1:] == (action_count,) and action_count > 1:
            return True
        # Values that are whole numbers, beside illegal actions of type float, are not reversed.
        has_fraction = _has_type(second, float) and any(x % 1 for x in _list_entries(second))
        return _has_only_actions(first, action_count) and (_has_type(first, int) or has_fraction)

    def _check_values(self, reply: Json, state_count: int) -> Json:
        """Returns reply, unless its values are a matrix, such as Q or the values of all steps."""
        shape = _get_shape(reply.get("values"))
        if shape == (state_count, 1) and not hasattr(reply["values"], "items"):  # a column vector
            return {**reply, "values": [row[0] for row in _list_entries(reply["values"])]}
        is_matrix = len(shape) > 1 and math.prod(shape) > state_count
        if is_matrix and "values" not in self._unclaimed_outputs:
            body_format = "{}[0]" if self._op == "finite_horizon" else "get_values({})"
            raise self._build_result_error("values with more than one axis", body_format)
        return reply


class CriterionCall(Call):
    """The calling convention under one of CRITERIA, whose models have no gamma.

    solve returns the criterion's values and the policy, as in (gain, policy), and evaluate returns
    the values. The criterion's other outputs may follow, and then a flag.
    """

    def _list_model_keys(self, op: str) -> Sequence[str]:
        return ()

    def _convert_result(self, result: Any, state_count: int, action_count: int) -> Json:
        value_key, *optional_keys = CRITERIA[self._accepts["criterion"]].outputs
        required_keys = [value_key, "policy"] if self._op == "solve" else [value_key]
        keys = [*required_keys, *optional_keys]
        # A sequence of numbers is one output, except for (gain, action) on one state.
        is_sequence = isinstance(result, (tuple, list)) and len(result) > 0
        has_parts = is_sequence and (
            any(part is None or _is_boolean(part) or _get_shape(part) for part in result)
            or len(result) == len(required_keys) == 2 * state_count
        )
        parts, reply = list(result) if has_parts else [result], {}
        if _is_boolean(parts[-1]):
            reply = {} if parts.pop() else {"status": "not_converged"}
        if self._op == "solve" and self._single_output and not 1 < len(parts) <= len(keys):
            key = "policy" if self._single_output == "policy" else value_key
            return {key: parts[0] if len(parts) == 1 else parts, **reply}
        if result is None or not len(required_keys) <= len(parts) <= len(keys):
            expected = f"({value_key}, policy)" if self._op == "solve" else value_key
            actual = "None" if result is None else f"{len(parts)} results"
            raise CallError(f"{self._format_call()} must return {expected}, but returned {actual}")
        return {**dict(zip(keys, parts)), **reply}


def _is_positional(parameter: inspect.Parameter) -> bool:
    return parameter.kind == parameter.POSITIONAL_ONLY or (
        parameter.default is parameter.empty and parameter.kind != parameter.KEYWORD_ONLY
    )


def _is_boolean(value: Any) -> bool:
    is_array_scalar = hasattr(value, "tolist") and not _get_shape(value)
    return isinstance(value.tolist() if is_array_scalar else value, bool)


def _is_single_number(data: Any) -> bool:
    """Returns whether data is a scalar, or a row of a column vector."""
    return data is not None and not hasattr(data, "items") and math.prod(_get_shape(data)) == 1


def _is_distribution(entries: Sequence[Any]) -> bool:
    is_nonnegative = all(
        entry is not None and entry >= -DISTRIBUTION_TOLERANCE for entry in entries
    )
    return is_nonnegative and math.isclose(sum(entries), 1, abs_tol=DISTRIBUTION_TOLERANCE)


def _get_shape(data: Any) -> tuple[int, ...]:
    """Returns the shape of an array, or that of the first entries of nested containers."""
    if hasattr(data, "shape"):
        return tuple(data.shape)
    if isinstance(data, str) or not hasattr(data, "__len__"):
        return ()
    return (len(data), *_get_shape(next(iter(_list_entries(data)), None)))


def _list_entries(data: Any) -> Any:
    if hasattr(data, "tolist"):
        return data.tolist()
    return data.values() if hasattr(data, "items") else data


def _has_type(data: Any, entry_type: type) -> bool:
    """Returns whether each entry of data has entry_type, or is a NumPy scalar of that kind."""
    entries = (
        entry.tolist() if hasattr(entry, "tolist") else entry for entry in _list_entries(data)
    )
    return all(isinstance(entry, entry_type) for entry in entries)


def _has_only_actions(data: Any, action_count: int) -> bool:
    """Returns whether each entry of data is an action index, or None as for a masked entry."""
    actions = {None, *range(action_count)}
    try:
        return all(entry in actions or float(entry) in actions for entry in _list_entries(data))
    except (TypeError, ValueError):  # an entry is not a number
        return False


def _is_action_row(data: Any, action_count: int) -> bool:
    """Returns whether data can be the row of one state in a policy or an occupancy."""
    shape = _get_shape(data)
    return shape == (action_count,) or hasattr(data, "items") and len(shape) == 1
