"""Reads the CSV tables that the program prints for a results file."""

from __future__ import annotations

import io
import warnings
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..errors import StudyWarning
from ..program import read_program_output
from .labels import format_value
from .results_view import ResultsView


def read_program_table(
    results: ResultsView,
    arguments: Sequence[str],
    text_columns: Collection[str],
    other_columns: Collection[str] = (),
) -> Any:
    """Returns the table that the program prints for `arguments`, at the points in `results`.

    `text_columns` and `other_columns` are the command's columns that are not coordinates. A row
    whose coordinate is empty applies to every value of it, and is retained.
    """
    output, messages = read_program_output(*arguments, "--", str(results.path.absolute()))
    for message in messages:
        warnings.warn(message, StudyWarning, stacklevel=4)
    coordinates = {
        get_column_name(str(name), {*text_columns, *other_columns}): coordinate.values.ravel()
        for name, coordinate in results.dataset.coords.items()
    }
    text_coordinates = [name for name, labels in coordinates.items() if labels.dtype.kind in "OU"]
    table = pd.read_csv(
        io.StringIO(output),
        dtype=dict.fromkeys([*text_coordinates, *text_columns], str),
        na_values=[""],
        keep_default_na=False,
        float_precision="round_trip",
    )
    for name in table.columns.intersection([*text_coordinates, *text_columns]):
        # The program prefixes an apostrophe to text that a spreadsheet would evaluate.
        table[name] = table[name].fillna("").str.replace(r"^'(?= *[-=+@\t\r])", "", regex=True)
    for name in table.columns.intersection(list(coordinates)):
        table = table[table[name].isin([*coordinates[name], ""]) | table[name].isna()]
    return table.reset_index(drop=True)


def get_column_name(coordinate: str, reserved_columns: Collection[str]) -> str:
    """Returns the header of `coordinate` in a table that also has `reserved_columns`."""
    return f"{coordinate}_value" if coordinate.lower() in reserved_columns else coordinate


def generate_at_options(results: ResultsView, dimensions: Sequence[str]) -> Iterator[str]:
    """Yields the --at options for those of `dimensions` along which `results` is a selection."""
    stored = results.dataset if results.file_dataset is None else results.file_dataset
    for name in dimensions:
        if name not in results.dataset.coords or results.dataset[name].size == stored[name].size:
            continue
        labels = np.unique(results.dataset[name].values)
        if name == "seed":
            ranges = np.split(labels, np.flatnonzero(np.diff(labels) > 1) + 1)
            yield from (f"--at=seed={seeds[0]}-{seeds[-1]}" for seeds in ranges)
        else:
            is_exact = labels.dtype.kind != "b"
            yield from (f"--at={name}={x if is_exact else format_value(x)}" for x in labels)
