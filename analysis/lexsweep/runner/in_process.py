"""Evaluates a function in the calling process, with the current values of its variables."""

from __future__ import annotations

import difflib
import functools
import re
import sys
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import JobError
from ..worker.measures import MeasureArray, remove_rounding_error, to_measure_array, to_measures
from ..worker.signature import Parameter, Signature
from .jobs import CONTAINERS, format_literal, format_scalar

# These duplicate the program's rules for jobs; a test checks that they agree.
FLAGS = {
    "true": True,
    "yes": True,
    "on": True,
    "t": True,
    "1": True,
    "1.0": True,
    "false": False,
    "no": False,
    "off": False,
    "f": False,
    "0": False,
    "0.0": False,
}
VALID_NAME = re.compile(r"[^\W\d_][\w.-]*")
RESERVED_NAMES = ("seed", "status")


def evaluate_function(
    function: Callable[..., Any],
    seeds: Iterable[int],
    measures: list[str],
    point: Mapping[str, Any],
) -> dict[str, NDArray[np.float64]]:
    signature = _inspect_function(function)[0]
    step = signature.options.step
    point = _expand_preset(point, signature.options.presets)
    point = {
        _match_name("parameter", name, signature.parameters): value for name, value in point.items()
    }
    values = [
        (
            name,
            parameter.convert,
            _convert_argument(name, parameter, point.get(name, parameter.declaration["default"])),
        )
        for name, parameter in signature.parameters.items()
    ]
    runs = []
    for seed in seeds:
        return_value = signature.call_model(
            function,
            int(seed),
            {name: convert(value) if convert else value for name, convert, value in values},
        )
        if type(return_value) is not dict or not return_value:
            return_value = to_measures(return_value, step)
        names = [_match_name("measure", name, return_value) for name in measures] or return_value
        arrays = {
            name: to_measure_array(name, return_value[name], step)
            for name in names
            if return_value[name] is not None
        }
        runs.append(
            {
                name: array
                for name, array in arrays.items()
                if array.values.size or array.is_count or not array.labels
            }
        )
    names = tuple(dict.fromkeys(name for run in runs for name in run))
    _check_measure_names(names, (*RESERVED_NAMES, step, *signature.parameters))
    return {name: _stack_runs(name, [run.get(name) for run in runs]) for name in names}


def depends_on_hash_seed(function: Callable[..., Any]) -> bool:
    """Whether `function` uses sets, whose order here could differ from that in the workers."""
    return _inspect_function(function)[1]


def _inspect_function(function: Callable[..., Any]) -> tuple[Signature, bool]:
    if not isinstance(function, Hashable):  # such as an instance of a dataclass
        return _inspect_function_cached.__wrapped__(function)
    return _inspect_function_cached(
        function, getattr(function, "__code__", None), id(getattr(function, "__defaults__", None))
    )


@functools.lru_cache(maxsize=64)
def _inspect_function_cached(function: Callable[..., Any], *_: object) -> tuple[Signature, bool]:
    """The extra arguments are cache keys, which change when `function` is reloaded."""
    from ..worker.fingerprint import Fingerprint

    has_random_hashes = bool(sys.flags.hash_randomization)
    return Signature(function), has_random_hashes and Fingerprint(function).uses_sets


@functools.lru_cache(maxsize=64)
def _check_measure_names(names: tuple[str, ...], other_names: tuple[str, ...]) -> None:
    used_names = {name.casefold() for name in other_names}
    for name in map(str, names):
        if not VALID_NAME.fullmatch(name) or name.casefold() in used_names:
            raise JobError(
                f"'{name}' cannot name a measure: it must start with a letter, have no "
                "space, and differ from the names of parameters and other measures",
                name,
            )
        used_names.add(name.casefold())


def _match_name(kind: str, name: str, valid_names: Collection[str]) -> str:
    """Returns the case-insensitive match for `name` in `valid_names`, or raises JobError."""
    if name in valid_names:
        return name
    for valid_name in valid_names:
        if valid_name.casefold() == name.casefold():
            return valid_name
    close_matches = difflib.get_close_matches(name, list(valid_names), 1)
    hint = (
        f"did you mean '{close_matches[0]}'?"
        if close_matches
        else f"there are: {', '.join(valid_names)}"
    )
    raise JobError(
        f"unknown {kind} '{name}'; {hint}", name if kind in ("measure", "parameter") else kind
    )


def _expand_preset(point: Mapping[str, Any], presets: Mapping[str, Any]) -> Mapping[str, Any]:
    key = next((name for name in point if name.casefold() == "preset"), "") if presets else ""
    if not key:
        return point
    values = dict(point)
    return {**presets[_match_name("preset", str(values.pop(key)), presets)], **values}


def _convert_argument(name: str, parameter: Parameter, raw_value: Any) -> Any:
    """Validates `raw_value`, and converts it to the value that a worker would receive."""
    declaration = parameter.declaration
    value_type: Any = {"real": float, "integer": int, "flag": bool}.get(
        declaration.get("type", ""), type(declaration["default"])
    )
    if any(isinstance(choice, float) for choice in declaration.get("choices", ())):
        value_type = float
    is_literal = value_type is str and isinstance(raw_value, (*CONTAINERS, bool))
    value: Any = format_literal(raw_value) if is_literal else format_scalar(raw_value, name)
    if "unset" in declaration and (
        value == "None" or value_type is not str and value.lower() in ("none", "null")
    ):
        return "None"
    try:
        if value_type is bool:
            value = FLAGS[value.lower()]
        elif value_type is not str:
            value = remove_rounding_error(float(value.replace(".inf", "inf")))
            if value != value or value_type is int and not value.is_integer():
                raise ValueError
            value = value_type(value)
    except (ValueError, KeyError):
        expected = {bool: "true or false", int: "an integer"}.get(value_type, "a number")
        raise JobError(f"{name} must be {expected}, not {raw_value!r}", name) from None
    if value_type is str and "choices" in declaration:
        value = _match_name(name, value, declaration["choices"])
    low, high = declaration.get("min"), declaration.get("max")
    if (low is not None and value < low) or (high is not None and value > high):
        raise JobError(f"{name} must be within its bounds ({low}, {high}), not {raw_value!r}", name)
    if value not in declaration.get("choices", [value]):
        raise JobError(f"{name} must be one of {declaration['choices']}, not {raw_value!r}", name)
    return value


def _stack_runs(measure: str, runs: list[MeasureArray | None]) -> NDArray[np.float64]:
    """Stacks `runs` along a new first dimension, padded with NaN.

    An absent label of a count is 0, unless its run is None.
    """
    arrays = [run for run in runs if run]
    first = arrays[0]
    if len(arrays) == len(runs) and all(
        run.values.shape == first.values.shape and run.labels == first.labels for run in arrays[1:]
    ):
        return np.array([run.values for run in arrays])
    if any((run.is_series, [*run.labels]) != (first.is_series, [*first.labels]) for run in arrays):
        raise TypeError(
            f"the measure '{measure}' has different dimensions for different seeds. "
            "For no value, return None"
        )
    labels = {}
    for name in first.labels:
        longest_labels = max((run.labels[name] for run in arrays), key=len)
        all_labels = {label for run in arrays for label in run.labels[name]}
        if len({isinstance(label, str) for label in all_labels}) > 1:
            raise TypeError(f"the labels of '{name}' mix numbers and names")
        labels[name] = {
            label: row
            for row, label in enumerate(
                longest_labels if len(longest_labels) == len(all_labels) else sorted(all_labels)
            )
        }
    steps = [max(len(run.values) for run in arrays)] if first.is_series else []
    stacked = np.full((len(runs), *steps, *map(len, labels.values())), np.nan)
    for index, run in enumerate(runs):
        if run:
            rows = [
                [labels[name][label] for label in run_labels]
                for name, run_labels in run.labels.items()
            ]
            step_indices = [list(range(len(run.values)))] if run.is_series else []
            if run.is_count:
                stacked[index] = 0
            stacked[(index, *np.ix_(*step_indices, *rows))] = run.values
    return stacked
