"""Reads configuration files."""

from __future__ import annotations

import os
from typing import Any

from brine_worker import scope


def _load(role: str, path: str | os.PathLike[str] | None) -> dict[str, Any]:
    opts: dict[str, Any] = scope.ask("config", role=role, path=os.path.abspath(path) if path else None)
    return opts


def minion_config(path: str | os.PathLike[str] | None, *_: Any, **__: Any) -> dict[str, Any]:
    return _load("minion", path)


def master_config(path: str | os.PathLike[str] | None, *_: Any, **__: Any) -> dict[str, Any]:
    return _load("master", path)


client_config = master_config
