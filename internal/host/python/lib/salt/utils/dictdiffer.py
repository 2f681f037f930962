"""What differs between two mappings."""

from __future__ import annotations

import copy
from collections.abc import Collection, Iterator, Mapping
from typing import Any


class DictDiffer:
    """Compares the top level, and gives sets of keys."""

    def __init__(self, current_dict: Mapping[Any, Any], past_dict: Mapping[Any, Any]) -> None:
        self.current_dict, self.past_dict = current_dict, past_dict

    def added(self) -> set[Any]:
        return set(self.current_dict) - set(self.past_dict)

    def removed(self) -> set[Any]:
        return set(self.past_dict) - set(self.current_dict)

    def changed(self) -> set[Any]:
        return set(self.current_dict) - self.added() - self.unchanged()

    def unchanged(self) -> set[Any]:
        return {key for key, item in self.current_dict.items() if key in self.past_dict and self.past_dict[key] == item}


diff = DictDiffer


def _only_in(own: Mapping[Any, Any], other: Mapping[Any, Any], ignore: Collection[Any]) -> dict[Any, Any]:
    left = {}
    for key, item in own.items():
        if key in ignore or key in other and other[key] == item:
            continue
        if not isinstance(item, Mapping) or not isinstance(other.get(key), Mapping):
            left[key] = copy.deepcopy(item)
        elif (inner := _only_in(item, other[key], ignore)) or _only_in(other[key], item, ignore):
            left[key] = inner
    return left


def deep_diff(old: Mapping[Any, Any] | None, new: Mapping[Any, Any] | None, ignore: Collection[Any] | None = None) -> dict[str, Any]:
    """Gives, under "old" and "new", what each side has that the other has not."""
    sides = {"old": _only_in(old or {}, new or {}, ignore or ()), "new": _only_in(new or {}, old or {}, ignore or ())}
    return {name: side for name, side in sides.items() if side}


class RecursiveDictDiffer:
    """Compares every level, and gives sorted paths such as a.b."""

    NONE_VALUE = "<_null_>"

    def __init__(self, past_dict: Mapping[Any, Any], current_dict: Mapping[Any, Any], ignore_missing_keys: bool = True) -> None:
        self.past_dict, self.current_dict, self._ignore_missing = past_dict, current_dict, ignore_missing_keys
        self._pairs = list(self._walk((), past_dict, current_dict))
        self._changes = [(path, old, new) for path, old, new in self._pairs if old != new]
        self.diffs = _nest((path, {"new": new, "old": old}) for path, old, new in self._changes)
        self.old_values = _nest((path, old) for path, old, _ in self._changes)
        self.new_values = _nest((path, new) for path, _, new in self._changes)

    def _walk(self, path: tuple[Any, ...], past: Mapping[Any, Any], current: Mapping[Any, Any]) -> Iterator[tuple[tuple[Any, ...], Any, Any]]:
        for key in current if self._ignore_missing else {**current, **past}:
            old, new = past.get(key, self.NONE_VALUE), current.get(key, self.NONE_VALUE)
            if isinstance(old, Mapping) and isinstance(new, Mapping):
                inner = list(self._walk((*path, key), old, new))
                yield from inner if any(before != after for _, before, after in inner) else [((*path, key), new, new)]
            else:
                yield (*path, key), old, new

    def added(self, include_nested: bool = False, separator: str = ".") -> list[str]:
        return _paths([(path, new) for path, old, new in self._changes if old is self.NONE_VALUE], separator, include_nested)

    def removed(self, include_nested: bool = False, separator: str = ".") -> list[str]:
        return _paths([(path, old) for path, old, new in self._changes if new is self.NONE_VALUE], separator, include_nested)

    def changed(self, separator: str = ".") -> list[str]:
        return _paths([(path, new) for path, old, new in self._changes if self.NONE_VALUE not in (old, new)], separator)

    def unchanged(self, separator: str = ".") -> list[str]:
        return _paths([(path, new) for path, old, new in self._pairs if old == new], separator)

    @property
    def changes_str(self) -> str:
        return "\n".join(_lines(_nest((path, f"from {self._shown(old)} to {self._shown(new)}") for path, old, new in self._changes)))

    def _shown(self, item: Any) -> str:
        if item is self.NONE_VALUE:
            return "nothing"
        text = ", ".join(map(str, item)) if isinstance(item, list) else item
        return f"'{text}'" if isinstance(text, str) else str(text)


recursive_diff = RecursiveDictDiffer


def _nest(leaves: Iterator[tuple[tuple[Any, ...], Any]]) -> dict[Any, Any]:
    nested: dict[Any, Any] = {}
    for (*parents, last), item in leaves:
        inner = nested
        for key in parents:
            inner = inner.setdefault(key, {})
        inner[last] = item
    return nested


def _paths(leaves: list[tuple[tuple[Any, ...], Any]], separator: str, descend: bool = False) -> list[str]:
    found = []
    for path, item in leaves:
        found.append(separator.join(map(str, path)))
        if descend and isinstance(item, Mapping):
            found += _paths([((*path, key), child) for key, child in item.items()], separator, descend)
    return sorted(found)


def _lines(nested: dict[Any, Any], indent: str = "") -> Iterator[str]:
    for key in sorted(nested):
        if isinstance(nested[key], dict):
            yield f"{indent}{key}:"
            yield from _lines(nested[key], indent + "  ")
        else:
            yield f"{indent}{key} {nested[key]}"
