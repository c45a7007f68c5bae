"""Builds the chart of the recorded time and memory against each varied parameter."""

from typing import Any

import h5py
import numpy as np
import pandas as pd
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from ..io.costs import COST_COLUMNS, read_cost_table
from ..io.labels import format_value
from ..io.program_tables import get_column_name
from ..io.results_view import ResultsView
from ..plotting import layout, plots
from .chart import Chart, is_log_spaced
from .views import is_design

MAX_PANELS, MAX_DOTS, MAX_MEAN_LEVELS = 4, 2000, 30
QUANTITIES = {"mean_seconds": "seconds for one run", "peak_memory_mb": "peak memory in MB"}
MIN_SECONDS = 1e-9  # for the log scale


def draw_cost_charts(results: ResultsView) -> list[Chart]:
    """Returns one chart, or none if the file has no recorded costs."""
    with h5py.File(results.file, "r") as file:
        if "lexsweep_costs" not in file:
            return []
    table = read_cost_table(results).dropna(subset=["mean_seconds"])
    if table.empty:
        return []
    table["mean_seconds"] = table["mean_seconds"].clip(lower=MIN_SECONDS)
    caption = (
        f"The runs took {(table['runs'] * table['mean_seconds']).sum():,.3g} s in all. The longest "
        f"took {table['max_seconds'].max():.3g} s, and the largest process had "
        f"{table['peak_memory_mb'].max():,.0f} MB."
    )
    columns = _rank_columns(results, table)
    if not columns:
        return [Chart("cost", caption)]
    figure, panels = layout.create_figure(2, len(columns[:MAX_PANELS]), inches=(3.2, 2.2))
    for row, (quantity, label) in zip(panels, QUANTITIES.items()):
        for panel, column in zip(row, columns):
            layout.label_panel(panel, x=column, y=label)
            _draw_panel(panel, table[column], table[quantity])
    _set_time_scale(panels[0, 0], table["mean_seconds"])
    panels[1, 0].set_ylim(0, 1.1 * max(1, table["peak_memory_mb"].max()))
    caption += " A dot is one point, and a dash is the mean of the points with one value."
    if len(table) > MAX_DOTS:
        caption += f" The dots are {MAX_DOTS:,} of the {len(table):,} points."
    if len(columns) > MAX_PANELS:
        caption += f" These are the {MAX_PANELS} parameters on which the time depends most."
    return [Chart("cost", caption, figure)]


def _rank_columns(results: ResultsView, table: Any) -> list[str]:
    """Returns the varied columns of `table`, by descending effect on the log of the time."""
    names = [
        name
        for axis in results.axes
        for name in (results.get_axis_parameters(axis) if is_design(results, axis) else [axis])
    ]
    columns = [get_column_name(name, COST_COLUMNS) for name in names]

    def compute_effect(column: str) -> float:
        ranks = pd.factorize(table[column], sort=True)[0]
        bins = ranks * min(ranks.max() + 1, 10) // (ranks.max() + 1)
        return float(np.log(table["mean_seconds"]).groupby(bins).transform("mean").var())

    varied = [column for column in columns if column in table and table[column].nunique() > 1]
    return sorted(varied, key=compute_effect, reverse=True)


def _draw_panel(panel: layout.Axes, settings: Any, values: Any) -> None:
    if settings.dtype.kind in "iuf" and np.isfinite(settings).all():
        positions = settings.to_numpy()
        if is_log_spaced(np.unique(positions)):
            panel.set_xscale("log")
    else:
        positions, levels = pd.factorize(settings)
        panel.set_xlim(-0.6, len(levels) - 0.4)
        layout.label_ticks(panel.xaxis, [format_value(level) for level in levels])
    drawn = np.random.default_rng(0).permutation(len(values))[:MAX_DOTS]
    panel.plot(
        positions[drawn], values.to_numpy()[drawn], "o", color=plots.BLUE, markersize=3, alpha=0.6
    )
    means = values.groupby(positions).mean()
    if len(means) <= MAX_MEAN_LEVELS:
        panel.plot(means.index.to_numpy(), means.to_numpy(), "_", color="black", markersize=12)


def _set_time_scale(panel: layout.Axes, seconds: Any) -> None:
    if seconds.max() <= 10 * seconds.min():
        panel.set_ylim(0, 1.1 * seconds.max())
        return
    panel.set_yscale("log")
    panel.yaxis.set_major_locator(LogLocator())
    panel.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    panel.yaxis.set_minor_formatter(NullFormatter())
