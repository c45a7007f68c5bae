"""The `model` decorator, and the parameter declarations derived from a function's signature."""

from __future__ import annotations

import ast
import enum
import importlib
import inspect
import math
import numbers
import re
import types
import typing
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any, TypeVar, overload

import numpy as np

from ..errors import JobError
from .checkpoint import Checkpoint

Function = TypeVar("Function", bound=Callable[..., Any])
EMPTY = inspect.Parameter.empty
NONE_TYPE = type(None)


@dataclass(frozen=True)
class Options:
    step: str = "step"
    version: int = 1
    help: Mapping[str, str] = field(default_factory=dict)
    unrepeatable: Collection[str] = ()
    usual: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    bounds: Mapping[str, tuple[float | None, float | None]] = field(default_factory=dict)


@overload
def model(function: Function, /) -> Function:
    ...


@overload
def model(
    *,
    step: str = ...,
    version: int = ...,
    help: Mapping[str, str] = ...,
    unrepeatable: Collection[str] = ...,
    usual: Mapping[str, tuple[Any, ...]] = ...,
    bounds: Mapping[str, tuple[float | None, float | None]] = ...,
    presets: Mapping[str, Mapping[str, Any]] = ...,
) -> Callable[[Function], Function]:
    ...


def model(function: Any = None, /, **options: Any) -> Any:
    """Declares a function as a model. The function remains directly callable.

    The function takes a NumPy generator or `seed`, and parameters, and returns measures. `step` is
    the unit of series. `help` describes parameters and measures, by name. `unrepeatable` lists
    measures that the seed does not determine, such as a time. `usual` gives the ranges that a
    search tries if it names no parameters, as in {"rate": (0, 1), "gain": (0.1, 100, "log")}.
    `presets` names sets of values, as in {"slow": {"rate": 0.1}}, for a job's `preset`.
    `bounds` gives the lowest and highest possible value of measures and parameters, by name, as in
    {"score": (0, 1), "rate": (0, None)}.
    """
    if isinstance(options.get("unrepeatable"), str):
        options["unrepeatable"] = [options["unrepeatable"]]
    Options(**options)

    # Stored names: `lexsweep_options` is in snapshots. The name and source of `mark` are in the
    # fingerprint of a user module that keeps the result of model(...) in a variable.
    def mark(marked: Any) -> Any:
        marked.lexsweep_options = options
        return marked

    return mark if function is None else mark(function)


@dataclass(frozen=True)
class Parameter:
    declaration: dict[str, Any]  # In the format of the command protocol.
    convert: Callable[[Any], Any] | None = None  # Maps a request's value to the argument.
    is_literal: bool = False


class Signature:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.name = str(getattr(function, "__name__", "model")).strip("<>")
        self.summary = (inspect.getdoc(function) or "").partition("\n")[0]
        self.options = Options(**getattr(function, "lexsweep_options", {}))
        resolve_annotations(inspect.unwrap(function))
        arguments = {
            name: argument
            for name, argument in inspect.signature(function).parameters.items()
            if argument.kind not in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD)
        }
        self.checkpoint_name = next(
            (name for name, argument in arguments.items() if _is_checkpoint(function, argument)), ""
        )
        arguments.pop(self.checkpoint_name, None)
        first_argument = next(iter(arguments.values()), None)
        # The generator is passed as the first argument if that cannot be a parameter, else as
        # `rng`.
        self._takes_rng_first = bool(
            first_argument
            and first_argument.name != "seed"
            and (
                first_argument.name == "rng"
                and first_argument.kind != first_argument.KEYWORD_ONLY
                or first_argument.default is EMPTY
                and "rng" not in arguments
                and _resolve_type_hint(function, first_argument)
                not in (int, float, bool, str, Path)
            )
        )
        self._rng_name = "rng" if "rng" in arguments else ""
        if first_argument and self._takes_rng_first:
            self._rng_name = first_argument.name
            del arguments[first_argument.name]
            self._takes_rng_first = first_argument.name == next(
                iter(inspect.signature(function).parameters)
            )
        arguments.pop("rng", None)
        self._takes_seed = bool(arguments.pop("seed", None))
        self.parameters = {
            name: _make_parameter(argument, _resolve_type_hint(function, argument))
            for name, argument in arguments.items()
        }
        for name, parameter in self.parameters.items():
            parameter.declaration.setdefault("help", self.options.help.get(name, ""))
        for name, search_range in self.options.usual.items():
            if name not in self.parameters:
                raise JobError(f"usual names {name}, which is not a parameter", name)
            self.parameters[name].declaration["usual"] = dict(
                zip(("from", "to", "scale"), search_range)
            )
        self.measure_bounds = {}
        for name, bounds in self.options.bounds.items():
            if not hasattr(bounds, "__len__") or len(bounds) != 2:
                raise JobError(f"the bounds of {name} must be a pair, as in (0, 1)", name)
            low, high = (None if bound is None else float(bound) for bound in bounds)
            if name in self.parameters:
                self.parameters[name].declaration.update(min=low, max=high)
            else:
                self.measure_bounds[name] = [low, high]

    def call_model(
        self,
        function: Callable[..., Any],
        seed: int,
        arguments: dict[str, Any],
        checkpoint_paths: Mapping[str, Any] | None = None,
    ) -> Any:
        """Calls `function` for one run. Adds the seed, generator and checkpoint to `arguments`."""
        if self._takes_seed:
            arguments["seed"] = seed
        rng = np.random.default_rng(seed) if self._rng_name else None
        if self.checkpoint_name:
            arguments[self.checkpoint_name] = Checkpoint(checkpoint_paths, rng)
        if self._takes_rng_first:
            return function(rng, **arguments)
        if self._rng_name:
            arguments[self._rng_name] = rng
        return function(**arguments)

    def build_declaration(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "version": self.options.version,
            "summary": self.summary,
            "step": self.options.step,
            "checkpoints": bool(self.checkpoint_name),
            "presets": self.options.presets,
            "bounds": self.measure_bounds,
            "parameters": [parameter.declaration for parameter in self.parameters.values()],
        }


def resolve_annotations(function: Any) -> None:
    """Replaces unresolvable annotations, which Python 3.14 evaluates lazily, with strings."""
    try:
        getattr(function, "__annotations__", None)
    except NameError:
        annotationlib = importlib.import_module("annotationlib")
        texts = annotationlib.get_annotations(function, format=annotationlib.Format.STRING)
        function.__annotations__ = {
            name: texts[name] if "ForwardRef" in repr(value) else value
            for name, value in annotationlib.get_annotations(
                function, format=annotationlib.Format.FORWARDREF
            ).items()
        }


def _unwrap_alias(hint: Any) -> Any:
    """Returns the value of an alias from Python 3.12's `type` statement, or else `hint`."""
    return _unwrap_alias(hint.__value__) if type(hint).__name__ == "TypeAliasType" else hint


def _resolve_type_hint(function: Any, parameter: inspect.Parameter) -> Any:
    if not isinstance(parameter.annotation, str):
        return _unwrap_alias(parameter.annotation)
    # An unpickled function has only the globals that its body uses.
    names = {
        **vars(typing),
        "typing": typing,
        "Path": Path,
        "Checkpoint": Checkpoint,
        "lexsweep": types.SimpleNamespace(Checkpoint=Checkpoint),
        **getattr(inspect.unwrap(function), "__globals__", {}),
    }
    try:
        return _unwrap_alias(eval(parameter.annotation, names))
    except NameError:
        return EMPTY


def _is_checkpoint(function: Any, argument: inspect.Parameter) -> bool:
    hint = _resolve_type_hint(function, argument)
    if hint is EMPTY:
        return argument.name == "checkpoint" and argument.default is EMPTY
    return hint is Checkpoint or any(member is Checkpoint for member in typing.get_args(hint))


def _make_parameter(argument: inspect.Parameter, hint: Any) -> Parameter:
    name, default = argument.name, argument.default
    declaration: dict[str, Any] = {"name": name}
    if typing.get_origin(hint) is typing.Annotated:
        hint, *metadata = map(_unwrap_alias, typing.get_args(hint))
        declaration["help"] = " ".join(item for item in metadata if isinstance(item, str))
    is_union = typing.get_origin(hint) in (typing.Union, types.UnionType)
    member_types = list(map(_unwrap_alias, typing.get_args(hint))) if is_union else [hint]

    if isinstance(default, PurePath) or any(
        member_type in (Path, PurePath) for member_type in member_types
    ):

        def convert_path(path: Any) -> Path | None:
            if not path and default is EMPTY:
                raise JobError(f"{name} needs a file; set it under 'parameters'", name)
            return Path(path) if path else None

        path = "" if default in (EMPTY, None) else str(default)
        return Parameter({**declaration, "type": "file", "default": path}, convert_path)

    if NONE_TYPE in member_types and (optional := _make_optional(argument, member_types)):
        optional.declaration.update(declaration)
        return optional
    if typing.get_origin(hint) is typing.Literal:
        return _make_choice(
            declaration, {str(choice): choice for choice in typing.get_args(hint)}, default
        )
    if isinstance(members := type(default) if hint is EMPTY else hint, enum.EnumMeta):
        return _make_choice(declaration, dict(members.__members__), default)
    if default is EMPTY:
        raise JobError(f"the parameter {name} needs a default, as in {name}: float = 1", name)
    if hasattr(default, "dtype") and not default.shape:
        default = default.item()
    if isinstance(default, (bool, str)):
        return Parameter({**declaration, "default": default})
    if not isinstance(default, numbers.Real):
        # Remove addresses and sort sets, since both vary between processes.
        default_text = (
            "{" + ", ".join(sorted(map(repr, default))) + "}"
            if isinstance(default, (set, frozenset)) and default
            else re.sub(r" at 0x\w+", "", repr(default))
        )
        convert: Any = np.asarray if isinstance(default, np.ndarray) else lambda value: value
        return Parameter(
            {**declaration, "default": default_text},
            lambda text: default if text == default_text else convert(_parse_literal(text)),
            True,
        )
    if float in member_types or int in member_types and isinstance(default, int):
        declaration["type"] = "real" if float in member_types else "integer"
    return Parameter({**declaration, "default": default})


def _make_optional(argument: inspect.Parameter, member_types: list[Any]) -> Parameter | None:
    """Returns the parameter for a hint such as `float | None`, or None for unsupported types."""
    non_null_types = [member_type for member_type in member_types if member_type is not NONE_TYPE]
    if non_null_types in ([int, float], [float, int]):
        non_null_types = [float]
    if len(non_null_types) != 1 or argument.default is EMPTY:
        return None
    (hint,) = non_null_types
    type_name = {int: "integer", float: "real", bool: "flag", str: "text"}.get(hint)
    if not type_name and not (
        typing.get_origin(hint) is typing.Literal or isinstance(hint, enum.EnumMeta)
    ):
        return None
    placeholder = hint() if type_name else EMPTY  # For a choice, EMPTY selects the first value.
    default = placeholder if argument.default is None else argument.default
    inner = _make_parameter(argument.replace(default=default), hint)
    declaration: dict[str, Any] = {**inner.declaration, "unset": "None"}
    if argument.default is None:
        declaration["default"] = "None"
    first_choice = declaration.get("choices", [""])[0]
    declaration["type"] = type_name or {str: "choice", int: "integer"}.get(
        type(first_choice), "real"
    )
    return Parameter(
        declaration,
        lambda value: None if value == "None" else inner.convert(value) if inner.convert else value,
    )


def _make_choice(declaration: dict[str, Any], choices: dict[str, Any], default: Any) -> Parameter:
    values = list(choices.values())
    default = values[0] if default is EMPTY else default
    if default not in values:
        raise JobError(f"the default of {declaration['name']} is not one of its choices")
    if all(type(value) in (int, float) for value in values):
        return Parameter({**declaration, "default": default, "choices": values})
    return Parameter(
        {**declaration, "default": list(choices)[values.index(default)], "choices": list(choices)},
        choices.__getitem__,
    )


def _parse_literal(text: str) -> Any:
    """Parses the text that a job supplies for a literal parameter, such as None or a tuple."""
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        if text.startswith(("(", "[", "{")):
            raise JobError(f"{text:.60} is not a Python literal") from None
        return {"true": True, "false": False, ".inf": math.inf, "-.inf": -math.inf}.get(text, text)
