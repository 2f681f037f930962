"""Comparing versions, and warning of what is deprecated."""

from __future__ import annotations

import functools
import importlib
import logging
import operator
import re
from collections.abc import Mapping
from typing import Any, Callable

log = logging.getLogger(__name__)

_OPERATORS = {"<": operator.lt, "<=": operator.le, "==": operator.eq, "!=": operator.ne, ">=": operator.ge, ">": operator.gt}
_RELEASE = re.compile(
    r"v?(?:(?P<epoch>\d+)!)?(?P<numbers>\d+(?:\.\d+)*)(?:[-_.]?(?P<stage>a|b|c|rc|alpha|beta|pre|preview)[-_.]?(?P<pre>\d*))?"
    r"(?:(?:-|[-_.]?(?:post|rev|r)[-_.]?)(?P<post>\d*))?(?:[-_.]?dev[-_.]?(?P<dev>\d*))?(?:\+(?P<local>[a-z\d._-]+))?"
)


@functools.total_ordering
class LooseVersion:
    """Any text, compared by its runs of digits and of letters."""

    def __init__(self, vstring: Any = "") -> None:
        self.vstring = str(vstring)
        self.version = [int(part) if part.isdecimal() else part for part in re.findall(r"\d+|[a-z]+|[^\da-z.]+", self.vstring)]
        self._order = self._order_of()

    def _order_of(self) -> tuple[Any, ...]:
        # Padding lets a number be compared with a word.
        return tuple(str(part).zfill(32) if isinstance(part, int) else part for part in self.version)

    def _other(self, other: object) -> tuple[Any, ...]:
        return type(self)(other)._order

    def __eq__(self, other: object) -> bool:
        return isinstance(other, (str, LooseVersion)) and self._order == self._other(other)

    def __lt__(self, other: object) -> bool:
        return self._order < self._other(other)

    def __hash__(self) -> int:
        return hash(self._order)

    def __str__(self) -> str:
        return self.vstring

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.vstring!r})"


class Version(LooseVersion):
    """A version as Python's packages have them, in which 1.0rc1 comes before 1.0, and that equals 1.0.0."""

    def _order_of(self) -> tuple[Any, ...]:
        parts = _RELEASE.fullmatch(self.vstring.strip().lower())
        if parts is None:
            raise ValueError(f"Invalid version: {self.vstring!r}")
        self.release = tuple(int(number) for number in parts["numbers"].split("."))
        self.major, self.minor, self.micro = (*self.release, 0, 0)[:3]
        pre, post, dev = (None if parts[name] is None else int(parts[name] or 0) for name in ("pre", "post", "dev"))
        # 1.0.dev1 comes before 1.0's candidates, and 1.0 after them.
        stage = ("" if dev is not None and post is None else "z", 0)
        if pre is not None:
            stage = ({"a": "a", "b": "b"}.get(parts["stage"][0], "rc"), pre)
        numbers = LooseVersion(re.sub(r"(\.0+)+$", "", parts["numbers"]))
        return int(parts["epoch"] or 0), numbers, stage, -1 if post is None else post, (dev is None, dev), LooseVersion(parts["local"] or "")


StrictVersion = parse = Version


def version_cmp(pkg1: Any, pkg2: Any, ignore_epoch: bool = False) -> int:
    first, second = (LooseVersion(str(each).split(":", 1)[-1] if ignore_epoch else each) for each in (pkg1, pkg2))
    return (first > second) - (first < second)


def compare(ver1: Any = "", oper: str = "==", ver2: Any = "", cmp_func: Callable[..., Any] | None = None, ignore_epoch: bool = False) -> bool:
    if oper not in _OPERATORS:
        log.error("%r does not compare versions", oper)
        return False
    order = (cmp_func or version_cmp)(ver1, ver2, ignore_epoch=ignore_epoch)
    return order is not None and bool(_OPERATORS[oper](order, 0))


def warn_until(version: Any, message: str, *_: Any, **__: Any) -> None:
    """Logs the message. Salt raises once that release or date has come, to remind its own authors."""
    log.warning("%s", message.replace("{version}", str(version)).replace("{date}", str(version)))


warn_until_date = warn_until


def kwargs_warn_until(kwargs: Mapping[str, Any], version: Any, *_: Any, **__: Any) -> None:
    if kwargs:
        warn_until(version, f"these arguments are deprecated: {', '.join(kwargs)}")


def check_boto_reqs(
    boto_ver: str | None = None, boto3_ver: str | None = None, botocore_ver: str | None = None, check_boto: bool = True, check_boto3: bool = True
) -> bool | tuple[bool, str]:
    """Gives what __virtual__ should return."""
    for name, least, needed in (("boto", boto_ver, check_boto), ("boto3", boto3_ver, check_boto3), ("botocore", botocore_ver, check_boto3)):
        try:
            if needed and version_cmp(importlib.import_module(name).__version__, least or "0") < 0:
                return False, f"{name} {least} or later is required"
        except ImportError:
            return False, f"{name} is required"
    return True
