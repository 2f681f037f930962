"""Calls wheel functions. It works on the server only."""

from __future__ import annotations

from typing import Any

from salt.runner import RunnerClient


class WheelClient(RunnerClient):
    _kind = "wheel"

    def call_func(self, fun: str, **kwargs: Any) -> Any:
        return self.cmd(fun, kwarg=kwargs)


Wheel = WheelClient
