"""Runs the suite on a Python function."""

from __future__ import annotations

import functools
import json
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from . import model_files
from .criteria import find_criterion, is_regularized
from .functions import serve_dense, serve_table
from .reports import ConformanceError, Report, assert_pass
from .serving import CLAIM_KEYS, Json
from .suite import RunOptions, run_suite, split_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

Form = Literal["table", "dense"]

SERVERS_BY_FORM: dict[str, Callable[..., None]] = {"table": serve_table, "dense": serve_dense}
MODEL_KEYS = ("gamma", "temperature")
DENSE_KEYS = ("order", "rewards")
MEASURED_ACCEPTS_KEYS = (
    "gamma_min",
    "gamma_max",
    "temperature_min",
    "temperature_max",
    "max_states",
    "max_reward",
    "chain_structure",
    "periodic",
)
MEASURE_OPTION_KEYS = {"keep_going", "verbose", "seed", "cases", "timeout", "out", "fork"}

# The other ops take a fixed number of steps, so they may have only rounding error.
REQUIRED_CLAIMS_BY_OP = {
    "solve": ("values", "policy"),
    "evaluate": ("values",),
    "occupancy": ("values",),
    "lp": ("values",),
}


class Keywords(RunOptions, total=False):
    """The keywords of run: RunOptions, and those of serve_table and serve_dense."""

    op: str
    models: Sequence[Any] | None
    gamma: float | None
    temperature: float | None
    values: str
    policy: str
    epsilon: float
    relative: float
    precision: str
    print_error: float
    accepts: Json | None
    op_claims: Json | None
    name: str
    version: str
    order: str
    rewards: str | None


def run(solve: Callable[..., Any], form: Form = "table", **keywords: Unpack[Keywords]) -> Report:
    """Runs the suite on the function solve, and returns the report, whatever the verdict.

    P is a Gymnasium table. Under form="dense" it is an array, and the rewards R follow it.

        op="solve" (default)  solve(P, gamma) -> (values, policy)
        op="evaluate"         solve(P, policy, gamma) -> values
        op="greedy"           solve(P, values, gamma) -> policy
        op="backup"           solve(P, values, gamma) -> values
        op="occupancy"        solve(P, policy, start, gamma) -> occupancy
        op="lp"               solve(P, start, gamma) -> (occupancy, values)
        op="finite_horizon"   solve(P, horizon, gamma) -> values or (values, policies)
        op="finite_horizon_occupancy"  solve(P, policy, start, horizon, gamma) -> occupancy

    With accepts={"criterion": "average"}, solve(P) returns (gain, policy), and under
    op="evaluate", solve(P, policy) returns gain.

    With accepts={"regularizer": "entropy"} or "kl_uniform", temperature follows gamma, and a policy
    is a states × actions matrix.

    keywords has the claims, such as values="epsilon", policy="epsilon", epsilon=1e-6, and accepts.
    models lists environments or other models, with gamma and temperature, to run beside the suite.
    profile="quick" runs only small models, and keep_going=True continues after a failure. timeout
    is in seconds for one answer. out is a directory for counterexamples, and fixture replays one.
    fork selects whether solve runs in a forked process or in a thread. docs/python.md has the rest.
    """
    __tracebackhide__ = True  # for pytest
    options, handshake = split_options(keywords)
    models = handshake.pop("models", None)
    parameters = {key: x for key in MODEL_KEYS if (x := handshake.pop(key, None)) is not None}
    server = _bind_server(solve, form, handshake)
    _check_required_claims(handshake)
    if models is None:
        for key in parameters:
            raise TypeError(f'{key} requires models; accepts={{"{key}_max": ...}} limits the suite')
        return run_suite(server, options)
    read_options = _build_read_options(parameters, handshake.get("accepts") or {})
    with tempfile.TemporaryDirectory() as directory:
        order = handshake.get("order", "SAS") if form == "dense" else None
        flags = _write_models(models, read_options, order, Path(directory))
        return run_suite(server, options, ["run", *flags])


def assert_conforms(
    solve: Callable[..., Any], form: Form = "table", **keywords: Unpack[Keywords]
) -> None:
    """Raises ConformanceError, with the findings, unless solve passes. See run for the keywords."""
    __tracebackhide__ = True
    assert_pass(run(solve, form, **keywords))


def measure(solve: Callable[..., Any], form: Form = "table", **keywords: Unpack[Keywords]) -> Json:
    """Prints the measured errors of solve, and returns its claims as assert_conforms keywords.

    Raises ConformanceError, with a counterexample, if no tolerance explains the errors.
    """
    __tracebackhide__ = True
    options, handshake = split_options(keywords)
    for key in (options.keys() | handshake.keys() & {"models", *MODEL_KEYS}) - MEASURE_OPTION_KEYS:
        raise TypeError(f"{key} is a keyword of assert_conforms and run, but not of measure")
    report = run_suite(_bind_server(solve, form, handshake), options, ["measure"])
    suggestion = report.record["suggested"]
    if suggestion is None:
        raise ConformanceError(report)
    print(report.text)
    other_keywords = {key: value for key, value in handshake.items() if key not in CLAIM_KEYS}
    measured_limits = {
        key: limit for key, limit in suggestion["accepts"].items() if key in MEASURED_ACCEPTS_KEYS
    }
    if find_criterion(suggestion["accepts"]):  # it has no discount
        del measured_limits["gamma_min"], measured_limits["gamma_max"]
    accepts = {**(handshake.get("accepts") or {}), **measured_limits}
    return {**other_keywords, **suggestion["claims"], "accepts": accepts}


def _bind_server(solve: Callable[..., Any], form: str, handshake: Json) -> Callable[..., None]:
    if form not in SERVERS_BY_FORM:
        raise ValueError(f'form is {form!r}, expected "table" or "dense"')
    for key in handshake:
        if key not in Keywords.__annotations__ or key in DENSE_KEYS and form != "dense":
            raise TypeError(f"{key} is not a keyword for the form {form!r}")
    return functools.partial(SERVERS_BY_FORM[form], solve, **handshake)


def _build_read_options(parameters: Json, accepts: Json) -> Json:
    """Returns the options that give each model the parameters, and the criterion of accepts."""
    options: Json = {}
    for key, number in parameters.items():
        try:
            options[key] = float(str(number))  # exact for numpy.float32
        except ValueError:
            raise TypeError(f"{key} is {number!r}, expected a number") from None
    if find_criterion(accepts):
        options["criterion"] = accepts["criterion"]
    if is_regularized(accepts):
        options["regularizer"] = accepts["regularizer"]
    elif "temperature" in options:
        raise TypeError('temperature requires accepts={"regularizer": "entropy"}, or "kl_uniform"')
    return options


def _write_models(models: Any, read_options: Json, order: str | None, directory: Path) -> list[str]:
    """Writes models into directory, and returns their flags. order applies to each pair (P, R)."""
    if not isinstance(models, (list, tuple)):
        raise TypeError(f"models must be a list, such as [env], but is a {type(models).__name__}")
    flags = []
    for index, model in enumerate(models):
        (model_directory := directory / str(index)).mkdir()
        is_dense_pair = isinstance(model, tuple) and getattr(model[0], "ndim", None) == 3
        path, file_order = model_files.write_model(
            model, model_directory, order if is_dense_pair else None
        )
        request = {
            "name": str(index),
            "model": str(path),
            **read_options,
            "order": file_order,
            "display_names": {str(path): f"models[{index}]"},
        }
        flags.append(f"--model-json={json.dumps(request)}")
    return flags


def _check_required_claims(handshake: Mapping[str, Any]) -> None:
    __tracebackhide__ = True
    op = handshake.get("op", "solve")
    required_claims = REQUIRED_CLAIMS_BY_OP.get(op, ())
    if any(key not in handshake for key in required_claims):
        example = "".join(f'{key}="epsilon", ' for key in required_claims)
        raise TypeError(
            f"op={op!r} requires a claim for {' and '.join(required_claims)}, such as "
            f"{example}epsilon=1e-6; mdpconform.measure finds the claims that a solver satisfies"
        )
