"""Serves a Python function over the mdpconform protocol.

    import mdpconform
    from my_package import value_iteration  # (P, R, gamma) -> (values, policy)

    mdpconform.serve_dense(value_iteration, values="epsilon", policy="epsilon", epsilon=1e-6)

`conform adapters export` concatenates this module and the modules that it imports into the
standalone file mdpconform.py. They must import each other with `from .module import name`.
"""

from __future__ import annotations

import contextlib
import gc
import importlib.util
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from .calls import Call, CriterionCall
from .criteria import find_criterion
from .forms import dense, get_axis_permutation, table
from .labels import pad_reply
from .serving import Json, serve

# The default accepts of serve_table: the features of Gymnasium transition tables.
REAL_TABLES: Json = {"rewards": "transition", "termination": "any", "repeated_successors": True}

# The number of new objects from which a table skips the young generations of the garbage collector.
MIN_PROMOTED_OBJECT_COUNT = 10_000

# These exclude the inputs that the default signature of an op lacks.
DEFAULT_ACCEPTS_BY_OP = {
    "backup": {"policy_backups": False},
    "finite_horizon": {"terminal_values": False},
}


def serve_dense(
    solve: Callable[..., Any],
    *,
    op: str = "solve",
    order: str = "SAS",
    rewards: str | None = None,
    **options: Any,
) -> None:
    """Serves solve(P, R, gamma) -> (values, policy), with P and R as dense returns them.

    run lists the signatures of the other ops. rewards sets accepts["rewards"]. options are the
    keywords of serve.
    """
    accepts = dict(options.pop("accepts", None) or {})
    if rewards is not None:
        if accepts.get("rewards", rewards) != rewards:
            raise ValueError(
                f"rewards={rewards!r} conflicts with {accepts['rewards']!r} in accepts"
            )
        accepts["rewards"] = rewards
    reward_form = accepts.get("rewards", "action")
    get_axis_permutation(order)  # validates order before the first request
    if accepts.get("termination", "none") != "none":
        raise ValueError("dense arrays cannot represent terminated outcomes; use serve_table")
    if reward_form == "state" and accepts.get("unavailable_actions"):
        raise ValueError('rewards="state" cannot be combined with accepts["unavailable_actions"]')
    options.update(accepts=accepts, notation=f"python-dense-{order}")
    _serve_function(solve, op, ("P", "R"), lambda model: dense(model, order, reward_form), options)


def serve_table(solve: Callable[..., Any], *, op: str = "solve", **options: Any) -> None:
    """Serves solve(P, gamma) -> (values, policy), with P as table returns it.

    run lists the signatures of the other ops. options are the keywords of serve. REAL_TABLES
    supplies the keys that accepts omits.
    """
    accepts = options.get("accepts") or {}
    criterion = find_criterion(accepts)
    options["accepts"] = {
        **REAL_TABLES,
        **(criterion.table_accepts if criterion else {}),
        **accepts,
    }
    options["notation"] = "python-table"
    _serve_function(solve, op, ("P",), lambda model: (table(model),), options)


@contextlib.contextmanager
def _pause_garbage_collection() -> Iterator[None]:
    """A table has no reference cycles, and collections would double the time to build it."""
    if not gc.isenabled():
        yield
        return
    gc.collect(1)  # so that the garbage of the previous call is not promoted
    gc.disable()
    try:
        yield
    finally:
        if gc.get_count()[0] >= MIN_PROMOTED_OBJECT_COUNT:
            gc.freeze()  # with unfreeze, moves all objects to the oldest generation without a scan
            gc.unfreeze()
        gc.enable()


def _list_actions(policy: list[Any]) -> Any:
    """Replaces each row of probabilities in a deterministic policy, of any shape, by its action."""
    if policy and not isinstance(policy[0], list):
        return policy.index(max(policy))
    return [_list_actions(part) for part in policy]


def _truncate_rows(policy: list[Any], action_count: int) -> list[Any]:
    """Keeps the first action_count probabilities of each row of policy, which has any shape."""
    if policy and not isinstance(policy[0], list):
        return policy[:action_count]
    return [_truncate_rows(part, action_count) for part in policy]


def _serve_function(
    function: Callable[..., Any],
    op: str,
    model_names: Sequence[str],
    convert_model: Callable[[Json], Sequence[Any]],
    options: Json,
) -> None:
    accepts = options["accepts"] = {**DEFAULT_ACCEPTS_BY_OP.get(op, {}), **options["accepts"]}
    accepts.setdefault("packed_transitions", sys.byteorder == "little")
    if op == "backup" and accepts["policy_backups"]:
        raise ValueError('op="backup" passes no policy; for policy_backups, use serve')
    call_type = CriterionCall if find_criterion(accepts) else Call
    call = call_type(function, op, model_names, options)
    # A table does not show a last action that is unavailable in every state.
    may_hide_actions = "R" not in model_names and accepts.get("unavailable_actions")
    convert_array: Callable[[Any], Any] = list
    if "R" in model_names or set(call.inputs) - {"horizon"} and importlib.util.find_spec("numpy"):
        from numpy import array as convert_array  # before a fork, and before the handshake

    def convert_input(key: str, data: Any, action_count: int) -> Any:
        if key == "policy" and not accepts.get("stochastic_policies", True):
            data = _list_actions(data)
        elif key == "policy" and may_hide_actions:
            data = _truncate_rows(data, action_count)
        return data if key == "horizon" else convert_array(data)

    def handle_request(request: Json) -> Json:
        model = request["model"]
        with _pause_garbage_collection():
            arguments = list(convert_model(model))
        action_count = model["actions"]
        if may_hide_actions:
            action_count = 1 + max(map(max, arguments[0].values()))
        arguments += [convert_input(key, request[key], action_count) for key in call.inputs]
        arguments += [model[key] for key in call.model_keys]
        reply = call.request_reply(arguments, {**model, "actions": action_count})
        return pad_reply(reply, request, action_count) if action_count < model["actions"] else reply

    serve({op: handle_request}, **{"name": getattr(function, "__name__", ""), **options})
