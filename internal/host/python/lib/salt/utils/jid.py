"""Jobs' ids, which are times."""

from __future__ import annotations

import datetime
import re
from collections.abc import Mapping
from typing import Any

_LAYOUT = "%Y%m%d%H%M%S%f"


def gen_jid(opts: Any = None) -> str:
    return datetime.datetime.now(datetime.timezone.utc).strftime(_LAYOUT)


def is_jid(jid: Any) -> bool:
    return isinstance(jid, str) and re.fullmatch(r"\d{20}(_.+)?", jid) is not None


def jid_to_time(jid: Any) -> str:
    return datetime.datetime.strptime(str(jid)[:20], _LAYOUT).strftime("%Y, %b %d %H:%M:%S.%f") if is_jid(str(jid)) else ""


def format_jid_instance(jid: str, job: Mapping[str, Any]) -> dict[str, Any]:
    """Describes a job as jobs.list_jobs does."""
    fields = {"Function": "fun", "Arguments": "arg", "Target": "tgt", "Target-type": "tgt_type", "User": "user", "Metadata": "metadata"}
    known = {"fun": "unknown-function", "arg": [], "tgt": "unknown-target", "tgt_type": "list", "user": "root", **job}
    return {**{title: known[key] for title, key in fields.items() if key in known}, "StartTime": jid_to_time(jid)}


def format_jid_instance_ext(jid: str, job: Mapping[str, Any]) -> dict[str, Any]:
    return {**format_jid_instance(jid, job), "JID": jid}
