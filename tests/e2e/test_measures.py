"""Multidimensional measures, variable-length series, and backfilling of added measures."""

import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

import lexsweep
from harness import (
    DONE,
    PARTIAL,
    assert_identical,
    count_runs,
    read_arrays,
    read_csv_rows,
    run_lexsweep,
    write_file,
)

COMMAND_MODEL = """import json, sys
print(json.dumps({"name": "m", "step": "trial", "steps": 4, "measures": %s,
                  "parameters": [{"name": "x", "default": 1}]}))
for line in sys.stdin:
    run = json.loads(line)
    x, seed = run["parameters"]["x"], run["seed"]
    print(json.dumps({"id": run["id"], "measures": %s}))
"""


@pytest.fixture(autouse=True)
def worker_interpreter(monkeypatch):
    monkeypatch.setenv("LEXSWEEP_PYTHON", sys.executable)


def read_columns(command, columns, *options):
    table = read_csv_rows(command, "job.h5", *options)
    return [tuple(row[name] for name in columns.split()) for row in table]


def write_python_job(
    return_expression, signature="x: int = 1", job="seeds: 300\nsweep: {x: [1, 2]}"
):
    write_file(
        f"import time, lexsweep\n@lexsweep.model(unrepeatable='timestamp')\n"
        f"def m(rng, {signature}):\n    u = rng.random()\n    return {return_expression}\n",
        "m.py",
    )
    return write_file(f"model: {{python: m.py}}\n{job}")


def test_summary_export_and_report_support_measure_dimensions():
    run_lexsweep("run", write_file("model: shapes\nseeds: 3"))
    assert read_columns(
        "summary", "word time mean", "--measure", "table", "--at", "time=1-3", "--at", "word=dog"
    ) == [("dog", "1", "6"), ("dog", "2.5", "7")]
    assert read_columns(
        "export", "step word time table known", "--at", "seed=2", "--at", "word=cat"
    ) == [
        ("", "cat", "0.5", "2", ""),
        ("", "cat", "1", "3", ""),
        ("", "cat", "2.5", "4", ""),
        ("1", "cat", "", "", "1"),
        ("2", "cat", "", "", "2"),
    ]
    assert (
        "it has cat, dog"
        in run_lexsweep("export", "job.h5", "--at", "word=cow", exit_code=2).stderr
    )
    run_lexsweep("report", "job.h5", "--at", "time=0.5,1")
    assert Path("job.html").read_text().count("<img") == 3
    assert "matches the file" in run_lexsweep("replay", "job.h5", "--seed", 2).stderr


@pytest.mark.parametrize("record", ["", "record: {step: [1, last]}"])
def test_last_step_is_resolved_per_run(record):
    run_lexsweep("run", write_file(f"model: shapes\nseeds: [1, 3, 9]\n{record}"))
    selection = ["--measure", "known", "--at", "step=last", "--at", "word=dog"]
    assert read_columns("export", "step known", *selection) == [
        ("1", "10"),
        ("3", "30"),
        ("4", "40"),
    ]
    assert read_columns("summary", "step n median", *selection) == [("last", "3", "30")]
    assert read_columns("summary", "step n", *selection, "--at", "seed=3") == [("3", "1")]
    results = lexsweep.open_results("job.h5").at(step="last", word="dog")
    assert results.values("known").values.tolist() == [10, 30, 40]


def test_command_model_returns_truncated_series_and_nested_lists():
    table = {
        "name": "t",
        "dimensions": [{"name": "a", "labels": [1, 2]}, {"name": "b", "labels": ["p", "q", "r"]}],
    }
    declarations = [{"name": "y", "series": True}, table]
    write_file(
        COMMAND_MODEL
        % (
            declarations,
            '{"y": [0.2, 0.9], "t": [[1, 2, 3], [4, 5, 6]] if x == 1 '
            "else [[1, 2], [3, 4], [5, 6]]}",
        ),
        "m.py",
    )
    process = run_lexsweep(
        "run", write_file("model: {command: [python3, m.py]}\nsweep: {x: [1, 2]}"), exit_code=1
    )
    assert "in the order of its dimensions" in process.stderr
    assert read_columns("export", "trial y", "--measure", "y") == [("1", "0.2"), ("2", "0.9")]
    assert read_arrays()["t"][0, 0].tolist() == [[1, 2, 3], [4, 5, 6]]


@pytest.mark.parametrize("rank_count", [0, 3])
@pytest.mark.parametrize("measures_key", ["", "measures: [curve, value, noise]"])
def test_adding_measure_to_job_recomputes_finished_runs(measures_key, rank_count):
    job = "model: probe\nseeds: 20\nsweep: {steps: [2, 3]}\n"
    run_lexsweep("run", write_file(job + "measures: [value]"))
    assert "to compute:     40" in run_lexsweep("plan", write_file(job + measures_key)).stdout
    assert (
        "Repeating 40 finished runs"
        in run_lexsweep("run", "job.yaml", rank_count=rank_count).stderr
    )
    run_lexsweep("run", "job.yaml", "-o", "fresh.h5")
    assert_identical("job.h5", "fresh.h5")


def test_stored_values_stay_readable_during_backfill():
    job = "model: probe\nseeds: 60\nparameters: {seconds: 0.05}\n"
    run_lexsweep("run", write_file(job + "measures: [value]"))
    original_rows = read_csv_rows("export", "job.h5")
    run_lexsweep("run", write_file(job), "--time-limit", "2s", "--threads", 1, exit_code=75)
    assert count_runs(PARTIAL) > 0
    assert read_csv_rows("export", "job.h5", "--measure", "value") == original_rows
    assert lexsweep.open_results("job.h5").values("value").notnull().all()
    run_lexsweep("run", "job.yaml")
    assert count_runs(DONE) == 60
    assert np.isfinite(read_arrays()["noise"]).all()


def test_added_parameter_reuses_runs_and_added_measure_recomputes_them():
    run_lexsweep("run", write_python_job("{'y': u * x}"))
    write_python_job("{'y': u * x * gain}", "x: int = 1, gain: float = 1")
    assert "(0 computed" in run_lexsweep("run", "job.yaml", "--keep").stderr
    write_python_job("{'y': u * x * gain, 'z': [x, x]}", "x: int = 1, gain: float = 1")
    assert "Repeating 600" in run_lexsweep("run", "job.yaml").stderr
    run_lexsweep("run", "job.yaml", "-o", "fresh.h5")
    assert_identical("job.h5", "fresh.h5")


def test_previously_excluded_measure_is_backfilled():
    run_lexsweep(
        "run",
        write_python_job(
            "{'y': u, 'z': x, 'timestamp': time.time()}", job="measures: [y, timestamp]"
        ),
    )
    original_values = read_arrays()["timestamp"]
    run_lexsweep("run", write_file("model: {python: m.py}"))
    assert read_arrays()["z"].tolist() == [1]
    assert read_arrays()["timestamp"] == original_values
    write_python_job("{'y': u, 'timestamp': time.time()}", job="")
    assert "lacks the measure z" in run_lexsweep("run", "job.yaml", "--keep", exit_code=2).stderr


def test_backfill_aborts_on_single_value_mismatch():
    job = "seeds: 50000"  # far exceeds the spot check's sample size
    run_lexsweep("run", write_python_job("{'y': u}", job=job))
    original_values = read_arrays()["y"]
    write_python_job(
        f"{{'y': u + (u == {original_values[40000]!r}), 'z': 1}}".replace("np.float64", ""), job=job
    )
    assert (
        "seed=40001, it now returns a different y"
        in run_lexsweep("run", "job.yaml", exit_code=2, allow_writes=True).stderr
    )
    assert read_arrays()["y"].tolist() == original_values.tolist()
    write_python_job("{'y': u, 'z': 1}", job=job)
    run_lexsweep("run", "job.yaml", "--keep")
    assert count_runs(DONE) == 50000


def test_measure_added_by_upgrade_is_backfilled_only_on_request():
    job = "model: language_game\nseeds: 2\nparameters: {generations: 2, games: 100}\n"
    run_lexsweep("run", write_file(job + "measures: [accuracy]"))
    # Emulate a file from a release with only this measure, for a job without a `measures` key.
    with h5py.File("job.h5", "r+") as file:
        named_measures_json = b'"named_measures":["accuracy"]'
        text = file["lexsweep_study"][...].tobytes()
        assert named_measures_json in text
        empty_measures_json = b'"named_measures":[]'.ljust(len(named_measures_json))
        file["lexsweep_study"][...] = list(text.replace(named_measures_json, empty_measures_json))
    assert "(1 computed" in run_lexsweep("run", write_file(job), "--seeds", 3).stderr
    assert list(read_arrays()) == ["status", "accuracy"]
    assert "Repeating 2" in run_lexsweep("run", write_file(job + "measures: [success]")).stderr
    assert np.isfinite(read_arrays()["success"][:2]).all()


@pytest.mark.parametrize("measures_key", ["measures: [a, b]", ""])
def test_measure_defined_at_subset_of_points_is_backfilled(measures_key):
    job = "sweep: {x: [1, 2]}\n"
    run_lexsweep(
        "run", write_python_job("{'a': u, 'b': None if x == 1 else 7}", job=job + "measures: [a]")
    )
    job = "model: {python: m.py}\n" + job
    assert (
        "'typo'" in run_lexsweep("run", write_file(job + "measures: [a, typo]"), exit_code=2).stderr
    )
    run_lexsweep("run", write_file(job + measures_key))
    np.testing.assert_equal(read_arrays()["b"], [[np.nan, 7]])


def test_partially_backfilled_measure_is_checked_for_mismatches():
    run_lexsweep("run", write_python_job("{'a': u}", job="seeds: 4"))
    write_python_job("{'a': u, 'b': 1}", job="seeds: 2")
    assert (
        "--keep" in run_lexsweep("run", "job.yaml", exit_code=2).stderr
    ), "expected --keep to be required for seeds 3 and 4"
    run_lexsweep("run", "job.yaml", "--keep")
    assert "2 of the pending runs have their values" in run_lexsweep("status", "job.h5").stdout
    write_python_job("{'a': u, 'b': 2, 'c': 3}", job="seeds: 4")
    assert "returns a different b" in run_lexsweep("run", "job.yaml", exit_code=2).stderr
    np.testing.assert_equal(read_arrays()["b"], [1, 1, np.nan, np.nan])


def test_failed_backfill_retains_stored_values():
    run_lexsweep("run", write_python_job("{'a': u}", job="seeds: 50000"))
    original_values = read_arrays()["a"].tolist()
    write_python_job(f"{{'a': u, 'b': 1 / (u != {original_values[40000]!r})}}", job="seeds: 50000")
    assert "1 failed, 0 pending" in run_lexsweep("run", "job.yaml", exit_code=1).stderr
    assert read_arrays()["a"].tolist() == original_values
    assert count_runs(PARTIAL) == 1


def test_files_with_different_measures_merge_and_backfill():
    run_lexsweep(
        "run", write_python_job("{'a': u, 'b': 1}", job="seeds: 3\nmeasures: [a]"), "-o", "few.h5"
    )
    run_lexsweep("run", write_file("model: {python: m.py}\nseeds: 3-4"), "-o", "all.h5")
    run_lexsweep("merge", "-o", "job.h5", "few.h5", "all.h5", exit_code=75)
    assert "(2 computed" in run_lexsweep("run", "job.yaml", "--seeds", 4).stderr
    assert read_arrays()["b"].tolist() == [1] * 4


def test_edit_adding_measure_at_subset_of_points_is_detected():
    job = "sweep: {x: [1, 2]}"
    run_lexsweep("run", write_python_job("{'a': u}", job=job))
    write_python_job("{'a': u, 'c': None if x == 1 else 7}", job=job)
    assert (
        "x=2, the model now records the measure c"
        in run_lexsweep("run", "job.yaml", "--keep", exit_code=2).stderr
    )
    run_lexsweep("run", write_python_job("{'a': u, 'b': 1, 'c': None if x == 1 else 7}", job=job))
    np.testing.assert_equal(read_arrays()["c"], [[np.nan, 7]])
