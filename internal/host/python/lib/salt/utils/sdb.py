"""Reads and writes sdb addresses through brine, which keeps their values out of logs and reports."""

from __future__ import annotations

from typing import Any

from brine_worker.loader import Functions


def sdb_get(uri: Any, opts: Any, utils: Any = None, strict: bool = False) -> Any:
    return Functions("modules")["sdb.get"](uri, strict=strict) if isinstance(uri, str) else uri


def sdb_set(uri: str, value: Any, opts: Any, utils: Any = None) -> Any:
    return Functions("modules")["sdb.set"](uri, value)


def sdb_delete(uri: str, opts: Any, utils: Any = None) -> Any:
    return Functions("modules")["sdb.delete"](uri)


def sdb_get_or_set_hash(uri: str, opts: Any, length: int = 8, chars: str | None = None, utils: Any = None) -> Any:
    return Functions("modules")["sdb.get_or_set_hash"](uri, length, **({"chars": chars} if chars else {}))
