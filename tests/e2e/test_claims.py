"""Claims with a fixed number of seeds, checked against NumPy and SciPy."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import lexsweep
from harness import read_arrays, read_csv_rows, run_lexsweep, write_file

pytestmark = pytest.mark.usefixtures("executable_environment")

# Arrays are indexed by seed, y, x and step.
JOB = """\
model: bowl
seeds: 12
parameters: {noise: 0.5, n: 4}
sweep:
  y: [0.1, 0.5]
  x: [0, 0.2, 0.5, 1]
derived: {excess: curve - level}
"""
X_VALUES = np.array([0, 0.2, 0.5, 1])


def run_claims(claims, job=JOB, *options, exit_code=0):
    path = write_file(f"{job}claims:\n" + "".join(f"  {line}\n" for line in claims.splitlines()))
    return run_lexsweep("run", path, *options, exit_code=exit_code).stderr


def read_claims(*options):
    return read_csv_rows("claims", "job.h5", *options)


def assert_student_interval(row, values, alpha=0.05):
    half_width = stats.t.ppf(1 - alpha / 2, len(values) - 1) * stats.sem(values)
    assert int(row["n"]) == len(values)
    assert [float(row[name]) for name in ("effect", "ci_low", "ci_high")] == pytest.approx(
        values.mean() + np.array([0, -half_width, half_width]), abs=1e-8
    )


def fit_slope(x, values):
    return (values * (x - x.mean())).sum(axis=-1) / ((x - x.mean()) ** 2).sum()


def find_first_step(is_true):
    return np.where(is_true.any(axis=-1), is_true.argmax(axis=-1) + 1, np.inf)


EFFECTS = {
    "loss": lambda loss, curve: loss,
    "loss[x=0] - loss[X=0.2-0.5]": lambda loss, curve: loss[..., 0] - loss[..., 1:3].mean(-1),
    "curve[x=0,1][step=2][y=0.5]": lambda loss, curve: curve[:, 1, ::3, 1].mean(-1),
    "curve[step=1-2,last][x=all]": lambda loss, curve: curve[..., [0, 1, 3]].mean((2, 3)),
    "(loss[x=1] - loss[x=0])[y=0.5] - (loss[x=1] - 2 * loss[x=0])[y=0.1]": lambda loss, curve: (
        loss[:, 1, 3] - loss[:, 1, 0] - loss[:, 0, 3] + 2 * loss[:, 0, 0]
    ),
    "loss - loss[x=0]": lambda loss, curve: loss[..., 1:] - loss[..., :1],
    "loss + loss[x=0]": lambda loss, curve: loss + loss[..., :1],
    "max(curve[step=1-3])": lambda loss, curve: curve[..., :3].max(-1),
    "slope(curve[step=1,2,4], step)": lambda loss, curve: fit_slope(
        np.array([1, 2, 4]), curve[..., [0, 1, 3]]
    ),
    "(loss ^ 2)[x=all]": lambda loss, curve: (loss**2).mean(-1),
    "slope(loss, x)": lambda loss, curve: fit_slope(X_VALUES, loss),
    "slope(loss[x=0-0.5], x)": lambda loss, curve: fit_slope(X_VALUES[:3], loss[..., :3]),
    "slope(loss, x)[x=0-0.5]": lambda loss, curve: fit_slope(X_VALUES[:3], loss[..., :3]),
    "slope(curve, step)": lambda loss, curve: fit_slope(np.arange(4), curve),
    "excess[step=3]": lambda loss, curve: curve[..., 2] - curve[..., 0],
    "mean(excess)[x=1] / y": lambda loss, curve: (
        (curve.mean(-1) - curve[..., 0])[..., 3] / [0.1, 0.5]
    ),
    "max(curve[x=1] - curve[x=0.2-0.5])": lambda loss, curve: (
        curve[:, :, 3] - curve[:, :, 1:3].mean(2)
    ).max(-1),
    "loss + min(first(curve > 0.5), length(curve))": lambda loss, curve: (
        loss + np.minimum(find_first_step(curve > 0.5), 4)
    ),
}


@pytest.mark.parametrize("effect", EFFECTS)
def test_effect_is_computed_for_each_seed(effect):
    run_claims(f"estimate: {effect}")
    arrays = read_arrays()
    expected = EFFECTS[effect](arrays["loss"], arrays["curve"]).reshape(12, -1).T
    rows = read_claims()
    assert len(rows) == len(expected)
    for row, values in zip(rows, expected):
        assert_student_interval(row, values)
        assert row["verdict"] == ""
    assert [row["effect"] for row in read_claims("--effect", effect)] == [
        row["effect"] for row in rows
    ]


def test_table_has_a_verdict_for_each_remaining_point():
    stderr = run_claims(
        "high: {effect: level, at_least: 0.5}\n"
        "low: {effect: 'level[x=0][y=0.1]', at_most: 0.3}\n"
        "near: {effect: 'level[x=1][y=0.1]', between: [0.7, 1.3]}"
    )
    rows = read_claims()
    assert list(rows[0]) == ["claim", "y", "x", "n", "effect", "ci_low", "ci_high", "verdict"]
    assert [row["verdict"] for row in rows] == [
        *["fails", "fails", "undecided", "holds"] * 2,
        *["holds", "holds"],
    ]
    assert (rows[-1]["x"], rows[-1]["y"]) == ("", "")
    assert "4 holds, 4 fails, 2 undecided" in stderr
    assert read_claims("--claim", "high", "--at", "x=1") == [rows[3], rows[7]]


def test_for_all_reports_the_worst_case_with_a_bonferroni_interval():
    run_claims(
        "every: {effect: level, at_least: 0.1, for_all: x}\n"
        "some: {effect: level, at_least: 0.1, for_all: {x: [0.5, 1]}}\n"
        "both: {effect: [level, 2 - level], at_least: -1, for_all: [x, y]}"
    )
    level, rows = read_arrays()["level"], read_claims("--details")
    assert [row["cases"] for row in rows] == ["4", "4", "2", "2", "16"]
    assert [row["worst_case"] for row in rows[:4]] == ["x=0", "x=0", "x=0.5", "x=0.5"]
    assert_student_interval(rows[0], level[:, 0, 0], 0.05 / 4)
    assert_student_interval(rows[2], level[:, 0, 2], 0.05 / 2)
    assert_student_interval(rows[4], level[:, 0, 0], 0.05 / 16)
    assert rows[0]["verdict"] != "holds"
    assert rows[2]["verdict"] == "holds"


def test_intervals_equal_those_of_summary_and_compare():
    run_claims("share: high", JOB.replace("excess: curve - level", "high: level > 0.5"))
    summary = read_csv_rows("summary", "job.h5", "--measure", "high")
    assert [row["ci_high"] for row in read_claims()] == [row["ci_high"] for row in summary]
    with lexsweep.open_results("job.h5") as results:
        expected = lexsweep.compare(results, "high", {"x": 0.5}, {"x": 0})
        table = results.claims("high[x=0.5] - high[x=0]")
    assert table["ci_low"].values == pytest.approx(expected.ci_low.values)


@pytest.mark.parametrize(
    "claim, line, expected_message",
    [
        ("effect: loss[x=0.7]", 10, "has no x=0.7; it has 0, 0.2, 0.5, 1"),
        ("effect: loss[xx=0]", 10, "did you mean 'x'"),
        ("effect: loss[noise=0.5]", 10, "does not sweep it"),
        ("effect: loss[seed=1]", 10, "cannot select seeds"),
        ("effect: los", 10, "did you mean 'loss'"),
        ("effect: curve[step=9]", 10, "records no step=9"),
        ("effect: loss[step=1]", 10, "not a series"),
        ("effect: first(loss > 1)", 10, "needs a series"),
        ("effect: loss[x=0", 10, "expected ']'"),
        ("effect: loss[x=0, y=0.1]", 10, "its own brackets"),
        ("effect: loss[x=0][x=1]", 10, "two brackets select x"),
        ("effect: slope(loss[x=0], x)", 10, "two or more values of x"),
        ("effect: slope(loss)", 10, "write slope(VALUE, AXIS)"),
        ("effect: max(loss[x=all])", 10, "Brackets average"),
        ("effect: min(curve[x=all])", 10, "Brackets average"),
        ("effect: slope(2 * loss[x=0-0.5], x)", 10, "put the bracket after the slope"),
        ("effect: loss[x=0] \N{MINUS SIGN} loss", 10, "retype it as -"),
        ("effect: loss > 1\n  at_least: 70", 10, "cannot reach its target"),
        ("effect: 2 * x", 10, "uses no measure"),
        ("effect: loss\n  between: [2, 1]", 11, "is above its upper edge"),
        ("effect: loss\n  at_least: 0,5", 11, "decimals with a point"),
        ("effect: loss\n  atleast: 1", 11, "did you mean 'at_least'"),
        ("effect: loss\n  for_all: x", 11, "needs a target"),
        ("effect: loss[x=0]\n  at_least: 0\n  for_all: x", 12, "already selects"),
        ("effect: loss\n  at_least: 0\n  for_all: x=7", 12, "has no x=7"),
        ("{effect: slope(loss, x)}", 10, "in quotes"),
        ("{effect: loss[x=0]}", 10, "in quotes"),
    ],
)
def test_invalid_claim_is_rejected_with_its_line(claim, line, expected_message):
    stderr = run_claims(f"invalid:\n  {claim}", exit_code=2)
    assert f"job.yaml:{line}:" in stderr
    assert expected_message in stderr


@pytest.mark.parametrize(
    "effect, expected_message",
    [("curve", "does not record the last step"), ("mean(curve)", "needs every step")],
)
def test_claim_about_unrecorded_steps_is_rejected(effect, expected_message):
    job = JOB.replace("derived: {excess: curve - level}", "record: {step: [2]}")
    assert expected_message in run_claims(f"invalid: {effect}", job, exit_code=2)


def test_file_records_whether_a_claim_preceded_its_runs():
    def read_timing():
        return {row["claim"]: row["stated"] for row in read_claims("--details")}

    early = "early: {effect: loss, at_most: 1, for_all: x}\n"
    run_claims(early)
    larger_job = JOB.replace("0.5, 1]", "0.5, 1, 2]")
    run_claims(early.replace("early", "renamed") + "late: loss\nnew: loss[x=2]", larger_job)
    assert read_timing() == {"renamed": "before", "late": "after", "new": "before"}
    run_lexsweep("run", write_file(larger_job), "--seeds", 13)
    assert read_timing() == {"renamed": "before", "late": "after", "new": "before"}
    run_claims(early)  # without the point at which it fails
    assert read_timing() == {"early": "after"}
    run_claims(early, JOB, "--overwrite")
    run_claims(early.replace("at_most: 1", "at_most: 2"))
    assert read_timing() == {"early": "after"}


@pytest.mark.parametrize(
    "old, new",
    [
        ("curve - level", "curve + level"),
        ("seeds: 12", "seeds: 12\nbounds: {excess: [-9, 9]}"),
        ("seeds: 12", "seeds: {until: decided, from: 5, max: 8}"),
        ("[0.1, 0.5]", "[0.1, 0.5, 0.9]"),
    ],
)
def test_claim_is_post_hoc_after_an_indirect_change(old, new):
    claim = "small: {effect: excess, at_most: 1}"
    run_lexsweep("run", write_file(JOB.replace("[0.1, 0.5]", "[0.9]")))
    run_claims(claim)
    assert read_claims("--details")[0]["stated"] == "before"
    run_claims(claim, JOB.replace(old, new))
    assert read_claims("--details")[0]["stated"] == "after"


def test_merge_rejects_conflicting_claims():
    run_claims("small: {effect: loss, at_most: 1}", JOB, "-o", "first.h5")
    run_claims("small: {effect: loss, at_most: 2}", JOB, "-o", "second.h5")
    stderr = run_lexsweep("merge", "-o", "first.h5", "second.h5", exit_code=2).stderr
    assert "define the claim small differently" in stderr


def test_claims_ignore_points_that_only_earlier_jobs_requested():
    claims = "mean: loss[x=all]\nevery: {effect: loss, at_most: 1, for_all: x}"
    run_claims(claims)
    expected = read_claims()
    run_lexsweep("run", write_file(JOB.replace("[0, 0.2", "[-3, 0, 0.2")), "--overwrite")
    run_claims(claims)
    assert read_claims() == expected


def test_slope_along_a_confounded_design_is_rejected():
    job = (
        "model: bowl\nsweep: {design: {sample: sobol, count: 8, "
        "parameters: {x: {from: 0, to: 1}, y: {from: 0, to: 1}}}}\n"
    )
    assert "x varies with y" in run_claims("trend: slope(loss, x)", job, exit_code=2)


def test_merged_shards_retain_claims():
    run_claims("trend: slope(loss, x)")
    expected = read_claims("--details")
    Path("job.h5").unlink()
    for index in range(2):
        run_lexsweep("run", "job.yaml", "--shard", f"{index}/2", "-o", f"{index}.h5")
    run_lexsweep("merge", "-o", "job.h5", "0.h5", "1.h5")
    assert read_claims("--details") == expected


@pytest.mark.parametrize(
    "effect, expected_message",
    [
        ("log(level[x=0][y=0.1]) * 0 + 1", "missing for"),
        ("first(curve > 0.5)[x=0][y=0.1]", "infinite for"),
    ],
)
def test_missing_or_infinite_effect_is_undecided(effect, expected_message):
    run_claims(f"partial:\n  effect: {effect}\n  at_least: 0")
    missing_count = (read_arrays()["level"][:, 0, 0] < 0).sum() if "log" in effect else 0
    (row,) = read_claims()
    assert (row["verdict"], int(row["n"])) == ("undecided", 12 - missing_count)
    assert row.get("missing", "0") == str(missing_count)
    assert expected_message in run_lexsweep("claims", "job.h5").stderr


def test_effect_with_failed_runs_has_no_mean():
    run_claims("trend: slope(loss, x)\nlow: loss[x=0]", JOB, "--set", "fails_from=1", exit_code=1)
    rows = read_claims()
    assert [(row["failed"], row["effect"] == "") for row in rows] == [
        *[("12", True)] * 2,
        *[("0", False)] * 2,
    ]


def test_claim_about_a_search_uses_its_answers():
    job = (
        "model: bowl\nseeds: 5\nparameters: {noise: 0.01}\nsweep: {n: [7, 9]}\n"
        "search: {minimize: loss, parameters: [x], evaluations: 60}\n"
    )
    run_claims("gain: loss[n=9] - loss[n=7]", job)
    best = [float(row["loss"]) for row in read_csv_rows("best", "job.h5")]
    assert float(read_claims()[0]["effect"]) == pytest.approx(best[1] - best[0])


def test_derived_measure_can_be_an_event_or_a_trend():
    derived = "onset: first(curve > 0.5), trend: 'slope(curve, step)', steps: length(curve)"
    run_lexsweep("run", write_file(JOB.replace("excess: curve - level", derived)))
    arrays = read_arrays()
    assert arrays["onset"].tolist() == find_first_step(arrays["curve"] > 0.5).tolist()
    assert arrays["trend"] == pytest.approx(arrays["level"])
    assert np.unique(arrays["steps"]).tolist() == [4]
    rows = read_csv_rows("survival", "job.h5", "--at", "x=0.2", "--at", "y=0.1")
    assert float(rows[-1]["survival"]) == pytest.approx(np.isinf(arrays["onset"][:, 0, 1]).mean())


PYTHON_MODEL = """
from collections import Counter
import lexsweep

@lexsweep.model
def walk(rng, n: int = 1):
    steps = rng.normal(size=rng.integers(3, 9)).cumsum()
    return {"path": steps, "words": Counter(rng.choice(["a", "b"], n).tolist())}
"""
PYTHON_JOB = "model: {python: walk.py}\nseeds: 30\nsweep: {n: [1, 4]}\n"


def test_python_model_has_claims_about_labels_and_series_that_end_early():
    write_file(PYTHON_MODEL, "walk.py")
    run_claims("count: words[words_name=a]\nhigh: first(path > 1) < 99", PYTHON_JOB)
    with lexsweep.open_results("job.h5") as results:
        table, path = results.claims(), results.values("path")
        counts = results.values("words").sel(words_name="a")
        assert list(results.at(n=4, seed="1-10").claims()["n"]) == [10, 10]
        curve = results.at(n=1).survival()
    assert list(table["n_value"]) == [1, 4, 1, 4]
    assert table["effect"].values == pytest.approx(
        [*counts.mean("seed").values, *(path > 1).any("step").mean("seed").values]
    )
    values = path.sel(n=1).values
    times, lengths = find_first_step(values > 1), np.isfinite(values).sum(axis=1)
    hazards = [
        (times == step).sum() / (np.minimum(times, lengths) >= step).sum() for step in curve["step"]
    ]
    assert curve["censored"].sum() == np.isinf(times).sum()
    assert curve["survival"].values == pytest.approx(np.cumprod(1 - np.array(hazards)))


def test_label_that_no_run_has_counts_as_zero():
    write_file(PYTHON_MODEL, "walk.py")
    run_claims("one: words[words_name=c][n=1]\ntwo: words[words_name=a,c][n=1]", PYTHON_JOB)
    assert [row["effect"] for row in read_claims()] == ["0", ""]
    assert "has no words_name=c" in run_lexsweep("claims", "job.h5").stderr


@pytest.mark.parametrize(
    "command, effect, expected_message",
    [
        ("plan", "pth", "did you mean 'path'"),
        ("plan", "words", "has a value for each"),
        ("run", "path[nn=1]", "did you mean 'n'"),
    ],
)
def test_claim_about_python_model_is_checked_before_the_sweep(command, effect, expected_message):
    write_file(PYTHON_MODEL, "walk.py")
    job = write_file(f"{PYTHON_JOB}claims:\n  invalid: {effect}")
    stderr = run_lexsweep(command, job, exit_code=2).stderr
    assert "job.yaml:5:" in stderr
    assert expected_message in stderr


def test_report_opens_with_verdicts_and_names_a_planted_rule():
    names = [f"rule{index}" for index in range(12)]
    write_file(
        f"import lexsweep\n@lexsweep.model\ndef planted(rng, {'=0, '.join(names)}=0):\n"
        f"    is_high = (rule2 != rule7) and rule9\n"
        f"    return {{'y': is_high + 0.02 * rule4 + 0.2 * rng.normal()}}",
        "planted.py",
    )
    job = f"model: {{python: planted.py}}\nseeds: 6\nsweep: {dict.fromkeys(names, [0, 1])}\n"
    run_claims("'<b>high</b>': {effect: y, at_least: 0.5}", job)
    run_lexsweep("report", "job.h5")
    page = Path("job.html").read_text()
    assert page.index("Verdicts") < page.index("Which axes matter")
    assert "Decided by: rule2, rule7, rule9, which account for 4096 of the 4096" in page
    assert "before its runs" in page
    assert "<b>high" not in page


@pytest.mark.parametrize("key", ["derived", "claims"])
def test_event_of_scalar_is_rejected_before_the_sweep(key):
    write_file("def f(rng):\n    return {'y': rng.random()}", "f.py")
    write_file(f"model: {{python: f.py, function: f}}\n{key}: {{t: first(y > 0.5)}}")
    assert "needs a series" in run_lexsweep("run", "job.yaml", exit_code=2).stderr


def test_report_survives_event_without_values_and_axis_named_label():
    write_file(
        "def f(rng, label='a', x=0):\n"
        "    return {'y': (label == 'a') + rng.random() / 9, 'z': None}",
        "f.py",
    )
    write_file(
        "model: {python: f.py, function: f}\nseeds: 5\n"
        "sweep: {label: [a, b], x: {from: 1, to: 8}}\n"
        "claims: {high: {effect: y, at_least: 0.5}, early: first(z > 0.5) <= 3}"
    )
    run_lexsweep("run", "job.yaml")
    run_lexsweep("report", "job.h5", "-o", "job.html")
    assert "Decided by: label" in Path("job.html").read_text()
