"""Fingerprints an in-memory function: its source, and the user code and values reachable from it.

The traversal follows globals, closures, defaults and containers. A user module that is referenced
as an object is traversed completely, since any attribute may be looked up by name. Installed code
contributes only its name, and arrays and tables only their contents. Unlike a pickle, the
fingerprint is therefore stable across kernels, and across upgrades of Python or a package.

Results files store the fingerprint. Changing any string or value that enters `parts` makes the
models of existing files appear edited.
"""

from __future__ import annotations

import contextlib
import dataclasses
import dis
import enum
import functools
import hashlib
import importlib.util
import inspect
import io
import itertools
import keyword
import os
import pickle
import random
import sys
import types
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import Any

import cloudpickle
import numpy as np

from ..code_source import find_source, walk_code_objects

STANDARD_LIBRARY = os.path.dirname(os.__file__)
ATOMIC_TYPES = {str, bytes, int, float, bool, type(None)}
PLAIN_TYPES = {*ATOMIC_TYPES, list, tuple, dict}
# dataclass and namedtuple generate these methods, differently in each version of Python.
GENERATED_METHODS = {
    "__init__",
    "__new__",
    "__repr__",
    "__eq__",
    "__lt__",
    "__le__",
    "__gt__",
    "__ge__",
    "__hash__",
    "__setattr__",
    "__delattr__",
    "__getnewargs__",
    "__getstate__",
    "__setstate__",
    "__replace__",
    "_asdict",
    "_make",
    "_replace",
}


def find_user_modules() -> dict[str, types.ModuleType]:
    """Returns the modules imported from the working directory or the script's directory."""
    roots = tuple(os.path.join(os.path.abspath(path), "") for path in (".", sys.path[0]))
    modules = {}
    for name, module in list(sys.modules.items()):
        variables = getattr(module, "__dict__", {})
        file = str(variables.get("__file__"))
        if type(variables.get("__path__")).__name__ == "_NamespacePath":  # it has no __init__.py
            file = os.path.join(next(iter(variables["__path__"]), ""), "__init__.py")
        if (
            file.startswith(roots)
            and file.endswith(".py")
            and name != "__main__"
            and name == module.__name__
            and name.partition(".")[0] != "lexsweep"
            and not _is_installed(file)
        ):
            modules[name] = module
    return modules


def _is_installed(file: str) -> bool:
    return file.startswith((STANDARD_LIBRARY, "<frozen")) or "-packages/" in file


def _is_constant(value: Any) -> bool:
    return (
        type(value) in ATOMIC_TYPES
        or isinstance(value, (enum.Enum, np.generic))
        or isinstance(value, (tuple, frozenset))
        and all(map(_is_constant, value))
    )


def is_single_dispatch(value: Any) -> bool:
    return inspect.isfunction(value) and vars(value).keys() >= {"registry", "dispatch"}


def is_lru_cached(value: Any) -> bool:
    return hasattr(type(value), "cache_info") and hasattr(value, "__wrapped__")


class Fingerprint:
    def __init__(self, function: Callable[..., Any]) -> None:
        # Maps a name, used in messages, to a function's source, a number, or a value's digest.
        self.parts: dict[str, str] = {}
        # Names of the reachable user modules, and of all modules that the code imports when it
        # runs.
        self.module_names: set[str] = set()
        # The loaded user modules that the code imports when it runs. A module that is reached only
        # through a global is not listed.
        self.imported_modules: list[types.ModuleType] = []
        # Whether the results can depend on set order, and therefore on PYTHONHASHSEED.
        self.uses_sets = False
        self._user_modules = find_user_modules()
        self._set_depth = 0
        self._enclosing_ids: set[int] = set()  # Arrays and tables on the traversal stack.
        # Keyed by id. The values are retained, so that their ids are not reused.
        self._ordinals: dict[int, tuple[int, Any]] = {}
        self._variable_ids: dict[tuple[str, int], Any] = {}
        self._add_variable("model", function)

    def _add_part(self, name: str, text: str) -> None:
        self.parts[name] = self.parts.get(name, "") + text + "\n"

    def _add_variable(self, name: str, value: Any) -> None:
        if (name, id(value)) not in self._variable_ids:
            self._variable_ids[name, id(value)] = value
            digest = self._compute_digest(value)
            if self._is_user_code(value) and not is_single_dispatch(value):
                digest = str(value.__qualname__)
            self._add_part(name, repr(value) if type(value) in (int, float, bool) else digest)

    def _compute_digest(self, value: Any) -> str:
        # pickle's memo depends on the identity of equal strings. This memo has only objects of
        # other types, in which a cycle would overflow the C stack.
        memo: dict[int, tuple[str, Any]] = {}

        def get_persistent_id(item: Any) -> str | None:
            if type(item) in PLAIN_TYPES:
                return None
            if id(item) in memo:
                return memo[id(item)][0]
            form = self._get_canonical_form(item)
            memo[id(item)] = f"object {next(counter)}" if form is None else form, item
            return form

        class Pickler(cloudpickle.CloudPickler):  # type: ignore[misc]
            persistent_id = staticmethod(get_persistent_id)

            def reducer_override(self, value: Any) -> Any:
                return _reduce_without_caches(value) or super().reducer_override(value)

        for uses_memo in (False, True):
            memo.clear()
            counter = itertools.count()
            pickled = io.BytesIO()
            pickler = Pickler(pickled, protocol=4)
            pickler.fast = not uses_memo
            try:
                pickler.dump(value)
            except (ValueError, RecursionError, TypeError, pickle.PicklingError):
                continue  # A list or dict is cyclic, or contains an unpicklable object.
            break
        return hashlib.sha256(pickled.getvalue()).hexdigest()[:16]

    def _get_canonical_form(self, value: Any) -> str | None:
        """Returns a version-independent string for `value`, or None to pickle it normally."""
        if isinstance(value, (set, frozenset)):
            return self._get_set_form(value)
        if isinstance(value, types.ModuleType):
            if value.__name__ in self._user_modules:
                self._visit_object(value, _list_module_variables)
            return value.__name__
        if is_single_dispatch(value):
            return self._compute_digest(dict(value.registry))
        if self._is_user_code(value):
            value = value.__wrapped__ if is_lru_cached(value) else value
            ordinal = (
                self._visit_object(value, self._list_function_variables)
                if inspect.isfunction(value)
                else self._visit_object(value, _list_class_variables)
            )
            return f"{value.__qualname__} {ordinal}"
        if id(value) in self._enclosing_ids:
            return "a cycle"
        if (contents := _get_contents(value)) is not None:
            self._enclosing_ids.add(id(value))
            try:
                return self._compute_digest(contents)
            finally:
                self._enclosing_ids.remove(id(value))
        return _get_installed_name(value)

    def _get_set_form(self, items: set[Any] | frozenset[Any]) -> str:
        """Returns an order-independent digest.

        A nested set with a non-constant item may be cyclic, so only its size is returned.
        """
        self.uses_sets = True
        if self._set_depth > 0 and not all(map(_is_constant, items)):
            return f"a set of {len(items)}"
        self._set_depth += 1
        try:
            return " ".join(sorted(map(self._compute_digest, items)))
        finally:
            self._set_depth -= 1

    def _visit_object(
        self, owner: Any, list_variables: Callable[[Any], Iterator[tuple[str, Any]]]
    ) -> int:
        """Adds the variables of `owner` once. Returns its ordinal among objects of that name."""
        if id(owner) not in self._ordinals:
            name = owner.__name__
            ordinal = sum(other.__name__ == name for _, other in self._ordinals.values())
            self._ordinals[id(owner)] = ordinal, owner
            module_name = name if inspect.ismodule(owner) else owner.__module__
            self.module_names |= {module_name} & self._user_modules.keys()
            for variable, value in list_variables(owner):
                self._add_variable(variable, value)
        return self._ordinals[id(owner)][0]

    def _is_user_code(self, value: Any) -> bool:
        if not (isinstance(value, (types.FunctionType, type)) or is_lru_cached(value)):
            return False
        module = value.__module__
        return (
            module == "__main__"
            or module in self._user_modules
            or module not in sys.modules
            or "<" in value.__qualname__
        )

    def _list_function_variables(self, function: types.FunctionType) -> Iterator[tuple[str, Any]]:
        code, title = function.__code__, f"{function.__name__}()"
        for name, cell in zip(code.co_freevars, function.__closure__ or ()):
            with contextlib.suppress(ValueError):  # the cell has not been assigned yet
                yield name, cell.cell_contents
        if _is_installed(code.co_filename):
            return  # A library's wrapper; the user's code is in its closure.
        codes = list(walk_code_objects(code))
        constants = [
            [item for item in nested.co_consts if not inspect.iscode(item)] for nested in codes
        ]
        if source := find_source(code):
            self._add_part(title, source.get_function_text())
        else:
            yield title, [constants, [(nested.co_code, nested.co_names) for nested in codes]]
        if function.__defaults__ or function.__kwdefaults__:
            yield f"the defaults of {title}", (function.__defaults__, function.__kwdefaults__)
        yield from (
            (f"{function.__name__}.{name}", value)
            for name, value in vars(function).items()
            if name != "lexsweep_options"
        )

        instructions = [
            (instruction.opname, instruction.argval)
            for nested in codes
            if nested.co_name != "__annotate__"
            for instruction in dis.get_instructions(nested)
        ]
        names = {name for opname, name in instructions if opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        for name in sorted(_find_imports(function, instructions)):
            self.module_names.add(name)
            if module := self._user_modules.get(name):
                self.imported_modules.append(module)
                yield name, module
        self.uses_sets |= bool(names & {"set", "frozenset", "hash"}) or any(
            opname == "BUILD_SET" or isinstance(argument, frozenset)
            for opname, argument in instructions
        )
        prefix = f"{function.__globals__.get('__name__')}.".removeprefix("__main__.")
        for name in sorted(names & function.__globals__.keys()):
            if not name.startswith("__"):
                yield prefix + name, function.__globals__[name]


def _find_imports(function: types.FunctionType, instructions: list[tuple[str, Any]]) -> set[str]:
    """Returns the modules and parent packages that `function` may import when it runs."""
    names = set()
    for index, (opname, argument) in enumerate(instructions):
        if opname == "IMPORT_NAME":
            level, attributes = [
                item
                for name, item in instructions[max(0, index - 6) : index]
                if name != "EXTENDED_ARG"
            ][-2:]
            package = function.__globals__.get("__package__")
            with contextlib.suppress(ImportError):  # The import will fail at run time.
                module = importlib.util.resolve_name("." * level + argument, package)
                names |= {module, *(f"{module}.{attribute}" for attribute in attributes or ())}
    if any(argument in ("import_module", "__import__") for _, argument in instructions):
        names |= {
            text
            for text in [
                *(item for name, item in instructions if name == "LOAD_CONST"),
                *(function.__defaults__ or ()),
            ]
            if isinstance(text, str)
        }
    parts = [name.split(".") for name in names]
    return {
        ".".join(path[: end + 1])
        for path in parts
        for end in range(len(path))
        if all(part.isidentifier() and not keyword.iskeyword(part) for part in path)
    }


def _list_module_variables(module: types.ModuleType) -> Iterator[tuple[str, Any]]:
    for name, value in sorted(vars(module).items()):
        if not name.startswith(("__", "@")):
            yield f"{module.__name__}.{name}", value


def _list_class_variables(cls: type) -> Iterator[tuple[str, Any]]:
    fields = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
    yield f"class {cls.__name__}", (
        cls.__bases__,
        [
            (
                field.name,
                [
                    value
                    for value in (field.default, field.default_factory)
                    if value is not dataclasses.MISSING
                ],
            )
            for field in fields
        ],
    )
    if issubclass(cls, enum.Enum):
        yield cls.__name__, {name: member.value for name, member in cls.__members__.items()}
    is_generated = dataclasses.is_dataclass(cls) or hasattr(cls, "_fields")
    for name, value in sorted(vars(cls).items()):
        if isinstance(value, (staticmethod, classmethod)):
            value = value.__func__
        elif isinstance(value, property):
            value = [value.fget, value.fset]
        elif isinstance(value, functools.cached_property):
            value = value.func
        if inspect.isfunction(value):
            source = find_source(value.__code__)
            is_user_value = not name.startswith("__annotate") and not (
                is_generated
                and name in GENERATED_METHODS
                and (not source or _is_installed(source.filename))
            )
        else:
            is_user_value = not (
                name.startswith("_abc")
                or name[0] == name[-1] == "_"
                or inspect.isdatadescriptor(value)
                or isinstance(value, cls)
            )
        if is_user_value:
            yield f"{cls.__name__}.{name}", value


def _get_column_values(column: Any) -> Any:
    """Returns the values of a pandas Series or Index, with its categories if it has any."""
    if column.dtype.name != "category":
        return np.asarray(column)
    return np.asarray(column), np.asarray(column.dtype.categories), bool(column.dtype.ordered)


def _get_contents(value: Any) -> Any:
    """Returns the data of a value whose pickle varies by version or on access, else None."""
    if type(value) is np.ndarray or isinstance(value, np.generic):
        return (
            value.dtype.descr,
            value.shape,
            (
                value.tolist()
                if value.dtype.hasobject
                else hashlib.sha256(value.tobytes()).hexdigest()
            ),
        )
    # A run that depends on a shared generator's state fails the repeatability check anyway.
    if isinstance(value, (np.random.Generator, np.random.RandomState, random.Random)):
        return "a random generator"
    if isinstance(value, enum.Enum):
        return type(value), value.name
    if isinstance(value, PurePath):
        return str(value)
    package, type_name = type(value).__module__.partition(".")[0], type(value).__name__
    if package == "pandas" and type_name == "DataFrame":
        return list(value.axes), [_get_column_values(column) for _, column in value.items()]
    if package == "pandas" and type_name == "Series":
        return value.name, value.index, _get_column_values(value)
    if package == "pandas" and type_name.endswith("Index"):
        return list(value.names), _get_column_values(value)
    if package == "xarray" and type_name == "DataArray":
        return value.dims, value.values, {name: value[name].values for name in value.coords}
    if package == "xarray" and type_name == "Dataset":
        return dict(value.data_vars), dict(value.coords)
    if package == "scipy" and hasattr(value, "tocoo"):
        matrix = value.tocoo(copy=True)
        matrix.sum_duplicates()
        return matrix.shape, matrix.row.tolist(), matrix.col.tolist(), matrix.data
    return None


@functools.lru_cache(maxsize=1024)
def _list_cached_properties(cls: type) -> set[str]:
    return {
        name
        for base in cls.__mro__
        for name, item in vars(base).items()
        if isinstance(item, functools.cached_property)
    }


def _reduce_without_caches(value: Any) -> Any:
    """Reduces `value` without cached properties, so that reading one keeps the fingerprint."""
    cls: type = type(value)
    if not (cached := _list_cached_properties(cls)) or isinstance(value, (dict, list, tuple)):
        return None
    return (
        cls,
        (),
        {
            name: item
            for name, item in vars(value).items()
            if name not in cached and name != "__networkx_cache__"
        },
    )


def _get_installed_name(value: Any) -> str | None:
    """Returns `package.name` for a library's function or class, omitting its submodule."""
    module = getattr(value, "__module__", None) if callable(value) else None
    if {module, type(value).__module__} & {"typing", "__future__"} or isinstance(
        value, (types.GenericAlias, types.UnionType)
    ):
        return "a type annotation"
    if isinstance(value, np.ufunc):
        return value.__name__
    name = getattr(value, "__name__", "") if module else ""
    if getattr(sys.modules.get(module or ""), name, None) is value is not None:
        return f"{str(module).partition('.')[0]}.{name}"
    return None
