"""Serializes an in-memory function and its dependencies as a snapshot, which workers load.

The results file stores the snapshot. Code is serialized as source where that is available, so that
the snapshot also loads in other versions of Python.

Stored names: snapshots refer to this module as `lexsweep.pickling`, and to `load_snapshot`,
`_create_globals`, `_register_module`, `_register_implementations`, `_return_first`,
`_wrap_in_cache`, `_load_source` and `_load_bytecode`. Do not move or rename them, or change their
positional parameters.
"""

from __future__ import annotations

import base64
import dataclasses
import functools
import importlib
import io
import linecache
import marshal
import os
import pickle
import sys
import types
from collections.abc import Callable, Mapping
from typing import Any

import cloudpickle
import numpy as np

from .code_source import CodeSource, find_source
from .errors import JobError
from .worker.fingerprint import Fingerprint, find_user_modules, is_lru_cached, is_single_dispatch
from .worker.signature import resolve_annotations


# Excluded from snapshots: these contain absolute paths or import metadata.
LOADER_VARIABLES = ("__builtins__", "__cached__", "__file__", "__loader__", "__path__", "__spec__")


@dataclasses.dataclass(eq=False)
class _GlobalsProxy:
    """Proxy for a user module's globals, which its functions share after unpickling."""

    module: types.ModuleType

    def __reduce__(self) -> Any:
        variables = vars(self.module)
        file, directories = variables.get("__file__"), variables.get("__path__")
        return _create_globals, (
            self.module.__name__,
            variables.get("__package__"),
            file and os.path.relpath(file),
            directories and [os.path.relpath(path) for path in directories],
        )


_loaded_modules: dict[str, types.ModuleType] = {}  # Filled by _create_globals in a worker.


def _create_globals(
    name: str, package: str | None, file: str | None, directories: list[str] | None
) -> dict[str, Any]:
    variables = vars(_loaded_modules.setdefault(name, types.ModuleType(name)))
    variables["__package__"] = package
    if file:
        variables["__file__"] = os.path.abspath(file)
    if directories:
        variables["__path__"] = [os.path.abspath(path) for path in directories]
    return variables


def _register_module(variables: dict[str, Any]) -> types.ModuleType:
    """Adds a module to sys.modules. Only a fully copied module may satisfy an import."""
    name = variables["__name__"]
    sys.modules[name] = _loaded_modules[name]
    return _loaded_modules[name]


class _Pickler(cloudpickle.CloudPickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, user_modules: Mapping[str, types.ModuleType]) -> None:
        super().__init__(file, protocol=4)
        self._user_modules = user_modules
        self._module_names = {"__main__", *user_modules}
        for module in [sys.modules["__main__"], *user_modules.values()]:
            self.globals_ref[id(vars(module))] = _GlobalsProxy(module)
        # The top-level functions and classes pickled by value.
        self.definitions: list[Any] = []

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, types.CodeType):
            source = find_source(value)
            return (
                (_load_source, (source,))
                if source
                else (_load_bytecode, (sys.version_info[:2], marshal.dumps(value)))
            )
        if isinstance(value, types.ModuleType) and value.__name__ in self._user_modules:
            return (
                _register_module,
                (self.globals_ref[id(vars(value))],),
                {name: item for name, item in vars(value).items() if name not in LOADER_VARIABLES},
            )
        if is_single_dispatch(value) and value.__module__ in self._module_names:
            return (
                functools.singledispatch,
                (value.registry[object],),
                dict(value.registry),
                None,
                None,
                _register_implementations,
            )
        if isinstance(value, functools.cached_property):  # It has a lock before Python 3.12.
            return functools.cached_property, (value.func,), {"attrname": value.attrname}
        if type(value).__name__ == "TypeAliasType":
            return _return_first, (value.__value__,)
        if location := _find_singleton(value):
            return getattr, location
        if isinstance(value, types.FunctionType):
            resolve_annotations(value)
        if (isinstance(value, (type, types.FunctionType)) or is_lru_cached(value)) and (
            value.__module__ in self._module_names
        ):
            if is_lru_cached(value):
                return _wrap_in_cache, (value.__wrapped__, value.cache_parameters())
            if getattr(sys.modules[value.__module__], value.__qualname__, None) is value:
                self.definitions.append(value)
        reduced = super().reducer_override(value)
        # cloudpickle 2 would use the function typing.NamedTuple as the base class, instead of
        # tuple.
        if (
            isinstance(value, type)
            and issubclass(value, tuple)
            and reduced is not NotImplemented
            and "_fields" in vars(value)
        ):
            create, arguments, *remaining_items = reduced
            return create, (*arguments[:2], value.__bases__, *arguments[3:]), *remaining_items
        return reduced


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        """Resolves a stored name whose module may have moved since the snapshot was written."""
        if module.startswith("cloudpickle.") and name == "subimport":
            return _import_stored_module
        try:
            return super().find_class(module, name)
        except (AttributeError, ImportError):
            # A public name is stored with its defining module, as in lexsweep.functions.model.
            if module.startswith("lexsweep."):
                return super().find_class("lexsweep", name)
            # cloudpickle 3 and NumPy 2 renamed the modules that their pickles refer to.
            return super().find_class(
                module.replace("numpy._core", "numpy.core").replace(
                    "cloudpickle.cloudpickle", "cloudpickle.cloudpickle_fast"
                ),
                name,
            )


def _import_stored_module(name: str) -> types.ModuleType | None:
    """Imports `name`. Returns None for a submodule of lexsweep that no longer exists.

    cloudpickle stores each loaded submodule whose name a function mentions. A function that uses
    both `lexsweep` and `np.log` may therefore have stored `lexsweep.log`, without needing it.
    """
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if str(error.name).startswith("lexsweep."):
            return None
        raise


def _find_singleton(value: Any) -> tuple[types.ModuleType, str] | None:
    """Returns the module and name of `value` if it must be pickled by reference, else None.

    That applies to the global random generators and to the sentinels of dataclasses.
    """
    name = (
        "numpy.random.mtrand"
        if isinstance(value, np.random.RandomState)
        else type(value).__module__
    )
    if name not in ("dataclasses", "random", "numpy.random.mtrand"):
        return None
    module = sys.modules[name]
    return next(((module, key) for key, item in vars(module).items() if item is value), None)


def _register_implementations(function: Any, registry: dict[type, Any]) -> None:
    for cls, implementation in registry.items():
        function.register(cls, implementation)


def _return_first(value: Any) -> Any:
    return value


def _wrap_in_cache(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    return functools.lru_cache(**options)(function)


def _load_source(source: CodeSource) -> types.CodeType:
    # Notebook cells have no file, so add their lines to linecache for tracebacks.
    lines = linecache.getlines(source.filename) if source.filename in linecache.cache else []
    statement_lines = [line + "\n" for line in source.statement.split("\n")[:-1]]
    end = source.statement_line - 1 + len(statement_lines)
    lines += ["\n"] * (end - len(lines))
    lines[source.statement_line - 1 : end] = statement_lines
    linecache.cache[source.filename] = (0, None, lines, source.filename)
    return source.compile_code()


def _load_bytecode(version: tuple[int, int], data: bytes) -> Any:
    if version != sys.version_info[:2]:
        sys.exit(
            "this model has code without a source, such as a dataclass's methods, and so "
            f"needs Python {version[0]}.{version[1]}. Name that one in LEXSWEEP_PYTHON"
        )
    return marshal.loads(data)


def serialize_snapshot(function: Callable[..., Any], name: str, fingerprint: Fingerprint) -> str:
    """Returns the source of a module that defines `function` as `name`."""
    pickled = io.BytesIO()
    # Pickle user modules by value: their variables or files may have changed since the import.
    registered = cloudpickle.list_registry_pickle_by_value()
    user_modules = find_user_modules()
    modules = [module for key, module in user_modules.items() if key not in registered]
    try:
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        pickler = _Pickler(pickled, user_modules)
        # pickler.definitions is filled while the preceding items are pickled.
        pickler.dump((function, fingerprint.imported_modules, pickler.definitions))
    except (pickle.PicklingError, TypeError) as error:
        raise JobError(
            f"{name} uses something that cannot be sent to the workers: {error}. Create "
            "that object inside the function, or pass the model's file instead, as in "
            '{"model": {"python": "urn.py"}}',
            "model",
        ) from error
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
    prefixes = tuple(os.path.join(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix))
    search_path = [
        os.path.relpath(path or ".")
        for path in sys.path
        if not path.startswith(prefixes) and not path.endswith("-packages")
    ]
    # The program parses these imports to record the modules' files and the packages' versions.
    imports = "".join(f"    import {module}\n" for module in sorted(fingerprint.module_names))
    return (
        f"from lexsweep.pickling import load_snapshot\n"
        f"PICKLE = {base64.b64encode(pickled.getvalue())!r}\n"
        f"{name} = load_snapshot(PICKLE, {search_path!r})\nif False:\n    pass\n{imports}"
    )


def load_snapshot(encoded: bytes, search_path: list[str]) -> Any:
    """Returns the function in the base64 pickle `encoded`. Prepends `search_path` to sys.path."""
    sys.path[:0] = [os.path.abspath(path) for path in search_path]
    function, _, definitions = _Unpickler(io.BytesIO(base64.b64decode(encoded))).load()
    # pickle looks up functions and classes by name, so define them in __main__.
    for definition in definitions:
        if definition.__module__ == "__main__":
            setattr(sys.modules["__main__"], definition.__qualname__, definition)
    _copy_to_child_processes(definitions)
    return function


def _copy_to_child_processes(definitions: list[Any]) -> None:
    """Makes multiprocessing pickle `definitions` by value, since children cannot import them."""
    from multiprocessing.reduction import ForkingPickler

    definition_ids = set(map(id, definitions))

    def reduce_by_value(_: object, value: Any) -> Any:
        if id(value) not in definition_ids:
            return NotImplemented
        pickled = io.BytesIO()
        _Pickler(pickled, {}).dump(value)
        return pickle.loads, (pickled.getvalue(),)

    setattr(ForkingPickler, "reducer_override", reduce_by_value)
    # A spawned child must be able to import lexsweep to unpickle them.
    sys.path.append(os.path.dirname(os.path.dirname(__file__)))
