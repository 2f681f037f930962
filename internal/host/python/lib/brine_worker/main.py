"""The worker's loop."""

from __future__ import annotations

import faulthandler
import functools
import logging
import os
import signal
import threading
from typing import Any, BinaryIO

from salt.exceptions import CommandExecutionError, CommandNotFoundError, SaltInvocationError

from . import codec, installed, loader, operations, scope
from .channel import Channel, LogHandler

OWN_THREADS = 2


def serve(requests: BinaryIO, replies: BinaryIO, salt_folder: str | None) -> None:
    for pipe in (requests, replies):
        os.set_inheritable(pipe.fileno(), False)
    faulthandler.enable()
    channel = scope.channel = Channel(requests, replies)
    threading.Thread(target=channel.end_with_brine, daemon=True).start()
    scope.salt_folder = salt_folder
    _set_up_logging(channel)
    channel.reply(codec.encode({"ready": True}))
    for request in iter(channel.next_request, None):
        _begin(request)
        reply = _attempt(request)
        if channel.is_forked():
            os._exit(1 if "error" in reply else 0)
        signal.alarm(0)
        channel.reply(_finish(reply))
    # Threads that users' code has left running must not keep the process.
    os._exit(0)


def _set_up_logging(channel: Channel) -> None:
    # Salt's package has added handlers of its own.
    logging.root.handlers[:] = [LogHandler(channel)]
    for name, level in (("garbage", 1), ("trace", 5), ("profile", 15)):
        setattr(logging.Logger, name, functools.partialmethod(logging.Logger.log, level))


def _begin(request: dict[str, Any]) -> None:
    for module in loader.modules.values():
        for name in scope.extras:
            module.globals.pop(name, None)
    scope.begin(request)
    if scope.salt_folder:
        installed.enter(request["kind"], request["cache_dir"])
    logging.root.setLevel(request["log_level"])
    for module in loader.modules.values():
        module.enter()


def _attempt(request: dict[str, Any]) -> dict[str, Any]:
    try:
        return {"value": operations.OPERATIONS[request["op"]](request)}
    except operations.ArgumentsError as error:
        return {"error": str(error), "fault": "arguments"}
    except (CommandExecutionError, CommandNotFoundError, SaltInvocationError) as error:
        # These are how a function says that it failed. Elsewhere the place matters as much as the message.
        if request["op"] in ("function", "state"):
            return {"error": str(error), "fault": "reported"}
        return {"error": loader.describe_exception(error)}
    except SystemExit as error:
        if scope.channel.is_forked():
            os._exit(error.code if isinstance(error.code, int) else int(error.code is not None))
        return {"error": f"it called sys.exit({error.code!r})\n{loader.describe_exception(error)}"}
    except BaseException as error:
        return {"error": loader.describe_exception(error)}


def _finish(reply: dict[str, Any]) -> bytes:
    retcode = scope.context.pop("retcode", None)
    facts: dict[str, Any] = {"keeps_context": bool(scope.context), "has_threads": threading.active_count() > OWN_THREADS}
    facts["environ"] = scope.changed_environ()
    if retcode is not None:
        facts["retcode"] = int(retcode) if isinstance(retcode, int) and abs(retcode) < 2**31 else int(bool(retcode))
    try:
        return codec.encode({**reply, **facts})
    except Exception as error:
        cause = ascii(reply["error"]) if "error" in reply else f"what it returned cannot be passed on: {error}"
        return codec.encode({"error": cause, **facts})
