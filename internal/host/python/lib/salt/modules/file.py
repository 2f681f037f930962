"""The built-in file functions."""

from __future__ import annotations

from typing import Any

from salt.modules import built_in


def __getattr__(name: str) -> Any:
    return built_in("file", name)
