"""The program that the interpreter starts with. It reads the packages' sources from brine, and runs the worker."""

import sys

# The working directory may be anybody's.
sys.path[:] = [entry for entry in sys.path if entry]
if sys.version_info[:2] < (3, 8):
    sys.exit("custom code needs Python 3.8 or later, and this is " + sys.version)

import importlib
import importlib.machinery
import importlib.util
import json
import os
import types

# The parts of Salt that talk to its daemons. Brine's own stand in for them, even where Salt is installed.
REPLACED = (
    "salt.channel.client",
    "salt.client",
    "salt.fileclient",
    "salt.key",
    "salt.loader",
    "salt.minion",
    "salt.modules.cmdmod",
    "salt.runner",
    "salt.utils.event",
    "salt.utils.minions",
    "salt.utils.sdb",
    "salt.wheel",
)


def installed_salt() -> "str | None":
    """Returns the folder of Salt's own package. A tree's folder named salt is not that."""
    spec = importlib.util.find_spec("salt")
    return os.path.dirname(spec.origin) if spec and spec.origin and spec.submodule_search_locations else None


class Embedded:
    """Imports brine_worker from text, and with it brine's salt package, or the parts of that which replace Salt's."""

    def __init__(self, sources: "dict[str, str]") -> None:
        self.sources = sources
        self.salt = installed_salt()

    def file_of(self, name: str) -> "str | None":
        if self.salt and name.partition(".")[0] == "salt" and name not in REPLACED:
            return None
        stem = name.replace(".", "/")
        return next((file for file in (stem + ".py", stem + "/__init__.py") if file in self.sources), None)

    def find_spec(self, name: str, path: object = None, target: object = None) -> "importlib.machinery.ModuleSpec | None":
        file = self.file_of(name)
        if file is not None:
            spec = importlib.machinery.ModuleSpec(name, self, is_package=file.endswith("/__init__.py"))  # type: ignore[arg-type]
            if self.salt and name in REPLACED:
                # What lies under a replaced package, such as salt.loader.context, is still Salt's.
                spec.submodule_search_locations = [os.path.join(self.salt, *name.split(".")[1:])]
            return spec
        # Users' own packages are named salt.loaded.ext.*, and lie on disk.
        if not self.salt and name.startswith("salt.") and not name.startswith("salt.loaded."):
            raise ModuleNotFoundError(f"No module named {name!r}: {LACKING % 'it'}", name=name)
        return None

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: types.ModuleType) -> None:
        file = self.file_of(module.__name__) or ""
        self.import_on_demand(module)
        exec(compile(self.sources[file], f"<brine>/{file}", "exec", dont_inherit=True), vars(module))

    def import_on_demand(self, package: types.ModuleType) -> None:
        """Salt has imported most of itself before it loads a file, and files rely on that."""

        def submodule(attribute: str) -> types.ModuleType:
            name = f"{package.__name__}.{attribute}"
            if self.file_of(name) or self.salt and hasattr(package, "__path__") and importlib.util.find_spec(name):
                return importlib.import_module(name)
            raise AttributeError(f"{name} is not available under brine" if self.salt else LACKING % name)

        def attribute(name: str) -> types.ModuleType:
            if name.startswith("__"):
                raise AttributeError(name)
            return submodule(name)

        vars(package)["__getattr__"] = attribute


LACKING = "brine's salt package does not have %s; install Salt's own for this interpreter"

requests, replies = os.fdopen(3, "rb"), os.fdopen(4, "wb")
embedded = Embedded(json.loads(requests.readline()))
sys.meta_path.insert(0, embedded)
if embedded.salt:
    for parent in ("salt", "salt.utils", "salt.modules", "salt.serializers"):
        embedded.import_on_demand(importlib.import_module(parent))
importlib.import_module("brine_worker.main").serve(requests, replies, embedded.salt)
