"""Matches labels to the rows of a coordinate, with the grammar of the program's --at.

A label is one value, or a comma-separated list of values, ranges such as 1-10, and `all`.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import make_not_found_error

RELATIVE_TOLERANCE = 1e-9  # Accepts 3 * 0.1 for 0.3, and the ten digits that a report prints.
FLAGS = {
    **dict.fromkeys(["true", "t", "yes", "on", "1"], True),
    **dict.fromkeys(["false", "f", "no", "off", "0"], False),
}


def split_items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


def find_rows(name: str, stored: NDArray[Any], label: object) -> list[int]:
    """Returns the indices in `stored` that match `label`, in the order of its items.

    Raises ResultsError if an item has no match.
    """
    unsplit_matches = _match_item(stored, str(label))  # A name may contain a comma.
    if unsplit_matches.any():
        return np.flatnonzero(unsplit_matches).tolist()
    rows: list[int] = []
    for item in split_items(str(label)):
        if not (matches := _match_item(stored, item)).any():
            raise make_not_found_error(name, item, stored)
        rows += np.flatnonzero(matches).tolist()
    return rows


def _match_item(stored: NDArray[Any], item: str) -> NDArray[np.bool_]:
    """Returns a mask. Without an exact match, ignores case and compares reals to nine digits."""
    if stored.dtype.kind == "b":
        masks = [stored == FLAGS.get(item.lower(), math.nan)]
    elif not np.issubdtype(stored.dtype, np.number):
        masks = [stored.astype(str) == item, np.char.lower(stored.astype(str)) == item.lower()]
    else:
        low, high = _parse_range(item)
        is_real = stored.dtype.kind == "f"
        tolerance = RELATIVE_TOLERANCE * np.where(np.isfinite(stored) & is_real, np.abs(stored), 0)
        masks = [
            (stored == low) & (low == high),
            (stored >= low - tolerance) & (stored <= high + tolerance),
        ]
    fallback_mask = np.full(stored.shape, item.lower() == "all")
    return next((mask for mask in masks if mask.any()), fallback_mask)


def _parse_number(text: str) -> float:
    try:
        return float(text.lower().replace(".inf", "inf"))  # exact for seeds, which are below 2^53
    except ValueError:
        return math.nan


def _parse_range(item: str) -> tuple[float, float]:
    """Parses a number or LOW-HIGH, where either bound may be negative. Other text gives NaN."""
    splits = [(item[:dash], item[dash + 1 :]) for dash in range(1, len(item)) if item[dash] == "-"]
    for low, high in [(item, item), *splits]:
        if not (math.isnan(_parse_number(low)) or math.isnan(_parse_number(high))):
            return _parse_number(low), _parse_number(high)
    return math.nan, math.nan
