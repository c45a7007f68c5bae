"""Computes the template values and the figures of the study's page."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from lexsweep.errors import ResultsError
from lexsweep.io.claims import has_claims
from lexsweep.io.labels import format_position
from lexsweep.io.results_view import ResultsView
from lexsweep.io.run_status import DONE
from lexsweep.model_figures.paper_names import NOISE_AXES, split_by_title
from lexsweep.report.claim_charts import draw_specification_chart
from lexsweep.report.survival_charts import draw_survival_charts
from lexsweep.results import Results, open_results
from lexsweep.stats.summary import compare, summarize

from . import dip, figures, verdict_tables
from .figures import BASELINES

READINGS = ("printed", "simulator", "calibrated", "appearance")
COLLAPSE_THRESHOLD = 2  # effective words
DIP_DEPTHS = (0, 0.01, 0.02)
LASTING_MEASURES = ("coherence", "accuracy", "effective_words")
CURVE_CLAIMS = ("A1", "A3", "F7")
# Cases of the axis `condition` that differ in one parameter.
CUE_WEIGHTS = ("no_cue", "weak_cue", "strong_cue", "default")
FEEDBACK_RATES = ("no_feedback", "rare_feedback", "frequent_feedback", "default")
NO_NOISE, MAX_NOISE = dict.fromkeys(NOISE_AXES, 0.0), dict.fromkeys(NOISE_AXES, 0.2)
# Everything but the verdicts uses the seeds that every point gets, whatever its claims need.
COMMON_SEED_COUNT = 50

Contrast = tuple[Mapping[str, float], Mapping[str, float]]
SURFACE_CONTRASTS: list[Contrast] = [
    *(({"p_fbk": 1, "omega_a": weight}, {"p_fbk": 0, "omega_a": weight}) for weight in (0, 0.5, 1)),
    *(({"p_fbk": rate, "omega_a": 1}, {"p_fbk": rate, "omega_a": 0}) for rate in (0, 0.5, 1)),
]
NOISE_CONTRASTS: list[Contrast] = [
    *(({**NO_NOISE, axis: MAX_NOISE[axis]}, NO_NOISE) for axis in NOISE_AXES),
    (MAX_NOISE, NO_NOISE),
]


@dataclass(frozen=True)
class Study:
    """The results of each job in jobs/replication."""

    readings: Results
    rules: Results
    surface: Results
    game_noise: Results
    lasting: Results
    learners: Results
    rollins: Results | None = None  # Optional, since its corpora cannot be redistributed.


def load_study(results_directory: Path) -> Study:
    paths = [results_directory / f"{field.name.replace('_', '-')}.h5" for field in fields(Study)]
    return Study(
        *(_open_complete_results(path) for path in paths if path.exists() or path.stem != "rollins")
    )


def analyze_study(study: Study) -> tuple[dict[str, Any], dict[str, Figure | None]]:
    jobs = {name: job for name, job in vars(study).items() if job}
    tables = {name: job.claims(details=True) for name, job in jobs.items() if has_claims(job)}
    game = verdict_tables.index_verdicts(tables["readings"], "preset")
    readings = _load_common_seeds(study.readings)
    cues = _index_by_parameter(readings, "omega_a", CUE_WEIGHTS)
    feedback = _index_by_parameter(readings, "p_fbk", FEEDBACK_RATES)
    corpora: dict[str, ResultsView] = {}
    learner_verdicts: dict[str, dict[str, Any]] = {}
    for name in [name for name in ("learners", "rollins") if name in jobs]:
        corpora |= split_by_title(_load_common_seeds(jobs[name]), "material")
        learner_verdicts |= verdict_tables.index_verdicts(tables[name], "material")
    game_claims = verdict_tables.list_claims(tables["readings"])
    curves = {
        key: draw_specification_chart(study.rules, rows)
        for key, rows in tables["rules"].groupby("claim")
        if key in CURVE_CLAIMS
    }
    template_values = {
        "jobs": {name: _summarize_job(job, tables.get(name)) for name, job in jobs.items()},
        "generation_count": study.lasting.get_size("generation"),
        "game_claims": game_claims,
        "game": game,
        "coherence": {
            name: float(summarize(cues.at(preset=name, omega_a=1).last(), "coherence").mean)
            for name in READINGS
        },
        "learner_claims": verdict_tables.list_claims(tables["learners"]),
        "learner_verdicts": learner_verdicts,
        "learner_scores": {name: _summarize_learners(subset) for name, subset in corpora.items()},
        "lasting": list(_generate_long_run_rows(study.lasting)),
        "rules": verdict_tables.summarize_rules(study.rules, tables["rules"]),
        "curves": curves,
        "dips": list(_generate_dip_rows(cues)),
        "collapse": {name: _summarize_collapse(feedback.at(preset=name)) for name in READINGS},
        "surface": _compute_contrasts(study.surface, SURFACE_CONTRASTS),
        "best_points": _find_best_points(study.surface),
        "noise": _compute_contrasts(study.game_noise, NOISE_CONTRASTS),
    }
    return template_values, {
        "cues": figures.draw_strip_plots(cues, ["accuracy", "coherence"]),
        "feedback": figures.draw_strip_plots(feedback, study.surface.measures),
        "rules": figures.draw_verdict_matrix(
            verdict_tables.encode_verdicts(study.rules, tables["rules"]),
            [f"{claim['statement']}  {claim['key']}" for claim in game_claims],
        ),
        **{f"specifications-{key}": chart.figure for key, chart in curves.items()},
        "survival": draw_survival_charts(study.lasting)[0].figure,
        "surface": figures.draw_preset_heat_maps(study.surface, "omega_a", "p_fbk"),
        "game-noise": figures.draw_preset_heat_maps(study.game_noise, *NOISE_AXES),
        "lasting": figures.draw_preset_curves(study.lasting.at(p_fbk=1), LASTING_MEASURES),
        "learners": figures.draw_baseline_differences(corpora),
    }


def _open_complete_results(path: Path) -> Results:
    results = open_results(path)
    counts = results.count_runs()
    if counts["failed"] or counts["pending"]:
        raise ResultsError(
            f"{path}: {counts['failed']} of its runs failed, and {counts['pending']} are pending; "
            "run its job again"
        )
    return results


def _load_common_seeds(results: Results) -> Results:
    """Selects the first seeds. Their number is fixed, so they get Student's interval."""
    dataset = results.dataset.isel(seed=slice(COMMON_SEED_COUNT)).load()
    dataset.attrs = {
        name: value
        for name, value in dataset.attrs.items()
        if name not in ("lexsweep_sampling", "lexsweep_precision")
    }
    is_common = (dataset["status"] == DONE).all(results.axes).values
    return replace(results, dataset=dataset.isel(seed=is_common))


def _index_by_parameter(game: Results, parameter: str, conditions: Sequence[str]) -> Results:
    """Selects `conditions`, and indexes them by `parameter`, in which alone they differ."""
    rows = game.at(condition=list(conditions)).dataset
    return replace(game, dataset=rows.swap_dims(condition=parameter).sortby(parameter))


def _summarize_job(results: Results, table: Any) -> dict[str, Any]:
    has_runs = (results.dataset["status"] == DONE).any(results.axes).values
    is_sequential = "lexsweep_sampling" in results.dataset.attrs
    return {
        "results": results,
        "seeds": results.dataset["seed"].values[has_runs],
        "point_count": math.prod(map(results.get_size, results.axes)),
        "fixed_seed_count": is_sequential
        and verdict_tables.find_equivalent_seed_count(results, table),
    }


def _summarize_learners(results: ResultsView) -> list[tuple[float, float]]:
    means = [summarize(results.at(**noise), "best_f_score").mean for noise in (NO_NOISE, MAX_NOISE)]
    return [
        (float(mean.sel(learner="incremental")), float(mean.sel(learner=BASELINES).max()))
        for mean in means
    ]


def _generate_long_run_rows(lasting: ResultsView) -> Iterator[dict[str, Any]]:
    for reading in READINGS:
        for rate in lasting.dataset["p_fbk"].values:
            subset = lasting.at(preset=reading, p_fbk=rate)
            times = subset.values("collapse").values
            yield {
                "reading": reading,
                "rate": rate,
                "seed_count": subset.get_size("seed"),
                "collapse_generations": np.sort(times[np.isfinite(times)]).astype(int).tolist(),
                "final": {name: summarize(subset.last(), name) for name in LASTING_MEASURES},
            }


def _generate_dip_rows(cues: ResultsView) -> Iterator[dict[str, Any]]:
    for reading in READINGS:
        accuracy = cues.at(preset=reading).last().values("accuracy")
        for means, values in (("as measured", accuracy), ("equal", dip.remove_effect(accuracy))):
            for seeds in ("shared", "separate"):
                depths = dip.sample_dip_depths(values, shared_seeds=seeds == "shared")
                yield {
                    "reading": reading,
                    "means": means,
                    "seeds": seeds,
                    "proportions": [(depths > depth).mean() for depth in DIP_DEPTHS],
                }


def _summarize_collapse(feedback: ResultsView) -> dict[str, Any]:
    final = feedback.last()
    collapsed = (final.values("effective_words") < COLLAPSE_THRESHOLD).mean("seed")
    no_feedback = final.at(p_fbk=0)
    return {
        "proportions": dict(zip(collapsed["p_fbk"].values, collapsed.values)),
        "coherence": summarize(no_feedback, "coherence"),
        "effective_words": summarize(no_feedback, "effective_words"),
    }


def _compute_contrasts(results: ResultsView, contrasts: Sequence[Contrast]) -> list[dict[str, Any]]:
    return [
        {
            "reading": reading,
            "first": first,
            "second": second,
            "effects": [
                compare(results.at(preset=reading).last(), measure, first, second)
                for measure in results.measures
            ],
        }
        for reading in results.dataset["preset"].values
        for first, second in contrasts
    ]


def _find_best_points(surface: ResultsView) -> dict[str, tuple[str, float]]:
    best = {}
    for reading in surface.dataset["preset"].values:
        subset = surface.at(preset=reading).last()
        accuracy = summarize(subset, "accuracy").mean
        max_indices: Any = accuracy.argmax(...)
        position = {axis: int(max_indices[axis]) for axis in subset.axes}
        best[reading] = format_position(subset, position), float(accuracy.max())
    return best
