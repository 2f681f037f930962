"""Execution modules that custom code imports, mostly in grains, to which Salt gives no __salt__."""

from __future__ import annotations

from typing import Any, Callable

from brine_worker import scope


def built_in(owner: str, function: str) -> Callable[..., Any]:
    """Returns brine's own function, even where a custom one replaces it: that one often imports the original."""
    # Salt's module defines makedirs_ and the like, and its loader drops the underscore.
    name = f"{owner}.{function.rstrip('_')}"
    if function.startswith("_") or not scope.ask("find", kind="modules", name=name)["built_in"]:
        raise AttributeError(f"brine's salt package does not have {function} in its {owner} module")

    def call(*args: Any, **kwargs: Any) -> Any:
        kwargs = {key: item for key, item in kwargs.items() if not key.startswith("__pub_")}
        return scope.ask("invoke", kind="modules", name=name, args=args, kwargs=kwargs)

    call.__name__ = function
    return call
