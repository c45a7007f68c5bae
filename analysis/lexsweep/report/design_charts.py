"""Builds the charts of a design axis: a sample or a table of points."""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from ..errors import ResultsError
from ..io.labels import format_row_labels, format_title, format_value
from ..io.results_view import ResultsView, is_numeric
from ..plotting import layout, plots
from ..stats.sensitivity import sensitivity_indices
from .captions import describe_means
from .chart import Chart, format_final_label, is_log_spaced, make_chart
from .tables import build_sensitivity_table
from .views import Sweep

MAX_DOTS = 3000
MARKERS = "o^sx"
MAX_COLUMNS = 3


def generate_design_charts(sweep: Sweep, axis: str, color: str) -> Iterator[Chart]:
    if sweep.results.get_axis_parameters(axis):
        yield _draw_scatter_chart(sweep, axis, color)
    if sweep.results.get_axis_kind(axis) == "saltelli":
        view = sweep.build_fixed_view(axis, 0, use_all_rows=True)
        yield _draw_sensitivity_chart(view.subset, sweep.measure, view.note)


def _draw_scatter_chart(sweep: Sweep, axis: str, color: str) -> Chart:
    view = sweep.build_averaged_view({**({color: len(MARKERS)} if color else {}), axis: MAX_DOTS})
    parameters = sorted(
        view.subset.get_axis_parameters(axis),
        key=lambda name: -sweep.variance_proportions.get(name, 0),
    )
    column_count = min(len(parameters), MAX_COLUMNS)
    figure, panels = layout.create_wrapped_figure(len(parameters), column_count, inches=(3.2, 2.8))
    summary = sweep.summarize_values(view.values)
    means, has_failed = np.atleast_2d(summary.mean.values), np.atleast_2d(summary.failed > 0)
    for panel, parameter in zip(panels, parameters):
        settings = view.subset.dataset[parameter].values
        if not is_numeric(settings):
            settings = np.array(
                [layout.escape_label(format_value(setting)) for setting in settings]
            )
        elif is_log_spaced(settings):
            panel.set_xscale("log")
        dots = [
            panel.plot(settings, row, marker, color=colour, markersize=3, alpha=0.5)[0]
            for row, colour, marker in zip(means, plots.OKABE_ITO, MARKERS)
        ]
        plots.mark_failures(panel, settings[has_failed.any(axis=0)])
        layout.label_panel(
            panel, x=format_title(view.subset, parameter), y=format_final_label(sweep)
        )
    if color:
        layout.add_legend(
            panels[column_count - 1],
            dots,
            format_row_labels(view.subset, color),
            format_title(view.subset, color),
        )
    return make_chart(
        sweep,
        f"design-{axis}",
        figure,
        f"A dot for each point of {axis}. "
        f"{describe_means([summary], with_interval=False)} {view.note}",
    )


def _draw_sensitivity_chart(design: ResultsView, measure: str, note: str) -> Chart:
    name = f"sensitivity-{design.axes[0]}"
    try:
        indices = sensitivity_indices(design, measure)
    except ResultsError as error:
        return Chart(name, f"No sensitivity indices: {error}. {note}")
    unfinished_count = indices.attrs["unfinished_blocks"]
    exclusion_note = (
        f"; {unfinished_count} more are unfinished and left out" if unfinished_count else ""
    )
    return Chart(
        name,
        f"Share of the variance of mean final {measure} that each parameter "
        "explains alone (first order) and with its interactions (total), with 95% "
        f"bootstrap intervals over {indices.attrs['blocks']} blocks{exclusion_note}. {note}",
        _draw_sensitivity_bars(indices, measure, note),
        build_sensitivity_table(indices),
    )


def _draw_sensitivity_bars(indices: xr.Dataset, measure: str, note: str) -> Figure:
    figure, ((panel,),) = layout.create_figure(1, 1)
    bars = []
    for order, offset, colour in (("first", -0.2, plots.BLUE), ("total", 0.2, plots.VERMILION)):
        order_indices = indices.sel(order=order)
        x_positions = np.arange(order_indices.sizes["parameter"]) + offset
        bars.append(
            panel.bar(x_positions, order_indices["estimate"].values, width=0.38, color=colour)
        )
        plots.draw_intervals(
            panel, x_positions, order_indices["ci_low"].values, order_indices["ci_high"].values
        )
    layout.label_ticks(panel.xaxis, list(indices["parameter"].values))
    layout.label_panel(panel, y="Sobol index")
    layout.add_legend(panel, bars, ["first order", "total"])
    layout.add_heading(figure, f"What explains the mean final {measure}", note)
    return figure
