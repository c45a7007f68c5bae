"""Formulas for parameters and measures."""

import numpy as np
import pytest

import lexsweep
from harness import assert_identical, read_arrays, read_csv_rows, run_lexsweep, write_file

JOB = "model: probe\nseeds: 3\nsweep: {x: [1, 2]}\nderived: %s\n"


def test_formulas_set_parameters_and_add_measures():
    run_lexsweep(
        "run", write_file(JOB % "{big: end > 2e6 + y, steps: 2 * y, Y: x ^ 2, end: curve - 0}")
    )
    rows = read_csv_rows("export", "job.h5", "--at", "step=last")
    assert len(rows) == 6
    for row in rows:
        seed, x = int(row["seed"]), float(row["x"])
        assert (float(row["y"]), int(row["step"])) == (x * x, 2 * x * x)
        assert float(row["value"]) == 1e6 * seed + 1e3 * x * x + x
        assert row["end"] == row["curve"]
        assert row["big"] == str(int(seed >= 2))


def test_derived_measure_name_may_be_mixed_case():
    run_lexsweep("run", write_file(JOB % "{Gain: 2 * value}"))
    arrays = read_arrays()
    np.testing.assert_array_equal(arrays["Gain"], 2 * arrays["value"])


def test_editing_measure_formula_recomputes_no_runs():
    run_lexsweep("run", write_file(JOB % "{half: value / 3}"))
    assert (
        "(0 computed"
        in run_lexsweep("run", write_file(JOB % "{half: value / 2, z: log(noise)}")).stderr
    )
    run_lexsweep("run", "job.yaml", "-o", "fresh.h5")
    assert_identical("job.h5", "fresh.h5")
    assert np.allclose(read_arrays()["z"], np.log(read_arrays()["noise"]), rtol=1e-14, atol=0)


def test_editing_parameter_formula_is_rejected():
    run_lexsweep("run", write_file(JOB % "{y: x}"))
    assert (
        "derived as x in the file"
        in run_lexsweep("run", write_file(JOB % "{y: 2 * x}"), exit_code=2).stderr
    )


def test_formula_reduces_series_or_selects_step():
    write_file(JOB % "{steps: 2 + x, low: min(curve), rise: 'max(curve) - curve[step=2]'}")
    run_lexsweep("run", "job.yaml")
    rows = read_csv_rows("export", "job.h5", "--at", "step=last")
    assert len(rows) == 6
    for row in rows:
        assert float(row["low"]) == float(row["value"]) + 1 / 8
        assert float(row["rise"]) == float(row["x"]) / 8


def test_derived_series_supports_reduction_and_step_selection():
    write_file(
        JOB % "{gap: value - curve, twice: 2 * gap, peak: max(twice), last: twice, "
        "second: 'gap[step=2]', top: max(curve), low: min(curve - top)}"
    )
    run_lexsweep("run", "job.yaml")
    row = read_csv_rows("export", "job.h5", "--at", "step=last")[0]
    assert [8 * float(row[name]) for name in ("peak", "last", "second", "low")] == [-2, -6, -2, -2]


def test_reduction_uses_per_run_series_length():
    def model(rng):
        return {"path": rng.normal(size=rng.integers(1, 9)), "learn.rate": 0.5}

    results = lexsweep.run(
        model, seeds=30, progress=False, derived={"peak": "max(path) * learn.rate"}
    )
    assert np.array_equal(results.values("peak"), results.values("path").max("step") / 2)


@pytest.mark.parametrize(
    "formula, expected_message",
    [
        ("max(curve)", "'record' drops some"),
        ("curve[step=2]", "records no step=2"),
        ("value[step=1]", "one step of a series"),
        ("curve[x=1]", "one step of a series"),
    ],
)
def test_formula_over_unrecorded_step_is_rejected(formula, expected_message):
    write_file(JOB % f"{{a: '{formula}'}}" + "record: {step: [1, last]}")
    stderr = run_lexsweep("plan", "job.yaml", exit_code=2).stderr
    assert "job.yaml:4" in stderr
    assert expected_message in stderr


def test_selecting_intermediate_step_of_derived_series_is_rejected():
    run_lexsweep("run", write_file(JOB % "{high: curve > 2e6, low: 1 - high, twice: 2 * value}"))
    stderr = run_lexsweep(
        "summary", "job.h5", "--measure", "low", "--at", "step=1", exit_code=2
    ).stderr
    assert "SERIES[step=1]" in stderr
    assert list(read_csv_rows("export", "job.h5", "--at", "step=1")[0])[-2:] == ["curve", "twice"]
    with lexsweep.open_results("job.h5") as results:
        assert results.at(step=1).measures[-2:] == ["curve", "twice"]
        with pytest.raises(lexsweep.ResultsError, match="whole run"):
            results.at(step=1).values("low")
        for step in ("3", "last", "all"):
            assert results.at(step=step).values("low").sum() == 2
            assert "low" in read_csv_rows("export", "job.h5", "--at", f"step={step}")[0]


@pytest.mark.parametrize(
    "formulas, expected_message",
    [
        ("{a: b, b: a}", "depends on itself"),
        ("{a: valeu}", "value"),
        ("{y: value}", "only param"),
        ("{steps: x / 2}", "at x=1"),
        ("{a: 1 < x < 2}", "chained"),
        ("{a: x = 2}", "cannot read"),
        ("{x: 2}", "x is both swept (line 3) and derived"),
        ("{value: 2}", "already in use"),
        ("{a: label}", "not a number"),
        ("{a: '0,5'}", "decimals"),
        ("{a: '%s'}" % ("(" * 900 + "x"), "cannot read"),
    ],
    ids=lambda text: text[:20],
)
def test_invalid_formula_is_rejected_with_location(formulas, expected_message):
    stderr = run_lexsweep("plan", write_file(JOB % formulas), exit_code=2).stderr
    assert "job.yaml:" in stderr
    assert expected_message in stderr
