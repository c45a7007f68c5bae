"""Reads the goals and answers of the searches in a results file."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from typing import Any

import h5py
import numpy as np
import xarray as xr

from ..errors import ResultsError
from .program_tables import read_program_table
from .results_view import SEARCH_INDEX, ResultsView, ViewT
from .run_status import UNREQUESTED

EVALUATION = "evaluation"


@dataclass(frozen=True)
class Goal:
    verb: str  # minimize, maximize or solve
    measure: str
    target: float


def get_goal(results: ResultsView) -> Goal | None:
    """Returns the search's goal, or None unless `results` is a search with an evaluation axis."""
    if "lexsweep_search" not in results.dataset.attrs or EVALUATION not in results.axes:
        return None
    verb, measure, target = str(results.dataset.attrs["lexsweep_search"]).split()
    return Goal(verb, measure, float(target))


def read_best_table(results: ResultsView) -> Any:
    """Returns the table of `lexsweep best`, filtered to the points in `results`."""
    return read_program_table(results, ["best"], ["note"], ["evaluations"])


def _read_records(results: ResultsView) -> list[dict[str, Any]] | None:
    """Returns each point's stored answer in a flat list, or None if the file stores no answers."""
    with h5py.File(results.file, "r") as file:
        if "lexsweep_answers" not in file:
            return None
        search_count = np.prod(file["status"].shape[1:-1], dtype=int)
        records = file["lexsweep_answers"]
        size = records.size // search_count
        return [
            _parse_record(records[index * size : (index + 1) * size].tobytes())
            for index in results.dataset[SEARCH_INDEX].values.flat
        ]


def _parse_record(record: bytes) -> dict[str, Any]:
    try:
        return dict(json.loads(record.rstrip(b"\0")))
    except ValueError:
        return {}  # The record is empty, or was partly written by a killed process.


def read_thresholds(results: ResultsView) -> xr.Dataset | None:
    """Returns `estimate`, `ci_low` and `ci_high` per point of a `solve`; NaN without an answer."""
    if (records := _read_records(results)) is None:
        return None
    table = np.array(
        [
            [*record["values"].values(), *record["interval"]]
            if "interval" in record
            else [np.nan] * 3
            for record in records
        ]
    )
    names = dict.fromkeys(name for record in records for name in record.get("values", ()))
    points = results.dataset[SEARCH_INDEX]
    return xr.Dataset(
        {
            name: points.copy(data=column.reshape(points.shape))
            for name, column in zip(("estimate", "ci_low", "ci_high"), table.T)
        },
        attrs={"parameter": " or ".join(names) or "parameter"},
    )


def count_unconverged_fits(results: ResultsView) -> int:
    """Counts the searches that reached their evaluation limit before their restarts agreed."""
    return sum(not record.get("is_converged", True) for record in _read_records(results) or ())


def compute_answer_mask(results: ResultsView) -> Any:
    """Returns a mask over points and evaluations, true where any run has an answer seed.

    It is false at a point whose answer record has no `check_row`.
    """
    seeds = results.dataset["run_seed"]
    offset = int(seeds.attrs["answer_offset"])
    answer_mask = seeds.compute() - seeds["seed"] == offset
    answer_mask = answer_mask.any("seed") if "seed" in answer_mask.dims else answer_mask
    if (records := _read_records(results)) is None:
        return answer_mask
    # Exclude candidates that the runs on fresh seeds rejected.
    points = results.dataset[SEARCH_INDEX]
    return answer_mask & points.copy(
        data=np.reshape(["check_row" in record for record in records], points.shape)
    )


def select_answers(results: ViewT) -> ViewT:
    """Selects each search's answer, and drops the evaluation axis."""
    if not get_goal(results):
        raise ResultsError(
            f"{results.path} contains no search, or the selection has only one evaluation"
        )
    answer_mask = compute_answer_mask(results)
    dataset = results.dataset.isel({EVALUATION: answer_mask.argmax(EVALUATION).variable})
    dataset = dataset.drop_vars(EVALUATION)
    status = dataset["status"].transpose(
        *(name for name in results.dataset["status"].dims if name != EVALUATION)
    )
    return replace(
        results,
        dataset=dataset.assign(
            status=status.where(answer_mask.any(EVALUATION).variable, UNREQUESTED)
        ),
    )
