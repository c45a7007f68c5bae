"""Tests of the package on files written by the lexsweep program."""

import fcntl
import html
import io
import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import Program, RunJob

from lexsweep import ResultsError, open_results, sensitivity_indices, summarize
from lexsweep.io.log import read_attempts
from lexsweep.report.__main__ import main as run_report

TEST_MODELS = Path(
    os.environ.get("LEXSWEEP_BUILD", "build"), "tests/lexsweep_test_models"
).resolve()
SMALL_GAME = "model: language_game\nparameters: {games: 300, test_games: 20}\n"


def simulate_interrupted_sweep(file: Path) -> None:
    """Marks runs pending or failed but retains their values. One point has a single done seed."""
    with h5py.File(file, "r+") as results:
        results["status"][3:] = 0
        results["status"][1:, 0, 0] = 0
        results["status"][2, 1, 1] = 2


@pytest.mark.parametrize("seed_count, is_finished", [(6, True), (6, False), (1, True)])
@pytest.mark.parametrize("record", ["", "record: {generation: [1, last]}"])
def test_summarize_matches_summary_command(
    program: Program, run_job: RunJob, seed_count: int, is_finished: bool, record: str
) -> None:
    file = run_job(
        f"{SMALL_GAME}seeds: {seed_count}\n{record}\n"
        "sweep: {p_fbk: [0, 0.5, 1], generations: [2, 4]}\n"
    )
    if not is_finished:
        simulate_interrupted_sweep(file)
    with open_results(file) as results:
        for last_only in (False, True):
            subset = results.last() if last_only else results
            options = ["--at", "generation=last"] if last_only else []
            actual = summarize(subset, "accuracy").to_dataframe().query("n > 0")
            expected = pd.read_csv(
                io.StringIO(program("summary", file, "--measure", "accuracy", *options))
            ).query("n > 0")
            assert len(actual) >= 6
            np.testing.assert_allclose(
                actual.reset_index(),
                expected[[*actual.index.names, *actual]],
                rtol=1e-7,
                atol=1e-12,
            )


def test_case_names_are_escaped_in_html_and_csv(program: Program, run_job: RunJob) -> None:
    file = run_job(
        SMALL_GAME
        + """seeds: 2
measures: [accuracy]
sweep:
  variant: {cases: {'<b>"x"</b>': {eta: 0.5}, '=1+1': {eta: 0.9}}}
"""
    )
    assert run_report([str(file), "-o", str(file.with_suffix(".html"))]) == 0
    page = file.with_suffix(".html").read_text()
    assert "<b>" not in page
    assert "<td>=1+1</td>" in page
    assert '<td><b>"x"</b></td>' in html.unescape(page)
    for command in ("export", "summary"):
        names = pd.read_csv(io.StringIO(program(command, file)))["variant"]
        assert set(names) == {'<b>"x"</b>', "'=1+1"}


def test_inactive_parameter_has_zero_total_sobol_index(run_job: RunJob) -> None:
    file = run_job(
        SMALL_GAME
        + """seeds: 1
sweep:
  generations: [1]
  design:
    sample: saltelli
    count: 64
    parameters: {eta: {from: 0.5, to: 1}, feature_noise: {from: 0, to: 0.5}}
"""
    )
    indices = sensitivity_indices(open_results(file).at(generations=1), "ontology_size")
    total = indices["estimate"].sel(order="total")
    assert total.sel(parameter="eta") == 0
    assert total.sel(parameter="feature_noise") > 0.5


GRID = """
model: probe
seeds: [1, 2, 5, 9]
measures: [curve]
sweep:
  x: [-2, -0.5, 0.3, 1e-5]
  deaf: [false, true]
  kind: {cases: {"a, b": {}, Other: {y: 1}, third: {y: 2}}}
"""


@pytest.mark.parametrize(
    "name, text",
    [
        ("seed", "2-7"),
        ("seed", "1,9"),
        ("seed", "all"),
        ("x", "-2--0.5"),
        ("x", "1e-5-1"),
        ("x", "0.30000000000000004"),
        ("deaf", "yes"),
        ("kind", "a, b"),
        ("kind", "other,third"),
        ("y", "1-2"),
        ("step", "1,last"),
        ("step", "2-9"),
        ("seed", "3-4"),
        ("x", "7"),
        ("step", "4"),
    ],
)
def test_at_selects_same_rows_as_export_command(tmp_path, name, text):
    (tmp_path / "job.yaml").write_text(GRID)
    subprocess.run([TEST_MODELS, "run", "job.yaml"], cwd=tmp_path, check=True)
    exported = subprocess.run(
        [TEST_MODELS, "export", "job.h5", "--at", f"{name}={text}"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    results = open_results(tmp_path / "job.h5")
    if exported.returncode != 0:
        with pytest.raises(ResultsError):
            results.at(**{name: text})
        return
    expected = [float(line.rpartition(",")[2]) for line in exported.stdout.splitlines()[1:]]
    assert sorted(results.at(**{name: text}).values("curve").values.ravel()) == sorted(expected)


@pytest.mark.parametrize("engine", ["h5netcdf", "netcdf4"])
def test_open_results_reads_current_values_while_another_handle_is_open(tmp_path, engine):
    (tmp_path / "job.yaml").write_text("{model: probe, seeds: 4, parameters: {fault: exception}}")
    subprocess.run([TEST_MODELS, "run", "job.yaml"], cwd=tmp_path)
    with xr.open_dataset(tmp_path / "job.h5", engine=engine) as open_dataset:
        assert (open_dataset.status == 2).all()
        assert open_dataset.value.isnull().all()
        subprocess.run(
            [TEST_MODELS, "run", "job.yaml"],
            cwd=tmp_path,
            check=True,
            env={**os.environ, "LEXSWEEP_TEST_DISABLE_FAULT": "1"},
        )
        reopened = open_results(tmp_path / "job.h5")
        assert reopened.count_runs()["done"] == 4
        assert reopened.values("value").mean() == 2.5e6


def test_open_results_does_not_require_file_lock(tmp_path):
    (tmp_path / "job.yaml").write_text("model: probe")
    subprocess.run([TEST_MODELS, "run", "job.yaml"], cwd=tmp_path, check=True)
    with open(tmp_path / "job.h5") as locked_file:
        fcntl.flock(locked_file, fcntl.LOCK_EX)
        assert len(read_attempts(open_results(tmp_path / "job.h5"))) == 1
