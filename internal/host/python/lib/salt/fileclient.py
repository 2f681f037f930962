"""Reads the state tree, through the cp functions."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from brine_worker.loader import Functions


class Client:
    """Those of its methods that are not spelled out take the arguments of the cp function of their name."""

    def __init__(self, opts: Mapping[str, Any], *_: Any, **__: Any) -> None:
        self.opts = opts
        self._cp = Functions("modules").cp

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.destroy()

    def destroy(self) -> None:
        """There is no connection to close."""

    def file_list(self, saltenv: str = "base", prefix: str = "") -> Any:
        return self._cp.list_master(saltenv, prefix)

    def dir_list(self, saltenv: str = "base", prefix: str = "") -> Any:
        return self._cp.list_master_dirs(saltenv, prefix)

    def get_file(self, path: str, dest: str = "", makedirs: bool = False, saltenv: str = "base", **_: Any) -> Any:
        if dest:
            return self._cp.get_file(path, dest, saltenv, makedirs)
        # Salt's template engines look for what they import at this place.
        name = os.path.normpath("/" + path.partition("://")[2].partition("?")[0])
        return self._cp.get_file(path, os.path.join(self.opts["cachedir"], "files", saltenv) + name, saltenv, True)

    def get_url(self, url: str, dest: str | None, makedirs: bool = False, saltenv: str = "base", **_: Any) -> Any:
        return self._cp.get_url(url, dest, saltenv, makedirs)

    def __getattr__(self, name: str) -> Any:
        if name not in ("cache_file", "cache_files", "cache_dir", "cache_master", "hash_file", "is_cached", "list_states"):
            raise AttributeError(f"brine's file client has no {name}")
        return getattr(self._cp, name)


get_file_client = ContextlessFileClient = Client
