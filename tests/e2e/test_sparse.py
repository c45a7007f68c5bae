"""Sparse storage: a results file allocates space only for requested cells."""

import random
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr

from harness import DONE, PENDING, count_runs, read_arrays, read_csv_rows, run_lexsweep, write_file


def assert_sparse_file_size(path="job.h5"):
    stored = read_arrays(path)
    cell_count = stored.pop("status").size
    value_count = sum(np.isfinite(array).sum() for array in stored.values())
    assert Path(path).stat().st_size <= 3 * 8 * value_count + 1e6 + cell_count


def assert_probe_values(path="job.h5", engine="h5netcdf"):
    with xr.open_dataset(path, engine=engine) as file:
        expected = (1e6 * file.seed + 1e3 * file.y + file.x).where(file.status == DONE)
        xr.testing.assert_equal(file.value, expected.transpose(*file.value.dims))
        curve = (expected + file.step / 8).where(file.step <= file.last_step)
        xr.testing.assert_equal(file.curve, curve.transpose(*file.curve.dims))


def write_job(seeds, **axes):
    return write_file(f"model: probe\nseeds: {seeds}\nsweep: {axes}")


def test_file_stays_sparse_when_extended_along_each_axis():
    for name in ["x", "y", "fails_from"]:
        axes = {"x": [0], "y": [0], "fails_from": [0], name: list(range(20))}
        run_lexsweep("run", write_job(10, steps=[30], **axes))
    assert count_runs(DONE) == 580
    assert count_runs(PENDING) == 0
    assert "runs: 580\n" in run_lexsweep("status", "job.h5").stdout
    assert len(read_csv_rows("summary", "job.h5", "--measure", "value")) == 58
    assert_sparse_file_size()
    for engine in ["h5netcdf", "netcdf4"]:
        assert_probe_values(engine=engine)
    subprocess.run(["ncdump", "-h", "job.h5"], check=True, capture_output=True)


@pytest.mark.parametrize("seed", range(4))
def test_random_jobs_and_their_merge_store_expected_values(seed):
    rng = random.Random(seed)
    for job_index in range(4):
        first_seed = rng.randint(1, 30)
        write_job(
            f"{first_seed}-{first_seed + rng.randint(0, 9)}",
            x=rng.sample(range(30), 3),
            y=rng.sample(range(30), 2),
            steps=rng.sample([1, 5, 40, 200], 2),
        )
        run_lexsweep("run", "job.yaml")
        run_lexsweep("run", "job.yaml", "-o", f"part{job_index}.h5")
    run_lexsweep("merge", "-o", "merged.h5", *Path().glob("part*.h5"))
    for path in ["job.h5", "merged.h5"]:
        assert_probe_values(path)
        assert_sparse_file_size(path)
        assert count_runs(PENDING, path) == 0
    extended, merged = (
        sorted(run_lexsweep("export", path).stdout.splitlines()) for path in ["job.h5", "merged.h5"]
    )
    assert extended == merged
    assert len(extended) > 1


def test_last_step_is_stored_sparsely_per_point():
    run_lexsweep(
        "run",
        write_file(
            "model: probe\nseeds: 10\nsweep: {steps: {from: 1, to: 500}}\n"
            "record: {step: [3, last]}"
        ),
    )
    assert_sparse_file_size()
    rows = read_csv_rows("export", "job.h5", "--at", "step=last")
    assert len(rows) == 5000
    for row in rows:
        assert float(row["curve"]) == float(row["value"]) + int(row["steps"]) / 8


def test_relocated_chunks_are_readable_and_compressed_chunks_are_rejected():
    run_lexsweep(
        "run", write_file("model: bowl\nseeds: {precision: {level: 0.01}}\nsweep: {noise: [0, 1]}")
    )
    expected = run_lexsweep("export", "job.h5").stdout
    with h5py.File("job.h5", "r+") as file:
        file.copy("curve", "moved", without_attrs=True)
        del file["curve"]
        file.move("moved", "curve")
    assert run_lexsweep("export", "job.h5").stdout == expected
    with h5py.File("job.h5", "r+") as file:
        original_dataset = file.pop("curve")
        file.create_dataset(
            "curve", data=original_dataset[...], chunks=original_dataset.chunks, compression="gzip"
        )
    assert "rewritten its array 'curve'" in run_lexsweep("export", "job.h5", exit_code=2).stderr
