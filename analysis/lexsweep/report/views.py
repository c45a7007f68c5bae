"""Reduces a measure to the dimensions of a chart, with a note on how the others were reduced."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from ..io.downsampling import (
    disambiguate_case_names,
    has_uniform_prefix,
    load_sample,
    select_evenly,
)
from ..io.labels import format_position, format_value
from ..io.results_view import ResultsView
from ..stats.importance import compute_variance_proportions, read_finite_values
from ..stats.pairing import average_by_seed
from ..stats.summary import Summary, summarize_values


@dataclass(frozen=True)
class View:
    subset: ResultsView
    values: xr.DataArray  # Dimensions: seed, then the plotted ones in order.
    note: str


class Sweep:
    """One measure, with its axes in order of importance."""

    def __init__(self, results: ResultsView, measure: str, skip_failed: bool = False) -> None:
        self.results, self.measure = disambiguate_case_names(results), measure
        self.skip_failed = skip_failed
        self.sample = load_sample(results, measure)
        self.variance_proportions = compute_variance_proportions(self.sample, measure, skip_failed)
        varying_axes = [axis for axis in results.axes if results.get_size(axis) > 1]
        self.axes = sorted(varying_axes, key=lambda axis: -self.variance_proportions.get(axis, 0))
        self.dimensions = results.get_measure_dimensions(measure)

    def summarize_values(self, values: xr.DataArray) -> Summary:
        return summarize_values(values, skip_failed=self.skip_failed)

    def build_averaged_view(
        self, max_rows: Mapping[str, int], is_last_step_only: bool = True
    ) -> View:
        """Downsamples each dimension in `max_rows` to its limit, and averages over the others."""
        subset, notes = self._downsample_rows(
            self.sample.last() if is_last_step_only else self.sample, max_rows
        )
        values = read_finite_values(subset, self.measure)
        other_dimensions = [
            str(name) for name in values.dims if name != "seed" and name not in max_rows
        ]
        values = values.isel({name: 0 for name in other_dimensions if subset.get_size(name) == 1})
        if other_dimensions := [name for name in other_dimensions if subset.get_size(name) > 1]:
            values, note = self._reduce_dimensions(subset, values, other_dimensions)
            notes.insert(0, note)
        return View(
            subset,
            values.transpose("seed", *max_rows),
            " ".join([*self._describe_scalar_coordinates(), *notes]),
        )

    def _reduce_dimensions(
        self, subset: ResultsView, values: xr.DataArray, dimensions: Sequence[str]
    ) -> tuple[xr.DataArray, str]:
        """Averages over `dimensions`, or fixes them if no seed has values at all their points."""
        averaged, counts = average_by_seed(values, dimensions), values.count("seed")
        if ((averaged.count("seed") == 0) & (counts > 0).any(dimensions)).any():
            totals = counts.sum([name for name in counts.dims if name not in dimensions])
            rows = _find_argmax(totals)
            return values.isel(rows), (
                f"Held at {format_position(subset, rows)}, since no seed has a "
                "value at every point to average over."
            )
        note = f"Averaged over {join_names(dimensions)}."
        if (averaged.count("seed") < counts.max(dimensions)).any():
            note += " Only the seeds that have a value at all those points are used."
        if ((counts == 0).any(dimensions) & (counts > 0).any(dimensions)).any():
            note += " Some of those points have no value, and are left out."
        return averaged, note

    def build_fixed_view(self, axis: str, max_rows: int, use_all_rows: bool = False) -> View:
        """Retains `axis`, if any, and fixes the other axes where its effect is greatest.

        With `use_all_rows`, `max_rows` is ignored and the view has a subset but no values.
        """
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)
            values = read_finite_values(self.sample.last(), self.measure)
            means = values.mean("seed")
            effect = (means.std(axis) if axis else values.std("seed")).fillna(-1)
        rows = _find_argmax(effect)
        fixed_rows = {name: row for name, row in rows.items() if self.results.get_size(name) > 1}
        notes = [f"Held at {format_position(self.sample, fixed_rows)}."] if fixed_rows else []
        if use_all_rows:
            subset = self.results.select_rows(
                {
                    name: self.results.dataset.indexes[name].get_indexer_for(
                        [self.sample.dataset[name].values[row]]
                    )[0]
                    for name, row in rows.items()
                }
            )
            return View(
                subset, xr.DataArray(), " ".join([*self._describe_scalar_coordinates(), *notes])
            )
        subset, downsampling_notes = self._downsample_rows(
            self.sample.last().select_rows(rows), {axis: max_rows}
        )
        return View(
            subset,
            read_finite_values(subset, self.measure),
            " ".join([*self._describe_scalar_coordinates(), *notes, *downsampling_notes]),
        )

    def _describe_scalar_coordinates(self) -> list[str]:
        """Returns a note on the coordinates that --at or the job restricts to one value."""
        assignments = [
            f"{name} = {label}"
            for name, label in find_scalar_coordinates(self.results, self.measure)
        ]
        return [f"Only {', '.join(assignments)}."] if assignments else []

    def _downsample_rows(
        self, subset: ResultsView, max_rows: Mapping[str, int]
    ) -> tuple[ResultsView, list[str]]:
        subset = subset.select_rows(
            {
                name: slice(count)
                if has_uniform_prefix(subset, name)
                else select_evenly(np.arange(subset.get_size(name)), count)
                for name, count in max_rows.items()
                if name
            }
        )
        downsampled = [
            str(name)
            for name in subset.get_layout(self.measure).dims
            if subset.get_size(str(name)) < self.results.get_size(str(name))
        ]
        notes = [
            f"It uses {subset.get_size(name)} of the {self.results.get_size(name)} "
            f"values of {name}."
            for name in downsampled
        ]
        if np.isinf(subset.dataset[self.measure].values).any():
            notes.append("An infinite value counts as missing.")
        return subset, notes


def _find_argmax(array: xr.DataArray) -> dict[str, int]:
    """Returns the index of the maximum of `array` along each dimension."""
    return dict(
        zip(map(str, array.dims), map(int, np.unravel_index(array.values.argmax(), array.shape)))
    )


def find_scalar_coordinates(results: ResultsView, measure: str) -> list[tuple[str, str]]:
    """Returns the name and label of each coordinate of `measure` that has one value."""
    coordinates = results.dataset[measure].coords
    row_parameters = {
        name
        for coordinate in coordinates.values()
        for name in str(coordinate.attrs.get("parameters", "")).split()
    }
    return [
        (str(name), format_value(coordinate.values.ravel()[0]))
        for name, coordinate in coordinates.items()
        if coordinate.size == 1
        and name not in (*row_parameters, "seed", f"last_{results.step_name}")
    ]


def join_names(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def is_design(results: ResultsView, axis: str) -> bool:
    return results.get_axis_kind(axis) not in ("values", "cases")


def clamp_to_recorded_steps(results: ResultsView) -> ResultsView:
    """Clamps each series' final step to its last recorded one. Returns `results` if unchanged."""
    if results.step_name not in results.dataset.dims or not any(
        results.is_series(name) and "last_value" not in results.dataset[name].attrs
        for name in results.measures
    ):
        return results
    steps = results.dataset[results.step_name].values
    last_steps = results.dataset[f"last_{results.step_name}"]
    if np.isin(last_steps, steps).all():
        return results
    recorded = steps[np.maximum(np.searchsorted(steps, last_steps.values, side="right") - 1, 0)]
    return replace(
        results,
        dataset=results.dataset.assign_coords({last_steps.name: (last_steps.dims, recorded)}),
    )
