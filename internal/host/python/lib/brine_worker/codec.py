"""Values as lines of JSON, in the form that internal/data/value reads and writes."""

from __future__ import annotations

import binascii
import json
import math
from collections import UserList
from collections.abc import Mapping, Set, ValuesView
from typing import Any, Callable

TAG = "$brine:"
DEEPEST = 200


class UnrepresentableError(TypeError):
    """A value that cannot leave Python."""

    def __init__(self, what: str) -> None:
        super().__init__(what)
        self.path: list[Any] = []

    def __str__(self) -> str:
        place = "".join(f"[{key!r}]" for key in self.path[1:9])
        return f"JSON cannot hold {self.args[0]}" + (f", at {place}" if place else "")


def encode(message: Mapping[str, Any]) -> bytes:
    return json.dumps(_plain(message, 0), separators=(",", ":")).encode() + b"\n"


def decode(line: bytes) -> Any:
    return json.loads(line, object_hook=_untagged)


def _base64(data: bytes | bytearray) -> str:
    return binascii.b2a_base64(data, newline=False).decode()


def _plain(item: Any, depth: int) -> Any:
    if isinstance(item, str):
        return item if item.isascii() else _text(item)
    if item is None or isinstance(item, int):
        return item
    if isinstance(item, float):
        return item if math.isfinite(item) else {TAG + "float": repr(item)}
    if isinstance(item, (bytes, bytearray)):
        return {TAG + "bytes": _base64(item)}
    if depth > DEEPEST:
        raise UnrepresentableError(f"a value that contains itself, or is nested deeper than {DEEPEST}")
    if isinstance(item, (list, tuple, UserList)):
        return [_child(index, child, depth) for index, child in enumerate(item)]
    if isinstance(item, Mapping):
        return _mapping(item, depth)
    # Salt's own modules return these, and Salt passes them on.
    if isinstance(item, (Set, ValuesView)):
        return _plain(sorted(item, key=repr) if isinstance(item, (set, frozenset)) else list(item), depth)
    if type(item).__module__ in ("datetime", "decimal"):
        return str(item)
    raise UnrepresentableError(f"a value of type {type(item).__name__}")


def _text(text: str) -> Any:
    try:
        text.encode()
    except UnicodeEncodeError:
        return {TAG + "binary": _base64(text.encode(errors="surrogateescape"))}
    return text


def _child(key: Any, child: Any, depth: int) -> Any:
    try:
        return _plain(child, depth + 1)
    except UnrepresentableError as error:
        error.path.insert(0, key)
        raise


def _mapping(mapping: Mapping[Any, Any], depth: int) -> dict[str, Any]:
    if all(isinstance(key, str) and key.isascii() and not key.startswith(TAG) for key in mapping):
        return {key: _child(key, child, depth) for key, child in mapping.items()}
    pairs = []
    for key, child in mapping.items():
        pairs += [_key(key, depth), _child(key, child, depth)]
    return {TAG + "pairs": pairs}


def _key(key: Any, depth: int) -> Any:
    if isinstance(key, tuple):
        return {TAG + "tuple": [_key(part, depth + 1) for part in key]}
    return _plain(key, depth + 1)


_READERS: dict[str, Callable[[Any], Any]] = {
    # Python's strings cannot carry the marks of event text.
    TAG + "text": lambda parts: parts[0],
    TAG + "binary": lambda data: binascii.a2b_base64(data).decode(errors="surrogateescape"),
    TAG + "bytes": binascii.a2b_base64,
    TAG + "float": float,
    TAG + "pairs": lambda pairs: dict(zip(pairs[::2], pairs[1::2])),
    TAG + "tuple": tuple,
}


def _untagged(mapping: dict[str, Any]) -> Any:
    if len(mapping) == 1:
        ((tag, content),) = mapping.items()
        if tag in _READERS:
            return _READERS[tag](content)
    return mapping
