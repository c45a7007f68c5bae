"""Studies whose claims choose their seeds."""

import numpy as np
import pytest
from scipy import stats

import lexsweep
from harness import DONE, assert_identical, read_arrays, read_csv_rows, run_lexsweep, write_file

# The effect of `clear` is 0.3 above its edge, that of `close` 0.03, and that of `tied` equals it.
JOB = """\
model: bowl
seeds: {until: decided, max: 900}
parameters: {noise: 0.2}
sweep: {x: [0.1, 0.3, 0.5, 0.6, 0.7, 0.8]}
bounds: {level: [0, 1]}
claims:
  clear: {effect: "level[x=0.5] - level[x=0.1]", at_least: 0.1}
  close: {effect: "level[x=0.5] - level[x=0.3]", at_least: 0.17}
  tied: {effect: "level[x=0.7]", at_most: 0.7}
"""


def run_job(job=JOB, *options, **keywords):
    return run_lexsweep("run", write_file(job), *options, **keywords).stderr


def read_claims(*options):
    return {row["claim"]: row for row in read_csv_rows("claims", "job.h5", *options)}


def count_seeds():
    return (read_arrays()["status"] == DONE).sum(axis=0).tolist()


def list_checks(max_count):
    checks = [20]
    while checks[-1] < max_count:
        limit = 375 if checks[-1] < 375 else max_count
        checks.append(min(limit, checks[-1] + max(10, checks[-1] // 4)))
    return checks


def test_seeds_go_only_to_points_of_undecided_claims():
    stderr = run_job()
    rows, counts = read_claims(), count_seeds()
    assert [row["verdict"] for row in rows.values()] == ["holds", "holds", "undecided"]
    assert counts == [int(rows["clear"]["n"]), *[int(rows["close"]["n"])] * 2, 20, 900, 20]
    assert counts[0] < counts[1] / 4
    assert "tied reached the max of 900 seeds" in stderr
    assert "tied reached the max of 900 seeds" in run_lexsweep("status", "job.h5").stdout
    previous_check = list_checks(900)[list_checks(900).index(counts[1]) - 1]
    assert read_claims("--at", f"seed=1-{previous_check}")["close"]["verdict"] == "undecided"


def test_interval_spends_error_probability_over_all_checks():
    run_job()
    values = read_arrays()["level"][:900, 4]
    z_squared = stats.t.ppf(1 - 0.025 / len(list_checks(900)), 899) ** 2
    distance, variance = 1 - values.mean(), values.var()
    roots = np.roots(
        [900 + z_squared, -z_squared * (distance - variance / distance), -z_squared * variance]
    )
    assert float(read_claims()["tied"]["ci_high"]) == pytest.approx(values.mean() + roots.max())
    run_job(JOB, "--seeds", 10)
    assert float(read_claims()["tied"]["ci_high"]) == pytest.approx(values.mean() + roots.max())


@pytest.mark.parametrize("options, rank_count", [(["--threads", 5], 0), ([], 3)])
def test_results_are_identical_for_any_launch(options, rank_count):
    run_job(JOB, "--threads", 1, "-o", "baseline.h5")
    run_job(JOB, *options, rank_count=rank_count)
    assert_identical("job.h5", "baseline.h5")
    assert "(0 computed" in run_job()


def test_one_failing_case_stops_a_joined_claim():
    claim = "claims: {high: {effect: level, at_least: 0.5, for_all: x}}"
    run_job(JOB[: JOB.index("claims")] + claim)
    assert read_claims()["high"]["verdict"] == "fails"
    assert max(count_seeds()) <= 30


def test_unbounded_effect_gets_the_minimum_seed_count():
    run_job(JOB.replace("bounds: {level: [0, 1]}\n", ""))
    assert count_seeds() == [375, 375, 375, 20, 900, 20]


def test_seeds_of_an_earlier_job_are_checked():
    run_job(JOB, "--seeds", 130)
    run_job()
    rows = read_claims()
    assert int(rows["clear"]["n"]) == max(check for check in list_checks(900) if check <= 130)
    assert [row["verdict"] for row in rows.values()] == ["holds", "holds", "undecided"]


def test_claim_about_an_added_measure_waits_for_repeated_runs():
    run_job(JOB[: JOB.index("bounds")] + "measures: [loss]", "--seeds", 300)
    run_job(JOB, "--threads", 1)
    expected = read_claims()
    assert "pending: 0" in run_lexsweep("status", "job.h5").stdout
    run_job(JOB, "--overwrite", "--seeds", 300)
    run_job()
    assert read_claims() == expected


def test_failed_run_of_an_earlier_job_is_retried(monkeypatch):
    job = JOB.replace("noise: 0.2", "noise: 0.2, fails_from: 0.5")
    run_job(job, "--seeds", "100-105", exit_code=1)
    monkeypatch.setenv("LEXSWEEP_TEST_DISABLE_FAULT", "1")
    for seeds in ("1-99", "106-130"):
        run_job(job, "--seeds", seeds)
    run_job(job[: job.index("  close")])
    assert (read_claims()["clear"]["n"], read_claims()["clear"]["verdict"]) == ("120", "holds")


def test_lower_max_does_not_hide_seeds():
    run_job()
    run_job(JOB.replace("max: 900", "max: 30"))
    assert read_claims()["tied"]["n"] == "900"


def test_first_seed_can_be_chosen():
    run_job(JOB.replace("max: 900", "from: 101, max: 40"))
    seeds = {int(row["seed"]) for row in read_csv_rows("export", "job.h5")}
    assert seeds == set(range(101, 141))


@pytest.mark.parametrize("key", ["close", "level[x=0.5] - level[x=0.3]"])
def test_precision_can_name_an_effect(key):
    run_job(JOB.replace("until: decided", f'precision: {{"{key}": 0.02, level: 0.1}}'))
    row, counts = read_claims()[key], count_seeds()
    assert 0.015 < float(row["effect"]) - float(row["ci_low"]) <= 0.02
    assert counts[1] == counts[2] == int(row["n"])
    assert 20 < counts[0] < 60


def test_failed_runs_stop_a_claim_until_they_succeed(monkeypatch):
    job = JOB.replace("noise: 0.2", "noise: 0.2, fails_from: 0.7")
    assert "No result for tied: 20 of 20 seeds have a failed run" in run_job(job, exit_code=1)
    monkeypatch.setenv("LEXSWEEP_TEST_DISABLE_FAULT", "1")
    run_job(job)
    assert count_seeds()[4] == 900


def test_missing_effect_stops_a_claim_unless_it_is_skipped():
    job = JOB.replace('"level[x=0.7]"', '"level[x=0.7] + 0 * sqrt(level[x=0.7] - 0.65)"')
    assert "the effect is missing for" in run_job(job, exit_code=1)
    run_job(job.replace("at_most: 0.7", "at_most: 0.9, skip_missing: true"))
    assert read_claims()["tied"]["verdict"] == "holds"


@pytest.mark.usefixtures("executable_environment")
def test_python_job_runs_until_decided():
    def coin(rng, p: float = 0.5):
        return {"heads": bool(rng.random() < p)}

    results = lexsweep.run(
        coin,
        seeds={"until": "decided", "max": 2000},
        sweep={"p": [0.1, 0.55]},
        claims={"fair": {"effect": "heads", "between": (0.4, 0.65)}},
        progress=False,
    )
    table = results.claims()
    assert list(table["verdict"]) == ["fails", "holds"]
    assert table["n"][0] < 100 < table["n"][1]


@pytest.mark.parametrize(
    "old, new, expected_message",
    [
        ("until: decided", "until: done", "decided"),
        ("max: 900", "to: 900", "with 'max'"),
        (JOB[JOB.index("claims") :], "claims: {estimate: level}", "needs a claim with"),
    ],
)
def test_invalid_stopping_rule_is_rejected(old, new, expected_message):
    stderr = run_job(JOB.replace(old, new), exit_code=2)
    assert "job.yaml:2:" in stderr
    assert expected_message in stderr
