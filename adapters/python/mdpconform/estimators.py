"""Tests a function that computes returns and advantages from a rollout."""

from __future__ import annotations

import functools
import importlib
import inspect
import numbers
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from .batch import Batch, build_batch
from .reports import Report, assert_pass
from .serving import CallError, Json, serve
from .suite import RunOptions, run_suite, split_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

Estimator = Callable[[Batch], Any]

OUTPUT_KEYS = ("advantages", "returns")
TYPES_BY_CONVENTION: dict[str, tuple[type, str]] = {
    "estimator": (str, "a string"),
    "truncation": (str, "a string"),
    "layout": (str, "a string"),
    "both_flags": (bool, "True or False"),
    "vtrace_advantage": (str, "a string"),
    "gamma": (numbers.Real, "a number"),
    "lambda_": (numbers.Real, "a number"),
    "n": (numbers.Integral, "an integer"),
    "rho_bar": (numbers.Real, "a number"),
    "c_bar": (numbers.Real, "a number"),
    "max_steps": (numbers.Integral, "an integer"),
}


class EstimatorKeywords(RunOptions, total=False):
    """The keywords of run_estimator."""

    estimator: str
    truncation: str
    layout: str
    both_flags: bool
    vtrace_advantage: str
    gamma: float | None
    lambda_: float | None
    n: int | None
    rho_bar: float | None
    c_bar: float | None
    max_steps: int | None
    precision: str
    relative: float
    print_error: float
    name: str
    version: str


def run_estimator(estimate: Estimator, /, **keywords: Unpack[EstimatorKeywords]) -> Report:
    """Runs estimate on generated rollouts, and returns the report for any verdict.

    estimate(batch) receives a Batch, and returns (advantages, returns) of shape [T, B], before any
    normalization. Either may be None. The first value of each keyword is the default:

        estimator         "gae", "n_step", "vtrace"
        truncation        "bootstrap", "terminal", "own_value", "drop", "none"
        layout            "stream", "next_step", "episode", "padded", "tokens"
        both_flags        True, False
        vtrace_advantage  "lambda", "impala"
        precision         "float64", "float32"

    gamma, lambda_, n, rho_bar and c_bar each fix a parameter. max_steps limits T, and relative is a
    relative tolerance. The other keywords are the options of run. docs/estimators.md has the
    formulas.
    """
    __tracebackhide__ = True  # for pytest
    options, handshake = split_options(keywords)
    return run_suite(functools.partial(serve_estimator, estimate, **handshake), options)


def assert_estimator(estimate: Estimator, /, **keywords: Unpack[EstimatorKeywords]) -> None:
    """Raises ConformanceError unless estimate computes the declared formula. See run_estimator."""
    __tracebackhide__ = True
    assert_pass(run_estimator(estimate, **keywords))


def serve_estimator(estimate: Estimator, /, **keywords: Any) -> None:
    """Serves estimate over the protocol. keywords declares conventions, as for run_estimator."""
    __tracebackhide__ = True
    _check_signature(estimate)
    for key in keywords.keys() - {"streams", *EstimatorKeywords.__annotations__}:
        raise TypeError(
            f"{key} is not a keyword for an estimator; its conventions are "
            f"{', '.join(TYPES_BY_CONVENTION)}, precision and relative"
        )
    conventions: Json = {}
    for key, (value_type, description) in TYPES_BY_CONVENTION.items():
        if (value := keywords.pop(key, None)) is None:
            continue
        if not isinstance(value, value_type) or isinstance(value, bool) != (value_type is bool):
            raise TypeError(f"{key} is {value!r}, expected {description}")
        conventions[key.removesuffix("_")] = value
    precision = keywords.get("precision", "float64")
    if not isinstance(precision, str) or precision not in ("float64", "float32"):
        raise ValueError(f'precision is {precision!r}, expected "float64" or "float32"')
    importlib.import_module("numpy")  # before a fork
    layout = conventions.get("layout", "stream")
    serve(
        {"estimate": functools.partial(_answer_request, estimate, precision, layout)},
        accepts={"estimate": conventions},
        **{"name": getattr(estimate, "__name__", ""), **keywords},
    )


def _check_signature(estimate: Estimator) -> None:
    if not callable(estimate):
        raise TypeError(f"the estimator must be a function, but is a {type(estimate).__name__}")
    try:
        inspect.signature(estimate, follow_wrapped=False).bind(None)
    except TypeError as error:
        raise TypeError(
            f"the estimator is called with one argument, the batch ({error}). Pass a lambda such "
            f"as `lambda b: compute_gae(b.rewards, b.values, b.dones, b.gamma, b.lambda_)`"
        ) from None
    except ValueError:  # a compiled function may have no signature
        pass


def _answer_request(estimate: Estimator, precision: str, layout: str, request: Json) -> Json:
    outputs = _get_named_outputs(estimate(build_batch(request, precision, layout)))
    return {key: _convert_output(key, value) for key, value in outputs.items() if value is not None}


def _get_named_outputs(result: Any) -> Mapping[str, Any]:
    """Returns result by OUTPUT_KEYS. A mapping or a named tuple with such names is read by name."""
    if isinstance(result, tuple) and set(getattr(result, "_fields", ())) & set(OUTPUT_KEYS):
        fields = dict(zip(result._fields, result, strict=True))  # type: ignore[attr-defined]
        if len(fields) == len(OUTPUT_KEYS):  # the other field is the other output
            return dict(zip(OUTPUT_KEYS, _order_pair(fields), strict=True))
        result = fields
    if isinstance(result, Mapping) and result.keys() & set(OUTPUT_KEYS):
        _check_output_names(result)
        return {key: result.get(key) for key in OUTPUT_KEYS}
    if isinstance(result, (tuple, list)) and len(result) == len(OUTPUT_KEYS):
        return dict(zip(OUTPUT_KEYS, result, strict=True))
    raise CallError(
        f"the estimator must return the pair (advantages, returns), of which one may be None, "
        f"but returned {'None' if result is None else 'a ' + type(result).__name__}"
    )


def _check_output_names(outputs: Mapping[Any, Any]) -> None:
    """Raises CallError if an unknown key of outputs may be the name of an omitted output."""
    unknown_keys = [key for key in outputs if key not in OUTPUT_KEYS]
    for key in OUTPUT_KEYS:
        if unknown_keys and key not in outputs:
            raise CallError(
                f"the result has no {key!r}, but has {unknown_keys!r:.80}. Rename the entry that "
                f"holds the {key}, or add {key!r} with the value None"
            )


def _order_pair(fields: dict[str, Any]) -> list[Any]:
    is_reversed = next(iter(fields)) == "returns" or list(fields)[1] == "advantages"
    return list(fields.values())[:: -1 if is_reversed else 1]


def _convert_output(key: str, output: Any) -> Any:
    import numpy as np

    try:
        array = np.array(_convert_to_lists(output), dtype=float)
    except (TypeError, ValueError) as error:
        raise CallError(f"{key} is not an array of numbers: {error}") from None
    if array.ndim != 2:
        raise CallError(f"{key} has {array.ndim} axes, expected the 2 axes [T, B] of the rewards")
    return array.tolist()


def _convert_to_lists(value: Any) -> Any:
    """Converts the arrays in value with tolist, which accepts a tensor that requires gradients."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return list(map(_convert_to_lists, value)) if isinstance(value, (list, tuple)) else value
