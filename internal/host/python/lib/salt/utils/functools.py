"""Copies of functions, under another name or with other globals."""

from __future__ import annotations

import types
from typing import Any


def _copy(function: Any, namespace: dict[str, Any], name: str) -> Any:
    made = types.FunctionType(function.__code__, namespace, name, function.__defaults__, function.__closure__)
    made.__kwdefaults__, made.__doc__ = function.__kwdefaults__, function.__doc__
    vars(made).update(vars(function))
    return made


def alias_function(fun: Any, name: str, doc: str | None = None) -> Any:
    alias = _copy(fun, fun.__globals__, str(name))
    alias.__module__ = fun.__module__
    alias.__doc__ = doc or f"Another name for {fun.__name__}.\n{fun.__doc__ or ''}"
    return alias


def namespaced_function(function: Any, global_dict: dict[str, Any], **_: Any) -> Any:
    """Lets another module's function see this one's __salt__ and the like."""
    for name, item in function.__globals__.items():
        global_dict.setdefault(name, item)
    return _copy(function, global_dict, function.__name__)
