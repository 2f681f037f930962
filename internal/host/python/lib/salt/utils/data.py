"""Reading and comparing nested data."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any


def _child(data: Any, key: Any) -> Any:
    if isinstance(data, Mapping):
        return data[int(key) if key not in data and str(key).isdigit() else key]
    if not isinstance(data, list):
        raise KeyError(key)
    for item in data:
        if isinstance(item, Mapping) and key in item:
            return item[key]
    return data[int(key)]


def traverse_dict_and_list(data: Any, key: Any, default: Any = None, delimiter: str = ":") -> Any:
    try:
        for part in key if isinstance(key, (list, tuple)) else str(key).split(delimiter):
            data = _child(data, part)
    except (LookupError, ValueError):
        return default
    return data


traverse_dict = traverse_dict_and_list


def compare_dicts(old: Mapping[Any, Any] | None = None, new: Mapping[Any, Any] | None = None) -> dict[Any, Any]:
    before, after = old or {}, new or {}
    return {
        key: {"old": before.get(key, ""), "new": after.get(key, "")}
        for key in {**before, **after}
        if key not in before or key not in after or before[key] != after[key]
    }


def is_true(value: Any = None) -> bool:
    try:
        return float(value) > 0
    except (TypeError, ValueError):
        return value.lower() == "true" if isinstance(value, str) else bool(value)


def decode(data: Any, encoding: str | None = None, errors: str = "strict", **_: Any) -> Any:
    """Turns every bytes in data into text."""
    if isinstance(data, Mapping):
        return {decode(key, encoding, errors): decode(item, encoding, errors) for key, item in data.items()}
    if isinstance(data, (list, tuple)):
        return [decode(item, encoding, errors) for item in data]
    return data.decode(encoding or "utf-8", errors) if isinstance(data, bytes) else data
