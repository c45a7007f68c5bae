"""Job arrays and model edits on a local Slurm cluster."""

import sys
from pathlib import Path

from harness import (
    DONE,
    NOT_REQUESTED,
    count_runs,
    read_arrays,
    run_lexsweep,
    wait_until,
    write_file,
)
from slurm_support import JOB, assert_final_results_match_baseline, read_slurm_logs, submit_job


def test_array_extends_and_merges_with_shell_metacharacters_in_paths(slurm):
    directory = Path('it\'s a "study" $(touch x) %j')
    directory.mkdir()
    job = write_file(JOB, directory / "a `b` #c.yaml")
    results = directory / "r $HOME.h5"
    run_lexsweep("run", job, "--seeds", 1, "-o", results)
    submit_job(slurm, "--array", 3, "--ntasks", 2, "--seeds", 4, "-o", results, job=job)
    assert_final_results_match_baseline(slurm, "--seeds", 4, results=results)
    assert "(1 computed" in read_slurm_logs()
    assert not Path("x").exists()
    assert not list(directory.glob("*parts*"))


def test_array_completes_with_unrequested_cells(slurm):
    run_lexsweep("run", write_file("model: probe\nsweep: {x: [1, 2]}"))
    write_file("model: probe\nseeds: 2\nsweep: {x: [3]}")
    submit_job(slurm, "--array", 2)
    wait_until(slurm.is_queue_empty, 120)
    assert (count_runs(NOT_REQUESTED), count_runs(DONE)) == (2, 4)
    assert not list(Path().glob("*parts*"))


def count_done_shard_runs():
    return sum(count_runs(DONE, shard) for shard in Path().glob("job.h5.parts-*/*.h5"))


def count_computed_runs():
    return sum(int(fragment.split()[0]) for fragment in read_slurm_logs().split(" pending (")[1:])


def test_larger_job_reuses_shards_of_cancelled_array(slurm):
    write_file(JOB)
    job_id = submit_job(slurm, "--array", 2)
    wait_until(lambda: count_done_shard_runs() > 0)
    slurm.check_output("scancel", job_id)
    wait_until(slurm.is_queue_empty)
    assert "was cancelled" in read_slurm_logs()
    submit_job(slurm, "--array", 3, "--ntasks", 2, "--seeds", 25)
    assert_final_results_match_baseline(slurm, "--seeds", 25)
    assert count_computed_runs() == 100
    assert not list(Path().glob("*parts*"))


def test_concurrent_arrays_merge_on_partition_with_two_node_minimum(slurm):
    write_file(JOB + "slurm: {partition: multinode, nodes: 2, ntasks: 2}")
    submit_job(slurm, "--array", 2, "--seeds", 2)
    submit_job(slurm, "--array", "2%1", "--seeds", "2-4")
    assert_final_results_match_baseline(slurm, "--seeds", 4)
    assert not list(Path().glob("*parts*"))


SCRIPT = """
import json, os, sys, time, helper
print(json.dumps({"name": "m", "measures": ["y"], "parameters": [{"name": "x", "default": 0}]}))
for run in map(json.loads, sys.stdin):
    while run["seed"] == 3 and not os.path.exists("go"): open("waiting", "w"), time.sleep(0.1)
    print(json.dumps({"id": run["id"], "measures": {"y": helper.f(run["parameters"]["x"])}}))
"""


def run_and_edit_model():
    write_file(SCRIPT, "model.py")
    write_file("def f(x): return x", "helper.py")
    write_file(f"model: {{command: [{sys.executable}, model.py]}}\nseeds: 2\nsweep: {{x: [1, 2]}}")
    run_lexsweep("run", "job.yaml")
    write_file("def f(x): return x * x", "helper.py")


def test_array_redo_uses_model_snapshot_from_submission(slurm):
    run_and_edit_model()
    job_id = submit_job(slurm, "--array", 2, "--redo", "x=2", "--sbatch", "hold")
    Path("helper.py").unlink()
    slurm.check_output("scontrol", "release", job_id)
    wait_until(slurm.is_queue_empty, 120)
    assert read_arrays()["y"].tolist() == [[1, 4]] * 2
    assert count_computed_runs() == 2


def test_signal_to_model_process_requeues_without_repeating_redo(slurm):
    run_and_edit_model()
    job_id = submit_job(slurm, "--redo", "x=2", "--seeds", 3)
    wait_until(lambda: Path("waiting").exists() and count_runs(DONE) >= 3)
    slurm.check_output("scancel", "--signal=USR1", job_id)
    wait_until(lambda: "requeueing" in read_slurm_logs())
    Path("go").touch()
    wait_until(slurm.is_queue_empty, 120)
    assert read_arrays()["y"].tolist() == [[1, 4]] * 3
    assert count_computed_runs() == 4
    assert "Failed" not in read_slurm_logs()


def test_redo_rejected_by_all_shards_does_not_modify_file(slurm):
    model = "import lexsweep\n@lexsweep.model\ndef m(rng, x=1): return {'y': x * %d}"
    write_file(model % 1, "m.py")
    run_lexsweep("run", write_file("model: {python: m.py}\nseeds: 2\nsweep: {x: [1, 2]}"))
    original_bytes = Path("job.h5").read_bytes()
    write_file(model % 10, "m.py")
    submit_job(slurm, "--array", 2, "--seeds", 4, "--redo", "x=2")
    wait_until(slurm.is_queue_empty, 120)
    assert "more runs than --redo names" in read_slurm_logs()
    assert Path("job.h5").read_bytes() == original_bytes
