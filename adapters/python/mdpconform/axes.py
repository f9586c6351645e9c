"""The state and action axes of a model, and the containers of a result that they index."""

from __future__ import annotations

import array
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Axis:
    """The states or the actions of a model, in the order of its arrays.

    labels is a range if they have no names. If is_keyed is set, the labels are the keys of the
    user's table, and they replace the indices. Otherwise they are strings beside the indices.
    """

    labels: Sequence[Any]
    is_keyed: bool = False

    @functools.cached_property
    def indices(self) -> dict[Any, int]:
        return {label: index for index, label in enumerate(self.labels)}

    def has_label(self, label: Any) -> bool:
        try:
            return label in self.indices
        except TypeError:  # label is unhashable
            return False

    def get_index(self, key: Any) -> int:
        """Returns the index of key, which is a label or, unless self.is_keyed, an index."""
        if self.is_keyed or isinstance(key, str):
            return self.indices[key]
        index: int = range(len(self.labels))[key]
        return index

    def label_entries(self, entries: list[Any], entry_names: Sequence[Any] | None = None) -> Any:
        """Returns entries, one for each label, in a container that accepts the keys of the axis."""
        if self.is_keyed:
            return LabelledDict(zip(self.labels, entries, strict=True))
        return entries if isinstance(self.labels, range) else NamedList(entries, self, entry_names)


@dataclass(frozen=True)
class Axes:
    """terminal_states holds the indices of the states that have no actions in the user's table."""

    states: Axis
    actions: Axis
    terminal_states: frozenset[int] = frozenset()

    def label_policy(self, action_indices: list[int]) -> Any:
        """Returns the action of each state, which is None for a state without actions."""
        actions: list[Any] = action_indices
        if self.actions.is_keyed:
            actions = [self.actions.labels[index] for index in action_indices]
        for state in self.terminal_states:
            actions[state] = None
        return self.states.label_entries(actions, self.actions.labels)


class LabelledDict(dict[Any, Any]):
    """A dictionary that NumPy converts to the array of its values."""

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        import numpy as np

        return np.array(list(self.values()), dtype=dtype)


class NamedList(list[Any]):
    """A list that also accepts a name of axis. An entry read by name indexes any entry_names."""

    def __init__(
        self, entries: Any = (), axis: Axis | None = None, entry_names: Sequence[Any] | None = None
    ):
        super().__init__(entries)
        self._axis, self._entry_names = axis, entry_names

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str) or self._axis is None:
            return super().__getitem__(key)
        entry = super().__getitem__(self._axis.get_index(key))
        return entry if self._entry_names is None else self._entry_names[entry]


class Matrix:
    """A matrix in one buffer, which np.asarray does not copy. It is read as m[s][a] or m[s, a]."""

    def __init__(
        self,
        elements: array.array[Any],
        row_axis: Axis,
        column_count: int,
        label_row: Callable[[list[Any]], Any],
    ):
        self._elements, self._row_axis, self._label_row = elements, row_axis, label_row
        self.shape = (len(row_axis.labels), column_count)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return [self[index] for index in range(len(self))[key]]
        if isinstance(key, tuple) and len(key) == 2 and not self._row_axis.has_label(key):
            if isinstance(key[0], slice):
                raise TypeError("slicing a column requires an array; use np.asarray(matrix)")
            return self[key[0]][key[1]]
        return self._label_row(self.get_row(self._row_axis.get_index(key)))

    def get_row(self, index: int) -> list[Any]:
        """Returns the row at index, without labels."""
        return self._elements[index * self.shape[1] : (index + 1) * self.shape[1]].tolist()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return _view_array(self._elements, self.shape, dtype, copy)

    def tolist(self) -> list[list[Any]]:
        """Returns the rows as lists, without labels."""
        return [self.get_row(index) for index in range(len(self))]


class IndexedMatrix(Matrix, Sequence[Any]):
    """A Matrix that iterates over its rows."""

    def __eq__(self, other: object) -> bool:
        return list(self) == list(other) if isinstance(other, Sequence) else NotImplemented

    def __repr__(self) -> str:
        max_row_count = 20
        return repr(self[:max_row_count])[:-1] + (", ...]" if len(self) > max_row_count else "]")


class KeyedMatrix(Matrix, Mapping[Any, Any]):
    """A Matrix that iterates over the labels of its rows."""

    def __iter__(self) -> Iterator[Any]:
        return iter(self._row_axis.labels)

    def __repr__(self) -> str:
        return repr(dict(self))


class StepActions(IndexedMatrix):
    """The action of each step and state. Its type distinguishes it from a policy matrix."""


class MatrixSequence(Sequence[Any]):
    """Matrices of equal shape in one buffer, which np.asarray does not copy."""

    def __init__(
        self,
        elements: array.array[Any],
        shape: tuple[int, int, int],
        build_matrix: Callable[[array.array[Any]], Matrix],
    ):
        self._elements, self.shape, self._build_matrix = elements, shape, build_matrix

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return [self[index] for index in range(len(self))[key]]
        size = self.shape[1] * self.shape[2]
        start = range(len(self))[key] * size
        return self._build_matrix(self._elements[start : start + size])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return _view_array(self._elements, self.shape, dtype, copy)

    def __repr__(self) -> str:
        return f"<{len(self)} matrices of shape {self.shape[1:]}>"


def _view_array(elements: array.array[Any], shape: Sequence[int], dtype: Any, copy: Any) -> Any:
    import numpy as np

    view = np.asarray(elements, dtype=dtype).reshape(shape)
    return view.copy() if copy else view
