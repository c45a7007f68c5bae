"""Draws curves, error bars, strip plots and heat maps, in colour-blind-safe colours."""

import math
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from ..io.downsampling import select_evenly
from ..io.interval_rule import Floats, is_binary
from ..io.labels import count_significant_digits, format_row_labels
from ..io.results_view import ResultsView, is_numeric
from ..stats.summary import Summary, summarize, summarize_values, two_outcomes
from .layout import MAX_TICKS, Axes, disable_tick_offset, label_ticks, wrap_label

OKABE_ITO = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
BLUE, VERMILION = OKABE_ITO[:2]
DASHES = ["-", "--", ":", "-."]
MAX_NUMBERED_CELLS = 150
# Maximum digits in a heat map row, per font size.
LARGE_DIGITS_PER_ROW, SMALL_DIGITS_PER_ROW = 35, 55
MAX_DRAWN_STEPS, MAX_MARKED_STEPS = 500, 12


def draw_curves(panel: Axes, results: ResultsView, measure: str) -> list[Any]:
    """Draws the mean and 95% band by step, with a line per row of the first axis, if any."""
    rows = results.dataset[results.axes[0]].values if results.axes else np.array([""])
    lines = draw_bands(
        panel, results.dataset[results.step_name].values, summarize(results, measure), rows
    )
    panel.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return lines


def draw_bands(panel: Axes, x_positions: Floats, summary: Summary, rows: NDArray[Any]) -> list[Any]:
    """Draws a line and a band per element of `rows`. `summary` has shape (rows, x_positions)."""
    lines = []
    order = np.argsort(x_positions)
    for (mean, low, high, failed), style in zip(_iterate_rows(summary), get_line_styles(rows)):
        # Downsample each line separately, since a common stride could miss a short or sparse
        # series. Points with failed runs are retained, so that the line has a gap there.
        drawn_indices = select_evenly(
            order[(np.isfinite(mean) | (failed > 0))[order]], MAX_DRAWN_STEPS
        )
        mark_failures(panel, x_positions[drawn_indices][failed[drawn_indices] > 0], style["color"])
        panel.fill_between(
            x_positions[drawn_indices],
            low[drawn_indices],
            high[drawn_indices],
            color=style["color"],
            alpha=0.2,
            linewidth=0,
        )
        # An isolated point has a band of zero width, so draw an error bar instead.
        has_band = np.pad(np.isfinite(low[drawn_indices]), 1)
        if (isolated := drawn_indices[has_band[1:-1] & ~has_band[:-2] & ~has_band[2:]]).size:
            panel.vlines(x_positions[isolated], low[isolated], high[isolated], color=style["color"])
        lines += panel.plot(
            x_positions[drawn_indices],
            mean[drawn_indices],
            markersize=4,
            **style,
            marker="o" if drawn_indices.size <= MAX_MARKED_STEPS or failed.any() else "",
        )
    return lines


def draw_categorical_means(
    panel: Axes, labels: Sequence[str], summary: Summary, rows: NDArray[Any]
) -> list[Any]:
    """Draws unconnected means with error bars, for the categorical x values `labels`."""
    return draw_error_bars(panel, labels, _iterate_rows(summary), rows)


def draw_error_bars(
    panel: Axes, x_values: Floats | Sequence[str], estimates: Any, rows: NDArray[Any]
) -> list[Any]:
    """Draws markers with intervals. Numeric `x_values` must be an array, and are joined by a line.

    For each of `rows`, `estimates` has four arrays along `x_values`: the estimate, the lower and
    upper limit, and a failure count that adds a cross where it is positive.
    """
    is_numeric_axis = isinstance(x_values, np.ndarray)
    positions = np.asarray(x_values) if is_numeric_axis else np.arange(len(x_values))
    offsets = (np.arange(len(rows)) - (len(rows) - 1) / 2) * 0.6 / len(rows) * (not is_numeric_axis)
    lines = []
    for (estimate, low, high, failed), style, offset in zip(
        estimates, get_line_styles(rows), offsets
    ):
        x, has_interval = positions + offset, np.isfinite(low)
        lines += panel.plot(
            x,
            estimate,
            marker="o",
            markersize=4,
            **(style if is_numeric_axis else {**style, "linestyle": ""}),
        )
        panel.vlines(x[has_interval], low[has_interval], high[has_interval], color=style["color"])
        mark_failures(panel, x[failed > 0], style["color"])
    if not isinstance(x_values, np.ndarray):
        panel.set_xlim(-0.6, len(x_values) - 0.4)
        label_ticks(panel.xaxis, x_values)
    return lines


def mark_failures(panel: Axes, positions: ArrayLike, color: Any = VERMILION) -> None:
    """Draws a cross on the x axis at each of `positions`, for failed runs or a missing answer."""
    if np.size(positions):
        panel.scatter(
            positions,
            np.zeros(np.shape(positions)),
            60,
            marker="x",
            color=color,
            clip_on=False,
            zorder=3,
            transform=panel.get_xaxis_transform(),
        )
        panel.update_datalim(
            [(panel.convert_xunits(x), 0) for x in np.ravel(positions)], updatey=False
        )


def _iterate_rows(summary: Summary) -> Any:
    return zip(
        *(
            np.atleast_2d(statistic.values)
            for statistic in (summary.mean, summary.ci_low, summary.ci_high, summary.failed)
        )
    )


def draw_strip_plot(panel: Axes, results: ResultsView, measure: str, summary: Summary) -> list[str]:
    """Draws each seed's final value and the mean of `summary`. Returns the bimodal rows' labels."""
    final = results.last().values(measure)
    labels = format_row_labels(results, results.axes[0]) if results.axes else ["all runs"]
    values = final.values.reshape(-1, len(labels))
    is_bimodal = np.array(
        [not is_binary(column) and two_outcomes(column) is not None for column in values.T]
    )
    x_positions = np.arange(len(labels))
    jittered = x_positions + np.linspace(-0.3, 0.1, len(values))[:, np.newaxis]
    for mask, colour, marker in ((~is_bimodal, BLUE, "o"), (is_bimodal, VERMILION, "^")):
        panel.plot(
            jittered[:, mask].ravel(),
            values[:, mask].ravel(),
            marker,
            color=colour,
            markersize=3,
            alpha=0.55,
            markeredgewidth=0,
        )
    mark_failures(panel, (x_positions + 0.25)[np.atleast_1d(summary.failed.values) > 0])
    draw_intervals(panel, x_positions + 0.25, summary.ci_low.values, summary.ci_high.values)
    panel.plot(x_positions + 0.25, np.atleast_1d(summary.mean.values), "_", color="black")
    panel.set_xlim(-0.6, len(labels) - 0.4)
    label_ticks(panel.xaxis, labels)
    return [label for label, has_two_outcomes in zip(labels, is_bimodal) if has_two_outcomes]


def draw_intervals(panel: Axes, x_positions: ArrayLike, lows: ArrayLike, highs: ArrayLike) -> None:
    panel.plot(
        [x_positions, x_positions], np.vstack([lows, highs]), color="black", solid_capstyle="butt"
    )


def draw_heat_maps(
    panels: Sequence[Axes],
    subsets: Sequence[ResultsView],
    measure: str,
    y: str,
    x: str,
    limits: tuple[float, float] | None = None,
) -> None:
    """Draws the final mean over the axes `y` and `x`, a panel per subset, on one colour scale."""
    summaries = [
        summarize_values(subset.last().values(measure).transpose(..., y, x)) for subset in subsets
    ]
    draw_mean_heat_maps(
        panels,
        summaries,
        format_row_labels(subsets[0], y),
        format_row_labels(subsets[0], x),
        measure,
        limits,
    )


def draw_mean_heat_maps(
    panels: Sequence[Axes],
    summaries: Sequence[Summary],
    y: Sequence[str],
    x: Sequence[str],
    name: str,
    limits: tuple[float, float] | None = None,
) -> None:
    means = [summary.mean.values for summary in summaries]
    low, high = limits or _compute_finite_range(np.array(means))
    for panel, mean, summary in zip(panels, means, summaries):
        image = panel.imshow(
            mean,
            origin="lower",
            aspect="auto",
            cmap="viridis",
            vmin=low,
            vmax=high,
            interpolation="nearest",
        )
        if (failed_cells := np.argwhere(summary.failed.values > 0)).size:
            panel.plot(failed_cells[:, 1], failed_cells[:, 0], "x", color=VERMILION)
        label_ticks(panel.xaxis, x)
        if panel.yaxis.get_visible():
            label_ticks(panel.yaxis, y)
        if mean.size <= MAX_NUMBERED_CELLS and mean.shape[1] <= MAX_TICKS:
            _annotate_cells(panel, mean, low, high)
    colorbar = image.figure.colorbar(image, ax=list(panels), label=wrap_label(name, 36), pad=0.02)
    disable_tick_offset(colorbar.ax.yaxis)


def get_line_styles(rows: NDArray[Any]) -> list[dict[str, Any]]:
    if is_numeric(rows):
        shades = matplotlib.colormaps["viridis"](np.linspace(0, 0.92, len(rows)))
        return [{"color": shade} for shade in shades]
    return [
        {"color": OKABE_ITO[row % len(OKABE_ITO)], "linestyle": DASHES[row % len(DASHES)]}
        for row in range(len(rows))
    ]


def _compute_finite_range(values: Floats) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
    # Widen a near-zero range, so that the colours do not amplify rounding error.
    return (low - 0.5, high + 0.5) if math.isclose(low, high) else (low, high)


def _annotate_cells(panel: Axes, means: Floats, low: float, high: float) -> None:
    texts = {
        cell: _format_cell(float(mean), high - low)
        for cell, mean in np.ndenumerate(means)
        if np.isfinite(mean)
    }
    digits_per_row = means.shape[1] * max([len("0.00"), *map(len, texts.values())])
    if digits_per_row > SMALL_DIGITS_PER_ROW:
        return
    size = 9 if means.shape[1] < 8 and digits_per_row <= LARGE_DIGITS_PER_ROW else 7
    for (row, column), text in texts.items():
        panel.text(
            column,
            row,
            text,
            ha="center",
            va="center",
            in_layout=False,
            fontsize=size,
            color="black" if means[row, column] > (low + high) / 2 else "white",
        )


def _format_cell(mean: float, colour_range: float) -> str:
    """Formats `mean` with enough digits to resolve half of `colour_range`."""
    default_digits, required_digits = 2 + (abs(mean) >= 1), count_significant_digits(
        mean, colour_range / 2
    )
    if required_digits <= default_digits and 0.1 <= abs(mean) < 10:
        return f"{mean:.2f}"
    return f"{mean:.{max(default_digits, required_digits)}g}"
