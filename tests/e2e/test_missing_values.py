"""Failed runs, missing values, and variable-length series."""

from pathlib import Path

import numpy as np
import pytest

import lexsweep
from harness import DONE, FAILED, count_runs, read_arrays, read_csv_rows, run_lexsweep, write_file

MODEL = """import lexsweep
@lexsweep.model
def m(rng, scale=1.0, fails=False, other=0):
    time = rng.exponential(scale)
    if time > 2 and fails:
        raise RuntimeError("too slow")
    return {"time": time if time <= 2 else None}
"""
# The model's random samples for seeds 1 to 30 at scale 2.
TIMES = np.array([np.random.default_rng(seed).exponential(2) for seed in range(1, 31)])
SLOW_COUNT = int((TIMES > 2).sum())


def write_job(keys):
    write_file(MODEL, "m.py")
    return write_file("model: {python: m.py}\n" + keys)


def test_point_with_failed_runs_has_no_mean_without_skip_failed():
    run_lexsweep(
        "run",
        write_job("seeds: 30\nparameters: {fails: yes}\nsweep: {scale: [0.1, 2], other: [0, 1]}"),
        exit_code=1,
    )
    assert "--skip-failed" in run_lexsweep("summary", "job.h5").stderr
    (row,) = read_csv_rows("summary", "job.h5", "--at", "scale=2", "--at", "other=0")
    assert [row[name] for name in ("mean", "ci_low", "median", "missing")] == ["", "", "", "0"]
    assert [int(row["n"]), int(row["failed"])] == [30 - SLOW_COUNT, SLOW_COUNT]
    expected = pytest.approx(TIMES[TIMES <= 2].mean())
    assert float(read_csv_rows("summary", "job.h5", "--skip-failed")[2]["mean"]) == expected

    with lexsweep.open_results("job.h5") as results:
        subset = results.at(other=0)
        for summary in (
            lexsweep.summarize(subset, "time"),
            lexsweep.summarize_values(subset.values("time")),
        ):
            assert list(summary.mean.isnull()) == [False, True]
            assert list(summary.failed) == [0, SLOW_COUNT]
        assert lexsweep.summarize(subset, "time", skip_failed=True).mean[1] == expected
        points = {"scale": 2}, {"scale": 0.1}
        assert lexsweep.compare(subset, "time", *points).mean.isnull()
        assert lexsweep.compare(subset, "time", *points, skip_failed=True).n == 30 - SLOW_COUNT
        assert np.isnan(results.plot("time", x="scale").axes[0].lines[0].get_ydata()[1])
        figure = results.plot("time", x="scale", skip_failed=True)
        assert figure.axes[0].lines[0].get_ydata()[1] == expected


def test_captions_and_tables_report_missing_and_failed_counts():
    run_lexsweep(
        "run",
        write_job("seeds: 30\nparameters: {scale: 2}\nsweep: {fails: [no, yes]}"),
        exit_code=1,
    )
    assert read_csv_rows("summary", "job.h5")[0]["missing"] == str(SLOW_COUNT)
    run_lexsweep("report", "job.h5", "--figures", "figures")
    for name in ("final", "spread"):
        caption = Path(f"figures/time-{name}.txt").read_text()
        assert f"n = {30 - SLOW_COUNT}, missing = {SLOW_COUNT}." in caption
        assert f"runs failed, for {SLOW_COUNT} of its seeds; it has no mean" in caption
    page = Path("job.html").read_text()
    assert f"] n={30 - SLOW_COUNT} missing={SLOW_COUNT}<" in page
    assert f">– n={30 - SLOW_COUNT} failed={SLOW_COUNT}<" in page


def test_precision_stops_at_missing_values_unless_skipped_or_coalesced():
    job = "sweep: {scale: [0.1, 2]}\nseeds: {precision: {%s: 0.1}%s}\n"
    for _ in range(2):
        stderr = run_lexsweep("run", write_job(job % ("time", "")), exit_code=1).stderr
        assert f"scale=2: time is missing in {(TIMES[:20] > 2).sum()} of 20 runs" in stderr
        assert "coalesce(time, 1000)" in stderr
        assert "skip_missing: true" in stderr
    assert (read_arrays()["status"] == DONE).sum(axis=0).tolist() == [375, 20]

    run_lexsweep("run", write_job(job % ("time", ", skip_missing: true")))
    row = read_csv_rows("summary", "job.h5")[1]
    assert int(row["n"]) >= 375
    assert int(row["missing"]) > 100

    write_job(job % ("capped", "") + "derived: {capped: 'coalesce(time, 2)'}")
    run_lexsweep("run", "job.yaml")
    row = read_csv_rows("summary", "job.h5", "--measure", "capped")[1]
    assert float(row["ci_low"]) < 2 * (1 - np.exp(-1)) < float(row["ci_high"])


def test_precision_stops_at_point_with_failed_runs():
    write_job("parameters: {scale: 2, fails: yes}\nseeds: {precision: {time: 0.01}}")
    assert (
        "runs failed, so the point has no mean"
        in run_lexsweep("run", "job.yaml", exit_code=1).stderr
    )
    assert count_runs(DONE) + count_runs(FAILED) == 20


def test_search_reports_missing_values():
    search = "seeds: 20\nsearch: {maximize: time, parameters: {scale: {from: %s, to: 9}}%s}"
    run_lexsweep("run", write_job(search % (5, "")), exit_code=1)
    (row,) = read_csv_rows("best", "job.h5")
    assert row["scale"] == ""
    assert "skip_missing: true" in row["note"]
    run_lexsweep(
        "run", write_job(search % (1, ", skip_missing: true, evaluations: 40")), "--overwrite"
    )
    assert "and missing = " in read_csv_rows("best", "job.h5")[0]["note"]


def test_last_value_is_resolved_per_dict_entry():
    def model(rng):
        cat, dog = (list(range(1, length + 1)) for length in rng.integers(1, 9, 2))
        return {"words": {"cat": cat, "dog": dog + [None]}, "cat": cat}

    results = lexsweep.run(model, "job.h5", seeds=40, progress=False)
    last = results.last().values("words")
    np.testing.assert_array_equal(last.sel(words_name="cat"), results.last().values("cat"))
    assert last.sel(words_name="dog").isnull().all()
    row = read_csv_rows("summary", "job.h5", "--measure", "words", "--at", "step=last")[0]
    assert (row["n"], row["missing"]) == ("40", "0")


@pytest.mark.parametrize(
    "job, measure, selection",
    [
        ("model: probe\nseeds: 2\nsweep: {steps: [2, 4, 6]}", "curve", "3,last"),
        ("model: shapes\nseeds: 5", "known", "2,last"),
        ("model: shapes\nseeds: 5\nrecord: {step: [1, last]}", "known", "last,1"),
    ],
)
def test_python_step_selection_with_last_matches_cli(job, measure, selection):
    run_lexsweep("run", write_file(job))
    exported = read_csv_rows("export", "job.h5", "--measure", measure, "--at", f"step={selection}")
    with lexsweep.open_results("job.h5") as results:
        table = results.at(step=selection).to_dataframe(measure)
    assert [(int(row["seed"]), int(row["step"]), float(row[measure])) for row in exported] == list(
        zip(table.seed, table.step, table[measure])
    )
