"""Converts the coordinates in the program's tables to labels."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from ..io.labels import format_row_labels, format_value
from ..io.program_tables import get_column_name
from ..io.results_view import ResultsView
from .views import is_design

MAX_LEVELS, BIN_COUNT = 12, 6


def label_points(results: ResultsView, rows: Any, reserved_columns: Collection[str]) -> Any:
    """Returns a data frame with the label of each of `rows` on each axis along which they vary."""
    labels = pd.DataFrame(index=rows.index)
    for axis in results.axes:
        names = [axis, *results.get_axis_parameters(axis)]
        columns = [get_column_name(name, reserved_columns) for name in names]
        if columns[0] not in rows or len(rows[columns].drop_duplicates()) == 1:
            continue
        keys = zip(*(map(format_value, results.dataset[name].values) for name in names))
        labels_by_key = dict(zip(keys, format_row_labels(results, axis)))
        row_keys = zip(*(rows[column].map(format_value) for column in columns))
        labels[axis] = [labels_by_key.get(key, key[0]) for key in row_keys]
    return labels


def build_factors(results: ResultsView, rows: Any, reserved_columns: Collection[str]) -> Any:
    """Returns label_points, with a design replaced by its parameters, and long axes binned."""
    factors = label_points(results, rows, reserved_columns)
    for axis in list(factors.columns):
        is_sampled = is_design(results, axis)
        if is_sampled:
            del factors[axis]
        for name in results.get_axis_parameters(axis) if is_sampled else [axis]:
            values = rows[get_column_name(name, reserved_columns)]
            if values.nunique() > MAX_LEVELS and pd.api.types.is_numeric_dtype(values):
                bins = values.groupby(pd.qcut(values.rank(method="dense"), BIN_COUNT, labels=False))
                edges = zip(bins.transform("min"), bins.transform("max"))
                texts = [f"{low:.4g} to {high:.4g}" for low, high in edges]
                ordered_texts = pd.unique(np.array(texts)[np.argsort(values.to_numpy())])
                factors[name] = pd.Categorical(texts, ordered_texts)
            elif is_sampled:
                factors[name] = values.map(format_value)
    return factors


def join_labels(labels: Any) -> list[str]:
    """Formats each row of the data frame `labels`, as in `preset = printed, p_fbk = 1`."""
    return [
        ", ".join(f"{name} = {label}" for name, label in zip(labels.columns, row))
        for row in labels.to_numpy()
    ]
