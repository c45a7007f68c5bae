"""Shards of a precision or a search, which divide the points."""

import json

import pytest

from harness import assert_identical, run_lexsweep, write_file

JOBS = {
    "precision": "model: bowl\nseeds: {precision: {level: 0.03}, min: 20}\n"
    "sweep: {noise: [0.1, 0.5, 1, 2], n: [1, 2]}",
    "search": "model: bowl\nseeds: 2\nsweep: {n: [1, 2, 3, 4, 5]}\n"
    "search: {minimize: loss, evaluations: 40}",
    "fewer_points_than_shards": "model: bowl\nsearch: {minimize: loss, evaluations: 40}",
}


def run_shard(index):
    run_lexsweep("run", "job.yaml", "--shard", f"{index}/3")
    return f"job.shard-{index}-of-3.h5"


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_merged_shards_equal_one_job(job):
    run_lexsweep("run", write_file(job), "-o", "baseline.h5")
    shards = [run_shard(index) for index in range(3)]
    assert json.loads(run_lexsweep("status", shards[1], "--json").stdout)["state"] == "complete"
    run_lexsweep("merge", "-o", "job.h5", *shards)
    assert_identical("job.h5", "baseline.h5")
    if "search" in job:
        assert run_lexsweep("best", "job.h5").stdout == run_lexsweep("best", "baseline.h5").stdout
    assert "(0 computed" in run_lexsweep("run", "job.yaml").stderr


@pytest.mark.parametrize(
    "arguments", [["run", "--shard", "0/2"], ["submit", "--array", 2, "--dry-run"]]
)
def test_claims_that_choose_seeds_cannot_be_sharded(arguments):
    write_file("model: bowl\nseeds: {until: decided}\nclaims: {low: {effect: loss, at_most: 1}}")
    assert "job array" in run_lexsweep(*arguments, "job.yaml", exit_code=2).stderr


def test_missing_shard_is_named_and_can_be_finished():
    run_lexsweep("run", write_file(JOBS["precision"]), "-o", "baseline.h5")
    stderr = run_lexsweep("merge", "-o", "job.h5", run_shard(0), run_shard(2), exit_code=75).stderr
    assert "Missing, of 3 shards: 1" in stderr
    run_lexsweep("run", "job.yaml")
    assert_identical("job.h5", "baseline.h5")
