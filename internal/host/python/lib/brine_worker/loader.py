"""Imports files as Salt's loader does, and finds functions by name."""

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
LOADED = "salt.loaded"


class DeclinedError(Exception):
    """A module's __virtual__ says that it is not for this host."""


def execute(kind: str, path: str) -> types.ModuleType:
    """Imports a file, under the name that Salt would give it."""
    is_package = os.path.basename(path) == "__init__.py"
    folder, stem = os.path.split(os.path.dirname(path) if is_package else os.path.splitext(path)[0])
    is_salts = os.path.dirname(folder) == scope.salt_folder
    group = f"{LOADED}.{'int' if is_salts else 'ext'}"
    spec = importlib.util.spec_from_file_location(f"{group}.{kind}.{stem}", path)
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    vars(module).update(dunders(kind), **scope.extras)
    for parent in (LOADED, group, f"{group}.{kind}"):
        sys.modules.setdefault(parent, types.ModuleType(parent))
    sys.modules[spec.name] = module
    # A state may just have installed what the file imports.
    importlib.invalidate_caches()
    # The tree's files import their neighbours. In a package those would pass for the libraries that they are named after.
    with contextlib.nullcontext() if path in scope.installed_files else _on_path(folder):
        spec.loader.exec_module(module)
    return module


class Module:
    """A file that has been imported, and has agreed to load."""

    def __init__(self, kind: str, path: str) -> None:
        self.stamp = _stamp(path)
        self.globals = vars(execute(kind, path))
        stem = self.globals["__name__"].rpartition(".")[2]
        self._take_default_opts()
        if callable(self.globals.get("__init__")):
            self.globals["__init__"](scope.opts)
        self.names = [self._virtual_name(stem), *self.globals.get("__virtual_aliases__", ())]
        self.functions = self._public_functions(kind)
        if scope.salt_folder:
            self._enforce_dependencies(kind, stem)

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
        try:
            verdict, reason = self.globals["__virtual__"](), None
        except Exception as error:
            # Many of Salt's look for a grain or a setting that only their own kind of host has.
            if self.globals["__file__"] not in scope.installed_files:
                raise
            verdict, reason = False, f"it raised {error!r}"
        if isinstance(verdict, tuple):
            verdict, reason = (*verdict, None)[:2]
        if not verdict:
            raise DeclinedError(reason or "it gave no reason")
        return str(self.globals.get("__virtualname__", stem) if verdict is True else verdict)

    def _public_functions(self, kind: str) -> dict[str, Function]:
        aliases = self.globals.get("__func_alias__", {})
        return {
            aliases.get(name, name): self.globals[name]
            for name in self.globals.get("__load__", self.globals.get("__all__", sorted(self.globals)))
            if not name.startswith("_") and _is_function(self.globals[name], own=kind != "utils")
        }

    def _enforce_dependencies(self, kind: str, stem: str) -> None:
        """Salt's decorator named depends only takes notes, on which its loader acts."""
        decorators = sys.modules.get("salt.utils.decorators")
        if decorators is not None:
            table = {f"{stem}.{name}": function for name, function in self.functions.items()}
            decorators.Depends.enforce_dependencies(table, kind, stem)
            self.functions = {name.partition(".")[2]: function for name, function in table.items()}


def _is_function(item: Any, own: bool) -> bool:
    if isinstance(item, functools.partial):
        return True
    return inspect.isfunction(inspect.unwrap(item) if inspect.isroutine(item) else item) and (not own or item.__module__.startswith(LOADED))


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
        if "refusal" in found:
            raise NotAvailableError(found["refusal"])
        failures: list[tuple[str, BaseException]] = []
        function = self._first(found["paths"], name, failures)
        # Nothing stands in for a file that means to have the name, and is broken.
        if function is None and all(isinstance(error, DeclinedError) for _, error in failures):
            if found["built_in"]:
                return self._built_in(name)
            function = self._own_part(name) or self._from_tail(name, failures)
        if function is None:
            raise NotAvailableError(f"'{name}' is not available. " + "\n".join(_reason(*each) for each in failures))
        return function if self._opts is None else self._with_opts(function, self._opts)

    def missing_fun_string(self, name: str) -> str:
        try:
            self[name]
        except KeyError as error:
            return str(error)
        return f"'{name}' is available."

    def value(self) -> Functions:
        return self

    def _load_all(self) -> None:
        """Salt's service state calls this. Each look-up here loads what it needs."""

    def _places(self) -> dict[str, Any] | None:
        if self._opts is None:
            return None
        return {key: self._opts[key] for key in ("root_dir", "module_dirs", "extension_modules") if key in self._opts}

    def _first(self, paths: list[str], name: str, failures: list[tuple[str, BaseException]]) -> Function | None:
        owner, _, function = name.partition(".")
        for path in paths:
            try:
                module = load(self._kind, path)
            except (Exception, SystemExit) as error:
                failures.append((path, error))
            else:
                if owner in module.names and function in module.functions:
                    return module.functions[function]
        return None

    def _from_tail(self, name: str, failures: list[tuple[str, BaseException]]) -> Function | None:
        found = scope.ask("find_in_tail", kind=self._kind, name=name)
        scope.installed_files.update(found["paths"])
        # Many files decline to be pkg, and need not be imported again once one has agreed.
        function = self._first(sorted(found["paths"], key=lambda path: (self._kind, path) not in modules), name, failures)
        if function is None and not failures:
            raise NotAvailableError(found["hint"])
        return function

    def _own_part(self, name: str) -> Function | None:
        """Without Salt's package, its utils and serializers are those of brine's own."""
        if scope.salt_folder or self._kind not in ("utils", "serializers"):
            return None
        owner, _, function = name.partition(".")
        try:
            return getattr(importlib.import_module(f"salt.{self._kind}.{owner}"), function, None)
        except ImportError:
            return None

    def _built_in(self, name: str) -> Function:
        def call(*args: Any, **kwargs: Any) -> Any:
            return self._invoke(name, *args, **kwargs)

        # States reach the modules' __context__ as sys.modules[__salt__["test.ping"].__module__].__context__.
        call.__name__, call.__module__ = name.partition(".")[2], _built_in_module()
        return call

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
            process = {"environ": scope.changed_environ(), "umask": scope.changed_umask()}
            answer = scope.ask("invoke", kind=self._kind, name=name, args=args, kwargs=kwargs, **process)
        finally:
            if name.startswith("environ.set"):
                scope.take_environ(scope.ask("environ"))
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


class Renderers(Mapping):  # type: ignore[type-arg]
    """Each renderer's function, by the renderer's name."""

    def __getitem__(self, name: str) -> Function:
        return Functions("renderers")[f"{name}.render"]

    def __iter__(self) -> Iterator[str]:
        return (name[: -len(".render")] for name in Functions("renderers") if name.endswith(".render"))

    def __len__(self) -> int:
        return sum(1 for _ in self)


class _Owner:
    """The cmd of __salt__.cmd.run."""

    def __init__(self, functions: Functions, owner: str) -> None:
        self._functions, self._owner = functions, owner

    def __getattr__(self, function: str) -> Function:
        try:
            return self._functions[f"{self._owner}.{function}"]
        except KeyError as error:
            raise AttributeError(str(error)) from None


def _reason(path: str, error: BaseException) -> str:
    if isinstance(error, DeclinedError):
        return f"{path}: __virtual__ returned False: {error}"
    return f"importing {path}: {describe_exception(error)}"


@functools.lru_cache(maxsize=None)
def _built_in_module() -> str:
    module = types.ModuleType(f"{LOADED}.brine")
    vars(module).update(dunders("modules"))
    sys.modules[module.__name__] = module
    return module.__name__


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
        given.update(__states__=Functions("states"), __serializers__=Functions("serializers"))
        given.update(__running__=scope.running, __lowstate__=_LowState())
    elif kind == "engines":
        given.update(__runners__=Functions("runners"))
    elif kind == "runners":
        given["__jid_event__"] = importlib.import_module("salt.utils.event").JobEvent()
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
