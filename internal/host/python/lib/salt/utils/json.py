"""JSON, which may hold the mappings that stand for grains and pillar."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import IO, Any

load = json.load
loads = json.loads


def _as_dict(item: Any) -> dict[Any, Any]:
    if isinstance(item, Mapping):
        return dict(item)
    raise TypeError(f"Object of type {type(item).__name__} is not JSON serializable")


def dumps(obj: Any, **kwargs: Any) -> str:
    return json.dumps(obj, **{"ensure_ascii": False, "default": _as_dict, **kwargs})


def dump(obj: Any, fp: IO[str], **kwargs: Any) -> None:
    fp.write(dumps(obj, **kwargs))
