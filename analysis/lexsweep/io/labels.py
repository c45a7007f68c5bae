"""Formats values, rows and points as text."""

import math
from collections import Counter
from collections.abc import Mapping

import numpy as np

from .results_view import ResultsView

MAX_DIGITS = 10


def format_value(value: object) -> str:
    if isinstance(value, (bool, np.bool_)):
        return str(value).lower()
    if isinstance(value, (float, np.floating)):
        return f"{value:.{MAX_DIGITS}g}"
    return str(value) or '""'


def count_significant_digits(number: float, difference: float) -> int:
    """Returns the significant digits that resolve `difference` and the integer part of `number`."""
    if not number or not math.isfinite(number):
        return 0
    for resolution in (min(difference, 1), 1):
        if resolution > 0:
            digits = math.floor(math.log10(abs(number))) - math.floor(math.log10(resolution)) + 1
            if digits <= MAX_DIGITS:  # A smaller difference is rounding noise.
                return digits
    return 0


def format_row_labels(results: ResultsView, axis: str) -> list[str]:
    """Returns a label per row of `axis`. Duplicate case names get the parameters that differ."""
    names = np.array([format_value(value) for value in results.dataset[axis].values])
    labels = [str(name) for name in names]
    duplicate_names = [name for name, count in Counter(labels).items() if count > 1]
    for parameter in results.get_axis_parameters(axis):
        values = results.dataset[parameter].values
        for name in duplicate_names:
            rows = np.flatnonzero(names == name)
            texts = [format_value(value) for value in values[rows]]
            if len(set(texts)) > 1:
                for row, text in zip(rows, texts):
                    labels[row] += f" {parameter}={text}"
    return labels


def format_title(results: ResultsView, name: str, max_length: int = 60) -> str:
    """Returns a title such as `Chance of corrective feedback (p_fbk)` for the variable `name`."""
    long_name = results.dataset[name].attrs.get("long_name")
    if isinstance(long_name, str) and 0 < len(long_name) <= max_length:
        return f"{long_name} ({name})"
    words = name.replace("_", " ")
    return words[0].upper() + words[1:] if len(words) > 3 else words


def format_position(results: ResultsView, position: Mapping[str, int]) -> str:
    """Formats `position`, a row index per dimension, as in `seed = 3, omega_a = 0.5`."""
    return ", ".join(
        f"{name} = {_format_row_label(results, name, row)}" for name, row in position.items()
    )


def _format_row_label(results: ResultsView, dimension: str, row: int) -> str:
    if results.get_axis_kind(dimension) == "cases":
        return format_row_labels(results, dimension)[row]
    # Format only this row, since the axis may be very long.
    return format_value(results.dataset[dimension].values[row])
