"""Imports custom files as Salt's loader does, and finds functions by name."""

from __future__ import annotations

import contextlib
import functools
import importlib
import importlib.util
import inspect
import os
import sys
import traceback
import types
from collections.abc import Iterator, Mapping
from typing import Any, Callable

from . import scope

Function = Callable[..., Any]
LOADED = "salt.loaded.ext"


class DeclinedError(Exception):
    """A module's __virtual__ says that it is not for this host."""


class Module:
    """A custom file that has been imported."""

    def __init__(self, kind: str, path: str) -> None:
        self.stamp = _stamp(path)
        is_package = os.path.basename(path) == "__init__.py"
        folder, stem = os.path.split(os.path.dirname(path) if is_package else os.path.splitext(path)[0])
        spec = importlib.util.spec_from_file_location(f"{LOADED}.{kind}.{stem}", path)
        assert spec is not None and spec.loader is not None
        module = importlib.util.module_from_spec(spec)
        self.globals = vars(module)
        self.globals.update(dunders(kind), **scope.extras)
        for parent in ("salt.loaded", LOADED, f"{LOADED}.{kind}"):
            sys.modules.setdefault(parent, types.ModuleType(parent))
        sys.modules[spec.name] = module
        # A state may just have installed what the file imports.
        importlib.invalidate_caches()
        with _on_path(folder):
            spec.loader.exec_module(module)
        self._take_default_opts()
        if callable(self.globals.get("__init__")):
            self.globals["__init__"](scope.opts)
        self.names = [self._virtual_name(stem), *self.globals.get("__virtual_aliases__", ())]
        self.functions = self._public_functions()

    def _take_default_opts(self) -> None:
        own = self.globals["__opts__"]
        self.default_opts = own if own is not scope.opts and isinstance(own, dict) else {}
        self.globals["__opts__"] = scope.opts
        self.enter()

    def enter(self) -> None:
        self.globals.update(scope.extras)
        for key, item in self.default_opts.items():
            scope.opts.setdefault(key, item)

    def _virtual_name(self, stem: str) -> str:
        if "__virtual__" not in self.globals:
            return stem
        verdict, reason = self.globals["__virtual__"](), None
        if isinstance(verdict, tuple):
            verdict, reason = (*verdict, None)[:2]
        if not verdict:
            raise DeclinedError(reason or "it gave no reason")
        return str(self.globals.get("__virtualname__", stem) if verdict is True else verdict)

    def _public_functions(self) -> dict[str, Function]:
        aliases = self.globals.get("__func_alias__", {})
        return {
            aliases.get(name, name): self.globals[name]
            for name in self.globals.get("__load__", sorted(self.globals))
            if not name.startswith("_") and _is_own_function(self.globals[name])
        }


def _is_own_function(item: Any) -> bool:
    if isinstance(item, functools.partial):
        return True
    return inspect.isfunction(inspect.unwrap(item) if inspect.isroutine(item) else item) and item.__module__.startswith(LOADED)


def _stamp(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_mtime_ns, status.st_size


@contextlib.contextmanager
def _on_path(folder: str) -> Iterator[None]:
    if folder in sys.path:
        yield
        return
    sys.path.append(folder)
    try:
        yield
    finally:
        sys.path.remove(folder)


modules: dict[tuple[str, str], Module] = {}
_importing: set[tuple[str, str]] = set()


def load(kind: str, path: str) -> Module:
    key = (kind, path)
    if key in _importing:
        raise DeclinedError("it is still being imported")
    # Brine replaces the process when its own files change, but salt.loader can reach an agent's.
    if key not in modules or modules[key].stamp != _stamp(path):
        _importing.add(key)
        try:
            modules[key] = Module(kind, path)
        finally:
            _importing.discard(key)
    return modules[key]


def describe_exception(error: BaseException) -> str:
    """Returns the traceback, with only the frames of users' own code."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(("<brine>/", "<frozen ", "<string>"))]
    return "".join(report.format()).rstrip()


class NotAvailableError(KeyError):
    """There is no function of that name."""

    def __str__(self) -> str:
        return str(self.args[0])


class Functions(Mapping):  # type: ignore[type-arg]
    """Salt's __salt__, __states__ and __utils__. Custom functions run right here, and built-in ones in brine."""

    def __init__(self, kind: str, opts: Mapping[str, Any] | None = None) -> None:
        self._kind = kind
        self._opts = None if opts is None else dict(opts)

    def __getitem__(self, name: str) -> Function:
        if not isinstance(name, str) or "." not in name:
            raise NotAvailableError(f"{name!r} is not a function's full name")
        found = scope.ask("find", kind=self._kind, name=name, opts=self._places())
        reasons: list[str] = []
        for path in found["paths"]:
            function = self._custom(path, name, reasons, replaces=found["built_in"])
            if function is not None:
                return function if self._opts is None else self._with_opts(function, self._opts)
        if found["built_in"] and not reasons:
            return functools.partial(self._invoke, name)
        if self._kind == "utils" and not reasons:
            return _own_util(name)
        raise NotAvailableError(f"'{name}' is not available. " + "\n".join(reasons) if reasons else found["hint"])

    def _places(self) -> dict[str, Any] | None:
        if self._opts is None:
            return None
        return {key: self._opts[key] for key in ("root_dir", "module_dirs", "extension_modules") if key in self._opts}

    def _custom(self, path: str, name: str, reasons: list[str], replaces: bool) -> Function | None:
        owner, _, function = name.partition(".")
        try:
            module = load(self._kind, path)
        except DeclinedError as reason:
            if not replaces:
                reasons.append(f"{path}: __virtual__ returned False: {reason}")
            return None
        except (Exception, SystemExit) as error:
            reasons.append(f"importing {path}: {describe_exception(error)}")
            return None
        return module.functions.get(function) if owner in module.names else None

    @staticmethod
    def _with_opts(function: Function, opts: dict[str, Any]) -> Function:
        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            with scope.other_opts(opts):
                return function(*args, **kwargs)

        return call

    def _invoke(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        # Functions hand on their **kwargs whole.
        kwargs = {key: item for key, item in kwargs.items() if not key.startswith("__pub_")}
        try:
            answer = scope.ask("invoke", kind=self._kind, name=name, args=args, kwargs=kwargs)
        finally:
            if name.startswith(("grains.", "saltutil.")):
                scope.remembered.pop("grains", None)
        # Salt's two fill in the caller's own result, and many a state relies on that alone.
        if name == "file.check_perms":
            _fill_in(args[1] if len(args) > 1 else kwargs.get("ret"), answer[0])
        elif name == "file.manage_file":
            _fill_in(args[2] if len(args) > 2 else kwargs.get("ret"), answer)
        return answer

    def __iter__(self) -> Iterator[str]:
        return iter(scope.ask("names", kind=self._kind))

    def __len__(self) -> int:
        return len(scope.ask("names", kind=self._kind))

    def __bool__(self) -> bool:
        return True

    def __getattr__(self, owner: str) -> _Owner:
        if owner.startswith("_"):
            raise AttributeError(owner)
        return _Owner(self, owner)


class _Owner:
    """The cmd of __salt__.cmd.run."""

    def __init__(self, functions: Functions, owner: str) -> None:
        self._functions, self._owner = functions, owner

    def __getattr__(self, function: str) -> Function:
        try:
            return self._functions[f"{self._owner}.{function}"]
        except KeyError as error:
            raise AttributeError(str(error)) from None


def _own_util(name: str) -> Function:
    owner, _, function = name.partition(".")
    try:
        found: Function = getattr(importlib.import_module(f"salt.utils.{owner}"), function)
    except (ImportError, AttributeError) as error:
        raise NotAvailableError(f"'{name}' is not available. {error}") from None
    return found


def dunders(kind: str) -> dict[str, Any]:
    """Returns the globals that Salt gives to code of a kind."""
    given: dict[str, Any] = {
        "__salt__": Functions("runners" if kind == "runners" else "modules"),
        "__utils__": Functions("utils"),
        "__opts__": scope.opts,
        "__grains__": scope.grains,
        "__pillar__": scope.pillar,
        "__context__": scope.context,
        "__proxy__": {},
    }
    if kind == "states":
        given.update(__states__=Functions("states"), __running__=scope.running, __lowstate__=_LowState())
    return given


class _LowState:
    """The run's compiled states, fetched when they are read."""

    _chunks = scope.Fetched("lowstate")

    def __getitem__(self, index: Any) -> Any:
        return self._chunks[index]

    def __len__(self) -> int:
        return len(self._chunks)


def _fill_in(own: Any, returned: dict[str, Any]) -> None:
    if isinstance(own, dict) and own:
        own.update(returned)
