"""Converts results to a pandas data frame."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ..errors import ResultsError
from .results_view import ResultsView
from .run_status import has_values

MAX_CELLS = 2_000_000_000


def to_dataframe(results: ResultsView, measures: Sequence[str], repeat: bool) -> Any:
    """Implements Results.to_dataframe. If `measures` is empty, exports the final values."""
    names = [results.resolve_measure(name) for name in measures]
    if not names:
        names = [
            name for name in results.measures if repeat or not results.get_measure_dimensions(name)
        ]
        results = results if repeat else results.last()
    dimensions_by_measure = {name: results.get_layout(name).dims for name in names}
    if len(set(dimensions_by_measure.values())) > 1 and not repeat:
        min_rank_measure, max_rank_measure = (
            select(names, key=lambda name: len(dimensions_by_measure[name]))
            for select in (min, max)
        )
        other_measure = next(
            name
            for name in [max_rank_measure, *names]
            if dimensions_by_measure[name] != dimensions_by_measure[min_rank_measure]
        )
        extra_dimension = next(
            dimension
            for dimension in dimensions_by_measure[other_measure]
            if dimension not in dimensions_by_measure[min_rank_measure]
        )
        raise ResultsError(
            f"{min_rank_measure} would be repeated for each {extra_dimension} of "
            f"{other_measure}, and a test on those rows would count it many times. "
            "Request the measures separately, or add repeat=True"
        )
    status = results.dataset["status"]
    sizes = {
        **status.sizes,
        **{
            name: size
            for measure in names
            for name, size in results.get_layout(measure).sizes.items()
        },
    }
    if np.prod([*sizes.values(), len(names) + len(sizes)], dtype=float) > MAX_CELLS:
        raise ResultsError("the table would have over two billion cells; select a subset with at()")

    row_mask = has_values(status.variable).set_dims(sizes)
    if results.step_name in sizes:
        last_steps = [
            results.get_last_steps(name).variable for name in names if results.is_series(name)
        ]
        steps = results.dataset[results.step_name].variable.to_base_variable()
        is_selected = steps.copy(data=np.isin(steps, results.explicit_steps or steps))
        row_mask = row_mask & xr.Variable.concat(
            [
                ((steps == last_step) | (is_selected & (steps < last_step))).set_dims(sizes)
                for last_step in last_steps
            ],
            "measure",
        ).any("measure")
    mask_values = row_mask.transpose(*sizes).values

    def build_column(array: xr.DataArray) -> Any:
        return (
            array.variable.to_base_variable().set_dims(sizes).transpose(*sizes).values[mask_values]
        )

    # Keep coordinates fixed by at() as columns, so that tables of different subsets can be joined.
    coordinates = [
        "seed",
        *(name for axis in results.axes for name in (axis, *results.get_axis_parameters(axis))),
        *map(str, sizes),
        *(
            str(name)
            for name, coordinate in status.coords.items()
            if coordinate.ndim == 0 and name not in (f"last_{results.step_name}", results.step_name)
        ),
    ]
    table = {name: np.atleast_1d(build_column(results.dataset[name])) for name in coordinates}
    return pd.DataFrame(table | {name: build_column(results.values(name)) for name in names})
