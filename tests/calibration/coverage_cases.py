"""Simulated studies for each confidence interval that lexsweep prints or plots.

Each case runs the executable or the package's estimator and returns the interval's empirical
coverage. The studies of a case use independent random streams.
"""

import io
import json
import os
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import lexsweep
from lexsweep.report.views import Sweep
from lexsweep.stats.sensitivity import bootstrap_indices
from lexsweep.stats.intervals import compute_weighted_interval

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("LEXSWEEP_BUILD", ROOT / "build")) / "tests/lexsweep_calibration"
FIXED_SEED_COUNT = 30


@dataclass(frozen=True)
class Coverage:
    proportion: float
    detail: str = ""
    answer_rate: float = 1


@dataclass(frozen=True)
class Source:
    """A distribution of tests/calibration/model.cpp, and its job settings."""

    kind: str
    distribution: str
    precision: float
    is_bounded: bool = False
    parameters: dict = field(default_factory=dict)

    def __str__(self):
        return self.distribution + ", bounded" * self.is_bounded

    def get_job(self, **parameters):
        """Returns the job keys. `y` is a derived measure, so that Boolean sources get that type."""
        return {
            "parameters": {"distribution": self.distribution, **self.parameters, **parameters},
            "derived": {"y": "value > 0" if self.kind == "Boolean" else "value"},
            "bounds": {"y": [0, 1]} if self.is_bounded else {},
        }


SOURCES = [
    Source("Normal", "normal", 0.1),
    Source("Normal", "narrow_normal", 0.005, True),
    Source("Skewed", "exponential", 0.3),
    Source("Skewed", "lognormal_1", 0.2),
    Source("Skewed", "lognormal_1.5", 0.8),
    Source("Rare outcome", "rare_40", 0.005, True),
    Source("Rare outcome", "rare_100", 0.005, True),
    Source("Rare outcome", "rare_300", 0.005, True),
    Source("Rare outcome", "rare_100", 0.005),
    Source("Rare outcome", "rare_300", 0.005),
    Source("Rare outcome", "noisy_rare_100", 0.005),
    Source("Two modes", "two_mode", 0.005, True),
    Source("Boolean", "boolean_5", 0.01),
    Source("Boolean", "boolean_50", 0.05),
    Source("Correlated by seed", "correlated", 0.3),
    Source("Unbalanced", "normal", 0.1, parameters={"missing_rate": 0.3}),
    Source("Others", "zero_or_100", 1),
    Source("Others", "cubed_uniform", 0.05, True),
    Source("Others", "geometric", 0.05),
    Source("Others", "pareto_3", 0.05),
    Source("Others", "laplace", 0.2),
]
# The minimum seed count often samples no rare outcome, so coverage requires declared bounds.
UNDETECTABLE = [
    Source("Rare outcome", "noisy_rare_300", 0.005),
    Source("Rare outcome", "noisy_rare_300", 0.005, True),
]


@contextmanager
def run_study(job, studies):
    """Yields the path of the results of `job`, repeated for each number in the range `studies`."""
    with tempfile.TemporaryDirectory() as directory:
        sweep = {**job.get("sweep", {}), "study": {"from": studies[0], "to": studies[-1]}}
        job_path, results_path = Path(directory, "job.yaml"), Path(directory, "job.h5")
        job_path.write_text(json.dumps({"model": "calibration", **job, "sweep": sweep}))
        process = subprocess.run(
            [PROGRAM, "run", job_path, "-o", results_path], capture_output=True, text=True
        )
        # A search without a result exits with code 1.
        assert process.returncode in ((0, 1) if "search" in job else (0,)), process.stderr
        yield results_path


def read_table(*arguments):
    output = subprocess.run([PROGRAM, *arguments], capture_output=True, text=True, check=True)
    return pd.read_csv(io.StringIO(output.stdout))


def compute_coverage(low, truth, high):
    return float(np.mean((np.asarray(low) <= truth + 1e-12) & (truth - 1e-12 <= np.asarray(high))))


def measure_summary(source, seeds, studies):
    condition = int("missing_rate" in source.parameters)
    with run_study({**source.get_job(condition=condition), "seeds": seeds}, studies) as path:
        table = read_table("summary", path, "--measure", "y", "--measure", "truth")
    rows, truth = table[table.measure == "y"], table[table.measure == "truth"]["mean"].values
    return Coverage(
        compute_coverage(rows.ci_low, truth, rows.ci_high), f"{rows.n.mean():,.0f} seeds"
    )


def measure_precision(source, studies):
    return measure_summary(
        source,
        {"precision": {"y": source.precision}, "skip_missing": "missing_rate" in source.parameters},
        studies,
    )


def measure_fixed_count(source, studies):
    return measure_summary(source, FIXED_SEED_COUNT, studies)


def measure_paired_coverage(estimate, source, studies, has_precision):
    """`estimate` returns the Summary of a measure over the axis `condition`, for each study."""
    seeds = (
        {"precision": {"y": 2 * source.precision}, "skip_missing": True}
        if has_precision
        else FIXED_SEED_COUNT
    )
    job = {**source.get_job(), "seeds": seeds, "sweep": {"condition": [0, 1]}}
    with run_study(job, studies) as path, lexsweep.open_results(path) as results:
        summary, truth = (estimate(results, measure) for measure in ("y", "truth"))
    return Coverage(compute_coverage(summary.ci_low, truth.mean.values, summary.ci_high))


def measure_verdicts(source, studies, is_difference):
    """Returns the share of studies without a wrong verdict, with `until: decided`.

    Each study has two false claims, whose targets end just above and just below the true effect.
    """
    effect = "y[condition=0] - y[condition=1]" if is_difference else "y"
    job = source.get_job()
    job["sweep"] = {"condition": [0, 1]} if is_difference else {}
    with run_study(job, studies[:1]) as path:
        truth = read_table("claims", path, "--effect", effect.replace("y", "truth")).effect[0]
    margin = source.precision / 1000
    job["seeds"] = {"until": "decided", "max": 2000, "skip_missing": True}
    job["measures"] = ["y"]
    job["claims"] = {
        "above": {"effect": effect, "at_least": truth + margin},
        "below": {"effect": effect, "at_most": truth - margin},
    }
    with run_study(job, studies) as path:
        table = read_table("claims", path)
    is_wrong = (table.verdict == "holds").groupby(table.study).any()
    return Coverage(1 - is_wrong.mean(), f"{table.n.mean():,.0f} seeds")


def draw_events(seed, study: int = 0, hazard: float = 0.1, is_censored: bool = False):
    rng = np.random.default_rng([seed, study])
    return {"draw": rng.random(rng.integers(3, 21) if is_censored else 20) - hazard}


def measure_survival(hazard, is_censored, studies, steps=(2, 5, 10, 15)):
    """Returns the lowest coverage of the survival band among `steps`."""
    with tempfile.TemporaryDirectory() as directory:
        table = lexsweep.run(
            draw_events,
            Path(directory, "job.h5"),
            seeds=FIXED_SEED_COUNT,
            parameters={"hazard": hazard, "is_censored": is_censored},
            sweep={"study": list(studies)},
            progress=False,
        ).survival("first(draw < 0)")
    # A curve that has not reached 0 is not drawn beyond its last run.
    ends = table.groupby("study").last()
    bands = {
        step: table[table.step <= step]
        .groupby("study")
        .last()[(ends.step >= step) | (ends.survival == 0)]
        for step in steps
    }
    return Coverage(
        min(
            compute_coverage(band.ci_low, (1 - hazard) ** step, band.ci_high)
            for step, band in bands.items()
        )
    )


def estimate_difference(results, measure):
    return lexsweep.compare(results, measure, {"condition": 0}, {"condition": 1})


def estimate_average(results, measure):
    """Averages as the report does, in blocks of 100 studies to avoid its subsampling."""
    parts = []
    for first in range(0, results.get_size("study"), 100):
        sweep = Sweep(results.select_rows({"study": slice(first, first + 100)}), measure)
        parts.append(
            sweep.summarize_values(sweep.build_averaged_view({"study": 100}).values).to_dataframe()
        )
    table = pd.concat(parts)
    return lexsweep.Summary(**{name: table[name] for name in table})


@dataclass(frozen=True)
class Curve:
    kind: str
    parameters: dict
    seed_count: int = 20
    evaluations: int | None = None

    def __str__(self):
        return ", ".join(
            [
                *map(str, self.parameters.values()),
                f"{self.seed_count} seeds",
                *([f"{self.evaluations} settings"] if self.evaluations else []),
            ]
        )


def make_curve(kind, distribution, curve="line", **options):
    return Curve(kind, {"curve": curve, "distribution": distribution}, **options)


CURVES = [
    make_curve("Normal", "normal"),
    make_curve("Normal", "normal", seed_count=1),
    make_curve("Normal", "normal", seed_count=5, evaluations=300),
    make_curve("Normal", "normal", seed_count=10, evaluations=12),
    make_curve("Normal", "normal", "kink", seed_count=5),
    make_curve("Skewed", "exponential", "scaled", seed_count=5),
    make_curve("Skewed", "exponential", "scaled", seed_count=1),
    make_curve("Skewed", "exponential", "cube"),
    make_curve("Skewed", "lognormal_1"),
    make_curve("Rare outcome", "rare_40"),
    make_curve("Rare outcome", "rare_100"),
    make_curve("Two modes", "two_mode"),
    *(Curve("Boolean", {"curve": "logistic", "slope": slope}) for slope in (4, 13, 30)),
    Curve("Boolean", {"curve": "logistic", "slope": 30}, seed_count=1, evaluations=200),
    make_curve("Correlated by seed", "correlated"),
    Curve("Unbalanced", {"curve": "line", "condition": 1, "missing_rate": 0.3}),
    make_curve("Others", "laplace", "exponential", seed_count=3),
    make_curve("Others", "geometric", "cube", seed_count=10),
    make_curve("Others", "geometric", seed_count=1),
    make_curve("Others", "pareto_3", "exponential"),
]


def measure_solve(curve, studies):
    """Returns the coverage among searches with a result, and the proportion with a result."""
    search = {
        "solve": {"value": 0.5},
        "parameters": {"x": {"from": 0, "to": 1}},
        "skip_missing": True,
    }
    if curve.evaluations:
        search["evaluations"] = curve.evaluations
    job = {"seeds": curve.seed_count, "parameters": curve.parameters, "search": search}
    with run_study(job, studies) as path:
        table = read_table("best", path).dropna(subset="x")
    return Coverage(
        compute_coverage(table.x_low, table.truth, table.x_high),
        f"±{(table.x_high - table.x_low).median() / 2:.2g}",
        len(table) / len(studies),
    )


# (Transform of a uniform variate, population mean), for the pure-Python estimators.
TRANSFORMS = {
    "Normal": (lambda u: 4 + stats.norm.ppf(u), 4),
    "Skewed": (lambda u: -np.log1p(-u), 1),
    "Rare outcome": (lambda u: np.where(u < 1 / 40, 0.65, 0.95), 0.9425),
    "Two modes": (lambda u: np.where(u < 0.5, 0.7, 0.95), 0.825),
    "Boolean": (lambda u: 1.0 * (u < 0.3), 0.3),
}


def measure_ranking(kind, studies, is_difference, condition_count=38):
    """Returns the coverage for a loss or loss difference, with 10 to 80 subjects per condition."""
    transform, mean = TRANSFORMS[kind]
    rng = np.random.default_rng(studies[0])
    weights = rng.integers(10, 81, condition_count).astype(float)
    first, second = transform(rng.random((2, len(studies), condition_count)))
    low, high = compute_weighted_interval(
        first - second / 2 if is_difference else first, weights, is_positive=not is_difference
    )
    return Coverage(compute_coverage(low, mean / 2 if is_difference else mean, high))


def measure_sobol_indices(kind, studies, block_count=128):
    """Returns the minimum coverage over the indices of a weighted sum of three parameters."""
    coefficients = np.array([1, 2, 3])
    truth = coefficients**2 / (coefficients @ coefficients)
    is_covered = []
    for study in studies:
        a, b = np.split(stats.qmc.Sobol(6, seed=study).random(block_count), 2, axis=1)
        rows = [a, b, *(np.where(np.arange(3) == column, b, a) for column in range(3))]
        interval = bootstrap_indices(TRANSFORMS[kind][0](np.array(rows)) @ coefficients)
        is_covered.append((interval.low <= truth) & (truth <= interval.high))
    return Coverage(float(np.mean(is_covered, axis=0).min()))
