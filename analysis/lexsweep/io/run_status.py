"""The codes in a results file's `status` array."""

from typing import Any

import xarray as xr

PENDING, DONE, FAILED, PARTIAL, UNREQUESTED = range(5)


def has_values(status: Any) -> Any:
    """Whether a run is DONE or PARTIAL. A partial run lacks only measures added after it ran."""
    return (status == DONE) | (status == PARTIAL)


def get_status(values: xr.DataArray) -> xr.Variable:
    """Returns the run status of each element. Without a `status` coordinate, all are DONE."""
    status = values["status"].variable if "status" in values.coords else xr.Variable((), DONE)
    return status.to_base_variable().set_dims(dict(values.sizes))


def drop_status(values: xr.DataArray) -> xr.DataArray:
    return values.drop_vars("status", errors="ignore")
