"""How a returner finds its settings."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from brine_worker.loader import Functions


def get_returner_options(
    virtualname: str,
    ret: Any = None,
    attrs: Mapping[str, str] | None = None,
    profile_attr: str | None = None,
    profile_attrs: Mapping[str, str] | None = None,
    defaults: Mapping[str, Any] | None = None,
    **_: Any,
) -> dict[str, Any]:
    """Reads NAME: {KEY: …} or NAME.KEY, from the config or the pillar. A job's ret_config and ret_kwargs win."""
    option = Functions("modules")["config.option"]
    job = ret if isinstance(ret, Mapping) else {}
    prefixes = [f"{job['ret_config']}.{virtualname}", virtualname] if job.get("ret_config") else [virtualname]
    options = {name: item for name, item in (defaults or {}).items() if name in (attrs or {})}
    for prefix in reversed(prefixes):
        section = option(prefix) or {}
        for name, key in (attrs or {}).items():
            found = section[key] if key in section else option(f"{prefix}.{key}")
            if found not in (None, ""):
                options[name] = found
    profile = option(options[profile_attr]) if profile_attr in options else None
    if profile:
        options.update({name: profile.get(f"{virtualname}.{key}") for name, key in (profile_attrs or {}).items()})
    return {**options, **job.get("ret_kwargs", {})}
