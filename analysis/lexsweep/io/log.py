"""Reads the log in a results file: attempts, environments, mismatches and failures."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

import h5py
import numpy as np

from .results_view import ResultsView
from .run_status import FAILED


@dataclass(frozen=True)
class Failure:
    position: dict[str, int]  # The run's index along each dimension.
    message: str


def read_attempts(results: ResultsView) -> list[dict[str, Any]]:
    return _read_entries(results, "attempt")


def read_environments(results: ResultsView) -> list[dict[str, Any]]:
    """Returns entries with the interpreter and package `versions`, and the time `first_used`."""
    return _read_entries(results, "environment")


def describe_mismatches(results: ResultsView) -> str:
    """Returns a warning if the log records a failed repeatability check, else an empty string."""
    mismatches = _read_entries(results, "mismatch")
    if not mismatches:
        return ""
    measures = ", ".join(dict.fromkeys(str(entry.get("measure")) for entry in mismatches))
    return (
        f"Not repeatable: {measures} changed when a fresh process repeated the run at "
        f"{mismatches[0].get('run')}, so the stored values depend on more than the seed and "
        "the parameters. `lexsweep status` says what to do."
    )


def read_failures(full_results: ResultsView) -> list[Failure]:
    """Returns the latest message of each logged run whose status is still FAILED.

    `full_results` must have no selection applied. The log has only a sample of the failures.
    """
    status = full_results.dataset["status"]
    messages = {
        entry.get("cell"): entry.get("message", "")
        for entry in _read_entries(full_results, "failure")
    }
    with h5py.File(full_results.file, "r") as file:
        # The view of an adaptive study has only a prefix of the stored grid.
        shape = file["status"].shape
    failed_runs = []
    for cell, message in messages.items():
        if isinstance(cell, int) and 0 <= cell < np.prod(shape):
            position = {
                str(name): int(row) for name, row in zip(status.dims, np.unravel_index(cell, shape))
            }
            if (
                all(row < status.sizes[name] for name, row in position.items())
                and status.isel(position).values == FAILED
            ):
                failed_runs.append(Failure(position, str(message)))
    return failed_runs


def _read_entries(results: ResultsView, kind: str) -> list[dict[str, Any]]:
    with h5py.File(results.file, "r") as file:
        log = file["lexsweep_log"][...].tobytes() if "lexsweep_log" in file else b""
    entries = []
    for line in log.replace(b"\0", b"\n").split(b"\n"):
        if not line:
            continue
        try:
            entries.append(dict(json.loads(line.decode(errors="replace"))[kind]))
        except (ValueError, KeyError, TypeError):
            continue  # A different entry type, or a line truncated by a killed writer.
    return entries
