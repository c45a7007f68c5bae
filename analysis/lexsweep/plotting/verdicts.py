"""Draws forest plots, specification curves and survival curves from the program's tables."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..io.downsampling import select_evenly
from . import layout, plots

# They differ in marker as well as colour. An effect without a target has no verdict.
VERDICT_STYLES = {
    "holds": (plots.BLUE, "o"),
    "fails": (plots.VERMILION, "X"),
    "undecided": ("#777777", "D"),
    "": ("black", "s"),
}
TARGET_COLOUR = "#009E7326"
NOTE_STYLE = {"va": "center", "color": "#555555", "fontsize": "small"}
MAX_DRAWN_SPECIFICATIONS = 1024
MAX_INDICATOR_ROWS = 40
INCHES_PER_ROW = 0.2


def _shade_target(panel: layout.Axes, rows: Any, is_vertical: bool) -> None:
    """Shades the target of the claim in `rows`, and extends the limits to include its edges."""
    edges = rows[["at_least", "at_most"]].iloc[0].to_numpy(float)
    numbers = np.append(rows[["effect", "ci_low", "ci_high"]].to_numpy(float), edges)
    numbers = numbers[np.isfinite(numbers)]
    if not numbers.size:
        (panel.set_yticks if is_vertical else panel.set_xticks)([])
        return
    margin = 0.08 * (np.ptp(numbers) or abs(numbers[0]) or 1)
    limits = np.array([numbers.min() - margin, numbers.max() + margin])
    if np.isfinite(edges).any():
        shade = panel.axhspan if is_vertical else panel.axvspan
        shade(*np.where(np.isfinite(edges), edges, limits), color=TARGET_COLOUR, linewidth=0)
    (panel.set_ylim if is_vertical else panel.set_xlim)(*limits)


def _add_verdict_legend(panels: Sequence[layout.Axes]) -> None:
    entries = {
        label: line for panel in panels for line, label in zip(*panel.get_legend_handles_labels())
    }
    labels = [label for label in VERDICT_STYLES if label in entries]
    if labels:
        handles = [entries[label] for label in labels]
        legend_options = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
        panels[0].legend(handles, labels, fontsize="small", **legend_options)


def draw_forest_plot(claims: Mapping[str, Any]) -> Figure:
    """Draws a panel per claim, since their scales differ. Each table has a column `label`."""
    heights = [len(rows) + 0.6 for rows in claims.values()]
    figure = layout.NotebookFigure(
        figsize=(8.5, INCHES_PER_ROW * sum(heights) + 0.55 * len(claims) + 0.1),
        layout="constrained",
    )
    panels = figure.subplots(len(claims), squeeze=False, height_ratios=heights)[:, 0]
    for panel, (name, rows) in zip(panels, claims.items()):
        rows = rows.reset_index(drop=True)
        is_finite = np.isfinite(rows["effect"])
        for position, effect in rows["effect"][~is_finite].items():
            text = "no value" if np.isnan(effect) else "infinite"
            x, alignment = (0.99, "right") if effect > 0 else (0.01, "left")
            transform = panel.get_yaxis_transform()
            panel.text(x, position, text, transform=transform, ha=alignment, **NOTE_STYLE)
        for verdict, group in rows[is_finite].groupby("verdict"):
            colour, marker = VERDICT_STYLES[verdict]
            bounded = group.dropna(subset=["ci_low"])
            panel.hlines(bounded.index, bounded["ci_low"], bounded["ci_high"], colour)
            panel.plot(group["effect"], group.index, marker, color=colour, ms=5, label=verdict)
        _shade_target(panel, rows, is_vertical=False)
        panel.set_yticks(range(len(rows)), list(map(layout.escape_label, rows["label"])))
        panel.set_ylim(len(rows) - 0.3, -0.7)
        panel.tick_params(labelsize="small", left=False)
        panel.spines[["top", "right", "left"]].set_visible(False)
        layout.disable_tick_offset(panel.xaxis)
        title = layout.wrap_label(name, 90, 1)
        panel.set_title(title, loc="left", y=1.0, pad=2, fontsize="small", fontweight="bold")
    _add_verdict_legend(panels)
    return figure


def draw_specification_curve(rows: Any, factors: Any, deciding_axes: Sequence[str]) -> Figure:
    """Draws the effects of `rows` in ascending order, above the factor values of each.

    `factors` has a row for each of `rows`. `deciding_axes` are drawn first, in bold.
    """
    order = select_evenly(
        np.argsort(rows["effect"].to_numpy(), kind="stable"), MAX_DRAWN_SPECIFICATIONS
    )
    indicators: list[tuple[str, str]] = []
    for name in sorted(factors.columns, key=lambda name: name not in deciding_axes):
        column = factors[name]
        labels = column.cat.categories if column.dtype == "category" else pd.unique(column)
        if len(indicators) + len(labels) <= MAX_INDICATOR_ROWS:
            indicators += [(name, label) for label in labels]
    key_height = 0.8 * INCHES_PER_ROW * max(1, len(indicators))
    figure = layout.NotebookFigure(figsize=(10, 3 + key_height), layout="constrained")
    curve, key = figure.subplots(2, sharex=True, height_ratios=[2.6, key_height])
    for verdict, group in rows.iloc[order].reset_index(drop=True).groupby("verdict"):
        colour, marker = VERDICT_STYLES[verdict]
        bounded = group.dropna(subset=["ci_low"])
        curve.vlines(
            bounded.index, bounded["ci_low"], bounded["ci_high"], colour, alpha=0.4, lw=0.8
        )
        curve.plot(group.index, group["effect"], marker, color=colour, ms=2.5, label=verdict)
    _shade_target(curve, rows, is_vertical=True)
    curve.set_ylabel("effect")
    curve.spines[["top", "right"]].set_visible(False)
    curve.tick_params(bottom=False)
    _add_verdict_legend([curve])
    if indicators:
        cells = [factors[name].to_numpy()[order] == label for name, label in indicators]
        key.imshow(cells, cmap="Greys", vmin=0, vmax=1.3, aspect="auto")
    texts = [layout.escape_label(f"{name} = {label}") for name, label in indicators]
    key.set_yticks(range(len(texts)), texts, fontsize="x-small")
    for text, (name, _) in zip(key.get_yticklabels(), indicators):
        text.set_fontweight("bold" if name in deciding_axes else "normal")
    key.set_yticks(np.arange(len(texts)) + 0.5, minor=True)
    key.grid(axis="y", which="minor", color="white", linewidth=2)
    key.set(xticks=[], frame_on=False, xlabel="specifications, in order of their effect")
    key.tick_params(which="both", length=0)
    return figure


def draw_survival_curves(
    curves: Mapping[str, Mapping[str, Any]], step_name: str, legend_title: str
) -> Figure:
    """`curves` maps each panel's title to its lines, and each line's label to its table."""
    column_count = math.ceil(len(curves) / math.ceil(len(curves) / 3))
    figure, panels = layout.create_wrapped_figure(len(curves), column_count, (3.6, 2.7))
    labels = list(dict.fromkeys(label for lines in curves.values() for label in lines))
    styles = dict(zip(labels, plots.get_line_styles(np.array(labels))))
    handles = {}
    for panel, (title, lines) in zip(panels, curves.items()):
        for label, rows in lines.items():
            steps, colour = rows[step_name], styles[label]["color"]
            band = rows["ci_low"], rows["ci_high"]
            panel.fill_between(steps, *band, step="post", color=colour, alpha=0.15, linewidth=0)
            (handles[label],) = panel.step(steps, rows["survival"], where="post", **styles[label])
            is_censored = rows["censored"] > 0
            panel.plot(steps[is_censored], rows["survival"][is_censored], "|", color=colour)
        panel.set_ylim(-0.02, 1.02)
        if panel is not panels[0]:
            panel.sharex(panels[0])
        panel.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        layout.label_panel(panel, title, step_name, "share without the event")
    if legend_title:
        legend_lines = [handles[label] for label in labels]
        layout.add_legend(panels[column_count - 1], legend_lines, labels, legend_title)
    return figure
