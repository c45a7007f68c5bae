"""Tests of interval selection by measure type, and of pairing by seed."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from fixtures import write_ishigami, write_results
from scipy import stats

from lexsweep import axis_importance, compare, open_results, sensitivity_indices, summarize_values
from lexsweep.io.interval_rule import IntervalRule
from lexsweep.report.views import Sweep

CASES = pd.read_csv(
    Path(__file__).resolve().parents[2] / "tests/data/intervals.csv", dtype={"values": str}
)


@pytest.mark.parametrize("case", list(CASES.itertuples()), ids=CASES.case + "-" + CASES.sampling)
def test_intervals_match_reference_table(case):
    values = [
        float(value)
        for value, _, count in (item.partition("*") for item in case.values.split())
        for _ in range(int(count or 1))
    ]
    bounds = None if case.type == "undeclared" else (case.low_bound, case.high_bound)
    rule = IntervalRule(case.type == "boolean", bounds, case.sampling == "sequential")
    summary = summarize_values(xr.DataArray(values, dims="seed", attrs=rule.to_attributes()))
    np.testing.assert_allclose(
        [summary.ci_low, summary.ci_high], [case.ci_low, case.ci_high], rtol=0, atol=1e-7
    )


def test_stale_bounds_attribute_is_ignored():
    attributes = IntervalRule(bounds=(0, 1)).to_attributes()
    summary = summarize_values(xr.DataArray([10.0, 20, 60], dims="seed", attrs=attributes))
    assert summary.ci_high > 60


def test_boolean_difference_interval_can_be_negative(tmp_path):
    values = np.zeros((20, 2))
    values[0, 0] = 1
    results = open_results(write_results(tmp_path / "r.h5", {"a": [0, 1]}, {"hit": values}))
    difference = compare(results, "hit", {"a": 0}, {"a": 1})
    assert difference.ci_low < 0 < difference.mean < difference.ci_high


def test_average_over_axes_uses_only_common_seeds(tmp_path):
    values = np.random.default_rng(1).normal(size=(50, 3, 2))
    status = np.ones(values.shape)
    status[4:, :, 1] = 4
    path = write_results(
        tmp_path / "r.h5", {"a": [1, 2, 3], "b": [0, 1]}, {"y": values}, status=status
    )
    sweep = Sweep(open_results(path), "y")
    view = sweep.build_averaged_view({"a": 3})
    summary, by_seed = sweep.summarize_values(view.values), values[:4].mean(axis=2)
    np.testing.assert_allclose(
        [summary.ci_low, summary.ci_high],
        stats.t.interval(0.95, 3, by_seed.mean(axis=0), stats.sem(by_seed)),
    )
    assert list(summary.n) == [4] * 3
    assert not summary.missing.any()
    assert "Only the seeds that have a value at all those points" in view.note


def test_axis_is_fixed_when_points_have_no_common_seed(tmp_path):
    values = np.where(np.eye(3)[:, np.newaxis], np.nan, np.arange(18).reshape(3, 2, 3))
    path = write_results(tmp_path / "r.h5", {"a": [1, 2], "b": [0, 1, 2]}, {"y": values})
    view = Sweep(open_results(path), "y").build_averaged_view({"a": 2})
    assert "Held at b = 0" in view.note
    np.testing.assert_array_equal(view.values, values[:, :, 0])


@pytest.mark.parametrize("seed_counts", [(5, 5), (40, 5)])
def test_axis_importance_pairs_seeds(tmp_path, seed_counts):
    noise = np.random.default_rng(2).normal(size=(max(seed_counts), 1))
    status = np.where(np.arange(len(noise))[:, np.newaxis] < seed_counts, 1, 4)
    proportions = {}
    for effect in (0, 0.6):
        path = write_results(
            tmp_path / f"{effect}.h5", {"x": [0, 1]}, {"y": noise + [0, effect]}, status=status
        )
        proportions[effect] = axis_importance(open_results(path), "y")["x"]
    assert proportions[0] == pytest.approx(0)
    assert proportions[0.6] == pytest.approx(0.09 / (0.09 + noise.var()), rel=0.35)


def test_axis_importance_excludes_points_with_failed_runs(tmp_path):
    values = np.random.default_rng(3).normal(size=(30, 2, 2)) + [0, 10]
    status = np.ones(values.shape)
    status[:2, 1, 1] = 2
    path = write_results(
        tmp_path / "r.h5", {"a": [0, 1], "g": [0, 1]}, {"y": values}, status=status
    )
    assert axis_importance(open_results(path), "y")["g"] > 0.9


def test_sensitivity_indices_ignore_unrequested_runs(tmp_path):
    status = np.ones((2, 16 * 5))
    status[1, 7:] = status[:, -5:] = 4
    indices = sensitivity_indices(
        open_results(write_ishigami(tmp_path / "a.h5", 16, status)), "score"
    )
    expected = sensitivity_indices(
        open_results(write_ishigami(tmp_path / "b.h5", 16)).at(design=range(15 * 5)), "score"
    )
    np.testing.assert_allclose(indices["estimate"], expected["estimate"])
