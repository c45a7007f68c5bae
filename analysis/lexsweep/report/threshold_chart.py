"""Builds the chart of a `solve`: thresholds and their intervals against the swept axes."""

import numpy as np
import xarray as xr

from ..io.downsampling import disambiguate_case_names, select_evenly
from ..io.labels import format_position, format_row_labels, format_title
from ..io.results_view import ResultsView, is_numeric
from ..io.searches import EVALUATION, Goal, read_thresholds
from ..plotting import layout, plots
from .chart import Chart, is_log_spaced

MAX_ROWS = (2000, 7, 4)  # For x, colour and panels.


def draw_threshold_chart(results: ResultsView, goal: Goal) -> Chart | None:
    """Returns None if no axis is swept, or if the file stores no answers."""
    results = disambiguate_case_names(results)
    axes = sorted(
        (axis for axis in results.axes if axis != EVALUATION),
        key=lambda axis: (
            results.get_size(axis) == 1,
            not is_numeric(results.dataset[axis]),
            -results.get_size(axis),
        ),
    )
    row_limits = dict(zip(axes, MAX_ROWS))
    fixed_rows = dict.fromkeys(axes[len(row_limits) :], 0)
    subset = results.select_rows(
        {
            **fixed_rows,
            **{
                axis: select_evenly(np.arange(results.get_size(axis)), count)
                for axis, count in row_limits.items()
            },
        }
    )
    if not axes or (thresholds := read_thresholds(subset)) is None:
        return None
    x, color, panel_axis = [*row_limits, "", ""][:3]
    parameter = thresholds.attrs["parameter"]
    titles = (
        [f"{panel_axis} = {label}" for label in format_row_labels(subset, panel_axis)]
        if panel_axis
        else [""]
    )
    figure, (panels,) = layout.create_figure(1, len(titles))
    for row, (panel, title) in enumerate(zip(panels, titles)):
        lines = _draw_panel(
            panel, subset, thresholds.isel({panel_axis: row} if panel_axis else {}), x, color
        )
        layout.label_panel(panel, title, format_title(subset, x), f"threshold of {parameter}")
    if color:
        layout.add_legend(
            panel, lines, format_row_labels(subset, color), format_title(subset, color)
        )

    notes = ["Each bar is the threshold's 95% interval."]
    if unanswered_count := int(thresholds["estimate"].isnull().sum()):
        notes.append(
            f"A cross marks a search without an answer: {unanswered_count} of "
            f"{thresholds['estimate'].size}."
        )
    notes += [f"Held at {format_position(results, fixed_rows)}."] if fixed_rows else []
    notes += [
        f"It uses {subset.get_size(axis)} of the {results.get_size(axis)} values of {axis}."
        for axis in row_limits
        if subset.get_size(axis) < results.get_size(axis)
    ]
    title = f"The {parameter} at which the mean of {goal.measure} is {goal.target:g}"
    layout.add_heading(figure, title, " ".join(notes))
    return Chart("threshold", f"{title}. {' '.join(notes)}", figure)


def _draw_panel(
    panel: layout.Axes, subset: ResultsView, thresholds: xr.Dataset, x: str, color: str
) -> list[object]:
    labels = subset.dataset[x].values
    is_numeric_axis = is_numeric(labels) and bool(np.isfinite(labels).all())
    order = np.argsort(labels) if is_numeric_axis else np.arange(len(labels))
    estimates, lows, highs = (
        np.atleast_2d(thresholds[name].transpose(..., x).values)[:, order]
        for name in ("estimate", "ci_low", "ci_high")
    )
    if is_numeric_axis and is_log_spaced(labels):
        panel.set_xscale("log")
    return plots.draw_error_bars(
        panel,
        labels[order] if is_numeric_axis else format_row_labels(subset, x),
        zip(estimates, lows, highs, np.isnan(estimates)),
        subset.dataset[color].values if color else np.array([""]),
    )
