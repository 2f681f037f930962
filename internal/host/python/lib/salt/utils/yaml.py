"""YAML, read and written by brine as it is in a tree."""

from __future__ import annotations

from typing import IO, Any

from brine_worker import scope
from salt.exceptions import CommandExecutionError
from salt.utils.stringutils import to_str

_OPTIONS = {"default_flow_style", "indent", "width", "sort_keys", "allow_unicode", "explicit_start", "explicit_end"}


class YAMLError(Exception):
    """The text is not YAML."""


def safe_load(stream: str | bytes | IO[Any]) -> Any:
    try:
        return scope.ask("yaml_load", text=to_str(stream if isinstance(stream, (str, bytes)) else stream.read()))
    except CommandExecutionError as error:
        raise YAMLError(str(error)) from None


def safe_dump(data: Any, stream: IO[str] | None = None, **options: Any) -> Any:
    unknown = sorted(options.keys() - _OPTIONS)
    if unknown:
        raise TypeError(f"brine's salt.utils.yaml does not have the option {unknown[0]!r}")
    text = scope.ask("yaml_dump", data=data, **options)
    if stream is None:
        return text
    stream.write(text)
    return None


load, dump = safe_load, safe_dump
