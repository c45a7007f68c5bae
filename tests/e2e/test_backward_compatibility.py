"""Compatibility with files from earlier releases. tests/data/format-1 is from lexsweep 0.1.1."""

import gzip
import json
import os
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

from harness import (
    DONE,
    PROGRAM,
    ROOT,
    assert_complete,
    assert_identical,
    build_argv,
    count_runs,
    read_arrays,
    read_csv_rows,
    run_lexsweep,
    write_file,
)


@pytest.fixture(autouse=True)
def format_1_files(temporary_working_directory):
    shutil.copytree(ROOT / "tests/data/format-1", ".", dirs_exist_ok=True)
    for compressed in Path().glob("*.gz"):
        Path(compressed.stem).write_bytes(gzip.decompress(compressed.read_bytes()))


@pytest.mark.parametrize(
    "name, options", [("plain", []), ("lower", ["--set", "corpus_format=blocks"]), ("command", [])]
)
def test_format_1_study_resumes_and_extends(name, options):
    assert "(0 computed" in run_lexsweep("run", f"{name}.yaml", *options).stderr
    run_lexsweep("run", f"{name}.yaml", "--seeds", 3, *options)
    run_lexsweep("run", f"{name}.yaml", "--seeds", 3, "-o", "fresh.h5", *options)
    assert_identical(f"{name}.h5", "fresh.h5")
    assert h5py.File(f"{name}.h5").attrs["lexsweep_format"] == 2


def test_study_extends_along_newly_added_parameter():
    job = Path("plain.yaml").read_text().replace("}}", "}, sweep: {case_sensitive: [no, yes]}}")
    write_file(job, "plain.yaml")
    assert "(2 computed" in run_lexsweep("run", "plain.yaml").stderr
    assert_complete(4, "plain.h5")


def test_format_1_shard_merges_after_migration():
    run_lexsweep("run", "plain.yaml", "--seeds", 4, "--shard", "1/2")
    merge_arguments = ["merge", "-o", "all.h5", *Path().glob("plain.shard*.h5")]
    assert "First run the job on that file" in run_lexsweep(*merge_arguments, exit_code=2).stderr
    run_lexsweep("run", "plain.yaml", "--seeds", 4, "--shard", "0/2")
    run_lexsweep(*merge_arguments)
    run_lexsweep("run", "plain.yaml", "--seeds", 4, "-o", "fresh.h5")
    assert_complete(4, "all.h5")
    assert_identical("all.h5", "fresh.h5")


def test_merge_into_format_1_file_requires_its_migration():
    run_lexsweep("run", "plain.yaml", "--seeds", "3-4", "-o", "new.h5")
    merge_arguments = ["merge", "-o", "plain.h5", "new.h5"]
    assert "'plain.h5' is from lexsweep 0.1" in run_lexsweep(*merge_arguments, exit_code=2).stderr
    run_lexsweep("run", "plain.yaml")
    run_lexsweep(*merge_arguments)
    run_lexsweep("run", "plain.yaml", "--seeds", 4, "-o", "fresh.h5")
    assert_identical("plain.h5", "fresh.h5")


def test_format_1_file_has_default_of_newly_added_scoped_choice():
    """Only a flag or choice without a scope can be a reader option, which takes the job's value."""
    stderr = run_lexsweep("run", "plain.yaml", "--set", "uncertainty=novelty", exit_code=2).stderr
    assert "uncertainty is entropy in the file, but novelty in the job" in stderr


@pytest.mark.parametrize(
    "name, options, changed_measure",
    [
        ("hash", [], "lexicon_size"),
        ("sounds", [], "log_posterior"),
        ("swapped", [], "precision"),
        ("lower", ["--set", "corpus_format=trials"], "lexicon_size"),
        ("plain", ["--set", "case_sensitive=true"], "log_posterior"),
    ],
)
def test_spot_check_rejects_input_that_now_parses_differently(name, options, changed_measure):
    exported = run_lexsweep("export", f"{name}.h5").stdout
    stderr = run_lexsweep("run", f"{name}.yaml", *options, exit_code=2).stderr
    assert "no longer repeats the runs" in stderr
    assert f"it now returns a different {changed_measure}." in stderr
    assert run_lexsweep("export", f"{name}.h5").stdout == exported


def test_unrecorded_import_is_spot_checked():
    write_file("def f(seed, x): return seed + x + (x == 2)", "helper.py")
    assert (
        "x=2, it now returns"
        in run_lexsweep("run", "command.yaml", "--seeds", 3, exit_code=2).stderr
    )
    assert read_arrays("command.h5")["y"].shape == (2, 4)


def test_spot_check_of_format_1_file_may_exceed_tenth_of_time_limit():
    """The run at x=2 fails after 1.2 s, and a tenth of the time limit is 1 s."""
    write_file(
        "import time\ndef f(seed, x):\n"
        "    time.sleep(1.2 * (x == 2))\n    assert x != 2\n    return seed + x",
        "helper.py",
    )
    stderr = run_lexsweep("run", "command.yaml", "--time-limit", "10s", exit_code=2).stderr
    assert "x=2, it now fails" in stderr


def test_merge_requires_spot_check_of_file_without_recorded_imports():
    run_lexsweep("run", "command.yaml", "--seeds", "5-6", "-o", "new.h5")
    merge_arguments = ["merge", "-o", "all.h5", "command.h5", "new.h5"]
    assert "did not record a model's imports" in run_lexsweep(*merge_arguments, exit_code=2).stderr
    run_lexsweep("run", "command.yaml")
    run_lexsweep(*merge_arguments)
    assert_complete(16, "all.h5")


def test_file_with_all_format_2_features_exports_and_resumes():
    """The file is from 0.2.0. An added measure is backfilled for only the first of two seeds."""
    shutil.copytree(ROOT / "tests/data/format-2", ".", dirs_exist_ok=True)
    Path("shapes.h5").write_bytes(gzip.decompress(Path("shapes.h5.gz").read_bytes()))
    last_step_rows = read_csv_rows("export", "shapes.h5", "--at", "step=last", "--measure", "curve")
    assert [row["curve"] for row in last_step_rows] == ["0", "2"] * 2
    assert "(2 computed" in run_lexsweep("run", "shapes.yaml").stderr
    run_lexsweep("run", "shapes.yaml", "-o", "fresh.h5")
    assert_identical("shapes.h5", "fresh.h5")


def test_robot_file_round_trips():
    robot_path = ROOT / "tests/data/robot-1.json"
    reply = run_lexsweep(
        "talk",
        "--load",
        robot_path,
        "--save",
        "again.json",
        input='{"scene": "bowl cup", "ask": "cup"}',
    ).stdout
    assert json.loads(reply)["point"] == "cup"
    assert Path("again.json").read_text() == robot_path.read_text()


def unpack_format_2(name):
    directory = ROOT / "tests/data/format-2"
    shutil.copy(directory / f"{name}.yaml", ".")
    Path(f"{name}.h5").write_bytes(gzip.decompress((directory / f"{name}.h5.gz").read_bytes()))


@pytest.mark.parametrize("name", ["adaptive", "solved"])
def test_legacy_search_is_readable_but_not_resumable(name):
    """The files were written by version 0.3.0."""
    unpack_format_2(name)
    original_bytes = Path(f"{name}.h5").read_bytes()
    write_file(Path(f"{name}.yaml").read_text().replace("1,500", "1500"), f"{name}.yaml")
    assert "cannot be continued" in run_lexsweep("run", f"{name}.yaml", exit_code=2).stderr
    assert Path(f"{name}.h5").read_bytes() == original_bytes
    exported = read_csv_rows("export", f"{name}.h5", "--measure", "f_score")
    assert len(exported) == count_runs(DONE, f"{name}.h5")
    assert f"done: {len(exported)}\n" in run_lexsweep("status", f"{name}.h5").stdout
    summary_rows = read_csv_rows("summary", f"{name}.h5", "--measure", "f_score")
    assert sum(int(row["n"]) for row in summary_rows) == len(exported)
    run_lexsweep("report", f"{name}.h5", env={**os.environ, "LEXSWEEP_PROGRAM": str(PROGRAM)})
    assert "f_score" in Path(f"{name}.html").read_text()


def test_best_reports_stored_result_of_legacy_search():
    unpack_format_2("adaptive")
    assert read_csv_rows("best", "adaptive.h5")[0]["note"] == "unfinished"
    unpack_format_2("solved")
    (row,) = read_csv_rows("best", "solved.h5")
    assert (row["speech_noise"], row["f_score"], row["evaluations"]) == (
        "0.304420808832",
        "0.25",
        "12",
    )


def test_optional_number_stored_as_text_accepts_new_values():
    """The file was written by version 0.4.0."""
    unpack_format_2("optional")
    shutil.copy(ROOT / "tests/data/format-2/optional.py", ".")
    write_file(
        "model: {python: optional.py}\nsweep: {cap: {from: 1, to: 3, step: 1}}", "optional.yaml"
    )
    assert "(2 computed" in run_lexsweep("run", "optional.yaml").stderr
    assert {row["cap"]: row["y"] for row in read_csv_rows("export", "optional.h5")} == {
        "None": "5",
        "1": "1",
        "2": "2",
        "3": "3",
    }


def test_merge_reports_invalid_legacy_formula():
    unpack_format_2("solved")
    stderr = run_lexsweep("merge", "-o", "merged.h5", "solved.h5", exit_code=2).stderr
    assert "its formula for capped is no longer valid" in stderr


def test_legacy_precision_study_adds_seeds_and_recomputes_formulas():
    """Version 0.3.0 stopped at 20 seeds and evaluated min(series) as the final value."""
    unpack_format_2("precision")
    old_count = count_runs(DONE, "precision.h5")
    stderr = run_lexsweep("run", "precision.yaml").stderr
    assert f"({count_runs(DONE, 'precision.h5') - old_count} computed" in stderr
    run_lexsweep("run", "precision.yaml", "-o", "fresh.h5")
    assert_identical("precision.h5", "fresh.h5")
    stored = read_arrays("precision.h5")
    assert (stored["status"][:, 0] == DONE).sum() > 70
    np.testing.assert_array_equal(stored["lowest"], stored["f_score_curve"].min(axis=-1))


@pytest.mark.parametrize("name", ["fit", "threshold"])
def test_search_with_current_method_version_resumes(name):
    """Files from 0.4.0. If the sample sequence changes, increment Search::current_version."""
    unpack_format_2(name)
    stored = read_csv_rows("best", f"{name}.h5")
    # --keep, because the file stores the digest of the executable that wrote it.
    assert "(0 computed" in run_lexsweep("run", f"{name}.yaml", "--keep").stderr
    assert read_csv_rows("best", f"{name}.h5") == stored
    write_file(Path(f"{name}.yaml").read_text().replace("0}", "9}"), f"{name}.yaml")
    run_lexsweep("run", f"{name}.yaml")
    run_lexsweep("run", f"{name}.yaml", "-o", "fresh.h5")
    assert_identical(f"{name}.h5", "fresh.h5")
    assert read_csv_rows("best", f"{name}.h5") != stored


def test_collecting_shards_spot_checks_a_format_1_file():
    stderr = run_lexsweep("run", "sounds.yaml", "--collect", exit_code=2).stderr
    assert "no longer repeats the runs" in stderr


def unpack_version_0_3_0():
    """Unpacks the 0.3.0 fixtures. NAME.csv is that version's export of NAME.h5."""
    shutil.copytree(ROOT / "tests/data/version-0.3.0", "0.3.0")
    os.chdir("0.3.0")
    for compressed in Path().glob("*.gz"):
        Path(compressed.stem).write_bytes(gzip.decompress(compressed.read_bytes()))


@pytest.mark.parametrize("name", ["sparse", "precision", "search", "python"])
def test_version_0_3_0_file_exports_identical_bytes(name):
    unpack_version_0_3_0()
    exported_bytes = subprocess.check_output(build_argv("export", f"{name}.h5"))
    assert exported_bytes == Path(f"{name}.csv").read_bytes()


@pytest.mark.parametrize("name", ["sparse", "python"])
def test_version_0_3_0_file_retains_rows_when_seeds_are_added(name):
    unpack_version_0_3_0()
    run_lexsweep("run", f"{name}.yaml", "--seeds", 4)
    old_lines = set(Path(f"{name}.csv").read_text().splitlines())
    assert set(run_lexsweep("export", f"{name}.h5").stdout.splitlines()) > old_lines
