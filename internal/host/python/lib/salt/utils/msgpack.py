"""The interpreter's own msgpack package."""

from __future__ import annotations

import importlib
from typing import Any

_msgpack = importlib.import_module("msgpack")


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    return getattr(_msgpack, name)
