"""Opening and removing files."""

from __future__ import annotations

import contextlib
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from typing import IO, Any


def fopen(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> IO[Any]:
    """Text is UTF-8 whatever the locale."""
    if "b" not in mode and len(args) < 2:
        kwargs.setdefault("encoding", "utf-8")
    return open(file, mode, *args, **kwargs)


@contextlib.contextmanager
def flopen(file: Any, mode: str = "r", **kwargs: Any) -> Iterator[IO[Any]]:
    """Holds a lock, and empties a file only once it has that."""
    with fopen(file, mode, opener=lambda path, flags: os.open(path, flags & ~os.O_TRUNC, 0o666), **kwargs) as opened:
        fcntl.flock(opened, fcntl.LOCK_EX if opened.writable() else fcntl.LOCK_SH)
        if "w" in mode:
            opened.truncate(0)
        yield opened


@contextlib.contextmanager
def fpopen(file: Any, *args: Any, uid: int = -1, gid: int = -1, mode: int | None = None, **kwargs: Any) -> Iterator[IO[Any]]:
    with fopen(file, *args, **kwargs) as opened:
        os.fchown(opened.fileno(), uid, gid)
        if mode is not None:
            os.fchmod(opened.fileno(), mode)
        yield opened


@contextlib.contextmanager
def set_umask(mask: int | None) -> Iterator[None]:
    earlier = None if mask is None else os.umask(mask)
    try:
        yield
    finally:
        if earlier is not None:
            os.umask(earlier)


def mkstemp(*args: Any, close_fd: bool = True, **kwargs: Any) -> Any:
    descriptor, path = tempfile.mkstemp(*args, **kwargs)
    if not close_fd:
        return descriptor, path
    os.close(descriptor)
    return path


def remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.remove(path)


def safe_rm(tgt: str) -> None:
    with contextlib.suppress(OSError):
        os.remove(tgt)


def rm_rf(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    else:
        os.remove(path)


def is_empty(filename: str) -> bool:
    return os.path.exists(filename) and os.path.getsize(filename) == 0


def normalize_mode(mode: Any) -> str | None:
    return None if mode is None else str(mode).strip("\"'").replace("0o", "0").lstrip("0").zfill(4)
