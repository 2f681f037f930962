"""What the server knows of its agents. It works on the server only."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from brine_worker import scope


def _run(runner: str, **kwargs: Any) -> Any:
    return scope.ask("invoke", kind="runners", name=runner, args=[], kwargs=kwargs)


def get_minion_data(minion: str | None, opts: Any) -> tuple[str | None, Any, Any]:
    """Returns an agent's id, grains and pillar, with None for what is not known."""
    if not minion:
        return None, None, None
    grains, pillar = (_run(runner, tgt=[minion], tgt_type="list").get(minion) for runner in ("cache.grains", "cache.pillar"))
    return minion, grains, pillar


class CkMinions:
    def __init__(self, opts: Any) -> None:
        self.opts = opts

    def check_minions(self, expr: Any, tgt_type: str = "glob", delimiter: str = ":", greedy: bool = True) -> Any:
        """Returns the accepted agents that match under "minions", and listed ids that name none under "missing"."""
        return scope.ask("resolve_target", target=expr, type=tgt_type, delimiter=delimiter)

    def connected_ids(self, subset: Iterable[str] | None = None, show_ip: bool = False, **_: Any) -> set[Any]:
        present = _run("manage.present", subset=list(subset) if subset else None, show_ip=show_ip)
        return set(present.items() if show_ip else present)
