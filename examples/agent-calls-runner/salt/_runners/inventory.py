"""What agents may ask the server to do."""

from __future__ import annotations

from typing import Any, Callable

__opts__: dict[str, Any]
__salt__: dict[str, Callable[..., Any]]


def register(name: str) -> dict[str, int]:
    """Enter a host in the inventory, and return its number."""
    path = __opts__["root_dir"] + "/inventory"
    return {"number": __salt__["salt.cmd"]("ledger.enter", path, name)}
