"""Calls runners. It works on the server only."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from brine_worker.loader import Functions
from salt.utils.args import parse_input


class RunnerClient:
    _kind = "runners"

    def __init__(self, opts: Mapping[str, Any], **_: Any) -> None:
        self.opts = opts
        self.functions = Functions(self._kind)

    def cmd(
        self,
        fun: str,
        arg: Iterable[Any] | None = None,
        pub_data: Any = None,
        kwarg: dict[str, Any] | None = None,
        print_event: bool = True,
        full_return: bool = False,
    ) -> Any:
        args, kwargs = parse_input(arg or (), condition=False)
        returned = self.functions[fun](*args, **{**kwargs, **(kwarg or {})})
        return {"fun": fun, "return": returned, "success": True} if full_return else returned


Runner = RunnerClient
