"""Builds the tables of a report as plain text, which the template escapes."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from ..io import log
from ..io.blocks import iterate_blocks
from ..io.labels import count_significant_digits, format_position, format_row_labels, format_value
from ..io.results_view import ResultsView
from ..stats.summary import summarize
from .views import is_design

MAX_POINTS = 500
MAX_AXIS_ROWS = 12
MIN_DIGITS = 4
MIN_NOTABLE_PROPORTION = 0.05
MAX_RUNS_PER_MESSAGE = 3
PROVENANCE = ("model", "model_version", "program_version", "program_commit", "overrides")
ATTEMPT_COLUMNS = ("started", "ended", "host", "workers", "build")


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def build_axes_table(results: ResultsView) -> Table:
    rows = []
    for axis in results.axes:
        labels = (
            results.get_axis_parameters(axis)
            if is_design(results, axis)
            else format_row_labels(results, axis)
        )
        if len(labels) > MAX_AXIS_ROWS:
            labels[MAX_AXIS_ROWS - 1 : -1] = ["…"]
        rows.append(
            [axis, results.get_axis_kind(axis), str(results.get_size(axis)), ", ".join(labels)]
        )
    return Table(["axis", "kind", "rows", "values or parameters"], rows)


def build_importance_table(proportions: Mapping[str, Mapping[str, float]]) -> Table:
    """`proportions` maps each measure to its result from axis_importance."""
    names = sorted(
        {name for by_axis in proportions.values() for name in by_axis},
        key=lambda name: (
            name == "seed",
            -sum(by_axis.get(name, 0) for by_axis in proportions.values()),
            name,
        ),
    )
    rows = []
    for measure, measure_proportions in proportions.items():
        main_axes = [
            name
            for name, proportion in measure_proportions.items()
            if name != "seed" and proportion >= MIN_NOTABLE_PROPORTION
        ]
        description = ", then ".join(main_axes[:3]) or (
            "no axis" if measure_proportions else "nothing: it does not vary"
        )
        rows.append(
            [
                measure,
                description,
                *(
                    f"{measure_proportions[name]:.0%}" if name in measure_proportions else "–"
                    for name in names
                ),
            ]
        )
    return Table(["measure", "depends most on", *names], rows)


def build_final_values_table(
    results: ResultsView, measures: Sequence[str], skip_failed: bool = False
) -> Table:
    """Returns a table of `measures` with a row for each of the first MAX_POINTS points."""
    sizes = {axis: results.get_size(axis) for axis in results.axes}
    subset = results.select_rows(next(iterate_blocks(sizes, MAX_POINTS))).last()
    columns = _build_point_columns(subset)
    for measure in (name for name in measures if not results.get_measure_dimensions(name)):
        summary = summarize(subset, measure, skip_failed=skip_failed).to_dataframe()
        columns.append((measure, list(map(_format_summary, summary.itertuples(index=False)))))
    return Table([name for name, _ in columns], list(zip(*(cells for _, cells in columns))))


def build_sensitivity_table(indices: xr.Dataset) -> Table:
    numbers = np.stack([indices[name].values.T for name in ("estimate", "ci_low", "ci_high")], -1)
    # Adding 0 converts a rounded -0 to 0.
    return Table(
        ["parameter", "first order", "total"],
        [
            [str(parameter), *(format_interval(*order.round(3) + 0) for order in orders)]
            for parameter, orders in zip(indices["parameter"].values, numbers)
        ],
    )


def build_failures_table(full_results: ResultsView, subset: ResultsView) -> Table:
    positions_by_message: dict[str, list[dict[str, int]]] = {}
    for failure in log.read_failures(full_results):
        if _contains_run(subset, full_results.select_rows(failure.position)):
            positions_by_message.setdefault(failure.message, []).append(failure.position)
    return Table(
        ["message", "runs logged", "such as"],
        [
            [
                message,
                str(len(failed_positions)),
                "\n".join(
                    format_position(full_results, run)
                    for run in failed_positions[:MAX_RUNS_PER_MESSAGE]
                ),
            ]
            for message, failed_positions in positions_by_message.items()
        ],
    )


def build_provenance_table(results: ResultsView) -> Table:
    provenance = {name: get_text_attribute(results, name) for name in PROVENANCE}
    parameters = json.loads(get_text_attribute(results, "parameters") or "{}")
    for environment in log.read_environments(results):
        provenance[f"versions from {environment['first_used']}"] = ", ".join(
            f"{name} {version}" for name, version in environment["versions"].items()
        )
    return Table(
        [],
        [
            [name, format_value(value)]
            for name, value in (*provenance.items(), *parameters.items())
            if value != ""
        ],
    )


def build_attempts_table(results: ResultsView) -> Table:
    return Table(
        ATTEMPT_COLUMNS,
        [
            [str(attempt.get(name) or "–") for name in ATTEMPT_COLUMNS]
            for attempt in log.read_attempts(results)
        ],
    )


def get_text_attribute(results: ResultsView, name: str) -> str:
    value = results.dataset.attrs.get(name, "")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _contains_run(subset: ResultsView, run: ResultsView) -> bool:
    return all(
        np.isin(label.values, subset.dataset[name].values)
        for name, label in run.dataset["status"].coords.items()
    )


def _build_point_columns(subset: ResultsView) -> list[tuple[str, list[str]]]:
    positions = np.indices([subset.get_size(axis) for axis in subset.axes])
    columns = []
    for axis, rows in zip(subset.axes, positions):
        labels = {axis: format_row_labels(subset, axis)}
        if is_design(subset, axis):
            labels |= {
                name: [format_value(value) for value in subset.dataset[name].values]
                for name in subset.get_axis_parameters(axis)
            }
        columns += [(name, [texts[row] for row in rows.flat]) for name, texts in labels.items()]
    return columns


def _format_summary(row: Any) -> str:
    if not (row.n or row.missing or row.failed):
        return "–"
    mean = "–" if np.isnan(row.mean) else format_interval(row.mean, row.ci_low, row.ci_high)
    return (
        f"{mean} n={row.n}"
        + (f" missing={row.missing}" if row.missing else "")
        + (f" failed={row.failed}" if row.failed else "")
    )


def format_interval(mean: float, low: float, high: float) -> str:
    format_spec = f".{max(MIN_DIGITS, count_significant_digits(mean, (high - low) / 10))}g"
    return (
        f"{mean:{format_spec}}"
        if np.isnan(low)
        else f"{mean:{format_spec}} [{low:{format_spec}}, {high:{format_spec}}]"
    )
