"""Decorators for custom functions."""

from __future__ import annotations

import functools
import importlib
import shlex
import subprocess
import sys
from typing import Any, Callable

from salt.utils.versions import version_cmp

memoize = functools.lru_cache(maxsize=None)


def _exit_code(command: str) -> int:
    try:
        return subprocess.run(shlex.split(command), stdin=subprocess.DEVNULL, capture_output=True).returncode
    except OSError:
        return -1


def _named(name: str, namespace: dict[str, Any]) -> Any:
    """A file that could not import a module mostly leaves its name unset, or None."""
    try:
        return namespace[name] if name in namespace else importlib.import_module(name)
    except ImportError:
        return None


def depends(
    *dependencies: Any,
    fallback_function: Callable[..., Any] | None = None,
    version: str | None = None,
    retcode: int | None = None,
    nonzero_retcode: bool | None = None,
) -> Callable[[Any], Any]:
    """Leaves a function out of its module unless each dependency is met: a condition, a module, or a command."""
    namespace = sys._getframe(1).f_globals

    def is_met(dependency: Any) -> bool:
        if retcode is not None:
            return _exit_code(dependency) == retcode
        if nonzero_retcode is not None:
            return (_exit_code(dependency) != 0) == nonzero_retcode
        if not isinstance(dependency, str):
            return bool(dependency)
        found = _named(dependency, namespace)
        return bool(found) and (version is None or version_cmp(getattr(found, "__version__", ""), version) >= 0)

    return lambda function: function if all(map(is_met, dependencies)) else fallback_function


Depends = depends
