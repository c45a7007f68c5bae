"""Statistics over seeds, with the definitions that `lexsweep summary` uses."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike
from scipy.cluster.vq import kmeans2

from ..errors import ResultsError
from ..io.blocks import BLOCK_VALUES, iterate_blocks
from ..io.interval_rule import Floats, IntervalRule
from ..io.results_view import ResultsView, get_parameter_names
from ..io.run_status import FAILED, drop_status, get_status, has_values
from .intervals import CONFIDENCE, compute_interval, compute_mean
from .pairing import subtract_by_seed

# Two clusters count as two outcomes if their separation, in pooled standard deviations, exceeds
# that of the halves of a uniform distribution (3.5; 2.7 for a normal one) plus a sampling margin
# proportional to 1 / sqrt(seed count).
OUTCOME_SEPARATION, SAMPLING_MARGIN = 3.5, 11
MIN_OUTCOME_SEEDS = 3
MIN_OUTCOME_PROPORTION = 0.05


@dataclass(frozen=True)
class Summary:
    """One array per statistic, over every dimension but `seed`. NaN where undefined.

    `n`, `missing` and `failed` count the runs that have a value, that finished without one, and
    that failed.
    """

    n: xr.DataArray
    mean: xr.DataArray
    sd: xr.DataArray
    ci_low: xr.DataArray
    ci_high: xr.DataArray
    q1: xr.DataArray
    median: xr.DataArray
    q3: xr.DataArray
    missing: xr.DataArray
    failed: xr.DataArray

    def to_dataframe(self) -> Any:
        """Returns a row per point and step: the statistics, then case and design parameters."""
        statistics = {
            field.name: getattr(self, field.name).values.ravel() for field in fields(self)
        }

        def get_column_name(name: object) -> str:
            return f"{name}_value" if name in statistics else str(name)

        coordinates = [self.n[dimension] for dimension in self.n.dims]
        parameters = {
            get_column_name(name): self.n[name].variable.set_dims(self.n.sizes).values.ravel()
            for axis in coordinates
            for name in get_parameter_names(axis)
            if name in self.n.coords
        }
        names = [get_column_name(dimension) for dimension in self.n.dims]
        index = (
            pd.MultiIndex.from_product(
                [coordinate.values for coordinate in coordinates], names=names
            )
            if coordinates
            else None
        )
        return pd.DataFrame(statistics | parameters, index=index)

    def __repr__(self) -> str:
        # The default repr of pandas omits the middle columns, which contain the interval.
        return self.to_dataframe().to_string(max_rows=pd.get_option("display.max_rows"))


def summarize(results: ResultsView, measure: str, *, skip_failed: bool = False) -> Summary:
    """Summarizes `measure` over the finished seeds, reading one block of points at a time.

    A point with a failed run has only its counts, unless `skip_failed` is true.
    """
    layout = _drop_seed_dimension(results.get_layout(measure))
    table = np.empty((len(fields(Summary)), *layout.shape))
    for block in iterate_blocks(layout.sizes, BLOCK_VALUES // results.get_size("seed")):
        values = results.select_rows(block).values(measure)
        table[(slice(None), *block.values())] = _compute_statistics(values, CONFIDENCE, skip_failed)
    return _build_summary(table, layout)


def summarize_values(
    values: xr.DataArray, confidence: float = CONFIDENCE, *, skip_failed: bool = False
) -> Summary:
    """Summarizes `values` over its `seed` dimension. NaN is a missing value.

    The measure type and run status that Results.values attaches to an array are used if present.
    """
    return _build_summary(
        _compute_statistics(values, confidence, skip_failed), _drop_seed_dimension(values)
    )


def compare(
    results: ResultsView,
    measure: str,
    first: Mapping[str, object],
    second: Mapping[str, object],
    *,
    skip_failed: bool = False,
) -> Summary:
    """Summarizes the paired difference `first` minus `second`, over seeds finished at both."""
    first_values, second_values = (results.at(**point).values(measure) for point in (first, second))
    try:
        first_values, second_values = xr.align(first_values, second_values, join="exact")
    except ValueError as error:
        raise ResultsError(f"{first} and {second} do not select matching points") from error
    return summarize_values(subtract_by_seed(first_values, second_values), skip_failed=skip_failed)


def two_outcomes(values: ArrayLike) -> tuple[Floats, Floats] | None:
    """Returns the low and high cluster of `values` if they are well separated, else None."""
    finite = np.asarray(values, dtype=float).ravel()
    finite = finite[np.isfinite(finite)]
    min_cluster_size = max(MIN_OUTCOME_SEEDS, MIN_OUTCOME_PROPORTION * finite.size)
    if finite.size < 2 * min_cluster_size or np.isclose(
        finite.min(), finite.max(), rtol=1e-6, atol=1e-12
    ):
        return None
    _, group = kmeans2(finite, np.array([finite.min(), finite.max()]), minit="matrix")
    low, high = finite[group == 0], finite[group == 1]
    if min(low.size, high.size) < min_cluster_size:
        return None
    pooled_sd = np.sqrt((low.var(ddof=1) + high.var(ddof=1)) / 2)
    separation = OUTCOME_SEPARATION + SAMPLING_MARGIN / np.sqrt(finite.size)
    return (low, high) if high.mean() - low.mean() > separation * pooled_sd else None


def _flatten_points(array: xr.Variable) -> Any:
    """Reshapes `array` to a row per seed and a column per cell of the other dimensions."""
    by_seed = array.transpose("seed", ...).values if "seed" in array.dims else array.values[None]
    return by_seed.reshape(len(by_seed), -1)


def _drop_seed_dimension(values: xr.DataArray) -> xr.DataArray:
    values = drop_status(values)
    return values.isel(seed=0, drop=True) if "seed" in values.dims else values


def _build_summary(table: Floats, layout: xr.DataArray) -> Summary:
    template = xr.DataArray(table[0], layout.coords, layout.dims)
    n, *statistics, missing, failed = (template.copy(deep=False, data=row) for row in table)
    return Summary(*[n.astype(int), *statistics, missing.astype(int), failed.astype(int)])


def _compute_statistics(array: xr.DataArray, confidence: float, skip_failed: bool) -> Floats:
    """Returns the fields of Summary, stacked along a first dimension that replaces `seed`."""
    values = np.asarray(_flatten_points(array.variable), dtype=float)
    is_missing = np.isnan(values)
    counts = len(values) - np.count_nonzero(is_missing, axis=0)
    table = np.full((len(fields(Summary)), counts.size), np.nan)
    table[0], table[-2], table[-1] = counts, len(values) - counts, 0
    if "status" in array.coords:
        status = _flatten_points(get_status(array))
        table[-2] = np.count_nonzero(is_missing & has_values(status), axis=0)
        table[-1] = np.count_nonzero(status == FAILED, axis=0)
    has_statistics = (counts > 0) & ((table[-1] == 0) | skip_failed)
    # Sorting puts NaN last, so points with equal counts can be processed as one dense array.
    sorted_values = np.sort(values, axis=0)
    rule = IntervalRule.from_attributes(array.attrs).resolve_for_values(array.values)
    for n in np.unique(counts[has_statistics]):
        columns = has_statistics & (counts == n)
        table[1:-2, columns] = _compute_dense_statistics(
            sorted_values[:n, columns], rule, confidence
        )
    return table.reshape(len(table), *_drop_seed_dimension(array).shape)


def _compute_dense_statistics(
    values: Floats, rule: IntervalRule, confidence: float
) -> list[Floats]:
    with warnings.catch_warnings():
        # The standard deviation of one seed is correctly NaN.
        warnings.simplefilter("ignore", RuntimeWarning)
        return [
            compute_mean(values),
            values.std(axis=0, ddof=1),
            *compute_interval(values, rule, confidence),
            *np.quantile(values, [0.25, 0.5, 0.75], axis=0),
        ]
