"""Fires events, and on a server listens to them. What is fired is stored, and a listener reads what is stored."""

from __future__ import annotations

import collections
import fnmatch
import math
import re
import threading
import time
from collections.abc import Iterator, Mapping
from typing import Any, Callable

from brine_worker import scope
from brine_worker.loader import Functions

TAGPARTER = "/"
# Seconds of one wait in brine. The process's other threads cannot ask meanwhile, so beside them it is short.
_WAIT_ALONE, _WAIT_BESIDE_THREADS = 30, 0.05
_OWN_THREADS = 2

_MATCHERS: dict[str, Callable[[str, str], object]] = {
    "startswith": str.startswith,
    "endswith": str.endswith,
    "find": str.__contains__,
    "fnmatch": fnmatch.fnmatch,
    "regex": lambda tag, pattern: re.match(pattern, tag),
}


def tagify(suffix: Any = "", prefix: Any = "", base: str = "salt") -> str:
    parts = [base, prefix, *(suffix if isinstance(suffix, list) else [suffix])]
    return TAGPARTER.join(part.decode() if isinstance(part, bytes) else str(part) for part in parts if part != "")


class SaltEvent:
    """A listener gets the events from the moment that it was made, in order, however slowly it reads."""

    def __init__(self, node: str, sock_dir: str | None = None, opts: Any = None, listen: bool = True, *_: Any, **__: Any) -> None:
        self.node, self.opts = node, opts or scope.opts
        self._cursor: int | None = None
        self._unread: collections.deque[dict[str, Any]] = collections.deque()
        # Events that a read passed over, and that a subscription keeps for a later one.
        self._kept: list[dict[str, Any]] = []
        self._subscriptions: list[tuple[str, str]] = []
        if listen:
            self.connect_pub()

    def __enter__(self) -> SaltEvent:
        return self

    def __exit__(self, *_: object) -> None:
        self.destroy()

    def destroy(self) -> None:
        """There is no connection to close."""

    close_pub = close_pull = destroy

    def connect_pub(self, timeout: float | None = None) -> bool:
        if self._cursor is None:
            self._cursor = scope.ask("event_cursor")
        return self._cursor is not None

    def connect_pull(self, timeout: float | None = None) -> bool:
        return True

    def fire_event(self, data: Any, tag: str, timeout: float | None = None) -> bool:
        if not isinstance(data, Mapping):
            raise ValueError(f"an event's data must be a mapping, not {type(data).__name__}")
        return bool(scope.ask("fire_event", node=self.node, tag=str(tag), data=data))

    def fire_master(self, data: Any, tag: str, timeout: float | None = None) -> bool:
        return bool(Functions("modules")["event.fire_master"](data, tag))

    def _pattern(self, tag: str, match_type: str | None) -> tuple[str, str]:
        return match_type or self.opts.get("event_match_type") or "startswith", tag

    def subscribe(self, tag: str | None = None, match_type: str | None = None) -> None:
        if tag is not None:
            self._subscriptions.append(self._pattern(tag, match_type))

    def unsubscribe(self, tag: str, match_type: str | None = None) -> None:
        if self._pattern(tag, match_type) in self._subscriptions:
            self._subscriptions.remove(self._pattern(tag, match_type))
        self._kept = [event for event in self._kept if _matches(event, *self._subscriptions)]

    def get_event(
        self, wait: float = 5, tag: str = "", full: bool = False, match_type: str | None = None, no_block: bool = False, **_: Any
    ) -> Any:
        """Returns None if no event matches within `wait` seconds. A wait of 0 has no end."""
        self.connect_pub()
        pattern = self._pattern(tag, match_type)
        deadline = time.monotonic() + (0 if no_block else wait or math.inf)
        found = self._take(pattern)
        while found is None:
            read_any = self._read(deadline - time.monotonic())
            found = self._take(pattern)
            if found is None and time.monotonic() >= deadline and not (no_block and read_any):
                return None
        return found if full else found["data"]

    def get_event_noblock(self) -> Any:
        return self.get_event(full=True, no_block=True)

    def get_event_block(self) -> Any:
        return self.get_event(wait=0, full=True)

    def iter_events(self, tag: str = "", full: bool = False, match_type: str | None = None, **_: Any) -> Iterator[Any]:
        while True:
            yield self.get_event(wait=0, tag=tag, full=full, match_type=match_type)

    def _take(self, pattern: tuple[str, str]) -> dict[str, Any] | None:
        for index, event in enumerate(self._kept):
            if _matches(event, pattern):
                return self._kept.pop(index)
        while self._unread:
            event = self._unread.popleft()
            if _matches(event, pattern):
                return event
            if _matches(event, *self._subscriptions):
                self._kept.append(event)
        return None

    def _read(self, wait: float) -> bool:
        longest = _WAIT_ALONE if threading.active_count() <= _OWN_THREADS else _WAIT_BESIDE_THREADS
        if longest == _WAIT_BESIDE_THREADS:
            time.sleep(0.001)  # Locks are not fair: this lets a thread that waits to ask go first.
        page = scope.ask("events", cursor=self._cursor, wait=float(max(0, min(wait, longest))))
        self._cursor = page["cursor"]
        self._unread.extend(page["events"])
        return bool(page["events"])


def _matches(event: dict[str, Any], *patterns: tuple[str, str]) -> bool:
    return any(not tag or _MATCHERS[kind](event["tag"], tag) for kind, tag in patterns)


class MasterEvent(SaltEvent):
    def __init__(self, sock_dir: str | None = None, opts: Any = None, listen: bool = True, *_: Any, **__: Any) -> None:
        super().__init__("master", sock_dir, opts, listen)


class MinionEvent(SaltEvent):
    def __init__(self, opts: Any = None, listen: bool = True, *_: Any, **__: Any) -> None:
        super().__init__("minion", None, opts, listen)


def get_event(node: str, sock_dir: str | None = None, transport: str | None = None, opts: Any = None, listen: bool = True, **_: Any) -> SaltEvent:
    return SaltEvent(node, sock_dir, opts, listen)


def get_master_event(opts: Any, sock_dir: str | None = None, listen: bool = True, **_: Any) -> SaltEvent:
    return MasterEvent(sock_dir, opts, listen)


def fire_args(opts: Any, jid: str, tag_data: Any, prefix: str = "") -> None:
    MasterEvent(listen=False).fire_event(tag_data, tagify([jid, "args"], prefix))


class NamespacedEvent:
    """Fires events under one prefix."""

    def __init__(self, event: SaltEvent, base: str, print_func: Callable[[str, Any], object] | None = None) -> None:
        self.event, self.base, self.print_func = event, base, print_func

    def fire_event(self, data: Any, tag: Any) -> None:
        self.event.fire_event(data, tagify(tag, base=self.base))
        if self.print_func is not None:
            self.print_func(tag, data)


class JobEvent:
    """A runner's __jid_event__. It outlasts a job, so it fires under the tag of the one that is running."""

    def fire_event(self, data: Any, tag: Any) -> None:
        NamespacedEvent(MasterEvent(listen=False), scope.extras.get("__tag__", "salt/run")).fire_event(data, tag)
