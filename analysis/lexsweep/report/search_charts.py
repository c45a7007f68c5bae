"""Builds the table of a search's answers, and the chart of its evaluations."""

import math
import warnings
from typing import Any

import numpy as np

from ..errors import RunError
from ..io.labels import format_position
from ..io.results_view import ResultsView
from ..io.searches import EVALUATION, Goal, compute_answer_mask, read_best_table
from ..plotting import layout, plots
from ..stats.summary import summarize
from .chart import Chart, is_log_spaced
from .tables import MAX_POINTS, Table

MAX_SEARCHES, MAX_COLUMNS = 12, 3


def build_best_table(results: ResultsView) -> Table:
    try:
        table = read_best_table(results).head(MAX_POINTS)
    except RunError:
        return Table([], [["This table needs the lexsweep program, which was not found."]])
    return Table(
        list(table),
        [[_format_cell(value) for value in row] for row in table.itertuples(index=False)],
    )


def _format_cell(value: Any) -> str:
    if isinstance(value, float):
        return "–" if math.isnan(value) else f"{value:.5g}"
    return str(value)


def draw_progress_chart(results: ResultsView, goal: Goal) -> Chart:
    axes = [axis for axis in results.axes if axis != EVALUATION]
    search_count = math.prod(map(results.get_size, axes))
    panel_count = min(search_count, MAX_SEARCHES)
    figure, panels = layout.create_wrapped_figure(
        panel_count, min(panel_count, MAX_COLUMNS), layout.PANEL_INCHES
    )
    incomplete_count = 0
    for panel, rows in zip(panels, np.ndindex(*map(results.get_size, axes))):
        position = dict(zip(axes, rows))
        incomplete_count += _draw_search(
            panel, results.select_rows(position), goal, format_position(results, position)
        )
    note = (
        "Each dot is a setting's mean over its seeds. The star is the answer, on fresh seeds. "
        + ("The line is the target." if goal.verb == "solve" else "The line is the best so far.")
        + (
            f" A cross marks a setting with failed runs or missing values: {incomplete_count} "
            "in all."
            if incomplete_count
            else ""
        )
        + (
            f" These are the first {panel_count} of {search_count} searches."
            if panel_count < search_count
            else ""
        )
    )
    title = f"The search to {goal.verb} {goal.measure}"
    layout.add_heading(figure, title, note)
    return Chart("search", f"{title}. {note}", figure)


def _draw_search(panel: layout.Axes, subset: ResultsView, goal: Goal, title: str) -> int:
    """Draws one search. Returns the number of settings with failed runs or missing values."""

    def compute_seed_mean(measure: str) -> Any:
        # A setting is stored even if its runs failed.
        values = subset.dataset[measure].compute()
        with warnings.catch_warnings():
            # Raised for settings without values.
            warnings.simplefilter("ignore", RuntimeWarning)
            return (values.mean("seed") if "seed" in values.dims else values).values

    summary, answer_mask = (
        summarize(subset.last(), goal.measure),
        compute_answer_mask(subset).values,
    )
    means, is_incomplete = summary.mean.values, (summary.missing + summary.failed).values > 0
    x_label, x_values = EVALUATION, subset.dataset[EVALUATION].values
    if goal.verb == "solve":
        # Use the last varying setting: derived parameters are listed first, and may vary too.
        varying_settings = [
            name
            for name in subset.measures
            if subset.is_setting(name)
            and name != "run_seed"
            and np.unique(compute_seed_mean(name)[np.isfinite(means) | is_incomplete]).size > 1
        ]
        x_label, x_values = (
            (varying_settings[-1], compute_seed_mean(varying_settings[-1]))
            if varying_settings
            else (x_label, x_values)
        )
        panel.axhline(goal.target, color="black", linewidth=1)
        if varying_settings and is_log_spaced(x_values[np.isfinite(x_values)]):
            panel.set_xscale("log")
    else:
        is_candidate = np.isfinite(means) & ~answer_mask & ~is_incomplete
        select_best: Any = np.minimum if goal.verb == "minimize" else np.maximum
        panel.step(
            x_values[is_candidate],
            select_best.accumulate(means[is_candidate]),
            where="post",
            color="black",
        )
        if is_candidate.any() and 0 < 100 * means[is_candidate].min() < means[is_candidate].max():
            panel.set_yscale("log")
    panel.plot(
        x_values[~answer_mask], means[~answer_mask], "o", color=plots.BLUE, markersize=3, alpha=0.5
    )
    panel.plot(x_values[answer_mask], means[answer_mask], "*", color=plots.VERMILION, markersize=12)
    plots.mark_failures(panel, x_values[is_incomplete])
    layout.label_panel(panel, title, x_label, goal.measure)
    return int(is_incomplete.sum())
