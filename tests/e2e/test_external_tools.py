"""Results files modified by external tools, and non-default launchers."""

import os
import shutil
import subprocess
from pathlib import Path

import h5py
import pytest

import lexsweep
from harness import (
    PROGRAM,
    assert_complete,
    assert_identical,
    build_argv,
    build_mpirun_argv,
    read_csv_rows,
    run_lexsweep,
    start_lexsweep,
    write_file,
)

SPARSE_JOB = "model: probe\nseeds: 300\nsweep: {steps: [2, 3, 4, 5, 6, 7, 8, 9, 300]}"


def test_invalid_status_is_rejected_by_readers_and_repaired_by_run():
    run_lexsweep("run", write_file("model: probe\nseeds: 10"))
    shutil.copy("job.h5", "clean.h5")
    with h5py.File("job.h5", "r+") as file:
        file["status"][3] = 65
    for reader in ("status", "summary", "export"):
        assert (
            "seed=4 has the invalid status 65" in run_lexsweep(reader, "job.h5", exit_code=2).stderr
        )
    with pytest.raises(lexsweep.ResultsError, match="invalid status 65"):
        lexsweep.open_results("job.h5")
    assert "(1 computed" in run_lexsweep("run", "job.yaml").stderr
    assert_identical("job.h5", "clean.h5")


@pytest.mark.skipif(not shutil.which("h5jam"), reason="needs hdf5-tools")
def test_hdf5_user_block_and_latest_format_preserve_values():
    run_lexsweep("run", write_file(SPARSE_JOB))
    with h5py.File("job.h5") as file:
        assert file["curve"].chunks
    subprocess.run(["h5jam", "-i", "job.h5", "-u", "job.yaml", "-o", "jammed.h5"], check=True)
    subprocess.run(["h5repack", "--latest", "job.h5", "latest.h5"], check=True)
    for name in ("jammed.h5", "latest.h5"):
        assert read_csv_rows("export", name, "--at", "seed=299") == read_csv_rows(
            "export", "job.h5", "--at", "seed=299"
        )
    assert (
        "its user block"
        in run_lexsweep("run", "job.yaml", "-o", "jammed.h5", "--seeds", 301, exit_code=2).stderr
    )


def test_temporary_and_derived_files_inherit_restrictive_permissions():
    run_lexsweep("run", write_file("model: probe\nseeds: 200\nparameters: {steps: 20000}"))
    umask = os.umask(0)
    os.umask(umask)
    assert Path("job.h5").stat().st_mode & 0o777 == 0o666 & ~umask
    os.chmod("job.h5", 0o600)
    process, modes = start_lexsweep("run", "job.yaml", "--seeds", 400), set()
    while process.poll() is None:
        for path in Path().glob("job.h5.lexsweep-draft.*"):
            try:
                modes.add(path.stat().st_mode & 0o777)
            except FileNotFoundError:
                pass
    assert process.returncode == 0, process.stderr.read()
    assert_complete(400)
    assert modes == {0o600}
    run_lexsweep("merge", "-o", "merged.h5", "job.h5")
    run_lexsweep("extract", "job.h5", "-o", "out")
    assert not any(Path(name).stat().st_mode & 0o077 for name in ("job.h5", "merged.h5", "out"))


@pytest.mark.skipif(not shutil.which("mpirun.mpich"), reason="needs MPICH's launcher")
def test_launcher_of_different_mpi_implementation_is_rejected():
    process = subprocess.run(
        ["mpirun.mpich", "-n", "2", *build_argv("run", write_file("model: probe"))],
        capture_output=True,
        text=True,
    )
    assert process.returncode == 2
    assert process.stderr.count("started 2 ranks, but the size of MPI_COMM_WORLD is 1") == 1
    assert not Path("job.h5").exists()


def test_single_rank_shell_runs_consecutive_studies():
    write_file("model: probe")
    subprocess.run(
        [
            *build_mpirun_argv(1),
            "sh",
            "-c",
            '"$0" run job.yaml && "$0" run job.yaml -o b.h5',
            PROGRAM,
        ],
        check=True,
    )
    assert_identical("job.h5", "b.h5")


@pytest.mark.parametrize("name", ["RUN", "\uff52\uff55\uff4e"])
def test_run_subcommand_is_case_and_width_insensitive(name):
    assert "1 done" in run_lexsweep(name, write_file("model: probe")).stderr
    assert_complete(1)
