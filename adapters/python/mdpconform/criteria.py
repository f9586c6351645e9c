"""The criteria that have no discount and therefore must be named, and regularization."""

from __future__ import annotations

from typing import Any, NamedTuple


class Criterion(NamedTuple):
    """outputs has the key of the values, and then the optional keys. Each has an entry per state.

    accepts_keys apply only to this criterion. table_accepts overrides the defaults of serve_table.
    """

    outputs: tuple[str, ...]
    accepts_keys: tuple[str, ...]
    table_accepts: dict[str, Any]


CRITERIA = {
    "average": Criterion(
        ("gain", "bias"), ("chain_structure", "periodic"), {"termination": "none"}
    ),
}

CRITERIA_BY_OUTPUT = {key: name for name in CRITERIA for key in CRITERIA[name].outputs}


def find_criterion(accepts: dict[str, Any]) -> Criterion | None:
    """Returns the criterion that accepts names, or None if a discount implies it."""
    return CRITERIA.get(str(accepts.get("criterion")))


def is_regularized(accepts: dict[str, Any]) -> bool:
    """Returns whether the models in accepts have a temperature."""
    return accepts.get("regularizer") not in (None, "", "none")
