"""Arguments as they come from a command line."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Mapping
from typing import Any

from brine_worker import scope
from salt.exceptions import SaltInvocationError


def clean_kwargs(**kwargs: Any) -> dict[str, Any]:
    return {key: item for key, item in kwargs.items() if not key.startswith("__")}


def invalid_kwargs(invalid_kwargs: Mapping[str, Any], raise_exc: bool = True) -> str:
    message = "The following keyword arguments are not valid: " + ", ".join(f"{key}={item}" for key, item in invalid_kwargs.items())
    if raise_exc:
        raise SaltInvocationError(message)
    return message


def parse_input(args: Iterable[Any], condition: bool = True) -> Any:
    positional, keywords = scope.ask("parse_arguments", args=list(args))
    if not condition:
        return positional, keywords
    return [*positional, {"__kwarg__": True, **keywords}] if keywords else positional


def shlex_split(s: Any, **kwargs: Any) -> Any:
    return shlex.split(s, **kwargs) if isinstance(s, str) else s


def split_input(val: Any) -> list[Any]:
    return val if isinstance(val, list) else [part.strip() for part in str(val).split(",")]
