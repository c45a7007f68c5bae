"""Runs the replication jobs with few games, and renders the page from their results."""

import re
from pathlib import Path

import h5py
import pytest
from conftest import Program

from replication.__main__ import main
from lexsweep.io.run_status import FAILED

JOBS = Path(__file__).parents[2] / "jobs" / "replication"
SMALL_GAME_OPTIONS = ["--set", "games=30", "--set", "test_games=10", "--set", "generations=6"]


def set_run_status(file: Path, status: int) -> None:
    with h5py.File(file, "r+") as results:
        results["status"][-1, 0, 0] = status


def test_page_shows_verdicts_and_rejects_failed_runs(
    program: Program, tmp_path: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    for job in JOBS.glob("*.yaml"):
        if job.stem == "rollins":
            continue
        overrides = SMALL_GAME_OPTIONS if "model: language_game" in job.read_text() else []
        program("run", job, "-o", tmp_path / f"{job.stem}.h5", "--seeds", 3, *overrides)
    assert main([str(tmp_path)]) == 0
    page = (tmp_path / "replication.md").read_text()
    # 30 games are too few for a lexicon to converge, so claim A1 must not hold.
    assert re.search(r"^\| A1 \|.*( (fails|undecided) \|){3} fails \|$", page, re.M)
    assert re.search(r"readings.yaml.*\| 1 to 3 \|", page)
    assert not re.search(r"\bnan\b", page)
    figure_paths = re.findall(r"\((figures/.*)\)", page)
    assert figure_paths
    assert all((tmp_path / figure_path).is_file() for figure_path in figure_paths)

    set_run_status(tmp_path / "readings.h5", FAILED)
    assert main([str(tmp_path)]) == 2
    assert "1 of its runs failed" in capsys.readouterr().err
