"""The state, time left and activity that `status` reports."""

import json
from pathlib import Path

from harness import (
    DONE,
    count_runs,
    read_csv_rows,
    run_lexsweep,
    start_lexsweep,
    wait_until,
    write_file,
)


def read_status(path="job.h5"):
    return json.loads(run_lexsweep("status", path, "--json").stdout)


def test_status_follows_study_through_its_states():
    write_file("model: probe\nseeds: 3\nsweep: {seconds: [0.1, 1000]}")
    process = start_lexsweep("run", "job.yaml", "--threads", 6)
    wait_until(lambda: count_runs(DONE) == 3 and read_status()["busy_workers"] == 3)
    status = read_status()
    assert status["state"] == "running"
    assert status["workers"] == 6
    assert {run["run"] for run in status["longest_runs"]} == {
        f"seed={seed} seconds=1000" for seed in (1, 2, 3)
    }
    assert "longest current runs" in run_lexsweep("status", "job.h5").stdout
    process.kill()
    process.wait()
    assert read_status()["state"] == "stopped"
    assert "killed" in read_status()["reason"]
    run_lexsweep("run", "job.yaml", "--time-limit", "0.5s", exit_code=75)
    assert "time limit" in read_status()["reason"]


def test_time_left_of_stopped_study_is_sum_of_recorded_costs():
    write_file("model: probe\nseeds: 1000\nsweep: {seconds: [0.01, 0.1]}")
    run_lexsweep("run", "job.yaml", "--threads", 2, "--time-limit", "1s", exit_code=75)
    rows = read_csv_rows("status", "job.h5", "--costs")
    expected = sum((1000 - int(row["runs"])) * float(row["mean_seconds"]) for row in rows) / 2
    assert abs(read_status()["seconds_left"] / expected - 1) < 0.01


def test_watch_ends_when_study_is_complete():
    write_file("model: probe\nseeds: 30\nparameters: {seconds: 0.1}")
    start_lexsweep("run", "job.yaml", "--threads", 1)
    wait_until(lambda: count_runs(DONE) > 0)
    lines = run_lexsweep("status", "job.h5", "--watch", "--json").stdout.splitlines()
    last_status = json.loads(lines[-1])
    assert (last_status["state"], last_status["seconds_left"]) == ("complete", 0)
    assert all(json.loads(line)["state"] == "running" for line in lines[:-1])


def test_study_with_unfinished_array_is_not_complete():
    run_lexsweep("run", write_file("model: probe\nseeds: 2"))
    Path("job.h5.parts-7").mkdir()
    run_lexsweep("run", "job.yaml", "--seeds", "3-4", "--shard", "0/2", "-o", "job.h5.parts-7/0.h5")
    assert [read_status()[key] for key in ("state", "done", "pending")] == ["stopped", 1, 1]


def test_complete_study_names_its_failures():
    write_file("model: probe\nparameters: {fault: exception, fails_from: 2}\nsweep: {x: [1, 2]}")
    run_lexsweep("run", "job.yaml", exit_code=1)
    assert read_status()["state"] == "complete"
    assert "1 failed" in read_status()["reason"]
