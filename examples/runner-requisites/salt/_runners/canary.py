"""Judges a release by its error count."""

from __future__ import annotations


def check(errors: int, limit: int = 10) -> bool | dict[str, object]:
    """Tell whether the errors are within the limit: as a state's result in a run, and else as True or False."""
    healthy = errors <= limit
    if not globals().get("__orchestration_jid__"):
        return healthy
    return {"result": healthy, "changes": {}, "comment": f"{errors} errors, and the limit is {limit}"}
