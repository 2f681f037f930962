"""The release of Salt that this host stands for: its saltversion grain."""

from __future__ import annotations

from brine_worker import scope

__version__ = scope.grains.get("saltversion", "3006.0")
__version_info__ = tuple(scope.grains.get("saltversioninfo", (3006, 0)))
