"""Ranks word learners by their cross-validated fit to human data."""

import json
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..errors import ResultsError
from ..io.interval_rule import Floats
from ..io.labels import format_row_labels
from ..io.results_view import ResultsView
from ..io.run_status import has_values
from ..io.searches import count_unconverged_fits, get_goal, select_answers
from ..plotting import layout, plots
from ..runner.evaluation import evaluate
from ..stats.intervals import compute_weighted_interval

FRESH_SEED = 10**12  # Greater than any seed that a search uses.


@dataclass(frozen=True)
class Fit:
    name: str
    settings: Mapping[str, float]  # Fitted to all conditions.
    measures: Mapping[str, Floats]  # Evaluated at `settings`.
    held_out_sse: Floats  # Per condition, from the fit that excluded it.
    unconverged_count: int  # Out of one search per value of held_out.


def evaluate_fits(results: ResultsView, participant_count: int) -> list[Fit]:
    """Returns a Fit per learner. Re-evaluates each answer with `participant_count` participants."""
    learner_axes = [axis for axis in results.axes if axis not in ("held_out", "evaluation")]
    if (
        results.dataset.attrs["model"] != "word_experiments"
        or len(learner_axes) != 1
        or "held_out" not in results.axes
        or 0 not in results.dataset["held_out"]
    ):
        raise ResultsError(
            f"{results.path}: a ranking needs a fit of word_experiments with two "
            "axes: one for the learners, and held_out, which must include 0"
        )
    if (goal := get_goal(results)) is None or (goal.verb, goal.measure) != ("minimize", "loss"):
        raise ResultsError(f"{results.path}: a ranking needs a search with `minimize: loss`")
    answers = select_answers(results)
    if not has_values(answers.dataset["status"]).all():
        raise ResultsError(f"{results.path}: some searches have no answer; see `lexsweep status`")
    with tempfile.TemporaryDirectory() as directory:
        fixed_parameters = json.loads(results.dataset.attrs["parameters"])
        fixed_parameters |= _write_tables(results, fixed_parameters, Path(directory)) | {
            "participants": participant_count
        }
        return [
            _evaluate_fit(
                name,
                answers.select_rows({learner_axes[0]: row, "seed": 0}),
                learner_axes[0],
                fixed_parameters,
                results.select_rows({learner_axes[0]: row}),
            )
            for row, name in enumerate(format_row_labels(results, learner_axes[0]))
        ]


def _find_searched_parameters(subset: ResultsView) -> list[str]:
    """Returns the names of the settings that vary in `subset`."""
    return [
        name
        for name in subset.measures
        if subset.is_setting(name)
        and name != "run_seed"
        and subset.values(name).max() > subset.values(name).min()
    ]


def _write_tables(
    results: ResultsView, fixed_parameters: Mapping[str, Any], directory: Path
) -> dict[str, Path]:
    """Extracts the stored training and test tables to `directory`, and returns their paths."""
    with h5py.File(results.file, "r") as file:
        description, _, remaining_bytes = file["lexsweep_study"][...].tobytes().partition(b"\n")
    stored = {}
    for entry in json.loads(description)["inputs"]:
        stored[entry["name"]], remaining_bytes = (
            remaining_bytes[: entry["bytes"]],
            remaining_bytes[entry["bytes"] :],
        )
    paths = {
        name: directory / (name + Path(fixed_parameters[name]).suffix)
        for name in ("training", "tests")
    }
    for name, path in paths.items():
        path.write_bytes(stored[fixed_parameters[name]])
    return paths


def _evaluate_fit(
    name: str,
    subset: ResultsView,
    axis: str,
    fixed_parameters: Mapping[str, Any],
    searches: ResultsView,
) -> Fit:
    columns = [axis] if subset.get_axis_kind(axis) == "values" else subset.get_axis_parameters(axis)
    axis_settings = {
        "learner" if column == "learner_value" else column: subset.dataset[column].item()
        for column in columns
        if column != "participants"
    }
    fitted_settings = pd.DataFrame(
        {
            column: subset.values(column).to_series()
            for column in subset.measures
            if subset.is_setting(column) and column != "run_seed"
        }
    ).dropna(axis=1)
    scores_by_fold = {
        fold: {
            key: values[0]
            for key, values in evaluate(
                "word_experiments",
                [FRESH_SEED],
                parameters={**fixed_parameters, **axis_settings, **settings},
            ).items()
        }
        for fold, settings in fitted_settings.to_dict("index").items()
    }
    held_out_sse = np.full(len(scores_by_fold[0]["fold"]), np.nan)
    if missing := sorted({int(fold) for fold in scores_by_fold[0]["fold"]} - scores_by_fold.keys()):
        raise ResultsError(
            f"{subset.path}: add {', '.join(map(str, missing))} to held_out and run "
            "the job again, so that every fold is tested"
        )
    _warn_if_suboptimal(name, scores_by_fold)
    for fold in scores_by_fold.keys() - {0}:
        is_in_fold = scores_by_fold[0]["fold"] == fold
        held_out_sse[is_in_fold] = scores_by_fold[fold]["condition_sse"][is_in_fold]
    return Fit(
        name,
        fitted_settings.loc[0, _find_searched_parameters(searches)].to_dict(),
        scores_by_fold[0],
        held_out_sse,
        count_unconverged_fits(searches),
    )


def _warn_if_suboptimal(name: str, scores_by_fold: Mapping[int, Mapping[str, Floats]]) -> None:
    """Warns if another fold's answer has a 5% lower loss on a search's training conditions."""
    for fold, scores in scores_by_fold.items():
        is_training = np.isfinite(scores["condition_sse"]) & (
            (scores["fold"] != fold) | (fold == 0)
        )
        losses = {
            key: other_scores["condition_sse"][is_training] @ scores["subjects"][is_training]
            for key, other_scores in scores_by_fold.items()
        }
        if min(losses.values()) < 0.95 * losses[fold]:
            print(
                f"The search for {name} at held_out={fold} missed a better fit. Raise its "
                "evaluations, or try another search seed.",
                file=sys.stderr,
            )


def rank_fits(fits: Sequence[Fit]) -> Any:
    """Returns the learners sorted by cross-validated loss. Differences are paired by condition."""
    errors = np.array([fit.held_out_sse for fit in fits])
    is_held_out = np.isfinite(errors).all(axis=0)
    if not is_held_out.any():
        raise ResultsError("no condition was held out; sweep held_out over the folds too")
    errors, subjects = errors[:, is_held_out], fits[0].measures["subjects"][is_held_out]
    losses = errors @ subjects / subjects.sum()
    low, high = compute_weighted_interval(errors, subjects, is_positive=True)
    difference_low, difference_high = compute_weighted_interval(
        errors - errors[losses.argmin()], subjects
    )
    return pd.DataFrame(
        {
            "learner": [fit.name for fit in fits],
            "cross_validated": losses,
            "low": low,
            "high": high,
            "behind_best": losses - losses.min(),
            "behind_low": difference_low,
            "behind_high": difference_high,
            **{name: [float(fit.measures[name]) for fit in fits] for name in ("loss", "r")},
            "not_converged": [fit.unconverged_count for fit in fits],
            "settings": [
                " ".join(f"{name}={value:.4g}" for name, value in fit.settings.items())
                for fit in fits
            ],
        }
    ).sort_values("cross_validated", kind="stable")


def draw_ranking_figure(table: Any, title: str) -> Figure:
    figure, ((left, right),) = layout.create_figure(1, 2, inches=(4.4, 0.8 + 0.25 * len(table)))
    y_positions = np.arange(len(table))
    for panel, (mean, low, high), label in (
        (left, ("cross_validated", "low", "high"), "loss (lower is better)"),
        (right, ("behind_best", "behind_low", "behind_high"), "minus the best learner's"),
    ):
        panel.hlines(y_positions, table[low], table[high], color=plots.BLUE)
        panel.plot(table[mean], y_positions, "o", color=plots.BLUE)
        layout.label_panel(panel, x=label)
    left.plot(table.loss, y_positions, "x", color=plots.VERMILION)
    right.axvline(0, color="grey", linewidth=1)
    left.set_yticks(y_positions, map(layout.escape_label, table.learner))
    left.invert_yaxis()
    layout.add_heading(
        figure,
        title,
        "Dots: cross-validated, with 95% intervals over "
        "the conditions. Crosses: fitted to all conditions.",
    )
    return figure


def draw_accuracy_figure(fits: Sequence[Fit], title: str) -> Figure:
    figure, panels = layout.create_wrapped_figure(len(fits), min(len(fits), 5), inches=(2.2, 2.3))
    for panel, fit in zip(panels, fits):
        panel.plot([0, 1], [0, 1], color="grey", linewidth=1)
        panel.plot(
            fit.measures["prediction"],
            fit.measures["observed"],
            "o",
            color=plots.BLUE,
            markersize=2,
            alpha=0.4,
        )
        layout.label_panel(panel, fit.name, f"predicted (r = {fit.measures['r']:.2f})", "observed")
    layout.add_heading(figure, title, "Accuracy on each test item, from the fit to all conditions.")
    return figure
