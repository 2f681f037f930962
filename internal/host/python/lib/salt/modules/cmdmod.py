"""The cmd functions."""

from __future__ import annotations

from typing import Any

from brine_worker.loader import Functions


def __getattr__(name: str) -> Any:
    function = {"_run_quiet": "run", "_run_all_quiet": "run_all", "_retcode_quiet": "retcode"}.get(name, name)
    if function.startswith("_"):
        raise AttributeError(f"brine's salt package does not have salt.modules.cmdmod.{name}")
    return getattr(Functions("modules").cmd, function)
