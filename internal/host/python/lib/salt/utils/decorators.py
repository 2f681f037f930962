"""Decorators for custom functions."""

from __future__ import annotations

import functools
import importlib
from typing import Any, Callable

memoize = functools.lru_cache(maxsize=None)


def _is_met(dependency: bool | str) -> bool:
    if isinstance(dependency, bool):
        return dependency
    try:
        importlib.import_module(dependency)
    except ImportError:
        return False
    return True


def depends(*dependencies: bool | str, fallback_function: Callable[..., Any] | None = None) -> Callable[[Any], Any]:
    """Leaves a function out of its module unless each condition holds and each module can be imported."""
    return lambda function: function if all(map(_is_met, dependencies)) else fallback_function
