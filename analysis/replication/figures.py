"""The study's figures."""

from collections.abc import Mapping, Sequence

import numpy as np
import xarray as xr
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import ArrayLike

from lexsweep.io.results_view import ResultsView
from lexsweep.model_figures.paper_names import split_by_title
from lexsweep.plotting import layout, plots
from lexsweep.stats.summary import summarize
from .verdict_tables import VERDICTS

BASELINES = ["frequency", "object_given_word", "word_given_object"]
PAPER_GENERATIONS = 15
# They differ in lightness as well as hue.
VERDICT_COLOURS = ["#F6D5BC", "#999999", plots.BLUE]


def draw_strip_plots(results: ResultsView, measures: Sequence[str]) -> Figure:
    """Draws every seed's final values along one parameter, with a row per preset."""
    presets = split_by_title(results, "preset")
    figure, panels = layout.create_figure(len(presets), len(measures), False, (3.6, 2.6))
    for row, (title, subset) in zip(panels, presets.items()):
        for panel, measure in zip(row, measures):
            plots.draw_strip_plot(panel, subset, measure, summarize(subset.last(), measure))
            layout.label_panel(panel, title, subset.axes[0], measure)
    return figure


def draw_preset_heat_maps(results: ResultsView, y: str, x: str) -> Figure:
    """Draws mean final values over `y` and `x`, with a row per preset and a column per measure."""
    presets = split_by_title(results, "preset")
    figure, panels = layout.create_figure(len(presets), len(results.measures))
    for column, measure in zip(panels.T, results.measures):
        plots.draw_heat_maps(column, list(presets.values()), measure, y, x)
        for panel, title in zip(column, presets):
            layout.label_panel(panel, f"{measure}: {title.split(':')[0]}", x, y)
    return figure


def draw_preset_curves(results: ResultsView, measures: Sequence[str]) -> Figure:
    figure, (panels,) = layout.create_figure(1, len(measures), False, (3.5, 3))
    for panel, measure in zip(panels, measures):
        lines = plots.draw_curves(panel, results, measure)
        panel.axvline(PAPER_GENERATIONS, color="grey", linewidth=0.8)
        if measure == "coherence":
            panel.axhspan(0.70, 0.75, color="grey", alpha=0.25, linewidth=0)
        if measure == "effective_words":
            panel.set_yscale("log")
        else:
            panel.set_ylim(0, 1)
        layout.label_panel(panel, measure.replace("_", " "), "generation")
    layout.add_legend(panels[-1], lines, list(split_by_title(results, "preset")))
    layout.add_heading(
        figure,
        f"Mean and 95% band over {results.get_size('seed')} seeds",
        "The paper stops at the grey line, with its coherence in the grey band.",
    )
    return figure


def draw_baseline_differences(corpora: Mapping[str, ResultsView]) -> Figure:
    """Draws the incremental learner's mean F minus the best baseline's, at equal noise levels."""
    figure, (panels,) = layout.create_figure(1, 2, inches=(4.6, 4.8))
    for panel, measure in zip(panels, ("f_score", "best_f_score")):
        rows = []
        for subset in corpora.values():
            means = summarize(subset, measure).mean
            difference = means.sel(learner="incremental") - means.sel(learner=BASELINES).max(
                "learner"
            )
            rows.append(np.diagonal(difference.values))
        image = panel.imshow(rows, cmap="RdBu", vmin=-0.5, vmax=0.5, aspect="auto")
        for (row, column), value in np.ndenumerate(np.array(rows)):
            panel.text(
                column,
                row,
                f"{value:+.2f}",
                ha="center",
                va="center",
                fontsize=8,
                color="white" if abs(value) > 0.3 else "black",
            )
        layout.label_ticks(
            panel.xaxis, [f"{noise:g}" for noise in difference["speech_noise"].values]
        )
        layout.label_panel(
            panel, "own lexicon" if measure == "f_score" else "best cut", "both noises"
        )
    layout.label_ticks(panels[0].yaxis, list(corpora))
    figure.colorbar(image, ax=list(panels), label="incremental minus the best baseline")
    return figure


def draw_verdict_matrix(verdicts: xr.DataArray, statements: Sequence[str]) -> Figure:
    """Draws a column per rule combination, below a key of the rules that differ from the paper."""
    rules = verdicts.dims[1:]
    figure = Figure(figsize=(14, 6.6), layout="constrained")
    key, body = figure.subplots(2, 1, height_ratios=[len(rules), len(statements)])
    _draw_cells(
        key,
        np.indices(verdicts.shape[1:]),
        ["#EEEEEE", "black"],
        [f"{rule}: {verdicts[rule].values[1]}" for rule in rules],
    )
    _draw_cells(body, verdicts.values, VERDICT_COLOURS, statements)
    figure.legend(
        handles=[
            Patch(color=colour, label=verdict)
            for colour, verdict in zip(VERDICT_COLOURS[::-1], VERDICTS[::-1])
        ],
        loc="lower center",
        bbox_to_anchor=(0.65, 0),
        ncol=len(VERDICTS),
        frameon=False,
    )
    body.set_xlabel(" ", labelpad=14)  # Reserves space for the legend.
    return figure


def _draw_cells(
    panel: layout.Axes, codes: ArrayLike, colours: list[str], labels: Sequence[str]
) -> None:
    panel.pcolormesh(
        np.reshape(codes, (len(labels), -1)),
        cmap=ListedColormap(colours),
        vmin=0,
        vmax=len(colours) - 1,
        edgecolors="white",
        linewidth=0.5,
    )
    panel.set_yticks(np.arange(len(labels)) + 0.5, labels, fontsize="small")
    panel.set(xticks=[], ylim=(len(labels), 0), frame_on=False)
    panel.tick_params(length=0)
