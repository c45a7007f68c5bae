"""Extending a study, sharding it, and merging results files."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from harness import DONE, assert_identical, count_runs, read_arrays, run_lexsweep, write_file

BASE_JOB = "model: probe\nseeds: 2\nparameters: {y: 5}\nsweep:\n  x: [1, 3]\n"
DESIGN_JOB = """
model: probe
sweep:
  design: {sample: %s, count: %d, parameters: {x: {from: 0, to: 1}, y: {from: 0, to: 1}}}
"""


@pytest.mark.parametrize(
    "extended_job, new_run_count",
    [
        (BASE_JOB.replace("seeds: 2", "seeds: {from: 0, to: 4}"), 6),
        (BASE_JOB.replace("[1, 3]", "[0, 1, 2, 3]"), 4),
        (BASE_JOB.replace("parameters: {y: 5}", "") + "  y: [4, 5, 6]", 8),
        (BASE_JOB + "  steps: [1, 3, 7]", 8),
        (BASE_JOB + "  kind: {cases: {long: {steps: 4}, default: {}}}", 4),
    ],
)
def test_extension_computes_only_new_runs_and_matches_fresh_study(extended_job, new_run_count):
    run_lexsweep("run", write_file(BASE_JOB))
    write_file(extended_job, "larger.yaml")
    assert f"({new_run_count} computed" in run_lexsweep("run", "larger.yaml", "-o", "job.h5").stderr
    run_lexsweep("run", "larger.yaml")
    assert_identical("job.h5", "larger.h5")
    # Rerunning the base job on the extended file computes no runs and removes none.
    assert "(0 computed" in run_lexsweep("run", "job.yaml").stderr
    assert_identical("job.h5", "larger.h5")


def test_overlapping_job_fills_only_requested_cells():
    run_lexsweep("run", write_file(BASE_JOB))
    run_lexsweep("run", write_file("model: probe\nseeds: [2, 3]\nsweep: {y: [6], x: [2, 3]}"))
    data = xr.load_dataset("job.h5")
    assert list(data.x) == [1, 2, 3]
    assert list(data.y) == [5, 6]
    assert count_runs(DONE) == 8
    expected = (1e6 * data.seed + 1e3 * data.y + data.x).where(data.status == DONE)
    xr.testing.assert_equal(data.value, expected.transpose(*data.value.dims))


def test_redefining_stored_case_is_rejected():
    run_lexsweep("run", write_file("model: probe\nsweep: {a: {cases: {b: {x: 1}}}}"))
    write_file("model: probe\nsweep: {a: {cases: {b: {x: 1, y: 2}}}}")
    assert (
        "y in the case 'b' is 0 in the file" in run_lexsweep("run", "job.yaml", exit_code=2).stderr
    )
    stderr = run_lexsweep(
        "run", write_file("model: probe\nsweep: {a: {cases: {b: {x: [5, 6]}}}}"), exit_code=2
    ).stderr
    assert "x in the case 'b' is 1 in the file, but 5 in the job" in stderr
    run_lexsweep("run", write_file("model: probe\nsweep: {a: {cases: {b: {x: [1, 6]}}}}"))
    assert read_arrays()["value"].tolist() == [[1000001, 1000006]]


def test_design_extension_requires_unchanged_points():
    run_lexsweep("run", write_file(DESIGN_JOB % ("saltelli", 4)))
    assert "(16 computed" in run_lexsweep("run", write_file(DESIGN_JOB % ("saltelli", 8))).stderr
    run_lexsweep("run", write_file(DESIGN_JOB % ("latin_hypercube", 4)), "--overwrite")
    assert (
        "would move"
        in run_lexsweep("run", write_file(DESIGN_JOB % ("latin_hypercube", 8)), exit_code=2).stderr
    )


def test_point_table_accepts_only_appended_rows():
    write_file("model: probe\nsweep: {design: {points: points.csv}}")
    for table, exit_code in [("x\n1\n2", 0), ("x\n1\n2\n3", 0), ("x\n7\n2\n3", 2)]:
        write_file(table, "points.csv")
        run_lexsweep("run", "job.yaml", exit_code=exit_code)
    assert count_runs(DONE) == 3


def test_reuse_recomputes_runs_with_missing_measures():
    run_lexsweep("run", write_file("model: probe\nmeasures: [value, noise]"))
    run_lexsweep(
        "run", write_file("model: probe\nmeasures: [noise]", "less.yaml"), "--seeds", "1-2"
    )
    stderr = run_lexsweep(
        "run", "less.yaml", "--seeds", 3, "-o", "job.h5", "--reuse", "less.h5"
    ).stderr
    assert "Repeating 1 finished" in stderr
    assert read_arrays()["value"].tolist() == [1e6, 2e6, 3e6]


def test_shard_mismatch_is_reported_before_parameter_mismatch():
    run_lexsweep("run", write_file(BASE_JOB), "--shard", "0/2", "-o", "job.h5")
    assert "holds shard 0/2" in run_lexsweep("run", "job.yaml", "--set", "y=6", exit_code=2).stderr


def run_shards(shard_count, *options):
    for index in range(shard_count):
        run_lexsweep("run", "job.yaml", "--shard", f"{index}/{shard_count}", *options)
    return [f"job.shard-{index}-of-{shard_count}.h5" for index in range(shard_count)]


@pytest.mark.parametrize("shard_count", [2, 5, 20])
def test_merged_shards_match_unsharded_study(shard_count):
    run_lexsweep("run", write_file("model: probe\nseeds: 3\nsweep: {y: [1, 2, 3], x: [1, 2]}"))
    shard_paths = run_shards(shard_count)
    assert sum(xr.load_dataset(shard_path).status.size for shard_path in shard_paths) == 18
    run_lexsweep("merge", "-o", "merged.h5", *reversed(shard_paths))
    assert_identical("merged.h5", "job.h5")


def test_merge_reports_missing_shards_and_retains_stored_runs():
    write_file(BASE_JOB)
    shard_paths = run_shards(4)
    stderr = run_lexsweep(
        "merge", "-o", "job.h5", shard_paths[0], shard_paths[2], exit_code=75
    ).stderr
    assert "Missing, of 4 shards: 1, 3" in stderr
    run_lexsweep("merge", "-o", "job.h5", shard_paths[1], exit_code=75)
    assert "(1 computed" in run_lexsweep("run", "job.yaml").stderr
    assert not np.isnan(xr.load_dataset("job.h5").value).any()


def test_merge_rejects_shards_with_different_parameters():
    write_file(BASE_JOB)
    first_shard, _ = run_shards(2)
    run_lexsweep("run", "job.yaml", "--shard", "1/2", "--set", "y=6", "-o", "other.h5")
    assert (
        "y is 5"
        in run_lexsweep("merge", "-o", "job.h5", first_shard, "other.h5", exit_code=2).stderr
    )
    assert not Path("job.h5").exists()


def test_merge_combines_overlapping_files_into_minimal_grid():
    job = "model: probe\nseeds: %s\nsweep: {steps: %s}"
    run_lexsweep("run", write_file(job % ("1-2", [1, 3])))
    run_lexsweep("run", write_file(job % ("2-3", [3, 4]), "more.yaml"))
    run_lexsweep("merge", "-o", "job.h5", "more.h5", "more.h5")
    assert count_runs(DONE) == 7
    assert list(xr.load_dataset("job.h5").last_step) == [1, 3, 4]
    assert "(2 computed" in run_lexsweep("run", write_file(job % ("1-3", [1, 3, 4]))).stderr
    run_lexsweep("run", "job.yaml", "-o", "fresh.h5")
    assert_identical("job.h5", "fresh.h5")


def test_run_reuses_shards_of_cancelled_array():
    Path("job.h5.parts-7").mkdir()
    run_lexsweep("run", write_file(BASE_JOB), "--shard", "0/2", "-o", "job.h5.parts-7/0.h5")
    assert "parts-7" in run_lexsweep("run", "job.yaml", "--set", "y=6", exit_code=2).stderr
    Path("job.h5.parts-7/0-of-2.cancelled").touch()
    assert "to reuse: 2" in " ".join(run_lexsweep("plan", "job.yaml").stdout.split())
    assert "(4 computed" in run_lexsweep("run", "job.yaml", "--seeds", 3).stderr
    assert not Path("job.h5.parts-7").exists()


def test_shards_of_extended_study_reuse_stored_runs():
    run_lexsweep("run", write_file(BASE_JOB))
    stderr = run_lexsweep(
        "run", "job.yaml", "--seeds", 5, "--shard", "0/2", "--reuse", "job.h5"
    ).stderr
    assert "(1 computed" in stderr
    run_lexsweep("merge", "-o", "job.h5", *run_shards(2, "--seeds", 5, "--reuse", "job.h5"))
    assert count_runs(DONE) == 10


def test_status_reports_queued_and_sharded_studies():
    stderr = run_lexsweep("status", "job.h5", exit_code=2).stderr
    assert "cannot read 'job.h5': No such file" in stderr
    Path("job.h5.submitted-1-2").mkdir()
    assert "no results file yet" in run_lexsweep("status", "job.h5").stdout
    Path("job.h5.parts-7").mkdir()
    for index in [0, 2]:
        run_lexsweep(
            "run", write_file(BASE_JOB), "--shard", f"{index}/4", "-o", f"job.h5.parts-7/{index}.h5"
        )
    assert "2 started shards of job.h5.parts-7: 2 done" in run_lexsweep("status", "job.h5").stdout
