import math
from dataclasses import FrozenInstanceError
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import xarray as xr
from fixtures import write_results

from lexsweep import ResultsError, open_results
from lexsweep.io.blocks import iterate_blocks
from lexsweep.io.labels import format_position, format_row_labels
from lexsweep.io.log import read_attempts, read_failures


@pytest.fixture
def results_path(tmp_path: Path) -> Path:
    """The digits of each value are its indices along seed, learner, rate and step."""
    values = np.tensordot([1000, 100, 10, 1], np.indices((2, 3, 2, 3)), 1)
    learner = ("learner", ["plain", "tuned", "tuned"], {"kind": "cases", "parameters": "alpha"})
    return write_results(
        tmp_path / "r.h5",
        {"learner": learner, "rate": [0.1, 0.3]},
        {"score": values},
        steps=[1, 4, 9],
        last=("rate", [4, 9]),
        coordinates={"alpha": ("learner", [1, 2, 3])},
    )


def test_unfinished_runs_are_masked_with_nan(tmp_path: Path) -> None:
    path = write_results(tmp_path / "r.h5", {}, {"score": [5, 6, 7]}, status=[0, 1, 2])
    results = open_results(path)
    np.testing.assert_equal(results.values("score").values, [np.nan, 6, np.nan])
    assert results.count_runs() == {"done": 1, "failed": 1, "pending": 1}


def test_last_selects_final_step_per_point(results_path: Path) -> None:
    last = (
        open_results(results_path).at(seed=102, learner="plain", generation="last").values("score")
    )
    assert last.values.tolist() == [1001, 1012]


def test_at_selects_by_axis_or_parameter_case_insensitively(results_path: Path) -> None:
    results = open_results(results_path).at(seed=101, generation=4, RATE="0.3")
    assert results.at(learner="tuned").values("score").values.tolist() == [111, 211]
    assert results.at(learner="Tuned", alpha=3).values("SCORE").item() == 211
    assert results.at(alpha=[3, 1]).values("score").values.tolist() == [211, 11]


@pytest.mark.parametrize(
    "rate, expected",
    [
        (3 * 0.1, 11),
        ("0.3000000001", 11),
        (np.float32(0.3), 11),
        (xr.DataArray(0.3), 11),
        (np.array([0.3]), [11]),
        (np.arange(3, 0, -2) * 0.1, [11, 1]),
        ([0.3, 0.1, 0.3], [11, 1]),
    ],
)
def test_at_tolerates_rounding_error_and_deduplicates_rows(
    results_path: Path, rate: Any, expected: Any
) -> None:
    subset = open_results(results_path).at(seed=101, alpha=1, generation=4, rate=rate)
    assert subset.values("score").values.tolist() == expected


def test_at_prefers_exact_numeric_match(tmp_path: Path) -> None:
    results = open_results(
        write_results(
            tmp_path / "r.h5",
            {"rate": [1, 1 + 1e-11], "games": [2**53 - 2, 2**53 - 1]},
            {"score": [[[1, 2], [3, 4]]]},
        )
    )
    assert results.at(rate=1, games=2**53 - 1).values("score").item() == 2
    with pytest.raises(ResultsError, match="no games"):
        results.at(games=2**53 - 3)


@pytest.mark.parametrize(
    "labels, message",
    [
        ({"rte": 1}, "no axis 'rte'.*rate"),
        ({"rate": 0.2}, "no rate '0.2'; there are: 0.1, 0.3"),
        ({"rate": "high"}, "no rate 'high'"),
        ({"learner": "x"}, "there are: plain, tuned$"),
        ({"rate": []}, "no rate"),
    ],
)
def test_unknown_label_error_lists_valid_labels(
    results_path: Path, labels: Any, message: str
) -> None:
    with pytest.raises(ResultsError, match=message):
        open_results(results_path).at(**labels)


def test_results_reject_new_attributes(results_path: Path) -> None:
    with pytest.raises(FrozenInstanceError):
        setattr(open_results(results_path), "note", 1)


def test_duplicate_case_names_get_unique_labels(results_path: Path) -> None:
    assert format_row_labels(open_results(results_path), "learner") == [
        "plain",
        "tuned alpha=2",
        "tuned alpha=3",
    ]


def test_open_results_rejects_invalid_files(tmp_path: Path, results_path: Path) -> None:
    (tmp_path / "text.h5").write_text("model: x")
    (tmp_path / "truncated.h5").write_bytes(results_path.read_bytes()[:2000])
    xr.Dataset({"x": 1}).to_netcdf(tmp_path / "foreign.h5", engine="h5netcdf")
    write_results(tmp_path / "shard.h5", {}, {"score": [1]}, shard="0/2")
    write_results(tmp_path / "newer.h5", {}, {"score": [1]}, lexsweep_format=3)
    for name, message in {
        "missing": "no such file",
        "text": "not a readable",
        "truncated": "not a readable",
        "foreign": "not a lexsweep",
        "shard": "lexsweep merge",
        "newer": "format 3",
    }.items():
        with pytest.raises(ResultsError, match=message):
            open_results(tmp_path / f"{name}.h5")


def test_log_returns_current_failures_and_skips_malformed_lines(tmp_path: Path) -> None:
    log = [
        {"attempt": {"host": "node1"}},
        '{"failure": {"cell": 1, "mess',
        "[1]",
        *(
            {"failure": {"cell": cell, "message": message}}
            for cell, message in [
                (0, "since repaired"),
                (2, "older"),
                (2, "newer"),
                (99, "outside"),
            ]
        ),
    ]
    results = open_results(
        write_results(
            tmp_path / "r.h5",
            {"rate": [0.1, 0.3]},
            {"score": np.ones((2, 2))},
            status=[[1, 2], [2, 1]],
            log=log,
        )
    )
    (failure,) = read_failures(results)
    assert failure.message == "newer"
    assert format_position(results, failure.position) == "seed = 102, rate = 0.1"
    assert read_attempts(results) == [{"host": "node1"}]


@pytest.mark.parametrize("max_cells", [0, 1, 4, 7, 29, 1000])
def test_blocks_partition_array_within_size_limit(max_cells: int) -> None:
    visits = np.zeros((3, 2, 5))
    for block in iterate_blocks(dict(zip("abc", visits.shape)), max_cells):
        cells = visits[tuple(block.values())]
        assert math.prod(cells.shape) <= max(1, max_cells)
        cells += 1
    assert (visits == 1).all()
