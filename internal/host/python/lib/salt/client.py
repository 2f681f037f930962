"""Runs execution functions: on agents, or on this host."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from brine_worker import scope
from brine_worker.loader import Functions
from salt.exceptions import SaltInvocationError

_PASSED_ON = ("delimiter", "batch", "batch_wait", "failhard", "subset", "metadata", "ret_config", "ret_kwargs")


class LocalClient:
    """Starts jobs on agents. It works on the server only."""

    def __init__(self, c_path: str | None = None, mopts: dict[str, Any] | None = None, **_: Any) -> None:
        self.opts = mopts or dict(scope.opts)

    def __enter__(self) -> LocalClient:
        return self

    def __exit__(self, *_: object) -> None:
        self.destroy()

    def destroy(self) -> None:
        """There is no connection to close."""

    def run_job(
        self,
        tgt: Any,
        fun: str | list[str],
        arg: Iterable[Any] = (),
        tgt_type: str = "glob",
        ret: str = "",
        timeout: float | None = None,
        jid: str = "",
        kwarg: dict[str, Any] | None = None,
        **options: Any,
    ) -> Any:
        """Returns the jid and the minions, or an empty dict if no agent matches."""
        if jid:
            raise SaltInvocationError("brine does not support 'jid'")
        request = {name: options[name] for name in _PASSED_ON if options.get(name) is not None}
        request.update(tgt=tgt, fun=fun, arg=list(arg or ()), tgt_type=options.get("expr_form", tgt_type), kwarg=kwarg or {}, ret=ret)
        if timeout is not None:
            request["timeout"] = timeout
        return scope.ask("publish", request=request)

    def cmd_async(
        self,
        tgt: Any,
        fun: str | list[str],
        arg: Iterable[Any] = (),
        tgt_type: str = "glob",
        ret: str = "",
        jid: str = "",
        kwarg: dict[str, Any] | None = None,
        **options: Any,
    ) -> Any:
        return self.run_job(tgt, fun, arg, tgt_type, ret, jid=jid, kwarg=kwarg, **options).get("jid", 0)

    def cmd(
        self,
        tgt: Any,
        fun: str | list[str],
        arg: Iterable[Any] = (),
        timeout: float | None = None,
        tgt_type: str = "glob",
        ret: str = "",
        jid: str = "",
        full_return: bool = False,
        kwarg: dict[str, Any] | None = None,
        **options: Any,
    ) -> dict[str, Any]:
        """An agent that does not return shows as False."""
        job = self.run_job(tgt, fun, arg, tgt_type, ret, timeout or self.opts.get("timeout", 5), jid, kwarg, **options)
        results = scope.ask("collect", jid=job["jid"]) if job else {}
        return {agent: result["ret"] if result and not full_return else result for agent, result in results.items()}

    def cmd_iter(
        self,
        tgt: Any,
        fun: str | list[str],
        arg: Iterable[Any] = (),
        timeout: float | None = None,
        tgt_type: str = "glob",
        ret: str = "",
        kwarg: dict[str, Any] | None = None,
        **options: Any,
    ) -> Iterator[dict[str, Any]]:
        results = self.cmd(tgt, fun, arg, timeout, tgt_type, ret, full_return=True, kwarg=kwarg, **options)
        return ({agent: result} for agent, result in results.items() if result)

    cmd_iter_no_block = cmd_iter

    def cmd_batch(
        self,
        tgt: Any,
        fun: str | list[str],
        arg: Iterable[Any] = (),
        tgt_type: str = "glob",
        ret: str = "",
        kwarg: dict[str, Any] | None = None,
        batch: str | int = "10%",
        **options: Any,
    ) -> Iterator[dict[str, Any]]:
        results = self.cmd(tgt, fun, arg, tgt_type=tgt_type, ret=ret, kwarg=kwarg, batch=str(batch), **options)
        return ({agent: result} for agent, result in results.items())

    def cmd_subset(
        self,
        tgt: Any,
        fun: str | list[str],
        arg: Iterable[Any] = (),
        tgt_type: str = "glob",
        ret: str = "",
        kwarg: dict[str, Any] | None = None,
        subset: int = 3,
        **options: Any,
    ) -> dict[str, Any]:
        return self.cmd(tgt, fun, arg, tgt_type=tgt_type, ret=ret, kwarg=kwarg, subset=subset, **options)

    def get_cli_returns(self, jid: str, *_: Any, **__: Any) -> Iterator[dict[str, Any]]:
        return ({agent: result} for agent, result in scope.ask("collect", jid=str(jid)).items() if result)


def get_local_client(c_path: str | None = None, mopts: dict[str, Any] | None = None, **_: Any) -> LocalClient:
    return LocalClient(c_path, mopts)


class Caller:
    """Calls execution functions on this host."""

    def __init__(self, c_path: str | None = None, mopts: dict[str, Any] | None = None) -> None:
        self.opts = mopts or (scope.ask("config", role="minion", path=c_path) if c_path else dict(scope.opts))
        self.functions = Functions("modules", self.opts)
        self.sminion = self

    def cmd(self, fun: str, /, *args: Any, **kwargs: Any) -> Any:
        return self.functions[fun](*args, **kwargs)

    function = cmd
