"""Converts a model function's return value to arrays with labelled dimensions."""

from __future__ import annotations

import dataclasses
import types
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class MeasureArray(NamedTuple):
    values: NDArray[np.float64]  # The step is the first dimension of a series.
    is_series: bool
    labels: dict[str, list[Any]]  # The labels of each dimension except the step.
    is_count: bool = False  # Absent labels have the value 0.
    lengths: list[int] | None = None  # The series length per label, if the lengths differ.


def to_measures(return_value: Any, step: str) -> Mapping[str, Any]:
    """Converts a model function's `return_value` to a mapping from measure names to values."""
    measures: Any = None
    if _is_count(return_value) and not hasattr(return_value, "default_factory"):
        measures = {"count": return_value}  # The keys become labels, and absent keys count as 0.
    elif isinstance(return_value, Mapping):
        measures = return_value
    elif dataclasses.is_dataclass(return_value):
        measures = {
            field.name: getattr(return_value, field.name)
            for field in dataclasses.fields(return_value)
        }
    elif isinstance(return_value, types.SimpleNamespace):
        measures = vars(return_value)
    elif isinstance(return_value, tuple):
        names = getattr(
            return_value, "_fields", [f"value_{n + 1}" for n in range(len(return_value))]
        )
        measures = dict(zip(names, return_value))
    elif _is_pandas(return_value) and return_value.ndim == 2:
        measures = _split_table(return_value, step)
    elif _is_pandas(return_value) and all(isinstance(label, str) for label in return_value.index):
        measures = dict(return_value.items())
    elif return_value is not None and not isinstance(return_value, str):
        measures = {"value": return_value}
    if measures:
        return dict(measures)
    raise TypeError(
        f"the model must return a dict of measures, as in {{'score': 0.5}}, "
        f"not {return_value!r:.60}"
    )


def _is_pandas(value: Any) -> bool:
    return hasattr(value, "axes") and hasattr(value, "to_numpy")


def _has_default_index(table: Any) -> bool:
    return table.index.names == [None] and list(table.index) == list(range(len(table)))


def _index_by_text_columns(table: Any) -> Any:
    names = [
        name
        for name, column in table.items()
        if column.dtype.kind in "OTU" and any(isinstance(cell, str) for cell in column)
    ]
    return table.set_index(names, append=not _has_default_index(table)) if names else table


def _split_table(table: Any, step: str) -> dict[str, Any]:
    """Returns a measure per numeric column. Rows without labels become steps."""
    table = _index_by_text_columns(table)
    if not _has_default_index(table):
        return dict(table.items())
    return {
        f"{name}_value" if str(name).lower() == step.lower() else name: column.to_numpy()
        for name, column in table.items()
    }


def _expand_levels(name: str, table: Any) -> tuple[dict[str, Any], NDArray[np.float64]]:
    """Returns the labels and values of a Series or DataFrame, with a dimension per index level."""
    labels, indices = {}, []
    for axis, (index, axis_name) in enumerate(
        zip(table.axes, _make_default_dimension_names(name, table.ndim))
    ):
        if index.has_duplicates:
            raise ValueError(
                f"the measure '{name}' has the label {index[index.duplicated()][0]!r} twice"
            )
        for level, level_name in enumerate(index.names):
            level_labels = index.get_level_values(level)
            unique = level_labels.unique()
            labels[
                str(level_name or axis_name + f"_{level + 1}" * (index.nlevels > 1))
            ] = unique.to_numpy()
            indices.append(
                unique.get_indexer(level_labels).reshape(
                    [-1 if other == axis else 1 for other in range(table.ndim)]
                )
            )
    values = np.full([len(row) for row in labels.values()], 0.0 if _is_count(table) else np.nan)
    values[tuple(indices)] = _to_float_array(name, table)
    return labels, values


def to_measure_array(name: str, value: Any, step: str) -> MeasureArray:
    """Converts `value` to a MeasureArray. Uses duck typing, as xarray and pandas import slowly."""
    labels: dict[str, Any]
    is_count, lengths = _is_count(value), None
    if isinstance(value, Mapping) and value and all(np.ndim(item) == 1 for item in value.values()):
        curves = np.full((max(map(len, value.values())), len(value)), np.nan)
        for column, curve in enumerate(value.values()):
            curves[: len(curve), column] = _to_float_array(name, curve)
        if any(len(curve) < len(curves) for curve in value.values()):
            lengths = list(map(len, value.values()))
        labels, value = {step: range(len(curves)), f"{name}_name": list(value)}, curves
    elif isinstance(value, Mapping):
        labels, value = {f"{name}_name": list(value)}, list(value.values())
    elif hasattr(value, "dims") and hasattr(value, "coords"):
        value = value.transpose(step, ...) if step in value.dims else value
        labels = {
            str(dimension): value[dimension].values if dimension in value.coords else range(size)
            for dimension, size in value.sizes.items()
        }
    elif _is_pandas(value):
        labels, value = _expand_levels(
            name, _index_by_text_columns(value) if value.ndim == 2 else value
        )
    else:
        labels = {}
    values = _to_float_array(name, value)
    if values.ndim == 1 and not labels:
        return MeasureArray(values, True, {})
    if not labels:
        labels = dict(
            zip(_make_default_dimension_names(name, values.ndim), map(range, values.shape))
        )
    if len(labels) != values.ndim or step in list(labels)[1:]:
        raise TypeError(
            f"the measure '{name}' needs a name for each dimension, with '{step}' "
            "first; return an xarray DataArray"
        )
    steps = labels.pop(step, None)
    if not (steps is None or isinstance(steps, range) or [*steps] == [*range(1, len(steps) + 1)]):
        raise ValueError(
            f"the measure '{name}' labels its dimension '{step}', but the steps of a "
            "series count from 1. To keep those labels, rename the dimension"
        )
    labels = {key: _normalize_labels(raw_labels) for key, raw_labels in labels.items()}
    is_count = is_count and steps is None
    if is_count:
        # A count lists its labels by first occurrence or by frequency, which differ between runs.
        for axis, (key, unsorted_labels) in enumerate(labels.items()):
            order = np.argsort(unsorted_labels)
            labels[key] = [unsorted_labels[index] for index in order]
            values = values.take(order, axis)
    return MeasureArray(values, steps is not None, labels, is_count, lengths)


def _is_count(value: Any) -> bool:
    """Whether `value` is a Counter, a numeric defaultdict, or a result of pandas' value_counts."""
    return (
        isinstance(value, Counter)
        or getattr(value, "default_factory", None) in (int, float)
        or (
            hasattr(value, "value_counts")
            and value.ndim == 1
            and getattr(value, "name", None) in ("count", "proportion")
        )
    )


def _make_default_dimension_names(measure: str, dimension_count: int) -> list[str]:
    suffixes = {1: ["name"], 2: ["row", "column"]}.get(
        dimension_count, [f"dim{n}" for n in range(dimension_count)]
    )
    return [f"{measure}_{suffix}" for suffix in suffixes]


_is_pandas_missing = np.vectorize(lambda item: type(item).__name__ in ("NAType", "NaTType"), [bool])


def _to_float_array(name: str, value: Any) -> NDArray[np.float64]:
    try:
        array = np.asanyarray(value)
        if array.dtype.kind == "O":  # pandas' NA and NaT have no float value
            array = array.copy()
            array[_is_pandas_missing(np.asarray(array))] = None
        if array.dtype.kind in "biufO":
            array = array.astype(float)
            return array.filled(np.nan) if hasattr(array, "mask") else array
    except (TypeError, ValueError):
        pass
    raise TypeError(
        f"the measure '{name}' must be a number or an array of numbers, not {value!r:.60}"
    )


def _normalize_labels(raw_labels: Any) -> list[Any]:
    labels = list(map(_normalize_label, raw_labels))
    return list(map(str, labels)) if str in map(type, labels) else labels


def _normalize_label(label: Any) -> Any:
    if isinstance(label, (float, np.floating)):
        return remove_rounding_error(float(str(label)))
    if isinstance(label, (np.datetime64, np.timedelta64)):
        return str(label.astype(f"{label.dtype.kind}8[us]").item())
    label = label.item() if isinstance(label, np.generic) else label
    return label if isinstance(label, (int, str)) else str(label)


def remove_rounding_error(number: float) -> float:
    """Rounds 0.30000000000000004 to 0.3, with the rule that the program applies to jobs."""
    rounded = float(f"{number:.10g}")
    return rounded if not number.is_integer() and rounded == float(f"{number:.14g}") else number
