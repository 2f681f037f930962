"""The cmd functions."""

from __future__ import annotations

import functools
from typing import Any

from brine_worker import scope
from brine_worker.loader import Functions, execute


@functools.lru_cache(maxsize=None)
def _salts_own() -> Any:
    """Salt's other modules import helpers from it."""
    path = f"{scope.salt_folder}/modules/cmdmod.py"
    scope.installed_files.add(path)
    return execute("modules", path)


def __getattr__(name: str) -> Any:
    function = {"_run_quiet": "run", "_run_all_quiet": "run_all", "_retcode_quiet": "retcode"}.get(name, name)
    if function.startswith("_") and not function.startswith("__") and scope.salt_folder:
        return getattr(_salts_own(), name)
    if function.startswith("_"):
        raise AttributeError(f"brine's salt package does not have salt.modules.cmdmod.{name}")
    return getattr(Functions("modules").cmd, function)
