"""Reads the recorded time and memory of each point."""

from __future__ import annotations

from typing import Any

from .program_tables import read_program_table
from .results_view import ResultsView

COST_COLUMNS = ("runs", "mean_seconds", "max_seconds", "peak_memory_mb")


def read_cost_table(results: ResultsView) -> Any:
    """Returns the table of `lexsweep status --costs`, at the points in `results`."""
    return read_program_table(results, ["status", "--costs"], (), COST_COLUMNS)
