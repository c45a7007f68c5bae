"""Opens and validates a results file."""

import os
import warnings
from pathlib import Path
from typing import Any, cast

import numpy as np
import xarray as xr

from ..errors import ResultsError, StudyWarning
from .blocks import BLOCK_VALUES, iterate_blocks
from .log import describe_mismatches
from .results_view import SEARCH_INDEX, ViewT
from .run_status import UNREQUESTED

MAX_FORMAT_VERSION = 2


def open_view(view_type: type[ViewT], path: str | os.PathLike[str]) -> ViewT:
    """Opens `path` as a `view_type`. Raises ResultsError unless it is a valid results file."""
    file = Path(path)
    if not file.is_file():
        raise ResultsError(f"{file}: no such file")
    # Pass a file object. With a path, HDF5 would lock the file, which some file systems do not
    # support, and would return stale values from the cache of an earlier handle in this process.
    handle = file.open("rb", buffering=0)
    try:
        dataset = xr.open_dataset(
            cast(Any, handle),
            engine="h5netcdf",
            cache=False,
            decode_times=False,
            decode_timedelta=False,
        )
    except (OSError, ValueError, KeyError) as error:
        handle.close()
        cause = str(error).strip().splitlines()[0]
        raise ResultsError(f"{file}: not a readable lexsweep results file ({cause})") from error
    results = view_type(file, dataset, handle, file_dataset=dataset)
    if error_message := _find_format_error(dataset):
        with results:
            raise ResultsError(f"{file}: {error_message}")
    if mismatches := describe_mismatches(results):
        warnings.warn(f"{file}: {mismatches}", StudyWarning, stacklevel=3)
    if "lexsweep_precision" in dataset.attrs:
        return _drop_unrequested_rows(results, "seed")
    if "lexsweep_search" not in dataset.attrs:
        return results
    *axes, evaluation_axis = results.axes
    shape = [results.get_size(axis) for axis in axes]
    dataset[SEARCH_INDEX] = (axes, np.arange(np.prod(shape, dtype=int)).reshape(shape))
    return _drop_unrequested_rows(results, evaluation_axis)


def _drop_unrequested_rows(results: ViewT, dimension: str) -> ViewT:
    """Removes the trailing rows of `dimension` in which an adaptive study requested no run."""
    status = results.dataset["status"].variable
    other_dimensions = [name for name in status.dims if name != dimension]
    is_requested = np.zeros(results.get_size(dimension), dtype=bool)
    for block in iterate_blocks(status.sizes, BLOCK_VALUES):
        is_requested[block[dimension]] |= (
            (status.isel(block) != UNREQUESTED).any(other_dimensions).values
        )
    return results.select_rows({dimension: slice(np.flatnonzero(is_requested).max(initial=0) + 1)})


def _find_format_error(dataset: xr.Dataset) -> str | None:
    """Returns the reason why `dataset` is not a usable results file, or None."""
    if "lexsweep_format" not in dataset.attrs or "status" not in dataset:
        return "not a lexsweep results file"
    if (version := dataset.attrs["lexsweep_format"]) > MAX_FORMAT_VERSION:
        return f"has results format {version}, and this package reads up to {MAX_FORMAT_VERSION}"
    if "shard" in dataset.attrs:
        return f"is shard {dataset.attrs['shard']}; join the shards with `lexsweep merge` first"
    status = dataset["status"].variable
    for block in iterate_blocks(status.sizes, BLOCK_VALUES):
        codes = status.isel(block).values
        if (invalid := codes[(codes < 0) | (codes > UNREQUESTED)]).size:
            return f"is damaged: a run has the invalid status {invalid[0]}. Run its job again"
    return None
