"""Parameter search through the command line and the Python API."""

import os
from pathlib import Path

import h5py
import numpy as np
import pytest

import lexsweep
from harness import (
    DONE,
    FAILED,
    PENDING,
    PROGRAM,
    assert_identical,
    count_runs,
    read_arrays,
    read_csv_rows,
    run_lexsweep,
    write_file,
)

FIT_JOB = """
model: bowl
seeds: 3
sweep: {noise: [0, 0.02]}
search:
  minimize: loss
  parameters: {x: {from: 0, to: 1}, y: {from: 0.001, to: 10, scale: log}, n: {from: 1, to: 20}}
  evaluations: %d
"""
SOLVE_JOB = """
model: bowl
seeds: 20
sweep: {noise: [0, 0.5]}
derived: {high: level > 0.37}
search: {solve: %s, parameters: {x: {from: 0, to: 1}}}
"""


def run_search(job, *options, **run_options):
    run_lexsweep("run", write_file(job), *options, **run_options)
    return read_csv_rows("best", "job.h5")


def test_search_optimizes_real_integer_and_log_scale_parameters():
    exact, noisy = run_search(FIT_JOB % 600)
    assert [float(exact[name]) for name in "xyn"] == pytest.approx([0.3, 0.1, 7], abs=2e-3)
    assert [float(noisy[name]) for name in "xyn"] == pytest.approx([0.3, 0.1, 7], abs=0.1)
    assert exact["evaluations"] == "600"
    assert float(exact["loss"]) < 1e-5
    assert float(exact["curve"]) == pytest.approx(7 * float(exact["x"]))
    stored = read_arrays()
    assert not np.isin(stored["run_seed"][:, :, -1], stored["run_seed"][:, :, :-1]).any()
    assert float(noisy["loss"]) == pytest.approx(stored["loss"][:, 1, -1].mean())
    assert (
        "matches the file"
        in run_lexsweep("replay", "job.h5", "--seed", 2, "--at", "evaluation=50").stderr
    )


def test_results_are_independent_of_rank_count_and_budget_increments():
    run_lexsweep("run", write_file(FIT_JOB % 200), "-o", "baseline.h5", "--threads", 1)
    run_lexsweep("run", write_file(FIT_JOB % 10))
    assert (
        f"({2 * 3 * 191} computed"
        in run_lexsweep("run", write_file(FIT_JOB % 200), rank_count=3).stderr
    )
    assert_identical("job.h5", "baseline.h5")
    assert "(0 computed" in run_lexsweep("run", write_file(FIT_JOB % 50)).stderr


def test_search_accepts_new_points_and_rejects_other_changes():
    run_lexsweep("run", write_file(FIT_JOB.replace("[0, 0.02]", "[0.02]") % 30))
    assert "(93 computed" in run_lexsweep("run", write_file(FIT_JOB % 30)).stderr
    run_lexsweep("run", "job.yaml", "--redo", "noise=0")
    run_lexsweep("run", "job.yaml", "-o", "fresh.h5")
    assert_identical("job.h5", "fresh.h5")
    for old, new, expected_message in [
        ("to: 1}", "to: 2}", "searched from 0 to 1"),
        ("minimize", "maximize", "the search"),
        ("seeds: 3", "seeds: 4", "seeds"),
        ("[0, 0.02]", "[0]", "not all of its points"),
    ]:
        assert (
            expected_message
            in run_lexsweep("run", write_file(FIT_JOB.replace(old, new) % 40), exit_code=2).stderr
        )
    assert (
        "must select entire searches"
        in run_lexsweep("run", write_file(FIT_JOB % 30), "--redo", "seed=1", exit_code=2).stderr
    )


def test_resume_rejects_modified_objective_values():
    run_lexsweep("run", write_file(FIT_JOB % 30))
    with h5py.File("job.h5", "r+") as file:
        file["loss"][:, 0, :7] *= -1
    assert "cannot be resumed" in run_lexsweep("run", "job.yaml", exit_code=2).stderr


def test_parameters_with_usual_range_are_searched_unless_set_by_job():
    job = "model: bowl\nderived: {gain: -loss}\nsearch: {maximize: gain}\n"
    both, fixed_y = run_search(job + "sweep: {kind: {cases: {both: {}, fixed_y: {y: 2}}}}")
    assert float(both["y"]) == pytest.approx(0.1, abs=1e-3)
    assert fixed_y["y"] == ""
    assert float(fixed_y["loss"]) == pytest.approx(1.9**2)


def test_search_tolerates_and_retries_failed_runs():
    job = "model: bowl\nsweep: {fails_from: [%s]}\nsearch: {minimize: loss, parameters: [x]}"
    (row,) = run_search(job % 0.25)
    assert 0.245 < float(row["x"]) < 0.25
    assert count_runs(FAILED) > 0
    assert "(0 computed" in run_lexsweep("run", "job.yaml").stderr
    assert run_search(job % "0.25, -1", exit_code=1)[1]["note"].startswith("every setting failed")
    fault_free_environment = {**os.environ, "LEXSWEEP_TEST_DISABLE_FAULT": "1"}
    assert float(run_search(job % "0.25, -1", env=fault_free_environment)[1]["x"]) == pytest.approx(
        0.3, abs=1e-3
    )


@pytest.mark.parametrize("goal", ["{high: 0.5}", "{level: 0.37}"])
def test_solve_interval_contains_crossing(goal):
    for row, width in zip(run_search(SOLVE_JOB % goal), [1e-3, 0.15], strict=True):
        low, estimate, high = (float(row[name]) for name in ["x_low", "x", "x_high"])
        assert low <= 0.37 <= high < low + width
        assert low <= estimate <= high


def test_solve_reports_missing_crossing():
    rows = run_search(SOLVE_JOB % "{level: 2}", exit_code=1)
    assert len(rows) == 2
    for row in rows:
        assert row["note"] == "no crossing: level stays below 2 from 0 to 1"
        assert row["x"] == ""


def test_default_budget_converges_and_resumes_explicit_budget():
    default_budget_job = FIT_JOB.replace("  evaluations: %d\n", "")
    exact, noisy = run_search(FIT_JOB % 50)
    assert "not converged in 50 evaluations" in exact["note"]
    assert "not converged in 50 evaluations" in noisy["note"]
    exact, noisy = run_search(default_budget_job)
    assert exact["note"] == noisy["note"] == ""
    assert float(exact["loss"]) < 1e-10
    run_lexsweep("run", "job.yaml", "-o", "fresh.h5", rank_count=3)
    assert_identical("job.h5", "fresh.h5")
    assert read_csv_rows("best", "fresh.h5") == [exact, noisy]
    larger_budget = int(exact["evaluations"]) + 100
    assert int(run_search(FIT_JOB % larger_budget)[0]["evaluations"]) >= larger_budget


def test_usual_range_expands_but_explicit_range_does_not():
    write_file(
        "import lexsweep\n@lexsweep.model(usual={'x': (0, 1), 'p': (0, 1)}, bounds={'p': (0, 1)})"
        "\ndef m(x=0.5, p=0.5): return {'y': (x - 3) ** 2 - p}",
        "m.py",
    )
    (widened,) = run_search("model: {python: m.py}\nsearch: {minimize: y}")
    assert float(widened["x"]) == pytest.approx(3, abs=1e-3)
    assert widened["note"] == "p is at the upper bound; x is outside its usual range of 0 to 1"
    (explicit,) = run_search(
        "model: {python: m.py}\nsearch: {minimize: y, parameters: {x: {from: 4, to: 9}}}",
        "--overwrite",
    )
    assert float(explicit["x"]) == pytest.approx(4)
    assert explicit["note"] == "x is at the lower bound"


@pytest.mark.parametrize(
    "key",
    [
        "search: {minimize: y, parameters: {x: {from: 0, to: 1}}}",
        "sweep: {design: {sample: sobol, count: 8, parameters: {x: {from: 0, to: 1}}}}",
    ],
)
def test_unit_range_over_inferred_integer_is_rejected(key):
    model = "import lexsweep\n@lexsweep.model\ndef m(%s): return {'y': x}"
    write_file(model % "x=1", "m.py")
    stderr = run_lexsweep("run", write_file("model: {python: m.py}\n" + key), exit_code=2).stderr
    assert "write its default as 1.0" in stderr
    write_file(model % "x: int = 1", "m.py")
    run_lexsweep("run", "job.yaml")
    assert count_runs(DONE) > 0
    assert count_runs(FAILED) == 0
    assert count_runs(PENDING) == 0


def test_killed_model_process_does_not_affect_search_result():
    write_file(
        "import lexsweep, os\n@lexsweep.model(usual={'x': (0, 1)})\ndef m(rng, x=0.5):\n"
        "    if abs(x - 0.3) < 0.1 and os.path.exists(os.environ.get('KILL_FILE', '')):\n"
        "        os.remove(os.environ['KILL_FILE'])\n        os.kill(os.getpid(), 9)\n"
        "    return {'y': (x - 0.3) ** 2 + rng.normal(0, 0.05)}",
        "m.py",
    )
    write_file("model: {python: m.py}\nsearch: {minimize: y, evaluations: 60}")
    run_lexsweep("run", "job.yaml", "-o", "clean.h5")
    kill_file = Path(write_file("", "kill")).resolve()
    run_lexsweep("run", "job.yaml", "--threads", 1, env={**os.environ, "KILL_FILE": str(kill_file)})
    assert not kill_file.exists()
    assert_identical("job.h5", "clean.h5")


def test_search_results_persist_through_merge():
    (first,) = run_search(SOLVE_JOB.replace("[0, 0.5]", "[0.5]") % "{level: 0.37}")
    with h5py.File("job.h5", "r+") as file:
        file["level"][:, 0, :5] = 0  # `best` must read the stored result, not recompute it
    run_lexsweep(
        "run",
        write_file(SOLVE_JOB.replace("[0, 0.5]", "[0.1]") % "{level: 0.37}"),
        "-o",
        "other.h5",
    )
    run_lexsweep("merge", "-o", "merged.h5", "job.h5", "other.h5")
    assert read_csv_rows("best", "merged.h5") == [*read_csv_rows("best", "other.h5"), first]
    run_lexsweep(
        "run",
        write_file(SOLVE_JOB.replace("}}}", "}}, evaluations: 50}") % "{level: 0.37}"),
        "-o",
        "longer.h5",
    )
    assert (
        "discard the answers"
        in run_lexsweep("merge", "-o", "merged.h5", "longer.h5", exit_code=2).stderr
    )


def test_solve_report_plots_thresholds(monkeypatch):
    monkeypatch.setenv("LEXSWEEP_PROGRAM", str(PROGRAM))
    write_file(
        "model: bowl\nseeds: 5\nsweep: {y: [0.1, 0.3, 0.5, 5]}\nparameters: {noise: 0.01}\n"
        "search: {solve: {loss: 0.25}, parameters: {x: {from: 0.3, to: 1}}}"
    )
    assert "No result at y=5: no crossing" in run_lexsweep("run", "job.yaml", exit_code=1).stderr
    with lexsweep.open_results("job.h5") as results:
        table, axes = results.best(), results.plot("loss").axes[0]
        assert results.answers().count_runs()["done"] == 15
    np.testing.assert_allclose(table.x, [0.8, 0.3 + 0.21**0.5, 0.6, np.nan], atol=0.005)
    np.testing.assert_array_equal(axes.lines[0].get_xydata(), table[["y", "x"]])
    error_bars = [segment[:, 1] for segment in axes.collections[0].get_segments()[:3]]
    np.testing.assert_array_equal(error_bars, table[["x_low", "x_high"]][:3])
    run_lexsweep("report", "job.h5", "--measure", "loss", "--figures", "figures")
    assert {path.stem for path in Path("figures").iterdir()} == {"loss-search", "loss-threshold"}


def test_search_without_result_raises_run_error():
    def missing_value_model(rng, x=0.5):
        return {"y": None}

    with pytest.raises(lexsweep.RunError, match="no finite y"):
        lexsweep.run(
            missing_value_model,
            search={"minimize": "y", "parameters": {"x": {"from": 0, "to": 1}}},
            progress=False,
        )


@pytest.mark.parametrize(
    "search, expected_message",
    [
        ("{parameters: [x]}", "needs a goal"),
        ("{minimize: los}", "loss"),
        ("{minimize: loss, maximize: level}", "one goal"),
        ("{solve: level}", "its target"),
        ("{solve: {level: 1}}", "one parameter"),
        ("{minimize: loss, parameters: [n]}", "a range"),
        ("{minimize: loss, parameters: {x: {from: 0, to: 1, scale: log}}}", "log"),
        ("{minimize: loss, evaluations: 1e9}", "evaluations"),
    ],
)
def test_invalid_search_is_rejected_with_location(search, expected_message):
    stderr = run_lexsweep("plan", write_file(f"model: bowl\nsearch: {search}"), exit_code=2).stderr
    assert "job.yaml:2" in stderr
    assert expected_message in stderr


def test_python_search_fits_function_and_generates_report(monkeypatch):
    monkeypatch.setenv("LEXSWEEP_PROGRAM", str(PROGRAM))

    @lexsweep.model(usual={"rate": (0.01, 10, "log")})
    def fit(rng, rate=1.0, goal=1.0, name="=a"):
        return {"error": (rate - goal) ** 2 + rng.normal(0, 1e-3), "path": [0, rate]}

    results = lexsweep.run(
        fit,
        seeds=2,
        sweep={"goal": [0.5, 2], "name": ["=a", "NA"]},
        search={"minimize": "error", "evaluations": 100},
        progress=False,
    )
    table = results.best()
    assert list(table.rate) == pytest.approx([0.5, 0.5, 2, 2], abs=0.02)
    assert list(results.at(goal=2).best().name) == ["=a", "NA"]
    means = lexsweep.summarize(results.answers(), "error").mean
    assert list(means.values.ravel()) == pytest.approx(list(table.error))
    assert len(results.plot("error", "search").axes) == 4
    run_lexsweep("report", "fit.h5")
    assert "What the search found" in Path("fit.html").read_text()
