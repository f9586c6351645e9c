"""Converts the labelled containers in a reply to lists in index order."""

from __future__ import annotations

from typing import Any

from .criteria import CRITERIA_BY_OUTPUT

# The axes of each field of a reply. A deterministic policy has no action axis.
REPLY_AXES: dict[str, tuple[str, ...]] = {
    "values": ("state",),
    **dict.fromkeys(CRITERIA_BY_OUTPUT, ("state",)),
    "policy": ("state", "action"),
    "q": ("state", "action"),
    "advantage": ("state", "action"),
    "occupancy": ("state", "action"),
    "policies": ("step", "state", "action"),
}


def align_reply(reply: dict[str, Any], request: dict[str, Any]) -> dict[str, Any]:
    """Returns a copy of reply whose fields are in the index order of the model of request."""
    model = request["model"]
    axis_sizes = {
        "state": model["states"],
        "action": model["actions"],
        "step": request.get("horizon"),
    }
    reply = dict(reply)
    for key, axes in REPLY_AXES.items():
        if key in reply:
            reply[key] = _align_labels(reply[key], key, axes, axis_sizes, _get_omitted_entry(key))
    return reply


def pad_reply(reply: dict[str, Any], request: dict[str, Any], row_length: int) -> dict[str, Any]:
    """Returns align_reply's result, with each row of row_length actions extended to all actions."""

    def pad_rows(data: Any, depth: int, padding: list[float | None]) -> Any:
        data = data.tolist() if hasattr(data, "tolist") else data
        if not isinstance(data, (list, tuple)):
            return data
        if depth > 1:
            return [pad_rows(entry, depth - 1, padding) for entry in data]
        return [*data, *padding] if len(data) == row_length else data

    reply = align_reply(reply, request)
    for key, axes in REPLY_AXES.items():
        if key in reply and axes[-1] == "action":
            padding = [_get_omitted_entry(key)] * (request["model"]["actions"] - row_length)
            reply[key] = pad_rows(reply[key], len(axes), padding)
    return reply


def _get_omitted_entry(key: str) -> float | None:
    """Returns the entry of an omitted action in key; None is an error if it is available."""
    return None if key in ("q", "advantage") else 0.0


def _align_labels(
    data: Any,
    name: str,
    axes: tuple[str, ...],
    axis_sizes: dict[str, Any],
    omitted_entry: float | None,
) -> Any:
    """Converts the mappings and pandas or xarray objects in data to lists, by their labels."""
    if not axes:
        return data
    axis, inner_axes = axes[0], axes[1:]
    if hasattr(data, "coords"):  # xarray
        data = data.to_pandas()
    if hasattr(data, "items"):
        items = list(data.iterrows() if hasattr(data, "iterrows") else data.items())
        entries, indices = dict(items), range(axis_sizes[axis])
        if len(entries) < len(items):
            raise ValueError(f"{name} has a duplicate {axis} label")
        for label in entries.keys() - set(indices):
            raise ValueError(f"{name} has the {axis} label {label!r}, expected 0 to {indices[-1]}")
        for index in set(indices) - entries.keys():
            if getattr(data, "default_factory", None):
                entries[index] = data.default_factory()
            elif axis != "action":
                raise ValueError(f"{name} has no entry for {axis} {index}")
        data = [entries.get(index, omitted_entry) for index in indices]
    elif getattr(data, "dtype", None) == "O":  # its elements may have labels
        data = data.tolist()
    if not inner_axes or not isinstance(data, (list, tuple)):
        return data
    return [
        _align_labels(entry, f"{name}[{index}]", inner_axes, axis_sizes, omitted_entry)
        for index, entry in enumerate(data)
    ]
