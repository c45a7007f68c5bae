"""Loads a measure for plotting, and downsamples it if it is large."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .labels import format_row_labels
from .results_view import ResultsView

MAX_VALUES = 3_000_000
# The size of each of these dimensions is divided by its weight when the longest one is selected.
SEED_WEIGHT, STEP_WEIGHT = 6, 12


def load_sample(results: ResultsView, measure: str) -> ResultsView:
    """Loads `measure`, halving its longest dimension until it has at most MAX_VALUES values."""
    results = disambiguate_case_names(results)
    stored, step = results.dataset[measure], results.step_name
    sizes = {str(name): size for name, size in stored.sizes.items()}
    sample_sizes = dict(sizes)
    if results.is_last_step_only and step in sample_sizes:
        sample_sizes[step] = 1
    size_weights = {"seed": SEED_WEIGHT, step: STEP_WEIGHT}
    while math.prod(sample_sizes.values()) > MAX_VALUES:
        longest_dimension = max(
            sample_sizes, key=lambda name: sample_sizes[name] / size_weights.get(name, 1)
        )
        sample_sizes[longest_dimension] = math.ceil(sample_sizes[longest_dimension] / 2)
    rows: dict[str, slice | NDArray[np.intp]] = {}
    for name, count in sample_sizes.items():
        if name == step and count < sizes[name]:
            is_last_step = np.isin(stored[step].values, results.dataset[f"last_{step}"].values)
            rows[name] = np.union1d(
                select_evenly(np.arange(sizes[name]), count), np.flatnonzero(is_last_step)
            )
        elif count < sizes[name]:
            stride = 1 if has_uniform_prefix(results, name) else math.ceil(sizes[name] / count)
            rows[name] = slice(count) if stride == 1 else slice(0, sizes[name], stride)
    last_step_arrays = [
        stored.attrs[key] for key in ("last_value", "last_step") if key in stored.attrs
    ]
    # Read status first: the runner writes it last, so a run marked done has all its values.
    subset = results.dataset[["status", measure, *last_step_arrays]].isel(rows)
    subset["status"].load()
    return replace(results, dataset=subset.load())


def has_uniform_prefix(results: ResultsView, dimension: str) -> bool:
    """Whether a prefix of `dimension` is a uniform sample. A strided Sobol sequence is not."""
    return dimension == "seed" or results.get_axis_kind(dimension) in ("sobol", "saltelli")


def disambiguate_case_names(results: ResultsView) -> ResultsView:
    """Replaces case names with unique labels, so that rows stay identifiable after downsampling."""
    names = {
        axis: results.dataset[axis]
        .variable.to_base_variable()
        .copy(data=format_row_labels(results, axis))
        for axis in results.axes
        if results.get_axis_kind(axis) == "cases"
    }
    return replace(results, dataset=results.dataset.assign_coords(names))


def select_evenly(rows: NDArray[np.intp], count: int) -> NDArray[np.intp]:
    """Returns up to `count` evenly spaced elements of `rows`, including the first and last."""
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), count)).round().astype(int)]
