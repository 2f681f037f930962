"""Gives tables of functions, like __salt__."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any, Callable

from brine_worker import scope
from brine_worker.loader import Functions, Renderers


def minion_mods(opts: Mapping[str, Any], *_: Any, **__: Any) -> Functions:
    return Functions("modules", opts)


def runner(opts: Mapping[str, Any], *_: Any, **__: Any) -> Functions:
    return Functions("runners")


def utils(opts: Mapping[str, Any], *_: Any, **__: Any) -> Functions:
    return Functions("utils")


def returners(opts: Mapping[str, Any], *_: Any, **__: Any) -> Functions:
    return Functions("returners")


def serializers(opts: Mapping[str, Any], *_: Any, **__: Any) -> Functions:
    return Functions("serializers")


def states(opts: Mapping[str, Any], *_: Any, **__: Any) -> Functions:
    return Functions("states")


def render(opts: Mapping[str, Any], *_: Any, **__: Any) -> Renderers:
    return Renderers()


def grains(opts: Mapping[str, Any], *_: Any, **__: Any) -> Any:
    return scope.grains.copy()


def _match(
    kind: str,
    usual: Mapping[str, Any],
    tgt: Any,
    delimiter: str | None = None,
    opts: Mapping[str, Any] | None = None,
    minion_id: str | None = None,
) -> bool:
    known = dict(opts or usual)
    subject = {"id": minion_id or known.get("id"), "grains": known.get("grains"), "pillar": known.get("pillar")}
    return bool(scope.ask("match", type=kind, target=tgt, delimiter=delimiter, **subject))


def matchers(opts: Mapping[str, Any], *_: Any, **__: Any) -> dict[str, Callable[..., bool]]:
    kinds = ("glob", "pcre", "list", "grain", "grain_pcre", "pillar", "pillar_pcre", "pillar_exact", "ipcidr", "compound", "nodegroup")
    return {f"{kind}_match.match": functools.partial(_match, kind, opts) for kind in kinds}
