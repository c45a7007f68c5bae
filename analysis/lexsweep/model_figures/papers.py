"""The figures of the two replicated papers."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from ..errors import ResultsError
from ..io.labels import format_row_labels
from ..io.results_view import ResultsView
from ..plotting import layout, plots
from .paper_names import NOISE_AXES, split_by_title


def draw_language_game_curves(results: ResultsView) -> Figure:
    """Draws Divina and Vogt's Figures 2 and 3: a line per axis value, a column per preset."""
    presets = split_by_title(results, "preset")
    measures = ["accuracy", "coherence"]
    # Accuracy and coherence alone would make a collapse to one word look optimal.
    if "p_fbk" in results.axes and "effective_words" in results.measures:
        measures.append("effective_words")
    figure, panels = layout.create_figure(len(measures), len(presets), inches=(3.2, 2.6))
    for column, (title, subset) in enumerate(presets.items()):
        for panel, measure in zip(panels[:, column], measures):
            lines = plots.draw_curves(panel, subset, measure)
            if measure == "effective_words":
                panel.set(yscale="log", ylim=(1, 1000))
            else:
                panel.set_ylim(0, 1)
            layout.label_panel(
                panel,
                title if measure == measures[0] else "",
                results.step_name if measure == measures[-1] else "",
                measure,
            )
    layout.add_legend(
        panels[0, -1], lines, format_row_labels(subset, subset.axes[0]), subset.axes[0]
    )
    figure.suptitle(f"Language game: mean and 95% band over {_describe_seeds(results)}")
    return figure


def draw_noise_heat_maps(results: ResultsView) -> Figure:
    """Draws Sadeghi, Scheutz and Krause's F-score over both noise axes, a panel per learner."""
    learners = split_by_title(results, "learner")
    figure, panels = layout.create_wrapped_figure(len(learners), 2, inches=(3.8, 3.0))
    plots.draw_heat_maps(panels, list(learners.values()), "f_score", *NOISE_AXES, limits=(0, 1))
    for panel, title in zip(panels, learners):
        layout.label_panel(panel, title, x=NOISE_AXES[1], y=NOISE_AXES[0])
    figure.suptitle(f"Word learning: mean F-score over {_describe_seeds(results)}")
    return figure


def draw_learning_curves(results: ResultsView) -> Figure:
    """Draws the F-score by situation, at minimum and at maximum noise."""
    figure, panels = layout.create_figure(1, 2)
    for panel, row in zip(panels.flat, (0, -1)):
        subset = results.select_rows(dict.fromkeys(NOISE_AXES, row))
        lines = plots.draw_curves(panel, subset, "f_score_curve")
        object_noise, speech_noise = (float(subset.dataset[axis]) for axis in NOISE_AXES)
        layout.label_panel(
            panel,
            f"speech noise {speech_noise:g}, object noise {object_noise:g}",
            results.step_name,
            "F-score",
        )
        panel.set_ylim(0, 1.02)
    layout.add_legend(panels[0, -1], lines, list(split_by_title(results, "learner")))
    figure.suptitle(f"Word learning: mean and 95% band over {_describe_seeds(results)}")
    return figure


def generate_paper_figures(results: ResultsView) -> Iterator[tuple[str, Figure]]:
    """Yields the file name suffix and the figure for each figure that applies to `results`."""
    if len(results.axes) == 2 and "preset" in results.axes:
        yield "", draw_language_game_curves(results)
    elif set(results.axes) == {"learner", *NOISE_AXES}:
        yield "", draw_noise_heat_maps(results)
        yield "-curves", draw_learning_curves(results)
    else:
        raise ResultsError(
            f"{results.path}: not one of the papers' experiments; "
            "`lexsweep report` draws any results file"
        )


def _describe_seeds(results: ResultsView) -> str:
    seed_count, run_counts = results.get_size("seed"), results.count_runs()
    is_adaptive = "lexsweep_precision" in results.dataset.attrs
    return (
        f"{'up to ' * is_adaptive}{seed_count} seed{'s' * (seed_count != 1)}"
        + (f" ({run_counts['pending']} runs pending)" if run_counts["pending"] else "")
        + (f" ({run_counts['failed']} runs failed, at the crosses)" if run_counts["failed"] else "")
    )
