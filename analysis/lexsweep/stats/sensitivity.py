"""First-order and total Sobol indices from a Saltelli design."""

from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from scipy import stats

from ..errors import ResultsError
from ..io.blocks import BLOCK_VALUES
from ..io.interval_rule import Floats
from ..io.results_view import ResultsView
from ..io.run_status import FAILED, UNREQUESTED, has_values
from .intervals import CONFIDENCE
from .summary import summarize

RESAMPLE_COUNT = 999
MIN_BLOCKS = 4


def sensitivity_indices(results: ResultsView, measure: str) -> xr.Dataset:
    """Returns Sobol indices of the final mean of `measure`, with 95% block-bootstrap intervals.

    The only axis of `results` must be the Saltelli design. The dataset has `estimate`, `ci_low` and
    `ci_high` over `order` (first, total) and `parameter`. Blocks with a pending run are excluded,
    and counted in its attributes. Raises ResultsError if a run failed or has no value.
    """
    if [results.get_axis_kind(axis) for axis in results.axes] != ["saltelli"]:
        raise ResultsError(
            "sensitivity indices need a Saltelli design, and one value selected on "
            "every other axis"
        )
    parameters = results.get_axis_parameters(results.axes[0])
    outputs = _read_finished_blocks(results, measure, len(parameters) + 2)
    block_count = results.get_size(results.axes[0]) // (len(parameters) + 2)
    interval = bootstrap_indices(outputs)
    dimensions = ("order", "parameter")
    return xr.Dataset(
        {
            "estimate": (dimensions, compute_sobol_indices(outputs[:, np.newaxis])[..., 0]),
            "ci_low": (dimensions, interval.low),
            "ci_high": (dimensions, interval.high),
        },
        coords={"order": ["first", "total"], "parameter": parameters},
        attrs={"blocks": outputs.shape[-1], "unfinished_blocks": block_count - outputs.shape[-1]},
    )


def compute_sobol_indices(outputs: Floats) -> Floats:
    """Computes Sobol indices with the estimators of Saltelli et al. 2010.

    `outputs` has the shape (row in block, resample, block), and the result (order, parameter,
    resample).
    """
    centred = outputs - outputs[:2].mean(axis=(0, -1), keepdims=True)
    a, b, mixed = centred[0], centred[1], centred[2:]
    variance = centred[:2].var(axis=(0, -1))
    partial_variances = np.array(
        [(b * (mixed - a)).mean(axis=-1), ((a - mixed) ** 2).mean(axis=-1) / 2]
    )
    return np.asarray(
        np.divide(
            partial_variances, variance, out=np.zeros_like(partial_variances), where=variance > 0
        )
    )


def _read_finished_blocks(results: ResultsView, measure: str, block_size: int) -> Floats:
    """Returns means with the shape (row in block, block), for blocks with equal seed counts."""
    design = results.axes[0]
    if not _are_complete_blocks(results.dataset[design].values, block_size):
        raise ResultsError("sensitivity indices need complete blocks of the design, in order")
    status = results.dataset["status"].variable.compute()
    if "seed" in status.dims:
        # If seed counts differ between points, use only the seeds requested at all of them.
        is_requested = status != UNREQUESTED
        common_seeds = np.flatnonzero((is_requested | ~is_requested.any("seed")).all(design))
        if 0 < len(common_seeds) < status.sizes["seed"]:
            results, status = results.select_rows({"seed": common_seeds}), status.isel(
                seed=common_seeds
            )
    summary = summarize(results.last(), measure)
    other_dimensions = [name for name in status.dims if name != design]
    attempted_counts, value_counts, means = (
        array.values.reshape(-1, block_size).T
        for array in (
            (has_values(status) | (status == FAILED)).sum(other_dimensions),
            summary.n,
            summary.mean,
        )
    )
    # Pending runs are missing at random. Missing values depend on the parameters, so excluding them
    # would bias the indices.
    is_missing = (value_counts < attempted_counts) | ((value_counts > 0) & ~np.isfinite(means))
    if invalid_block_count := np.count_nonzero(is_missing.any(axis=0)):
        raise ResultsError(
            f"in {invalid_block_count} of the design's {means.shape[1]} blocks, a run failed or "
            f"has no finite {measure}, so indices would describe only part of it. "
            "Give every run a value, or narrow the design"
        )
    outputs: Floats = means[
        :, (value_counts == value_counts[0]).all(axis=0) & (value_counts[0] > 0)
    ]
    if outputs.shape[1] < MIN_BLOCKS:
        raise ResultsError(
            f"sensitivity indices need {MIN_BLOCKS} finished blocks of the "
            f"design, and {measure} has {outputs.shape[1]}"
        )
    if np.ptp(outputs) == 0:
        raise ResultsError(f"{measure} is the same at every point, so it has no indices")
    return outputs


def _are_complete_blocks(rows: NDArray[np.int64], block_size: int) -> bool:
    block_starts = rows[::block_size] // block_size * block_size
    return np.array_equal(rows, np.add.outer(block_starts, np.arange(block_size)).ravel())


def bootstrap_indices(outputs: Floats) -> Any:
    """Returns `low` and `high` by order and parameter. `outputs` is (row in block, block)."""

    def compute_resampled_indices(resampled_blocks: Any, axis: int) -> Floats:
        indices = compute_sobol_indices(outputs[:, np.atleast_2d(resampled_blocks)])
        return indices if resampled_blocks.ndim > 1 else indices[..., 0]

    return stats.bootstrap(
        (np.arange(outputs.shape[1]),),
        compute_resampled_indices,
        vectorized=True,
        method="percentile",
        n_resamples=RESAMPLE_COUNT,
        batch=max(1, BLOCK_VALUES // outputs.size),
        confidence_level=CONFIDENCE,
        random_state=np.random.default_rng(0),
    ).confidence_interval
