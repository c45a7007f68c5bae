"""Builds the charts of one measure.

Dimensions are assigned to x, colour and panels in this order: the measure's dimensions, then the
axes by descending importance.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..errors import ResultsError, make_not_found_error
from ..io.labels import format_row_labels, format_title
from ..io.results_view import ResultsView, is_numeric
from ..io.searches import EVALUATION, get_goal, select_answers
from ..plotting import layout, plots
from ..stats.summary import Summary
from .captions import describe_means
from .chart import Chart, format_final_label, is_log_spaced, make_chart
from .design_charts import generate_design_charts
from .search_charts import draw_progress_chart
from .threshold_chart import draw_threshold_chart
from .views import Sweep, View, clamp_to_recorded_steps, is_design

MAX_LINES, MAX_PANELS, MAX_CATEGORIES, MAX_NUMERIC_VALUES = 7, 4, 26, 2000
MAX_DOTS_PER_STRIP = 1000
MAX_HEAT_ROWS = 60
KINDS = ("final", "curves", "spread", "map", "search")


def generate_charts(sweep: Sweep) -> Iterator[Chart]:
    """Yields the report's charts for the measure of `sweep`."""
    order = _order_dimensions(sweep)
    x, color, panels = [*order, "", "", ""][:3]
    is_matrix = len(sweep.dimensions) > 1
    if x and not is_matrix:
        yield _draw_final_chart(sweep, x, color, panels)
    if is_matrix or color and sweep.results.get_size(color) > MAX_LINES:
        yield _draw_heat_map_chart(sweep, x, color, panels)
    for axis in sweep.axes:
        if is_design(sweep.results, axis):
            yield from generate_design_charts(sweep, axis, x)
    if sweep.results.is_series(sweep.measure):
        yield _draw_curves_chart(sweep, x, color)
    if not sweep.dimensions:
        yield _draw_spread_chart(sweep, x or next(iter(sweep.axes), ""))


def plot_measure(
    results: ResultsView, measure: str, kind: str, plot_dimensions: Sequence[str], skip_failed: bool
) -> Figure:
    """Implements Results.plot.

    `plot_dimensions` names the dimensions for x, colour and panels. Empty names are assigned by
    importance.
    """
    if kind not in KINDS:
        raise make_not_found_error("kind of figure", kind, KINDS)
    if not results.count_runs()["done"] and results.values(measure).isnull().all():
        raise ResultsError("no run has finished, so there is nothing to draw")
    goal = get_goal(results)
    if kind == "search":
        if not goal:
            raise ResultsError("these results contain no search")
        return draw_progress_chart(results, goal).figure
    if (
        goal
        and goal.verb == "solve"
        and kind == "final"
        and EVALUATION not in plot_dimensions
        and (measure == goal.measure or results.is_setting(measure))
    ):
        return (draw_threshold_chart(results, goal) or draw_progress_chart(results, goal)).figure
    if goal and EVALUATION not in plot_dimensions:
        results = select_answers(results)
    sweep = Sweep(clamp_to_recorded_steps(results), measure, skip_failed)
    unassigned = iter(name for name in _order_dimensions(sweep) if name not in plot_dimensions)
    x, color, panels = (
        name or ("" if kind == "curves" and role == 0 else next(unassigned, ""))
        for role, name in enumerate(plot_dimensions)
    )
    if kind == "curves" and not results.is_series(measure):
        raise ResultsError(f"{measure} is not a series here, so it has no curves")
    if kind == "map" and not color:
        raise ResultsError("a map needs two axes")
    chart = (
        _draw_curves_chart(sweep, color, panels)
        if kind == "curves"
        else _draw_spread_chart(sweep, x if x in results.axes else "")
        if kind == "spread"
        else _draw_heat_map_chart(sweep, x, color, panels)
        if kind == "map"
        else _draw_final_chart(sweep, x, color, panels)
        if any(plot_dimensions) and x
        else next(generate_charts(sweep))
    )
    return chart.figure


def _order_dimensions(sweep: Sweep) -> list[str]:
    return [
        *reversed(sweep.dimensions),
        *(axis for axis in sweep.axes if not is_design(sweep.results, axis)),
    ]


def _build_view(
    sweep: Sweep, rows: Sequence[tuple[str, int]], is_last_step_only: bool = True
) -> View:
    return sweep.build_averaged_view(
        {name: count for name, count in rows if name}, is_last_step_only
    )


def _create_panels(
    sweep: Sweep, view: View, axis: str, x: str, y: str
) -> tuple[Figure, list[Any], list[Summary]]:
    """Returns a figure, its panel for each row of `axis`, and the summary for each panel."""
    # Prefix the axis name to values such as `true`; case names need no prefix.
    prefix = "" if not axis or view.subset.get_axis_kind(axis) == "cases" else f"{axis} = "
    titles = [prefix + label for label in format_row_labels(view.subset, axis)] if axis else [""]
    width = layout.PANEL_INCHES[0] if len(titles) < 3 else 3.2
    figure, (panels,) = layout.create_figure(1, len(titles), inches=(width, layout.PANEL_INCHES[1]))
    for panel, title in zip(panels, titles):
        layout.label_panel(panel, title, x, y)
    return (
        figure,
        list(panels),
        [
            sweep.summarize_values(view.values.isel({axis: row} if axis else {}))
            for row in range(len(panels))
        ],
    )


def _draw_lines(
    sweep: Sweep, view: View, x: str, color: str, panels: str, y: str
) -> tuple[Figure, str]:
    """Returns the figure, and the caption that states its sample sizes."""
    figure, grid, summaries = _create_panels(sweep, view, panels, format_title(view.subset, x), y)
    x_values = view.subset.dataset[x].values
    rows = view.subset.dataset[color].values if color else np.array([""])
    for panel, summary in zip(grid, summaries):
        if not is_numeric(x_values) or not np.isfinite(x_values).all():
            lines = plots.draw_categorical_means(
                panel, format_row_labels(view.subset, x), summary, rows
            )
            continue
        lines = plots.draw_bands(panel, x_values, summary, rows)
        if x != view.subset.step_name and is_log_spaced(x_values):
            panel.set_xscale("log")
        elif x_values.dtype.kind == "i":
            panel.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    if color:
        layout.add_legend(
            panel, lines, format_row_labels(view.subset, color), format_title(view.subset, color)
        )
    return figure, describe_means(summaries, includes_empty=x != view.subset.step_name)


def _draw_final_chart(sweep: Sweep, x: str, color: str, panels: str) -> Chart:
    max_x_count = MAX_NUMERIC_VALUES if is_numeric(sweep.results.dataset[x]) else MAX_CATEGORIES
    view = _build_view(sweep, [(panels, MAX_PANELS), (color, MAX_LINES), (x, max_x_count)])
    figure, count_caption = _draw_lines(sweep, view, x, color, panels, format_final_label(sweep))
    return make_chart(sweep, "final", figure, f"{count_caption} {view.note}")


def _draw_curves_chart(sweep: Sweep, color: str, panels: str) -> Chart:
    step = sweep.results.step_name
    view = _build_view(
        sweep,
        [(panels, MAX_PANELS), (color, MAX_LINES), (step, sweep.results.get_size(step))],
        is_last_step_only=False,
    )
    figure, count_caption = _draw_lines(
        sweep, view, step, color, panels, sweep.measure.replace("_", " ")
    )
    last_steps = view.subset.get_last_steps(sweep.measure)
    has_unequal_lengths = (
        "seed" in last_steps.dims and (last_steps.max("seed") > last_steps.min("seed")).any()
    )
    length_note = f" Runs end at different times, so each {step} has only those still going."
    note = f"{count_caption}{length_note if has_unequal_lengths else ''} {view.note}"
    return make_chart(sweep, "curves", figure, note)


def _draw_spread_chart(sweep: Sweep, axis: str) -> Chart:
    view = sweep.build_fixed_view(axis, MAX_CATEGORIES)
    subset = view.subset.select_rows(
        {"seed": slice(MAX_DOTS_PER_STRIP)} if "seed" in view.values.dims else {}
    )
    figure, ((panel,),) = layout.create_figure(1, 1)
    layout.label_panel(panel, x=axis and format_title(subset, axis), y=format_final_label(sweep))
    summary = sweep.summarize_values(view.values)
    bimodal_labels = [
        f"{axis} {row}".strip()
        for row in plots.draw_strip_plot(panel, subset, sweep.measure, summary)
    ]
    is_downsampled = subset.get_size("seed") < view.subset.get_size("seed")
    limit_note = f" of the first {MAX_DOTS_PER_STRIP} seeds" if is_downsampled else ""
    extra_caption = (
        "Triangles mark two outcomes, where the mean may describe no run: "
        f"{'; '.join(bimodal_labels)}."
    )
    note = f"A dot for each run{limit_note}. {describe_means([summary])} {view.note}"
    return make_chart(sweep, "spread", figure, note, extra_caption if bimodal_labels else "")


def _draw_heat_map_chart(sweep: Sweep, x: str, y: str, panels: str) -> Chart:
    view = _build_view(sweep, [(panels, MAX_PANELS), (y, MAX_HEAT_ROWS), (x, MAX_HEAT_ROWS)])
    figure, grid, summaries = _create_panels(
        sweep, view, panels, format_title(view.subset, x), format_title(view.subset, y)
    )
    plots.draw_mean_heat_maps(
        grid,
        summaries,
        format_row_labels(view.subset, y),
        format_row_labels(view.subset, x),
        format_final_label(sweep),
    )
    return make_chart(
        sweep, "map", figure, f"{describe_means(summaries, with_interval=False)} {view.note}"
    )
