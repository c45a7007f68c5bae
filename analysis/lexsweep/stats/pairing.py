"""Combines points seed by seed, since a sweep is a block design with the seed as the block.

Each result has values only for the seeds common to all its points. It is annotated with the
interval rule and the run status that summarize_values needs.
"""

import warnings
from collections.abc import Sequence

import numpy as np
import xarray as xr

from ..io.interval_rule import IntervalRule
from ..io.run_status import DONE, FAILED, PENDING, drop_status, get_status, has_values


def subtract_by_seed(first: xr.DataArray, second: xr.DataArray) -> xr.DataArray:
    """Returns `first` minus `second`. Their common dimensions must have equal labels."""
    rule = IntervalRule.from_attributes(first.attrs).derive_for_difference(
        np.concatenate([first.values.ravel(), second.values.ravel()])
    )
    first_status, second_status = get_status(first), get_status(second)
    return _attach_metadata(
        drop_status(first) - drop_status(second),
        rule,
        (first_status == FAILED) | (second_status == FAILED),
        has_values(first_status) & has_values(second_status),
    )


def average_by_seed(values: xr.DataArray, dimensions: Sequence[str]) -> xr.DataArray:
    """Returns each seed's mean over `dimensions`, excluding points without any value."""
    status = get_status(values)
    is_empty = values.variable.isnull().all("seed")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # Raised for seeds without values.
        means = keep_common_seeds(values, dimensions).mean(dimensions)
    return _attach_metadata(
        means,
        IntervalRule.from_attributes(values.attrs).derive_for_average(values.values),
        (status == FAILED).any(dimensions),
        (has_values(status) | is_empty).all(dimensions) & has_values(status).any(dimensions),
    )


def keep_common_seeds(values: xr.DataArray, dimensions: Sequence[str]) -> xr.DataArray:
    """Sets a seed to NaN if it is missing at any non-empty point along `dimensions`."""
    is_missing = drop_status(values).isnull()
    return drop_status(values).where(~(is_missing & ~is_missing.all("seed")).any(dimensions))


def _attach_metadata(
    values: xr.DataArray, rule: IntervalRule, has_failed: xr.Variable, is_finished: xr.Variable
) -> xr.DataArray:
    status = xr.where(has_failed, FAILED, xr.where(is_finished, DONE, PENDING))
    annotated = values.assign_coords(status=status.astype(np.int8))
    annotated.attrs = rule.to_attributes()
    return annotated
