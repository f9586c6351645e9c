"""Converts a transition table with any labels to indices, and an answer's labels to names."""

from __future__ import annotations

import collections
import enum
import numbers
import os
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .axes import Axes, Axis
from .program import Error


@dataclass(frozen=True)
class IndexedTable:
    """A table whose keys are indices. axes is None if rows is the user's table, unchanged."""

    rows: Any
    start: Any = None
    axes: Axes | None = None


def index_table(table: Any, start: Any) -> IndexedTable:
    """Returns table with indices for its labels, and terminated self-loops in its terminal states.

    A terminal state has no actions, or occurs only as the next state of terminated outcomes.
    """
    rows_by_state = {state: _get_rows(state, rows) for state, rows in _list_items(table)}
    action_labels = list(dict.fromkeys(a for rows in rows_by_state.values() for a in rows))
    terminal_states = {
        s for s, rows in rows_by_state.items() if not any(map(_has_outcomes, rows.values()))
    }
    has_state_indices = _get_indices(rows_by_state) == set(range(len(rows_by_state)))
    action_indices = _get_indices(action_labels)
    if has_state_indices and action_indices is not None and not terminal_states:
        return IndexedTable(table, start)
    if not action_labels or None in action_labels:
        raise Error("the table must have an action, and no action may be None")
    if has_state_indices:
        rows_by_state = {int(state): rows for state, rows in rows_by_state.items()}
        terminal_states = set(map(int, terminal_states))
        states = Axis(range(len(rows_by_state)))
    else:
        terminal_states.update(unlisted_states := _list_unlisted_terminal_states(rows_by_state))
        states = Axis(_sort_integers([*rows_by_state, *unlisted_states]), is_keyed=True)
    actions = Axis(_sort_integers(action_labels), is_keyed=True)
    if all(map(_is_integer, action_labels)) and action_indices == set(range(len(action_labels))):
        actions = Axis(range(len(action_labels)))
    axes = Axes(states, actions, frozenset(map(states.get_index, terminal_states)))
    rows = [_index_rows(state, rows_by_state.get(state, {}), axes) for state in states.labels]
    return IndexedTable(rows, start, axes)


def _list_items(entries: Any) -> Any:
    return entries.items() if isinstance(entries, Mapping) else enumerate(entries)


def _get_rows(state: Any, rows: Any) -> Mapping[Any, Any]:
    """Returns the outcomes of each action of state."""
    if type(rows) is dict or isinstance(rows, Mapping):
        return rows
    if rows is not None and (isinstance(rows, str) or not isinstance(rows, Iterable)):
        raise Error(f"P[{state!r}] is {rows!r}, expected a dict or a list of actions")
    return {} if rows is None else dict(enumerate(rows))


def _has_outcomes(outcomes: Any) -> bool:
    return outcomes is not None and (not hasattr(outcomes, "__len__") or len(outcomes) > 0)


def _is_integer(label: Any) -> bool:
    return type(label) is int or isinstance(label, numbers.Integral) and not isinstance(label, bool)


def _get_indices(labels: Collection[Any]) -> set[int] | None:
    """Returns labels as integers, if each is a nonnegative integer or its text, as in JSON."""
    texts = [format_label(label) for label in labels if not isinstance(label, tuple)]
    indices = {int(text) for text in texts if text.isdecimal() and text == str(int(text))}
    return indices if len(indices) == len(labels) else None


def _sort_integers(labels: list[Any]) -> list[Any]:
    return sorted(labels) if all(map(_is_integer, labels)) else labels


def _list_outcomes(state: Any, action: Any, outcomes: Any) -> list[tuple[Any, Any, Any, Any]]:
    try:
        return [
            # JSON stores a tuple as a list.
            (p, tuple(next_state) if isinstance(next_state, list) else next_state, reward, done)
            for p, next_state, reward, done in (() if outcomes is None else outcomes)
        ]
    except (TypeError, ValueError):
        raise Error(
            f"P[{state!r}][{action!r}] is {outcomes!r:.200}, "
            "expected a list of (probability, next state, reward, terminated)"
        ) from None


def _list_unlisted_terminal_states(rows_by_state: Mapping[Any, Mapping[Any, Any]]) -> list[Any]:
    """Returns the next states that have no rows. Each outcome that enters one must terminate."""
    listed_states = Axis(list(rows_by_state))
    unlisted_states: dict[Any, None] = {}
    for state, rows in rows_by_state.items():
        for action, outcomes in rows.items():
            for _, next_state, _, terminated in _list_outcomes(state, action, outcomes):
                if listed_states.has_label(next_state):
                    continue
                if not terminated or not isinstance(next_state, Hashable):
                    raise _describe_unknown_state(state, action, next_state)
                unlisted_states[next_state] = None
    return list(unlisted_states)


def _describe_unknown_state(state: Any, action: Any, next_state: Any) -> Error:
    return Error(
        f"P[{state!r}][{action!r}] has the next state {next_state!r}, which is not in the table; "
        f"if it is terminal, add P[{next_state!r}] = {{}}"
    )


def _index_rows(state: Any, rows: Mapping[Any, Any], axes: Axes) -> list[list[Any]]:
    """Returns the outcomes of every action of state. Entering a terminal state terminates."""
    state_index, action_count = axes.states.get_index(state), len(axes.actions.labels)
    if state_index in axes.terminal_states:
        return [[(1.0, state_index, 0.0, True)]] * action_count
    indexed_rows: list[list[Any]] = [[] for _ in range(action_count)]
    for action, outcomes in rows.items():
        row = indexed_rows[axes.actions.get_index(action)]
        for p, next_state, reward, terminated in _list_outcomes(state, action, outcomes):
            if not axes.states.has_label(next_state):
                raise _describe_unknown_state(state, action, next_state)
            index = axes.states.indices[next_state]
            row.append((p, index, reward, terminated or index in axes.terminal_states))
    return indexed_rows


def format_label(label: Any) -> str:
    """Returns str(label). An Enum gives its value if it is an int or str, else its name."""
    if isinstance(label, enum.Enum):
        return str(label.value) if isinstance(label, (int, str)) else label.name
    return str(label)


def format_names(axis: Axis) -> list[str]:
    """Returns the names under which conform knows the labels of axis."""
    names = list(map(format_label, axis.labels))
    for name, count in collections.Counter(names).items():
        if count > 1:
            raise Error(f"{count} different labels of the table have the text {name!r}")
    return names


def replace_labels(field_name: str, field: Any, axes: Axes | None) -> Any:
    """Returns field of an answer, with the names of format_names for the labels of axes.

    An unknown label is unchanged, so conform reports it. An omitted terminal state has the value 0.
    """
    if field_name == "policies" and isinstance(field, Sequence):
        return [replace_labels("policy", policy, axes) for policy in field]
    if field_name == "policy" and isinstance(field, Mapping):
        field = _expand_single_actions(field)
    if axes is None:
        return field
    states, actions = axes.states, axes.actions

    def replace_entry(entry: Any) -> Any:
        if isinstance(entry, Mapping):
            return _replace_items(entry, lambda key: get_name(actions, key), lambda x: x)
        return get_name(actions, entry) if field_name == "policy" else entry

    def replace_key(key: Any) -> Any:
        if isinstance(key, tuple) and len(key) == 2 and not states.has_label(key):
            is_pair = field_name in ("policy", "q") and states.has_label(key[0])
            return (get_name(states, key[0]), get_name(actions, key[1])) if is_pair else str(key)
        return get_name(states, key)

    if hasattr(field, "iloc"):
        if all(map(states.has_label, field.index)):
            field = field.set_axis([get_name(states, label) for label in field.index])
        return field.map(replace_entry) if field.ndim == 1 and field_name == "policy" else field
    if isinstance(field, Mapping):
        entries = _replace_items(field, replace_key, replace_entry)
        for state in axes.terminal_states if field_name == "values" else ():
            if states.labels[state] not in field and not hasattr(field, "default_factory"):
                entries.setdefault(get_name(states, states.labels[state]), 0.0)
        return entries
    if any(isinstance(label, tuple) for label in states.labels):
        _check_not_grid(field_name, field, len(states.labels))
    return list(map(replace_entry, field)) if isinstance(field, (list, tuple)) else field


def _expand_single_actions(policy: Mapping[Any, Any]) -> Mapping[Any, Any]:
    """Returns policy with {action: 1} for each single action, if another state has such a dict."""
    if not any(isinstance(entry, Mapping) for entry in policy.values()):
        return policy

    def expand_entry(entry: Any) -> Any:
        if isinstance(entry, Mapping) or not isinstance(entry, Hashable):
            return entry
        return {} if entry is None else {entry: 1}

    return _replace_items(policy, lambda key: key, expand_entry)


def check_terminal_values(terminal_values: Any, axes: Axes | None) -> None:
    """Raises Error for a nonzero entry of a state without actions, which would have no effect."""
    if axes is None or isinstance(terminal_values, (str, os.PathLike)) or terminal_values is None:
        return
    is_labelled = hasattr(terminal_values, "items")
    for key, value in terminal_values.items() if is_labelled else enumerate(terminal_values):
        state = axes.states.indices.get(key) if is_labelled else key
        if state in axes.terminal_states and value != 0:
            raise Error(
                f"terminal_values has {value} for {axes.states.labels[state]!r}, but entering a "
                "state without actions ends the episode; add it to the reward for entering"
            )


def get_name(axis: Axis, label: Any) -> Any:
    """Returns the name of label if axis is keyed by it, and otherwise label."""
    if axis.is_keyed and axis.has_label(label):
        return format_label(axis.labels[axis.indices[label]])
    return label


def _replace_items(
    mapping: Mapping[Any, Any], replace_key: Any, replace_entry: Any
) -> dict[Any, Any]:
    items = {replace_key(key): replace_entry(entry) for key, entry in mapping.items()}
    if len(items) != len(mapping):
        raise Error("the answer has a key twice: once as a label of the table, and once as text")
    if default_factory := getattr(mapping, "default_factory", None):
        return collections.defaultdict(lambda: replace_entry(default_factory()), items)
    return items


def _check_not_grid(field_name: str, field: Any, state_count: int) -> None:
    """Raises Error for an array with an axis for each coordinate, whose order would be a guess."""
    is_nested = isinstance(field, Sequence) or getattr(field, "ndim", 0) > 1
    if is_nested and len(field) != state_count:
        raise Error(
            f"{field_name} has {len(field)} rows for {state_count} states; "
            f"pass a dict by state, such as {{s: {field_name}[s] for s in P}}"
        )
