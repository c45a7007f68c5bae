from pathlib import Path

import numpy as np
import pytest
from fixtures import write_ishigami, write_results

from lexsweep import ResultsError, open_results, sensitivity_indices

# Analytic values
ISHIGAMI_INDICES = np.array([[0.3139, 0.4424, 0], [0.5576, 0.4424, 0.2437]])


@pytest.mark.parametrize("block_count", [2048, 1500])
def test_indices_match_analytic_ishigami_values(tmp_path: Path, block_count: int) -> None:
    indices = sensitivity_indices(
        open_results(write_ishigami(tmp_path / "r.h5", block_count)), "score"
    )
    np.testing.assert_allclose(indices["estimate"], ISHIGAMI_INDICES, atol=0.02)
    assert ((indices["ci_low"] < ISHIGAMI_INDICES) & (ISHIGAMI_INDICES < indices["ci_high"])).all()
    assert (indices["ci_high"] - indices["ci_low"] < 0.2).all()


def test_block_with_pending_run_is_excluded(tmp_path: Path) -> None:
    status = np.ones((2, 5 * 64))
    status[1, 7] = 0
    results = open_results(write_ishigami(tmp_path / "r.h5", 64, status))
    assert sensitivity_indices(results, "score").attrs == {"blocks": 63, "unfinished_blocks": 1}


@pytest.mark.parametrize("status, value", [(2, 1), (1, np.nan), (1, np.inf)])
def test_failed_or_non_finite_run_raises_error(tmp_path, status, value):
    codes, scores = np.ones((1, 32)), np.arange(32.0).reshape(1, 32)
    codes[0, 9], scores[0, 9] = status, value
    design = ("design", np.arange(32), {"kind": "saltelli", "parameters": "x y"})
    path = write_results(tmp_path / "r.h5", {"design": design}, {"score": scores}, status=codes)
    with pytest.raises(ResultsError, match="in 1 of the design's 8 blocks"):
        sensitivity_indices(open_results(path), "score")


def test_selection_must_contain_complete_blocks(tmp_path: Path) -> None:
    results = open_results(write_ishigami(tmp_path / "r.h5", 16))
    assert sensitivity_indices(results.at(design=range(5, 45)), "score").attrs["blocks"] == 8
    for rows in (range(1, 41), range(0, 80, 2), range(42)):
        with pytest.raises(ResultsError, match="complete blocks"):
            sensitivity_indices(results.at(design=rows), "score")


@pytest.mark.parametrize(
    "kind, status, message",
    [
        ("sobol", 1, "need a Saltelli design"),
        ("saltelli", 0, "finished blocks"),
        ("saltelli", 1, "same at every point"),
    ],
)
def test_undefined_indices_raise_error_with_cause(
    tmp_path: Path, kind: str, status: int, message: str
) -> None:
    design = ("design", np.arange(32), {"kind": kind, "parameters": "x y"})
    path = write_results(
        tmp_path / "r.h5", {"design": design}, {"score": np.ones((1, 32))}, status=status
    )
    with pytest.raises(ResultsError, match=message):
        sensitivity_indices(open_results(path), "score")
