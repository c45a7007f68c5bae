"""Adaptive seed counts for a target precision."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import lexsweep
from harness import (
    DONE,
    FAILED,
    PENDING,
    PROGRAM,
    assert_identical,
    count_runs,
    read_arrays,
    read_csv_rows,
    run_lexsweep,
    write_file,
)

JOB = """
model: bowl
seeds: {precision: {level: %s}, min: 20, max: 2000}
sweep: {noise: [0, 0.1, 0.5, 10]}
"""


def count_done_seeds(path="job.h5"):
    return (read_arrays(path)["status"] == DONE).sum(axis=0).tolist()


def test_seed_count_scales_with_point_variance():
    assert (
        "At noise=10: reached the max of 2000" in run_lexsweep("run", write_file(JOB % 0.01)).stderr
    )
    zero_noise_count, low_noise_count, high_noise_count, capped_count = count_done_seeds()
    required_count = (1.96 * 0.5 / np.sqrt(12) / 0.01) ** 2
    assert (zero_noise_count, capped_count) == (20, 2000)
    assert 30 <= low_noise_count <= 50
    assert 0.9 < high_noise_count / required_count < 1.35
    for row in read_csv_rows("summary", "job.h5", "--measure", "level")[:3]:
        assert float(row["ci_high"]) - float(row["mean"]) <= 0.01
    status_output = run_lexsweep("status", "job.h5").stdout
    assert "pending: 0" in status_output
    assert "noise=10" in status_output
    assert "noise=0.5" not in status_output
    assert count_runs(PENDING) == 0
    assert "(0 computed" in run_lexsweep("run", "job.yaml").stderr


def test_values_match_fixed_seed_count_for_any_rank_count():
    run_lexsweep("run", write_file(JOB % 0.01), "--threads", 1)
    run_lexsweep("run", "job.yaml", "-o", "ranks.h5", "--threads", 2, rank_count=3)
    assert_identical("job.h5", "ranks.h5")
    run_lexsweep("run", "job.yaml", "-o", "fixed.h5", "--seeds", 2000)
    adaptive, fixed = read_arrays(), read_arrays("fixed.h5")
    assert (
        adaptive["curve"][adaptive["status"] == DONE] == fixed["curve"][adaptive["status"] == DONE]
    ).all()


def test_file_resumes_with_tighter_precision_or_fixed_seed_count():
    run_lexsweep("run", write_file(JOB % 0.02), "--seeds", 10)
    run_lexsweep("run", "job.yaml")
    previous_done_count = count_runs(DONE)
    stderr = run_lexsweep("run", write_file(JOB % 0.01)).stderr
    assert f"({count_runs(DONE) - previous_done_count} computed" in stderr
    run_lexsweep("run", "job.yaml", "-o", "fresh.h5")
    assert_identical("job.h5", "fresh.h5")
    assert "(0 computed" in run_lexsweep("run", write_file(JOB % 0.05)).stderr
    run_lexsweep("run", "job.yaml", "--seeds", 100)
    assert count_done_seeds()[:2] == [100, 100]


def test_failed_runs_are_retried():
    write_file(JOB.replace("noise: [0, 0.1, 0.5, 10]", "fails_from: [1, 0], noise: [10]") % 0.01)
    run_lexsweep("run", "job.yaml", exit_code=1)
    run_lexsweep("run", "job.yaml", env={"LEXSWEEP_TEST_DISABLE_FAULT": "1"})
    assert count_runs(FAILED) == 0
    assert count_done_seeds() == [[2000], [2000]]


def test_boolean_measure_uses_wilson_interval():
    write_file(
        "model: bowl\nseeds: {precision: {high: 0.02}}\nparameters: {noise: 1}\n"
        "sweep: {x: [0, 0.4]}\nderived: {high: level > 0.8}"
    )
    run_lexsweep("run", "job.yaml")
    assert count_done_seeds()[0] > 90, "zero sample variance must not stop sampling at 20 seeds"
    with lexsweep.open_results("job.h5") as results:
        summary = lexsweep.summarize(results, "high").to_dataframe()
    for row, low, high in zip(
        read_csv_rows("summary", "job.h5", "--measure", "high"),
        summary.ci_low,
        summary.ci_high,
        strict=True,
    ):
        n = int(row["n"])
        wilson = stats.binomtest(round(float(row["mean"]) * n), n).proportion_ci(method="wilson")
        assert [float(row["ci_low"]), float(row["ci_high"])] == pytest.approx(list(wilson))
        assert [low, high] == pytest.approx(list(wilson))


def test_default_minimum_seed_count_depends_on_measure_type():
    def model(rng):
        value = rng.random()
        return {"real": value, "flag": value < 0.5, "number": int(value < 0.5), "constant": 2}

    def count_seeds(measure, **options):
        results = lexsweep.run(
            model, overwrite=True, seeds={"precision": {measure: 0.25}}, progress=False, **options
        )
        return results.count_runs()["done"]

    assert count_seeds("flag") == count_seeds("real", bounds={"real": (0, 1)}) == 20
    assert count_seeds("real") == count_seeds("number") == 375
    assert count_seeds("constant") >= 1000


def test_summary_and_python_intervals_match_stopping_rule():
    write_file(
        "model: bowl\nseeds: {precision: {level: 0.01}}\nsweep: {x: [0.5, 0.9]}\n"
        "parameters: {noise: 0.1}\nbounds: {level: [0, 1]}"
    )
    run_lexsweep("run", "job.yaml")
    with lexsweep.open_results("job.h5") as results:
        summary = lexsweep.summarize(results, "level").to_dataframe()
    for row, (_, python_row) in zip(
        read_csv_rows("summary", "job.h5", "--measure", "level"), summary.iterrows(), strict=True
    ):
        assert [float(row["ci_low"]), float(row["ci_high"])] == pytest.approx(
            [python_row.ci_low, python_row.ci_high], abs=1e-9
        )
        z, variance = (
            stats.t.ppf(0.975, python_row.n - 1),
            python_row.sd**2 * (python_row.n - 1) / python_row.n,
        )
        distance = python_row["mean"]
        half_width = max(
            np.roots(
                [python_row.n + z * z, -z * z * (distance - variance / distance), -z * z * variance]
            )
        )
        assert python_row["mean"] - python_row.ci_low == pytest.approx(half_width)
        assert 0.007 < half_width <= 0.01


def test_file_size_is_independent_of_max_seed_count():
    run_lexsweep("run", write_file(JOB.replace(", 10]", "]") % 0.01), "-o", "small.h5")
    run_lexsweep(
        "run", write_file(JOB.replace(", 10]", "]").replace("2000", "2e9") % 0.01), rank_count=2
    )
    assert_identical("job.h5", "small.h5")
    assert Path("job.h5").stat().st_size < 2 * Path("small.h5").stat().st_size


def test_precision_computes_seeds_missing_from_stored_range():
    job = JOB.replace("[0, 0.1, 0.5, 10]", "[0.5]") % 0.01
    run_lexsweep("run", write_file(job), "--seeds", "[3, 70, 200]")
    run_lexsweep("run", "job.yaml")
    run_lexsweep("run", "job.yaml", "-o", "fresh.h5")
    assert_identical("job.h5", "fresh.h5")


def test_plan_estimates_from_pilot_runs_or_stored_results():
    write_file(JOB % 0.01)
    estimated_run_count = lexsweep.plan("job.yaml", program=PROGRAM).runs
    run_lexsweep("run", "job.yaml")
    assert estimated_run_count == pytest.approx(count_runs(DONE), rel=0.25)
    assert lexsweep.plan("job.yaml", program=PROGRAM).to_compute == 0


def test_added_measure_is_backfilled_and_reported_complete():
    model = "import lexsweep\n@lexsweep.model\ndef m(rng, x=1):\n  return {'y': rng.random(x), %s}"
    write_file("model: {python: m.py}\nseeds: {precision: {y: 0.03}}\nsweep: {x: [1, 5]}")
    write_file(model % "", "m.py")
    run_lexsweep("run", "job.yaml")
    write_file(model % "'z': x", "m.py")
    run_lexsweep("run", "job.yaml")
    run_lexsweep("run", "job.yaml", "-o", "fresh.h5")
    assert_identical("job.h5", "fresh.h5")
    run_lexsweep("report", "job.h5")
    assert "not complete" not in open("job.html").read()
