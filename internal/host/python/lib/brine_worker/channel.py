"""The two pipes to brine."""

from __future__ import annotations

import logging
import os
import select
import signal
import threading
from collections.abc import Mapping
from typing import Any, BinaryIO

from salt.exceptions import CommandExecutionError

from . import codec


class Channel:
    """Users' threads may ask questions during a call. They take turns, and the reply waits for its own."""

    def __init__(self, requests: BinaryIO, replies: BinaryIO) -> None:
        self._requests, self._replies = requests, replies
        self._asking, self._writing = threading.RLock(), threading.RLock()
        self._pid = os.getpid()
        self._in_call = False
        self._awaits_answer = False

    def is_forked(self) -> bool:
        return os.getpid() != self._pid

    def next_request(self) -> Any:
        """Returns None once brine has no more."""
        line = self._requests.readline()
        self._in_call = bool(line)
        return codec.decode(line) if line else None

    def reply(self, line: bytes) -> None:
        with self._asking:
            self._take_answer()
            with self._writing:
                self._in_call = False
                self._write(line)

    def ask(self, question: Mapping[str, Any]) -> Any:
        if self.is_forked():
            raise CommandExecutionError("a forked process cannot call brine; use a thread")
        with self._asking:
            if not self._in_call:
                raise CommandExecutionError("the call that started this thread has ended")
            self._take_answer()
            self._write(codec.encode(question))
            self._awaits_answer = True
            return codec.decode(self._take_answer())

    def _take_answer(self) -> bytes:
        """A signal's handler may raise during a wait. That answer must not be taken for the next question's."""
        line = self._requests.readline() if self._awaits_answer else b""
        self._awaits_answer = False
        return line

    def tell(self, news: Mapping[str, Any]) -> bool:
        if self.is_forked():
            return False
        with self._writing:
            if self._in_call:
                self._write(codec.encode(news))
            return self._in_call

    def _write(self, line: bytes) -> None:
        with self._writing:
            self._replies.write(line)
            self._replies.flush()

    def end_with_brine(self) -> None:
        """Waits for brine to close its end, and then stops a call that nobody waits for."""
        watcher = select.poll()
        watcher.register(self._requests, select.POLLHUP)
        watcher.poll()
        if self._in_call:
            os.killpg(self._pid, signal.SIGKILL)


class LogHandler(logging.Handler):
    """Passes records to brine's log."""

    def __init__(self, channel: Channel) -> None:
        super().__init__()
        self._channel = channel

    def emit(self, record: logging.LogRecord) -> None:
        try:
            text = self.format(record)
            if not self._channel.tell({"log": text, "level": record.levelno, "logger": record.name}):
                print(text)
        except Exception:  # A bad format string must not fail the call.
            self.handleError(record)
