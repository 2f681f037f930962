"""Merging nested mappings."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import Any

from brine_worker.loader import Functions


def update(dest: Any, upd: Any, recursive_update: bool = True, merge_lists: bool = False) -> Any:
    """Changes dest, and returns it."""
    if not isinstance(dest, Mapping) or not isinstance(upd, Mapping):
        raise TypeError("Cannot update using non-dict types in dictupdate.update()")
    target: Any = dest
    for key, new in upd.items():
        old = target.get(key)
        if recursive_update and isinstance(old, Mapping) and isinstance(new, Mapping):
            update(old, new, merge_lists=merge_lists)
        elif recursive_update and merge_lists and isinstance(old, list) and isinstance(new, list):
            target[key] = copy.deepcopy(old) + [item for item in new if item not in old]
        else:
            target[key] = new
    return dest


def merge_recurse(obj_a: Any, obj_b: Any, merge_lists: bool = False) -> Any:
    return update(copy.deepcopy(obj_a), obj_b, merge_lists=merge_lists)


def merge(obj_a: Any, obj_b: Any, strategy: str = "smart", renderer: str = "yaml", merge_lists: bool = False) -> Any:
    if strategy in ("smart", "recurse", "none"):
        return merge_recurse(obj_a, obj_b, merge_lists)
    return Functions("modules")["slsutil.merge"](obj_a, obj_b, strategy=strategy, merge_lists=merge_lists)


def set_dict_key_value(in_dict: dict[Any, Any], keys: str, value: Any, delimiter: str = ":") -> dict[Any, Any]:
    *parents, last = keys.split(delimiter)
    inner = in_dict
    for key in parents:
        if not isinstance(inner.get(key), dict):
            inner[key] = {}
        inner = inner[key]
    inner[last] = value
    return in_dict
