"""A quick, seeded version of calibrate.py, with one case of each kind for each estimator."""

import numpy as np
import pytest

import coverage_cases as cases

TARGET = 0.93


def assert_coverage(measure_coverage, study_count, target=TARGET):
    """Fails if the coverage is more than two standard errors below the target."""
    coverage = measure_coverage(range(1, study_count + 1))
    assert coverage.proportion >= target - 2 * np.sqrt(target * (1 - target) / study_count)
    return coverage


def select_sources(*names):
    sources = [source for source in cases.SOURCES if str(source) in names]
    return pytest.mark.parametrize("source", sources, ids=lambda source: f"{source.kind}: {source}")


@select_sources(
    "normal",
    "lognormal_1.5",
    "rare_40, bounded",
    "rare_100",
    "two_mode, bounded",
    "noisy_rare_100",
    "rare_300",
    "boolean_5",
    "correlated",
)
def test_precision_interval_meets_coverage_target(source):
    assert_coverage(lambda studies: cases.measure_precision(source, studies), 200)


@select_sources("normal", "two_mode, bounded", "boolean_5", "boolean_50", "correlated")
def test_fixed_seed_count_interval_meets_coverage_target(source):
    assert_coverage(lambda studies: cases.measure_fixed_count(source, studies), 1000)


@pytest.mark.parametrize("estimate", [cases.estimate_difference, cases.estimate_average])
@pytest.mark.parametrize("has_precision", [False, True])
@select_sources("normal", "boolean_5", "correlated")
def test_paired_interval_meets_coverage_target(source, has_precision, estimate):
    assert_coverage(
        lambda studies: cases.measure_paired_coverage(estimate, source, studies, has_precision),
        100 if has_precision else 500,
    )


@pytest.mark.parametrize("is_difference", [False, True])
@select_sources("normal", "rare_100, bounded", "noisy_rare_100", "boolean_5")
def test_sequential_verdict_is_wrong_in_at_most_five_percent(source, is_difference):
    assert_coverage(
        lambda studies: cases.measure_verdicts(source, studies, is_difference), 150, target=0.95
    )


def test_survival_band_meets_coverage_target_with_censoring():
    assert_coverage(lambda studies: cases.measure_survival(0.1, True, studies), 400)


@select_sources("rare_300")
def test_paired_difference_with_rare_outcome_meets_coverage_target(source):
    assert_coverage(
        lambda studies: cases.measure_paired_coverage(
            cases.estimate_difference, source, studies, True
        ),
        200,
    )


@pytest.mark.parametrize(
    "curve", {curve.kind: curve for curve in cases.CURVES[::-1]}.values(), ids=str
)
def test_threshold_interval_meets_coverage_target(curve):
    coverage = assert_coverage(lambda studies: cases.measure_solve(curve, studies), 150)
    assert coverage.answer_rate > 0.97


@pytest.mark.parametrize("kind", ["Normal", "Skewed", "Two modes", "Boolean"])
@pytest.mark.parametrize("is_difference", [False, True])
def test_ranking_interval_meets_coverage_target(kind, is_difference):
    assert_coverage(lambda studies: cases.measure_ranking(kind, studies, is_difference), 1000)


def test_sobol_index_interval_meets_coverage_target():
    assert_coverage(lambda studies: cases.measure_sobol_indices("Normal", studies), 100)
