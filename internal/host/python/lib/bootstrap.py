"""The program that the interpreter starts with. It reads the packages' sources from brine, and runs the worker."""

import sys

# The working directory may be anybody's.
sys.path[:] = [entry for entry in sys.path if entry]
if sys.version_info[:2] < (3, 8):
    sys.exit("custom code needs Python 3.8 or later, and this is " + sys.version)

import importlib
import importlib.machinery
import json
import os
import types


class Embedded:
    """Imports salt and brine_worker from text, ahead of any Salt that is installed."""

    def __init__(self, sources: "dict[str, str]") -> None:
        self.sources = sources

    def file_of(self, name: str) -> "str | None":
        stem = name.replace(".", "/")
        return next((file for file in (stem + ".py", stem + "/__init__.py") if file in self.sources), None)

    def find_spec(self, name: str, path: object = None, target: object = None) -> "importlib.machinery.ModuleSpec | None":
        file = self.file_of(name)
        if file is not None:
            return importlib.machinery.ModuleSpec(name, self, is_package=file.endswith("/__init__.py"))  # type: ignore[arg-type]
        # Users' own packages are named salt.loaded.ext.*, and lie on disk.
        if name.startswith("salt.") and not name.startswith("salt.loaded."):
            raise ModuleNotFoundError(f"No module named {name!r}: brine's salt package does not have it", name=name)
        return None

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: types.ModuleType) -> None:
        name = module.__name__
        file = self.file_of(name) or ""

        # Salt has imported most of itself before it loads a file, and files rely on that.
        def submodule(attribute: str) -> types.ModuleType:
            if self.file_of(f"{name}.{attribute}") is None:
                raise AttributeError(f"brine's salt package does not have {name}.{attribute}")
            return importlib.import_module(f"{name}.{attribute}")

        vars(module)["__getattr__"] = submodule
        exec(compile(self.sources[file], f"<brine>/{file}", "exec", dont_inherit=True), vars(module))


requests, replies = os.fdopen(3, "rb"), os.fdopen(4, "wb")
sys.meta_path.insert(0, Embedded(json.loads(requests.readline())))
importlib.import_module("brine_worker.main").serve(requests, replies)
