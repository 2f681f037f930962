"""HTTP requests."""

from __future__ import annotations

from typing import Any

from brine_worker import scope
from salt.utils.args import clean_kwargs


def query(url: str, method: str = "GET", params: Any = None, data: Any = None, **options: Any) -> Any:
    """The built-in http.query, even where a custom one replaces it. It reads this host's settings for itself."""
    given = clean_kwargs(**options, url=url, method=method, params=params, data=data)
    kwargs = {name: item for name, item in given.items() if item is not None and name != "opts"}
    if isinstance(data, bytes):
        kwargs["data"] = data.decode(errors="surrogateescape")
    return scope.ask("invoke", kind="modules", name="http.query", args=[], kwargs=kwargs)
