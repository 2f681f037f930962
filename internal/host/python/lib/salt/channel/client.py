"""Salt's connections to its master, which brine does not make."""

from __future__ import annotations

from typing import Any, NoReturn

from salt.exceptions import CommandExecutionError


class ReqChannel:
    @staticmethod
    def factory(*_: Any, **__: Any) -> NoReturn:
        raise CommandExecutionError("this code talks to Salt's master over ZeroMQ, which brine does not speak")


AsyncReqChannel = AsyncPubChannel = ReqChannel
