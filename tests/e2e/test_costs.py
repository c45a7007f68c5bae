"""Recorded costs, scheduling by cost, timeouts, and the resources that `plan` suggests."""

import re
from pathlib import Path

import numpy as np
import pytest

from harness import (
    DONE,
    FAILED,
    assert_identical,
    count_runs,
    read_arrays,
    read_csv_rows,
    run_lexsweep,
    write_file,
)

PYTHON_MODEL = """
import time
import lexsweep
import numpy as np

@lexsweep.model
def sleep(rng, seconds: float = 0, megabytes: int = 0):
    values = np.ones(megabytes * 125_000)
    time.sleep(seconds)
    return {"x": rng.random() + values.size}
"""
MODELS = {"compiled": "model: probe\n", "python": "model: {python: sleep.py}\n"}


@pytest.fixture(params=MODELS)
def model(request):
    write_file(PYTHON_MODEL, "sleep.py")
    return MODELS[request.param]


def read_costs(path="job.h5"):
    return read_csv_rows("status", path, "--costs")


def test_costs_are_attributed_to_points_and_survive_growth(model):
    run_lexsweep("run", write_file(model + "seeds: 2\nsweep: {seconds: [0, 0.3]}"))
    run_lexsweep("run", write_file(model + "seeds: 3\nsweep: {seconds: [0.1]}"))
    rows = {float(row["seconds"]): row for row in read_costs()}
    assert list(rows[0]) == ["seconds", "runs", "mean_seconds", "max_seconds", "peak_memory_mb"]
    assert {seconds: row["runs"] for seconds, row in rows.items()} == {0: "2", 0.1: "3", 0.3: "2"}
    for seconds, row in rows.items():
        assert seconds <= float(row["mean_seconds"]) <= float(row["max_seconds"])
    assert float(rows[0]["mean_seconds"]) < 0.3
    assert "mean_seconds" not in run_lexsweep("export", "job.h5").stdout


@pytest.mark.parametrize(
    "job", ["model: walk\nparameters: {seconds: 0.02}\n", MODELS["python"]], ids=MODELS
)
def test_peak_memory_is_recorded_for_each_point(job):
    write_file(PYTHON_MODEL, "sleep.py")
    run_lexsweep("run", write_file(job + "sweep: {megabytes: [1, 200]}"), "--threads", 1)
    small, large = (float(row["peak_memory_mb"]) for row in read_costs())
    assert small < 150
    assert 200 < large < 500


def test_merge_combines_costs_of_overlapping_shards():
    write_file("model: probe\nseeds: 4\nparameters: {seconds: 0.02}\nsweep: {x: [1, 2]}")
    for shard in range(2):
        run_lexsweep("run", "job.yaml", "--shard", f"{shard}/2", "-o", f"{shard}.h5")
    run_lexsweep("merge", "-o", "job.h5", "0.h5", "1.h5", "0.h5")
    assert [row["runs"] for row in read_costs()] == ["4", "4"]
    assert all(float(row["mean_seconds"]) >= 0.02 for row in read_costs())


def test_search_has_one_cost_row_for_each_point():
    job = "model: bowl\nsweep: {n: [1, 2]}\nsearch: {minimize: loss, evaluations: 20}"
    run_lexsweep("run", write_file(job))
    assert [row["n"] for row in read_costs()] == ["1", "2"]
    assert sum(int(row["runs"]) for row in read_costs()) == count_runs(DONE)


def test_overlong_point_does_not_starve_other_points():
    write_file("model: probe\nseeds: 10\nsweep: {seconds: [0.01, 100, 0.02, 200]}")
    for _ in range(8):
        stderr = run_lexsweep(
            "run", "job.yaml", "--threads", 2, "--time-limit", "2s", exit_code=75
        ).stderr
        assert re.search(r"cancelled .* seconds=[12]00", stderr) or count_runs(DONE) < 20
        if count_runs(DONE) == 20:
            break
    assert count_runs(DONE) == 20


def test_partial_sweep_covers_its_points():
    write_file("model: probe\nseeds: 40\nsweep: {seconds: [0.001, 0.01, 0.05, 0.1]}")
    run_lexsweep("run", "job.yaml", "--threads", 2, "--time-limit", "1s", exit_code=75)
    counts = np.sum(read_arrays()["status"] == DONE, axis=0)
    assert counts.min() >= max(1, counts.max() // 2)


def test_scheduling_by_cost_changes_no_value():
    write_file("model: probe\nseeds: 6\nsweep: {seconds: [0.001, 0.03, 0.25], y: [1, 2]}")
    run_lexsweep("run", "job.yaml", "--threads", 8)
    run_lexsweep("run", "job.yaml", "--threads", 3, "-o", "other.h5")
    assert_identical("job.h5", "other.h5")


@pytest.mark.parametrize("extra", ["", "parameters: {deaf: true}\n"], ids=["cancellable", "deaf"])
def test_timeout_fails_only_slow_compiled_runs(extra):
    write_file("model: probe\ntimeout: 2s\nsweep: {seconds: [0, 100], y: [1, 2]}\n" + extra)
    assert "timed out" in run_lexsweep("run", "job.yaml", exit_code=1).stderr
    assert read_arrays()["status"].tolist() == [[[DONE, DONE], [FAILED, FAILED]]]


def test_timeout_applies_to_python_model():
    write_file(PYTHON_MODEL, "sleep.py")
    write_file(MODELS["python"] + "timeout: 2s\nsweep: {seconds: [0, 100]}")
    assert "timed out" in run_lexsweep("run", "job.yaml", exit_code=1).stderr
    assert read_arrays()["status"].tolist() == [[DONE, FAILED]]


@pytest.mark.parametrize(
    "job, message",
    [
        ("model: probe\ntimeout: 5", "job.yaml:2: give the timeout a unit"),
        ("model: {command: [sh], timeout: 1s}\ntimeout: 5s", "job.yaml:2: 'model' has a timeout"),
    ],
)
def test_invalid_timeout_is_rejected(job, message):
    assert message in run_lexsweep("run", write_file(job), exit_code=2).stderr


def test_plan_suggests_resources_from_recorded_costs():
    job = "model: walk\nparameters: {seconds: 0.05, megabytes: 300}\n"
    run_lexsweep("run", write_file(job))
    stdout = run_lexsweep("plan", "job.yaml", "--seeds", 20_000).stdout
    assert "from the recorded costs of 1 points" in stdout
    options = re.search(r"suggested: +(.*)", stdout)[1].split()
    assert int(options[options.index("--ntasks") + 1]) >= 10
    assert int(re.search(r"mem-per-cpu=(\d+)M", stdout)[1]) > 300
    script = run_lexsweep("submit", "job.yaml", "--dry-run", *options).stdout
    assert "#SBATCH --time=" in script


def test_report_has_cost_chart():
    run_lexsweep("run", write_file("model: probe\nsweep: {seconds: [0, 0.02], label: [a, b]}"))
    run_lexsweep("report", "job.h5", "-o", "job.html", "--measure", "value")
    section = Path("job.html").read_text().partition('<h2 id="cost">')[2].partition("<h2")[0]
    assert "<img" in section
