"""How long jobs are kept."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any


def get_keep_jobs_seconds(opts: Mapping[str, Any]) -> Any:
    return opts.get("keep_jobs_seconds", int(opts.get("keep_jobs", 24) * 3600))
