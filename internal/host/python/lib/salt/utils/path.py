"""Finding programs and files."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable

os_walk = os.walk
islink = os.path.islink
readlink = os.readlink


def which(exe: str | None = None) -> str | None:
    """Also looks in the system's folders, which a service's PATH may lack."""
    folders = [*os.get_exec_path(), "/sbin", "/bin", "/usr/sbin", "/usr/bin", "/usr/local/sbin", "/usr/local/bin"]
    return shutil.which(exe, path=os.pathsep.join(folders)) if exe else None


def which_bin(exes: Iterable[str]) -> str | None:
    return next(filter(None, map(which, exes)), None)


def join(*parts: str, **_: object) -> str:
    """A part that begins with a slash does not discard those before it."""
    return os.path.normpath(os.path.join(parts[0], *(part.lstrip("/") for part in parts[1:]))) if parts else ""
