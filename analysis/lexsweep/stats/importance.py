"""Estimates the proportion of a measure's variance that each axis explains."""

import warnings
from typing import Any

import numpy as np
import xarray as xr

from ..io.downsampling import load_sample
from ..io.results_view import ResultsView
from ..io.run_status import FAILED, drop_status, get_status
from .pairing import keep_common_seeds

DESIGN_BINS = 10


def axis_importance(
    results: ResultsView, measure: str, *, skip_failed: bool = False
) -> dict[str, float]:
    """Returns each axis's proportion of the variance of the final values, descending, then `seed`.

    An axis's proportion includes its interactions, so the sum can exceed 1. It is the variance of
    the points' means along that axis, estimated from differences paired by seed. A design's
    parameters also get their first-order proportions. Points with a failed run are excluded, unless
    `skip_failed` is true. The result is empty if `measure` is constant.
    """
    measure = results.resolve_measure(measure)
    return compute_variance_proportions(load_sample(results.last(), measure), measure, skip_failed)


def compute_variance_proportions(
    sample: ResultsView, measure: str, skip_failed: bool
) -> dict[str, float]:
    """Computes the result of axis_importance from a `sample` that is already loaded."""
    values = read_finite_values(sample.last(), measure)
    is_usable = (get_status(values) != FAILED).all("seed") | skip_failed
    values = drop_status(values).where(is_usable)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # Raised for points without values.
        # Points have equal weight, regardless of their seed counts.
        means, within_variance = values.mean("seed"), _compute_nan_mean(values.var("seed"))
        total_variance = (
            _compute_nan_mean(means.var(sample.axes)) + within_variance
            if sample.axes
            else within_variance
        )
        if not total_variance > 1e-24 * _compute_nan_mean(values**2):
            return {}
        proportions = {}
        for axis in (name for name in sample.axes if sample.get_size(name) > 1):
            proportions[axis] = _estimate_axis_variance(values, axis) / total_variance
            if sample.get_axis_kind(axis) not in ("values", "cases"):
                axis_means = means.mean([name for name in sample.axes if name != axis])
                proportions |= {
                    name: _estimate_explained_variance(axis_means, name, axis) / total_variance
                    for name in sample.get_axis_parameters(axis)
                }
        sorted_names = sorted(proportions, key=proportions.__getitem__, reverse=True)
        proportions["seed"] = _compute_nan_mean(values.var("seed", ddof=1)) / total_variance
    return {
        name: min(max(proportions[name], 0), 1)
        for name in sorted_names + ["seed"] * (sample.get_size("seed") > 1)
    }


def _estimate_axis_variance(values: xr.DataArray, axis: str) -> float:
    """Estimates the variance of the true means along `axis`, averaged over other dimensions."""
    paired = keep_common_seeds(values, [axis])
    # Fall back to unpaired values where fewer than two seeds are common to all points.
    paired = paired.where(paired.count("seed").max(axis) > 1, values)
    effects = paired - paired.mean(axis)
    sampling_variance = (effects.var("seed", ddof=1) / effects.count("seed")).fillna(0)
    squares = effects.mean("seed") ** 2 - sampling_variance
    # Exclude points without a mean, and extrapolate from the others to the full axis.
    point_count, axis_size = squares.count(axis), values.sizes[axis]
    return _compute_nan_mean(
        squares.sum(axis) / (point_count - 1).where(point_count > 1) * (axis_size - 1) / axis_size
    )


def read_finite_values(results: ResultsView, measure: str) -> xr.DataArray:
    """Reads `measure` with a `seed` dimension, and replaces infinite values with NaN."""
    values = results.values(measure)
    values = values if "seed" in values.dims else values.expand_dims("seed")
    return values.copy(data=np.where(np.isfinite(values.values), values.values, np.nan))


def _compute_nan_mean(array: Any) -> float:
    return float(np.nan_to_num(np.nanmean(array.values)))


def _estimate_explained_variance(means: xr.DataArray, parameter: str, axis: str) -> float:
    """Returns the variance of `means` between bins of `parameter`, corrected for sampling bias."""
    _, ranks = np.unique(means[parameter].values, return_inverse=True)
    bin_count = min(DESIGN_BINS, max(2, len(ranks) // 4))
    groups = means.groupby(
        xr.DataArray(ranks * bin_count // (ranks.max() + 1), dims=axis, name="bin")
    )
    bin_means, count = groups.sum() / groups.count(), groups.count()
    between_variance = ((bin_means - means.mean(axis)) ** 2 * count).sum("bin") / count.sum("bin")
    residual_variance = (means.var(axis) - between_variance) / (
        count.sum("bin") - count.sizes["bin"]
    )
    return _compute_nan_mean(
        between_variance
        - (count.sizes["bin"] - 1) * residual_variance.where(np.isfinite(residual_variance), 0)
    )
