"""What the interpreter has installed: Salt's extensions, and its own package."""

from __future__ import annotations

import contextlib
import copy
import functools
import importlib
import inspect
import os
import site
import sys
import types
from collections.abc import Mapping
from typing import Any

from salt.fileclient import Client

from . import loader, scope

# Users' code adds folders of its own later.
_FIRST_PATH = list(sys.path)


def survey(request: dict[str, Any]) -> Any:
    """Lists the packages with their folders by kind, and the folders whose change would outdate that list."""
    from importlib import metadata  # It is slow to import, and most processes never need it.

    importlib.invalidate_caches()
    packages: list[dict[str, Any]] = []
    faults, seen = [], set()
    for distribution in metadata.distributions():
        for entry in distribution.entry_points:
            if entry.group != "salt.loader" or (entry.name, entry.value) in seen:
                continue
            seen.add((entry.name, entry.value))
            name = distribution.metadata["Name"]
            try:
                folders = _folders(entry.name, entry.load(), request["kinds"])
            except (Exception, SystemExit) as error:
                faults.append(f"{name}: {loader.describe_exception(error)}")
            else:
                packages.append({"name": name, "version": distribution.version, "folders": folders})
    packages.sort(key=lambda package: package["name"])
    watched = {*_FIRST_PATH, *getattr(site, "getsitepackages", list)()}
    if scope.salt_folder:
        folders = {kind: [os.path.join(scope.salt_folder, kind)] for kind in request["kinds"]}
        packages.append({"name": "salt", "version": importlib.import_module("salt.version").__version__, "folders": folders})
    return {"packages": packages, "faults": faults, "watched": sorted(watched)}


def _folders(entry_name: str, target: Any, kinds: Mapping[str, str]) -> dict[str, list[str]]:
    """Reads an entry point: a package, or a function that gives folders by kind, or those of the kind it is named for."""
    if inspect.ismodule(target):
        return {kind: [os.path.join(parent, kind) for parent in target.__path__] for kind in kinds}
    given = target()
    if not isinstance(given, Mapping):
        given = {kind: given for kind, setting in kinds.items() if setting == entry_name}
    return {kind: [os.path.abspath(path) for path in paths] for kind, paths in given.items()}


@functools.lru_cache(maxsize=None)
def _default_opts(role: str) -> dict[str, Any]:
    config = importlib.import_module("salt.config")
    defaults = config.DEFAULT_MASTER_OPTS if role == "master" else config.DEFAULT_MINION_OPTS
    return {key: copy.deepcopy(item) for key, item in defaults.items() if key not in ("grains", "pillar")}


def enter(kind: str, cache_dir: str) -> None:
    """Gives a call what Salt's package expects of its daemon: every setting, and a loader that holds the dunders."""
    for key, item in _default_opts(scope.opts.get("__role")).items():
        if key not in scope.opts:
            scope.opts[key] = copy.copy(item)
    # The folder that the setting names may still be Salt's. Brine keeps its own, with the backups, inside it.
    scope.opts["cachedir"] = cache_dir
    # Salt's files choose between two versions of a module by these, and its config loader would have set them.
    with contextlib.suppress(ImportError):
        importlib.import_module("salt.features").setup_features(scope.opts)
    current = types.SimpleNamespace(
        pack={**loader.dunders("states"), **loader.dunders(kind), "__file_client__": Client(scope.opts)},
        pack_self=None,
        parent_loader=None,
        opts=scope.opts,
        missing_fun_string=loader.Functions("modules").missing_fun_string,
    )
    importlib.import_module("salt.loader.context").loader_ctxvar.set(current)
