"""What the running call can see: Salt's __opts__, __grains__, __pillar__ and __context__, and the way back to brine."""

from __future__ import annotations

import contextlib
import copy
import os
import sys
from collections.abc import Iterator, MutableMapping
from typing import Any

from salt.exceptions import CommandExecutionError, SaltInvocationError

from .channel import Channel

# main.serve sets it before any call.
channel: Channel
# The folder of Salt's own package, if the interpreter has that.
salt_folder: str | None = None


class Dunder(dict):  # type: ignore[type-arg]
    """One of Salt's injected mappings."""

    def value(self) -> Any:
        return self


context = Dunder()
# Further globals of this call, such as __env__.
extras: dict[str, Any] = {}
# Answers that hold for the rest of the call.
remembered: dict[Any, Any] = {}
# The files that brine has named as an extension's or Salt's.
installed_files: set[str] = set()
job = 0


def ask(topic: str, **fields: Any) -> Any:
    answer = channel.ask({"ask": topic, "test": bool(opts.get("test")), **fields})  # noqa: F821
    if "error" in answer:
        raise (SaltInvocationError if answer.get("misused") else CommandExecutionError)(answer["error"])
    if answer["retcode"]:
        context["retcode"] = answer["retcode"]
    return answer["value"]


class Fetched(MutableMapping):  # type: ignore[type-arg]
    """A mapping that is fetched when a call first reads it: most need no pillar, and it may be costly or broken."""

    def __init__(self, topic: str) -> None:
        self._topic = topic

    def value(self) -> Any:
        if self._topic not in remembered:
            remembered[self._topic] = ask(self._topic)
        return remembered[self._topic]

    def copy(self) -> Any:
        return self.value().copy()

    def __copy__(self) -> Any:
        return self.copy()

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return copy.deepcopy(self.value(), memo)

    def __getitem__(self, key: Any) -> Any:
        return self.value()[key]

    def __setitem__(self, key: Any, item: Any) -> None:
        self.value()[key] = item

    def __delitem__(self, key: Any) -> None:
        del self.value()[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.value())

    def __len__(self) -> int:
        return len(self.value())

    def __repr__(self) -> str:
        return repr(self.value())


grains, pillar, running = Fetched("grains"), Fetched("pillar"), Fetched("running")


class Opts(Dunder):
    """The settings, among which Salt also keeps the grains and the pillar."""

    def __missing__(self, key: str) -> Any:
        if key in ("grains", "pillar"):
            return Fetched(key).value()
        raise KeyError(key)

    def get(self, key: str, default: Any = None) -> Any:
        try:
            return self[key]
        except KeyError:
            return default


opts = Opts()


def _replace(mapping: MutableMapping[Any, Any], content: dict[Any, Any]) -> None:
    if mapping != content:
        mapping.clear()
        mapping.update(content)


@contextlib.contextmanager
def other_opts(replacement: dict[str, Any]) -> Iterator[None]:
    usual = dict(opts)
    _replace(opts, replacement)
    try:
        yield
    finally:
        _replace(opts, usual)


# The variables and the umask as brine gave them, and the names of the variables that the call has changed since.
_given_environ: dict[str, str] = {}
_given_umask = 0
_changed_variables: set[str] = set()


def take_environ(environ: dict[str, str]) -> None:
    _replace(os.environ, environ)
    _replace(_given_environ, environ)
    _changed_variables.clear()


def changed_environ() -> dict[str, str | None]:
    """Returns the variables that the call has changed, also if it has changed them back: brine may have had them."""
    _changed_variables.update(name for name, _ in set(os.environ.items()) ^ set(_given_environ.items()))
    return {name: os.environ.get(name) for name in _changed_variables}


def changed_umask() -> int | None:
    umask = os.umask(0o077)  # Only a change reads it.
    os.umask(umask)
    return None if umask == _given_umask else umask


_first_directory = os.open(".", getattr(os, "O_PATH", os.O_RDONLY))


def begin(request: dict[str, Any]) -> None:
    """Takes up a request. What an earlier job did to the process does not reach the next."""
    global job, _given_umask
    if request["job"] != job:
        job = request["job"]
        context.clear()
        with contextlib.suppress(OSError):
            os.fchdir(_first_directory)
    take_environ(request["environ"])
    _given_umask = request["umask"]
    os.umask(_given_umask)
    remembered.clear()
    request["opts"].pop("grains", None)
    request["opts"].pop("pillar", None)
    opts.clear()
    opts.update(request["opts"])
    if request.get("installed"):
        installed_files.add(request["path"])
    extras.clear()
    extras.update(request["globals"])
    sys.path.extend(folder for folder in request["utils_dirs"] if folder not in sys.path)
