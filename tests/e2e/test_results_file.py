"""Reading results files, and handling of read and write errors."""

import os
import resource
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.stats
import xarray as xr

from harness import (
    DONE,
    FAILED,
    ROOT,
    assert_complete,
    build_argv,
    count_runs,
    read_arrays,
    read_csv_rows,
    run_lexsweep,
    start_lexsweep,
    wait_until,
    write_file,
)

# All axes have equal length, so array shapes cannot detect transposed dimensions.
SQUARE_JOB = """
model: probe
seeds: 2
parameters: {steps: 2}
sweep:
  x: [1, 2]
  deaf: [false, true]
  kind: {cases: {quick: {y: 1}, "långsam": {y: 2, seconds: %s}}}
"""


def assert_external_readers_succeed():
    for engine in ["netcdf4", "h5netcdf"]:
        with xr.open_dataset("job.h5", engine=engine) as data:
            assert data.curve.dims == ("seed", "x", "deaf", "kind", "step")
            assert set(data.data_vars) == {"status", "value", "noise", "curve"}
            assert list(data.kind) == ["quick", "långsam"]
            assert data.curve.sel(seed=1, x=1, deaf=False, kind="quick", step=2) == 1001001.25
            assert len(data.to_dataframe()) == 32
    with h5py.File("job.h5") as file:
        assert [axis[0].name for axis in file["value"].dims] == ["/seed", "/x", "/deaf", "/kind"]
    header = subprocess.check_output(["ncdump", "-h", "job.h5"], text=True)
    assert "double curve(seed, x, deaf, kind, step)" in header


def test_external_readers_resolve_named_dimensions():
    run_lexsweep("run", write_file(SQUARE_JOB % 0))
    assert_external_readers_succeed()


def test_concurrent_readers_do_not_block_run_or_resume():
    process = start_lexsweep("run", write_file(SQUARE_JOB % 9000))
    wait_until(lambda: count_runs(DONE) > 0)
    assert_external_readers_succeed()
    assert "running" in run_lexsweep("status", "job.h5").stdout
    process.terminate()
    process.wait()
    with xr.open_dataset("job.h5"):
        run_lexsweep("run", "job.yaml", "--time-limit", "0.2s", exit_code=75)
    assert count_runs(FAILED) == 0
    assert_external_readers_succeed()


@pytest.mark.parametrize("seed_count, point_count", [(7, 2), (3, 700)])
def test_summary_matches_scipy(seed_count, point_count):
    run_lexsweep(
        "run",
        write_file(
            f"model: probe\nseeds: {seed_count}\n"
            f"sweep: {{x: {{from: 1, to: {point_count}, step: 1}}}}"
        ),
    )
    stored = read_arrays()
    table = read_csv_rows("summary", "job.h5")
    assert len(table) == point_count * 5
    for row in table[:5] + table[-5:]:
        values = stored[row["measure"]][:, int(row["x"]) - 1]
        values = values[:, int(row["step"]) - 1] if row["step"] else values
        interval = scipy.stats.t.interval(
            0.95, seed_count - 1, values.mean(), scipy.stats.sem(values)
        )
        expected = [
            seed_count,
            values.mean(),
            values.std(ddof=1),
            *interval,
            *np.quantile(values, [0.25, 0.5, 0.75]),
            0,
            0,
        ]
        assert [float(cell) for cell in list(row.values())[3:]] == pytest.approx(expected)


def test_summary_and_export_apply_filters_and_skip_unfinished_runs():
    write_file(
        "model: probe\nseeds: 3\nparameters: {fault: exception, fails_from: 2}\n"
        "sweep: {x: [0.1, 2]}"
    )
    run_lexsweep("run", "job.yaml", exit_code=1)
    assert run_lexsweep("export", "job.h5", "--measure", "VALUE", "--at", "seed=2-3").stdout == (
        "seed,x,value\n2,0.1,2000000.1\n3,0.1,3000000.1\n"
    )
    assert run_lexsweep("summary", "job.h5", "--measure", "value", "--at", "x=2.0").stdout == (
        "x,measure,n,mean,sd,ci_low,ci_high,q1,median,q3,missing,failed\n2,value,0,,,,,,,,0,3\n"
    )
    assert "no x=3" in run_lexsweep("export", "job.h5", "--at", "x=3", exit_code=2).stderr


def test_seed_range_selects_only_stored_seeds_in_range():
    run_lexsweep("run", write_file("model: probe\nseeds: [1, 3, 5]\nmeasures: [value]"))
    assert [row["seed"] for row in read_csv_rows("export", "job.h5", "--at", "seed=1-3")] == [
        "1",
        "3",
    ]


def test_export_includes_run_without_recorded_steps():
    run_lexsweep("run", write_file("model: probe\nsweep: {steps: [2, 5]}\nrecord: {step: 4}"))
    assert [
        (row["step"], row["value"], row["curve"]) for row in read_csv_rows("export", "job.h5")
    ] == [("", "1000000", ""), ("4", "1000000", "1000000.5")]


def test_summary_column_names_are_unique():
    run_lexsweep("run", write_file("model: probe\nsweep: {n: {cases: {a: {}}}}"))
    row = read_csv_rows("summary", "job.h5")[0]
    assert (row["n_value"], row["n"]) == ("a", "1")


def test_csv_output_escapes_user_strings():
    run_lexsweep(
        "run",
        write_file(
            """
model: probe
measures: [value]
sweep: {kind: {cases: {'=1+1': {x: -1}, '<b>"x"</b>, y': {}, '@a': {}}}}
"""
        ),
    )
    for table in [read_csv_rows("export", "job.h5"), read_csv_rows("summary", "job.h5")]:
        assert [row["kind"] for row in table] == ["'=1+1", '<b>"x"</b>, y', "'@a"]
        assert table[0]["x"] == "-1"


def test_replay_verifies_run_and_detects_modified_value():
    write_file(
        "model: language_game\nseeds: 2\nparameters: {generations: 2, games: 300}\n"
        "sweep: {omega_a: [0, 1]}"
    )
    run_lexsweep("run", "job.yaml")
    os.remove("job.yaml")
    links = read_csv_rows("replay", "job.h5", "--seed", 2, "--at", "omega_a=1")
    agent_word_pairs = {(link["agent"], link["word"]) for link in links}
    assert len(agent_word_pairs) / 10 == read_arrays()["lexicon_size"][1, 1, -1]
    assert {row["seed"] for row in read_csv_rows("replay", "job.h5", "--seed", "all")} == {"1", "2"}
    with h5py.File("job.h5", "r+") as file:
        file["accuracy"][1, 1, 0] += 1e-9
    assert "accuracy differs" in run_lexsweep("replay", "job.h5", "--seed", 2, exit_code=1).stderr


@pytest.mark.parametrize("corruption", ["truncated", "foreign", "text"])
def test_corrupt_or_unrecognized_file_is_not_modified(corruption):
    run_lexsweep("run", write_file("model: probe"))
    if corruption == "foreign":
        h5py.File("job.h5", "w").close()
    elif corruption == "text":
        write_file("my notes", "job.h5")
    else:
        os.truncate("job.h5", 20000)
    original_bytes = Path("job.h5").read_bytes()
    for arguments in [("run", "job.yaml"), ("status", "job.h5"), ("merge", "-o", "m", "job.h5")]:
        stderr = run_lexsweep(*arguments, exit_code=2).stderr
        assert "cannot read 'job.h5'" in stderr
        assert len(stderr.splitlines()) == 1
    assert Path("job.h5").read_bytes() == original_bytes
    assert sorted(os.listdir()) == ["job.h5", "job.yaml"]


def test_write_failure_during_extension_preserves_file():
    run_lexsweep("run", write_file("model: probe"))
    original_bytes = Path("job.h5").read_bytes()
    stderr = run_lexsweep(
        "run",
        "job.yaml",
        "--seeds",
        "1e5",
        exit_code=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20)),
    ).stderr
    assert "cannot create 'job.h5': File too large" in stderr
    assert Path("job.h5").read_bytes() == original_bytes
    assert sorted(os.listdir()) == ["job.h5", "job.yaml"]


def test_replay_prints_lexicon_at_requested_step():
    job = "model: language_game\nparameters: {generations: %d, games: 300}\n"
    run_lexsweep("run", write_file(job % 4 + "record: {generation: last}"))
    run_lexsweep("run", write_file(job % 2, "short.yaml"))
    links = read_csv_rows("replay", "job.h5", "--seed", 1, "--at", "generation=2,last")
    by_step = {step: [] for step in "24"}
    for link in links:
        by_step[link.pop("generation")].append(link)
    assert by_step == {
        "2": read_csv_rows("replay", "short.h5", "--seed", 1),
        "4": read_csv_rows("replay", "job.h5", "--seed", 1),
    }
    run_lexsweep("run", write_file("model: probe"), "--overwrite")
    assert (
        "only at the end"
        in run_lexsweep("replay", "job.h5", "--seed", 1, "--at", "step=2", exit_code=2).stderr
    )


def run_on_small_filesystem(script):
    """Runs a job on a 1 MB tmpfs, then the shell `script`, in which "$@" repeats the command."""
    unshare_argv = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*unshare_argv, "true"], capture_output=True).returncode != 0:
        pytest.skip("needs unprivileged mount namespaces")
    write_file("model: probe")
    script = 'mkdir disk; mount -t tmpfs -o size=1M none disk; "$@"\n' + script
    return subprocess.run(
        [
            *unshare_argv,
            "sh",
            "-c",
            script,
            "sh",
            *build_argv("run", "job.yaml", "-o", "disk/job.h5"),
        ],
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize(
    "setup_command, expected_message",
    [
        ("head -c 2M /dev/zero >disk/filler", "No space left"),
        ("head -c 700k /dev/zero >disk/filler", "no space left"),
        ("mount -o remount,ro disk", "Read-only file system"),
    ],
)
def test_full_or_read_only_filesystem_preserves_file(setup_command, expected_message):
    process = run_on_small_filesystem(
        f"""cp disk/job.h5 before; {setup_command}
                               "$@" --seeds 5000; echo $?; cmp before disk/job.h5; ls disk"""
    )
    assert expected_message in process.stderr
    assert [word for word in process.stdout.split() if word != "filler"] == ["1", "job.h5"]


def test_stale_temporary_file_is_removed_to_free_space():
    process = run_on_small_filesystem(
        """head -c 700k /dev/zero >disk/job.h5.lexsweep-draft.host.1
                              "$1" submit job.yaml -o disk/job.h5 --seeds 5000 --dry-run >script
                              echo $?; "$@" --seeds 5000; echo $?; ls disk"""
    )
    assert process.stdout.split() == ["0", "0", "job.h5"]
    assert "5000 done" in process.stderr


def test_format_1_file_opens_and_extends():
    stored = (ROOT / "tests" / "data" / "format-1" / "probe.h5.gz").read_bytes()
    Path("job.h5").write_bytes(subprocess.check_output(["gunzip"], input=stored))
    assert_external_readers_succeed()
    assert read_csv_rows("export", "job.h5")[-1]["curve"] == "2002002.25"
    assert "(8 computed" in run_lexsweep("run", write_file(SQUARE_JOB % 0), "--seeds", 3).stderr
    assert_complete(24)
