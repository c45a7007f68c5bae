import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from fixtures import write_results
from scipy import stats

from lexsweep import ResultsError, compare, open_results, summarize, two_outcomes


def test_summary_matches_precomputed_values(tmp_path: Path) -> None:
    values = np.transpose([[1, 2, 3, 6], [5, 5, 5, 5], [7, np.nan, np.nan, np.nan], [np.nan] * 4])
    path = write_results(tmp_path / "r.h5", {"n": [1, 2, 3, 4]}, {"score": values})
    sd = (14 / 3) ** 0.5
    half_width = 3.182446 * sd / 2
    np.testing.assert_allclose(
        summarize(open_results(path), "score").to_dataframe(),
        [
            [4, 3, sd, 3 - half_width, 3 + half_width, 1.75, 2.5, 3.75, 0, 0],
            [4, 5, 0, 5, 5, 5, 5, 5, 0, 0],
            [1, 7, np.nan, np.nan, np.nan, 7, 7, 7, 3, 0],
            [0, *[np.nan] * 7, 4, 0],
        ],
        rtol=1e-5,
    )


def test_compare_pairs_seeds_finished_at_both_points(tmp_path: Path) -> None:
    rng = np.random.default_rng(1)
    values = rng.normal(0, 10, (12, 1)) + rng.normal([0, 1], 0.1, (12, 2))
    status = np.ones((12, 2))
    status[0, 0] = status[1, 1] = 0
    path = write_results(tmp_path / "r.h5", {"rate": [0, 1]}, {"score": values}, status=status)
    difference = compare(open_results(path), "score", {"rate": 1}, {"rate": 0})
    expected = stats.ttest_rel(values[2:, 1], values[2:, 0]).confidence_interval()
    assert difference.n == 10
    np.testing.assert_allclose([difference.ci_low, difference.ci_high], expected)
    with pytest.raises(ResultsError, match="matching points"):
        compare(open_results(path), "score", {"rate": [1]}, {"rate": [0]})


def test_summarize_peak_memory_is_bounded_by_block_size(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    values = np.random.default_rng(1).random((1000, 20, 10, 10))
    results = open_results(
        write_results(
            tmp_path / "r.h5",
            {"a": range(20), "b": range(10)},
            {"score": values},
            steps=range(1, 11),
        )
    )
    monkeypatch.setattr("lexsweep.stats.summary.BLOCK_VALUES", 70_000)
    tracemalloc.start()
    summary = summarize(results, "score")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < values.nbytes / 3
    np.testing.assert_allclose(summary.median, np.median(values, axis=0))


def test_two_outcomes_detects_bimodal_sample() -> None:
    values = np.random.default_rng(1).normal([0.9] * 20 + [0.6] * 80, 0.02)
    groups = two_outcomes(values)
    assert groups
    assert [len(group) for group in groups] == [80, 20]


@pytest.mark.parametrize("seed_count", [10, 100])
@pytest.mark.parametrize("distribution", ["normal", "uniform", "exponential"])
def test_two_outcomes_has_low_false_positive_rate(distribution: str, seed_count: int) -> None:
    samples = getattr(np.random.default_rng(1), distribution)(size=(300, seed_count))
    false_positive_rate = np.mean([two_outcomes(sample) is not None for sample in samples])
    assert false_positive_rate <= (0.05 if seed_count == 10 else 0.01)


@pytest.mark.parametrize("values", [[], [1] * 20, [0] * 19 + [9], [0.1 + 0.2] * 9 + [0.3] * 9])
def test_two_outcomes_ignores_constants_and_outliers(values: list[float]) -> None:
    assert two_outcomes(values) is None


def test_summary_table_includes_case_parameters_and_interval(tmp_path: Path) -> None:
    variant = ("variant", ["tuned", "tuned"], {"kind": "cases", "parameters": "sd"})
    path = write_results(
        tmp_path / "r.h5",
        {"n": [5, 6], "variant": variant},
        {"score": np.arange(8).reshape(2, 2, 2) / 7},
        coordinates={"sd": ("variant", [30, 40])},
    )
    summary = summarize(open_results(path), "score")
    table = summary.to_dataframe().reset_index()
    assert table[["n_value", "sd_value", "n"]].values.tolist() == [
        [5, 30, 2],
        [5, 40, 2],
        [6, 30, 2],
        [6, 40, 2],
    ]
    assert "ci_low" in repr(summary)
    assert "ci_high" in repr(summary)
