"""What brine can ask for. Each operation takes the request, and returns a value."""

from __future__ import annotations

import inspect
import io
import linecache
import re
from typing import Any, Callable

from . import codec, installed, loader, scope
from .loader import Function


class ArgumentsError(Exception):
    """A call does not fit its function's signature."""


def _parameters(function: Function) -> list[inspect.Parameter]:
    return list(inspect.signature(function).parameters.values())


def _named(function: Function) -> list[str]:
    return [each.name for each in _parameters(function) if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]


def _takes_any_keyword(function: Function) -> bool:
    return any(each.kind is each.VAR_KEYWORD for each in _parameters(function))


def _call(function: Function, args: list[Any], kwargs: dict[str, Any]) -> Any:
    try:
        # A decorator may supply arguments itself.
        inspect.signature(function, follow_wrapped=False).bind(*args, **kwargs)
    except TypeError as error:
        raise ArgumentsError(error) from None
    return function(*args, **kwargs)


def _module(request: dict[str, Any]) -> loader.Module:
    return (loader.Module if request.get("afresh") else loader.load)(request["kind"], request["path"])


def _shown(default: Any) -> Any:
    try:
        codec.encode({"default": default})
    except (TypeError, ValueError):
        return repr(default)
    return default


def _argspec(function: Function) -> dict[str, Any]:
    parameters = _parameters(function)
    return {
        "args": _named(function) or None,
        "defaults": [_shown(each.default) for each in parameters if each.default is not each.empty] or None,
        "varargs": any(each.kind is each.VAR_POSITIONAL for each in parameters) or None,
        "kwargs": _takes_any_keyword(function) or None,
    }


def describe(request: dict[str, Any]) -> Any:
    try:
        module = _module(request)
    except loader.DeclinedError as reason:
        return {"declined": str(reason)}
    outputters = module.globals.get("__outputter__", {})
    functions = {
        name: {"doc": function.__doc__, "outputter": outputters.get(name), "argspec": _argspec(function)}
        for name, function in module.functions.items()
    }
    return {"names": module.names, "functions": functions}


def try_import(request: dict[str, Any]) -> Any:
    loader.execute(request["kind"], request["path"])


def call_function(request: dict[str, Any]) -> Any:
    function, kwargs = _module(request).functions[request["function"]], request.get("kwargs", {})
    if request.get("published") and _takes_any_keyword(function):
        kwargs.update(request["published"])
    return _call(function, request["args"], kwargs)


def call_external_pillar(request: dict[str, Any]) -> Any:
    """Returns the pillar that the source was given too, since it may have edited that."""
    return [call_function(request), request["args"][1]]


def call_state(request: dict[str, Any]) -> Any:
    """The engine keeps its own arguments, such as runas, from a function that does not name them."""
    module, low, kwargs = _module(request), scope.extras["__low__"], request["kwargs"]
    function = module.functions["mod_watch" if request["watch"] else request["function"]]
    started = "brine.mod_init:" + request["path"]  # Some modules take every key for text.
    if "mod_init" in module.functions and started not in scope.context and module.functions["mod_init"](low):
        scope.context[started] = True
    if request["watch"]:
        kwargs["sfun"] = request["function"]
        if not _takes_any_keyword(function):
            kwargs = {name: kwargs[name] for name in _named(function) if name in kwargs}
    offered = {"saltenv": scope.extras["__env__"], **low}
    for name in _named(function):
        if name in offered:
            kwargs.setdefault(name, offered[name])
    return _call(function, [], kwargs)


def gather_grains(request: dict[str, Any]) -> Any:
    function = _module(request).functions[request["function"]]
    offered: dict[str, Callable[[], Any]] = {"grains": scope.grains.value, "proxy": lambda: None}
    return _call(function, [], {name: offered[name]() for name in _named(function) if name in offered})


# The variables that Salt's template engines work out for themselves.
_IMPLIED = re.compile("saltenv|proxy|tpl(path|file|dir|dot)|sls(|path|dotpath|colonpath|_path)")


def call_renderer(request: dict[str, Any]) -> Any:
    """Text goes into a renderer as a file, and may come out as one."""
    given, variables = request["input"], request["variables"]
    kwargs = {"renderers": loader.Renderers(), "tmplpath": variables["tplpath"]}
    if "sls" in variables:
        kwargs.update({name: item for name, item in variables.items() if not _IMPLIED.fullmatch(name)})
    else:
        kwargs["context"] = variables
    if request["argline"]:
        kwargs["argline"] = request["argline"]
    source = io.StringIO(given) if isinstance(given, str) else given
    output = _module(request).functions["render"](source, variables["saltenv"], variables.get("sls", ""), **kwargs)
    return output.getvalue() if isinstance(output, io.StringIO) else output


def render(request: dict[str, Any]) -> Any:
    name, source, variables = request["name"], request["source"], request["variables"]
    names = {"__name__": "salt.loaded.ext.rendered", "__file__": variables["tplpath"], **loader.dunders("render"), **scope.extras}
    names.update({short: names[f"__{short}__"] for short in ("salt", "grains", "pillar", "opts")})
    names.update(variables, __env__=variables["saltenv"], __sls__=variables.get("sls", ""))
    names.setdefault("context", variables)
    functions = names["salt"]
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    exec(compile(source, name, "exec", dont_inherit=True), names)
    if not callable(names.get("run")):
        raise NameError("the file defines no function named run")
    if names["salt"] is not functions and inspect.ismodule(names["salt"]):
        names["salt"] = _SaltAndFunctions(names["salt"], functions)
    return names["run"]()


class _SaltAndFunctions:
    """The name salt in a template that has imported the package too: it serves as both."""

    def __init__(self, package: Any, functions: loader.Functions) -> None:
        self._package, self._functions = package, functions

    def __getitem__(self, name: str) -> Function:
        return self._functions[name]

    def __contains__(self, name: str) -> bool:
        return name in self._functions

    def __getattr__(self, name: str) -> Any:
        return getattr(self._package if hasattr(self._package, name) else self._functions, name)


OPERATIONS: dict[str, Callable[[dict[str, Any]], Any]] = {
    "survey": installed.survey,
    "import": try_import,
    "describe": describe,
    "function": call_function,
    "external_pillar": call_external_pillar,
    "state": call_state,
    "grains": gather_grains,
    "renderer": call_renderer,
    "render": render,
}
