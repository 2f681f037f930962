"""The tables of functions that Salt's daemons hold."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from brine_worker.loader import Functions
from salt import loader


class MasterMinion:
    def __init__(self, opts: Mapping[str, Any], *_: Any, **__: Any) -> None:
        self.opts = opts
        self.functions, self.utils = Functions("modules"), Functions("utils")
        self.returners, self.serializers, self.states = Functions("returners"), Functions("serializers"), Functions("states")
        self.matchers = loader.matchers(opts)


SMinion = MasterMinion
