"""User errors and concurrent file operations must not destroy results or user-added objects."""

import os
import shutil
from pathlib import Path

import h5py
import pytest
import xarray as xr

from harness import DONE, count_runs, run_lexsweep, start_lexsweep, wait_until, write_file

JOB = "model: probe\nseeds: 2\nsweep: {x: [1, 2]}"


def test_overwrite_replaces_only_writable_results_files():
    write_file("my thesis", "thesis.tex")
    h5py.File("foreign.h5", "w").close()
    run_lexsweep("run", write_file(JOB))
    os.chmod("job.h5", 0o444)
    assert "(0 computed" in run_lexsweep("run", "job.yaml").stderr
    for name, expected_message in [
        ("thesis.tex", "not a results file"),
        ("foreign.h5", "not a results file"),
        ("job.h5", "write-protected"),
    ]:
        original_bytes = Path(name).read_bytes()
        assert (
            expected_message
            in run_lexsweep("run", "job.yaml", "-o", name, "--overwrite", exit_code=2).stderr
        )
        run_lexsweep("run", "job.yaml", "-o", name, "--seeds", 3, exit_code=2)
        run_lexsweep("merge", "-o", name, "job.h5", exit_code=2)
        assert Path(name).read_bytes() == original_bytes


@pytest.mark.parametrize("file_operation", ["replaced", "deleted", "overwritten"])
def test_writer_detects_replaced_or_deleted_results_file(file_operation):
    run_lexsweep(
        "run", write_file("model: probe\nseeds: 2000\nparameters: {x: 5}"), "-o", "other.h5"
    )
    process = start_lexsweep(
        "run", write_file("model: probe\nseeds: 2000\nparameters: {seconds: 0.05}")
    )
    wait_until(lambda: count_runs(DONE) > 0)
    if file_operation == "replaced":
        os.rename(shutil.copy("job.h5", "copy"), "job.h5")
    elif file_operation == "deleted":
        os.remove("job.h5")
    else:
        shutil.copy("other.h5", "job.h5")
    assert process.wait(60) == 1
    assert "deleted, moved or replaced" in process.stderr.read()
    assert (
        file_operation != "overwritten"
        or Path("job.h5").read_bytes() == Path("other.h5").read_bytes()
    )


def test_results_are_written_through_dangling_symlink():
    os.mkdir("scratch")
    os.symlink("scratch/real.h5", "job.h5")
    run_lexsweep("run", write_file(JOB))
    run_lexsweep("run", "job.yaml", "--seeds", 3)
    assert os.path.islink("job.h5")
    assert count_runs(DONE, "scratch/real.h5") == 6


def test_extension_preserves_user_objects_or_is_rejected():
    run_lexsweep("run", write_file(JOB))
    with h5py.File("job.h5", "r+") as file:
        file.attrs["note"] = "used in figure 3"
        file["value"].attrs.update(long_name="Value (cm)", limits=[0, 9])
        file["x"].attrs["units"] = "cm"
        file["coded/by_hand"] = ["a", "b"]
        file["coded"].attrs["when"] = 2027
        file["alias"] = h5py.SoftLink("/coded/by_hand")
        file["weight"] = [0.5, 2]
        file["weight"].dims[0].attach_scale(file["x"])
    run_lexsweep("run", "job.yaml", "--seeds", 3)
    run_lexsweep("merge", "-o", "job.h5", shutil.copy("job.h5", "copy.h5"))
    with h5py.File("job.h5") as file:
        assert file.attrs["note"] == "used in figure 3"
        assert file["x"].attrs["units"] == "cm"
        assert list(file["value"].attrs["limits"]) == [0, 9]
        assert file["coded"].attrs["when"] == 2027
        assert list(file["alias"].asstr()) == ["a", "b"]
    data = xr.load_dataset("job.h5", engine="netcdf4")
    assert data.weight.sel(x=2) == 2
    assert data.value.long_name == "Value (cm)"

    original_bytes = Path("job.h5").read_bytes()
    for command in ["plan", "run"]:
        stderr = run_lexsweep(
            command, write_file(JOB.replace("1, 2", "0, 1, 2")), exit_code=2
        ).stderr
        assert "losing 'weight'" in stderr
        assert "dimension 'x'" in stderr
    assert Path("job.h5").read_bytes() == original_bytes
