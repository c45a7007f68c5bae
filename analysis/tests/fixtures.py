"""Writes synthetic results files in the program's layout."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import xarray as xr
from scipy.stats import qmc


def write_results(
    path: Path,
    axes: Mapping[str, Any],
    measures: Mapping[str, Any],
    *,
    status: Any = 1,
    steps: Sequence[int] = (),
    last: Any = None,
    coordinates: Mapping[str, Any] | None = None,
    log: Sequence[Any] = (),
    step_name: str = "generation",
    **attributes: Any,
) -> Path:
    """Writes `measures`, each an array over seed, `axes` and, for a series, `steps`."""
    dimensions = ["seed", *axes]
    shape = np.shape(next(iter(measures.values())))[: len(dimensions)]
    dataset = xr.Dataset(
        {
            name: ([*dimensions, step_name][: np.ndim(values)], np.asarray(values, dtype=float))
            for name, values in measures.items()
        },
        coords={"seed": np.arange(101, 101 + shape[0]), **axes, **(coordinates or {})},
        attrs={
            "lexsweep_format": 1,
            "model": "synthetic",
            "measures": " ".join(measures),
            "step_name": step_name,
            "parameters": '{"games": 7}',
            "job": "model: synthetic",
            **attributes,
        },
    )
    dataset["status"] = (dimensions, np.broadcast_to(status, shape).astype(np.int8))
    if steps:
        dataset.coords[step_name] = list(steps)
        dataset.coords[f"last_{step_name}"] = steps[-1] if last is None else last
    dataset.to_netcdf(path, engine="h5netcdf")
    _add_log(path, log)
    return path


def _add_log(path: Path, entries: Sequence[Any]) -> None:
    text = "".join(
        (entry if isinstance(entry, str) else json.dumps(entry)) + "\n" for entry in entries
    )
    with h5py.File(path, "a") as file:
        file["lexsweep_log"] = np.frombuffer(text.encode() + bytes(64), dtype=np.uint8)
        file["lexsweep_log"].make_scale("This is a netCDF dimension but not a netCDF variable.")


def write_ishigami(path: Path, block_count: int, status: Any = 1) -> Path:
    """Writes a Saltelli design of the Ishigami function, with two seeds whose noise cancels."""
    unit = qmc.Sobol(6, seed=1).random_base2(block_count.bit_length())[:block_count]
    a, b = np.split((2 * unit - 1) * np.pi, 2, axis=1)
    rows = [a, b, *(np.where(np.arange(3) == column, b, a) for column in range(3))]
    x, y, z = np.stack(rows, axis=1).reshape(-1, 3).T
    value = np.sin(x) + 7 * np.sin(y) ** 2 + 0.1 * z**4 * np.sin(x)
    design = ("design", np.arange(x.size), {"kind": "saltelli", "parameters": "x y z"})
    return write_results(
        path,
        {"design": design},
        {"score": [value + 5, value - 5]},
        status=status,
        coordinates={"x": ("design", x), "y": ("design", y), "z": ("design", z)},
    )
