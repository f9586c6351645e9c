"""Writes an answer and its labels to a file. conform matches the labels to the model."""

from __future__ import annotations

import enum
import json
import math
import numbers
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from .axes import IndexedMatrix
from .program import Error
from .serving import Json
from .tables import format_label

POLICY_KEYS = ("policy", "policies")

WILDCARD_LABEL = "*"  # every state or action without an explicit entry
LABEL_COLUMN_NAMES = ("state", "s", "action", "a", "index")


class _JsonMembers(list[tuple[Any, Any]]):
    """The members of a JSON object. Duplicate keys are preserved, so conform rejects them."""


def write_answer(fields: Json, base_path: Path) -> Path:
    """Writes fields, such as "values", "policy" and "q". Returns base_path with an extension."""
    policy = fields.get("policy")
    if str(getattr(policy, "dtype", "")) == "bool" and getattr(policy, "ndim", 0) == 2:
        fields = {**fields, "policy": fields["policy"].astype(float)}  # one-hot rows
    for name, field in fields.items():
        if isinstance(field, numbers.Number):
            raise Error(f"{name} is the scalar {field}, expected one entry for each state")
    if "numpy" in sys.modules and all(
        _is_unlabelled_array(field) or _is_solver_output(name, field)
        for name, field in fields.items()
    ):
        import numpy as np

        np.savez(path := base_path.with_suffix(".npz"), **fields)
        return path
    members = _JsonMembers(fields.items())
    types = {name: _list_number_types(fields[name]) for name in fields if name not in POLICY_KEYS}
    if any("float32" in field_types for field_types in types.values()):
        members.append(("precision", "float32"))
        members.append(("float64_fields", [name for name in types if types[name] != {"float32"}]))
    path = base_path.with_suffix(".json")
    path.write_text(_encode_json(members), encoding="utf-8")
    return path


def _is_unlabelled_array(field: Any) -> bool:
    """Returns False for a subclass of ndarray, such as a masked array, or an unsupported dtype."""
    is_array = (type(field).__module__, type(field).__name__) == ("numpy", "ndarray")
    return is_array and (field.dtype.kind in "iu" or field.dtype.name in ("float32", "float64"))


def _is_solver_output(name: str, field: Any) -> bool:
    """Returns whether field is a matrix or a list of values, as solve returns them without keys."""
    if isinstance(field, IndexedMatrix):
        return True
    return name == "values" and type(field) is list and set(map(type, field)) == {float}


def _list_number_types(field: Any) -> set[str]:
    """Returns "float32" if field has such a number, and "other" if it has another finite number."""
    if _is_plain_list(field):
        return {"other"}
    if hasattr(field, "iloc") and field.ndim == 2:  # a data frame, which may have columns of labels
        field = [column for name, column in field.items() if name not in LABEL_COLUMN_NAMES]
    dtype = getattr(field, "dtypes", getattr(field, "dtype", None))
    if field_names := getattr(dtype, "names", None):
        field = [field[name] for name in field_names if name not in LABEL_COLUMN_NAMES]
    elif dtype is not None and str(dtype) != "object":
        dtype_names = [str(t).lower() for t in (dtype if isinstance(dtype, list) else [dtype])]
        return {"float32" if "float32" in name else "other" for name in dtype_names}
    if isinstance(field, Mapping):
        field = field.values()
    if isinstance(field, Iterable) and not isinstance(field, str):
        return set().union(*map(_list_number_types, field))
    is_nonfinite = field is None or isinstance(field, float) and not math.isfinite(field)
    return set() if is_nonfinite else {"other"}


def _is_plain_list(value: Any) -> bool:
    """Returns whether value is a list of Python's own numbers, which json encodes directly."""
    return isinstance(value, list) and bool(value) and set(map(type, value)) <= {int, float}


def _encode_json(value: Any) -> str:
    """Returns value as JSON. A labelled container becomes an object, and a masked entry null."""
    if isinstance(value, enum.Enum):
        value = format_label(value)
    if value is None or isinstance(value, (str, int, float)) or _is_plain_list(value):
        return json.dumps(value)
    if isinstance(value, _JsonMembers):
        members = (f"{json.dumps(format_label(key))}:{_encode_json(entry)}" for key, entry in value)
        return "{" + ",".join(members) + "}"
    if isinstance(value, (list, tuple, range)) and not hasattr(value, "_asdict"):
        return "[" + ",".join(_encode_json(_convert_row(row)) for row in value) + "]"
    return _encode_json(_convert_container(value))


def _convert_container(value: Any) -> Any:
    """Converts the outermost level of value to a type that _encode_json writes."""
    if isinstance(value, Mapping):
        return _convert_mapping(value)
    if hasattr(value, "_asdict"):  # a named tuple
        return _JsonMembers(value._asdict().items())
    if hasattr(value, "iloc"):
        return _convert_pandas(value)
    if hasattr(value, "to_pandas"):  # xarray, Polars or Arrow
        return value.to_pandas()
    if field_names := getattr(getattr(value, "dtype", None), "names", None):
        return _JsonMembers([("columns", field_names), ("data", value.tolist())])
    if hasattr(value, "toarray"):  # SciPy
        return value.toarray()
    if hasattr(value, "tolist") and type(python_value := value.tolist()) is not type(value):
        return python_value
    if isinstance(value, numbers.Rational):
        return f"{value.numerator}/{value.denominator}"
    if hasattr(value, "__float__"):
        return float(value)
    raise Error(f"expected an array, list or dict, but found a {type(value).__name__}")


def _convert_pandas(frame: Any) -> _JsonMembers:
    """Returns a series or a data frame in the "split" orientation, with the names of its axes."""
    members = _JsonMembers(
        [
            ("index", [_format_levels(label) for label in frame.index]),
            ("index_names", list(map(str, frame.index.names))),
            ("data", frame.astype(object).where(frame.notna(), None).to_numpy().tolist()),
        ]
    )
    if frame.ndim == 2:
        members.append(("columns", list(map(format_label, frame.columns))))
        members.append(("columns_name", str(frame.columns.name)))
    return members


def _convert_mapping(mapping: Mapping[Any, Any]) -> _JsonMembers:
    """Groups the (state, action) keys of mapping by state."""
    default_factory = getattr(mapping, "default_factory", None)
    default_members = [(WILDCARD_LABEL, default_factory())] if default_factory else []
    if not any(isinstance(key, tuple) for key in mapping):
        return _JsonMembers(
            [*zip(mapping, map(_convert_row, mapping.values()), strict=True), *default_members]
        )
    if not all(isinstance(key, tuple) and len(key) == 2 for key in mapping):
        raise Error("the keys of an answer must be all states, or all (state, action) tuples")
    rows_by_state: dict[Any, _JsonMembers] = (
        {WILDCARD_LABEL: _JsonMembers(default_members)} if default_members else {}
    )
    for (state, action), entry in mapping.items():
        rows_by_state.setdefault(state, _JsonMembers(default_members)).append((action, entry))
    return _JsonMembers(rows_by_state.items())


def _convert_row(row: Any) -> Any:
    """Returns row keyed by action if it is a pandas Series, and otherwise unchanged."""
    return _JsonMembers(row.items()) if hasattr(row, "iloc") and row.ndim == 1 else row


def _format_levels(label: Any) -> list[str]:
    return list(map(format_label, label if isinstance(label, tuple) else [label]))
