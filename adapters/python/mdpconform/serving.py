"""The solver's side of the protocol: the handshake, and one reply for each request."""

from __future__ import annotations

import contextlib
import json
import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, TextIO

from .criteria import CRITERIA
from .labels import align_reply
from .stacks import describe_exception, start_timeout_watcher

Json = dict[str, Any]
Handler = Callable[[Json], Json]

CLAIM_KEYS = ("values", "policy", "epsilon", "relative", "precision", "print_error")
ACCEPTS_KEYS = (
    "criterion",
    "gamma_min",
    "gamma_max",
    "undiscounted",
    "objective",
    *(key for criterion in CRITERIA.values() for key in criterion.accepts_keys),
    "regularizer",
    "temperature_min",
    "temperature_max",
    "max_states",
    "unavailable_actions",
    "repeated_successors",
    "rewards",
    "termination",
    "reward_sign",
    "max_reward",
    "stochastic_policies",
    "terminal_values",
    "policy_backups",
    "policy_shape",
    "estimate",
    "packed_transitions",
    "learn",
)

# Up to this number of state-action pairs, a MemoryError is a fault of the solver.
MAX_SMALL_ROW_COUNT = 1000


class CallError(TypeError):
    """A call of the function under test failed. The message is complete, and is sent as it is."""


def serve(
    ops: Mapping[str, Handler],
    *,
    name: str = "",
    version: str = "",
    accepts: Json | None = None,
    op_claims: Json | None = None,
    notation: str = "",
    streams: tuple[Iterable[str], TextIO] | None = None,
    **claims: Any,
) -> None:
    """Answers requests until stdin closes. Each handler maps a request to a reply.

    streams replaces stdin and stdout. claims holds the keys of CLAIM_KEYS, such as values.
    notation selects the form in which a report prints a counterexample.
    """
    _check_keys(claims, CLAIM_KEYS, "a keyword of the claims")
    _check_keys(accepts or {}, ACCEPTS_KEYS, "a key of accepts")
    for op, claim_overrides in (op_claims or {}).items():
        _check_keys(claim_overrides, CLAIM_KEYS, f"a key of op_claims[{op!r}]")
    handshake = {
        "protocol": 1,
        "name": name,
        "version": version,
        "ops": list(ops),
        "claims": claims,
        "op_claims": op_claims or {},
        "accepts": accepts or {},
        "notation": notation,
    }
    if streams is not None:
        _answer_requests(ops, handshake, *streams)
        return
    if "MDPCONFORM_PROGRAM" in os.environ:  # set by conform
        start_timeout_watcher(0)
    with _reserve_stdout() as reply_stream:
        _answer_requests(ops, handshake, sys.stdin, reply_stream)


def _check_keys(keys: Iterable[str], valid_keys: Collection[str], description: str) -> None:
    for key in keys:
        if key not in valid_keys:
            raise TypeError(f"{key} is not {description}; expected one of {', '.join(valid_keys)}")


@contextlib.contextmanager
def _reserve_stdout() -> Iterator[TextIO]:
    """Yields stdout, and redirects all other output to stderr, including that of compiled code."""
    stdout = sys.stdout
    with contextlib.redirect_stdout(sys.stderr):
        try:
            descriptor = stdout.fileno()
        except OSError:  # an in-memory stream
            descriptor = None
        if descriptor is None:
            yield stdout
            return
        with open(os.dup(descriptor), "w", encoding="utf-8") as reply_stream:
            os.dup2(2, descriptor)
            try:
                yield reply_stream
            finally:
                stdout.flush()
                os.dup2(reply_stream.fileno(), descriptor)


def _answer_requests(
    ops: Mapping[str, Handler], handshake: Json, requests: Iterable[str], reply_stream: TextIO
) -> None:
    for line in requests:
        request = json.loads(line)
        try:
            reply = handshake if request["op"] == "hello" else ops[request["op"]](request)
            if "model" in request:
                reply = align_reply(reply, request)
            reply_json = json.dumps({**reply, "id": request["id"]}, default=to_builtin)
        except Exception as error:  # reported as a failure of this request only
            message = f"{error}" if isinstance(error, CallError) else describe_exception(error)
            status = "unsupported" if _is_too_large(request, error) else "error"
            reply_json = json.dumps({"id": request["id"], "status": status, "message": message})
        reply_stream.write(reply_json + "\n")
        reply_stream.flush()


def _is_too_large(request: Json, error: Exception) -> bool:
    """Returns whether error is a MemoryError on a model that can exhaust a correct solver."""
    model = request.get("model") or {"states": 0, "actions": 0}
    is_large = model["states"] * model["actions"] > MAX_SMALL_ROW_COUNT
    return is_large and isinstance(error.__cause__ or error, MemoryError)


def to_builtin(value: Any) -> Any:
    """Converts value, a NumPy-compatible array, a sequence or a scalar, to lists and numbers."""
    if hasattr(value, "tolist") and type(converted_value := value.tolist()) is not type(value):
        return converted_value  # for numpy.longdouble, tolist returns its argument
    return list(value) if isinstance(value, Sequence) else float(value)
