"""Compares the language game with the reference implementation in tests/reference.

tests/data/reference.csv stores its means and standard deviations over 20 seeds at full size.
LEXSWEEP_REFERENCE overrides that path. Smaller settings are computed during the test.
"""

import csv
import io
import math
import os
import subprocess

import pandas as pd
import scipy.stats

from harness import BUILD, ROOT, read_csv_rows, run_lexsweep, write_file

SEED_COUNT = 20
SMALL_SETTINGS = "games=1500 generations=5 test_games=100"
VARIED = [
    "omega_l=0",
    "omega_l=0.3 omega_a=0.2",
    "beta_s=0.1 beta_u=0.9",
    "beta_s=0.9 beta_u=0",
    "equal_contexts=true",
    "eta=0.5 context_size=6 population=6",
    "omega_p=0.4 p_joint_attention=0.7 test_cues=false features=appearance",
    "population=7 turnover=0.8 turnover_every=2 p_adult_speaker=0.6 p_adult_hearer=0.4",
    "turnover=1 features=appearance production=word_given_meaning correction=reward",
    "turnover=0.2 network=scale_free degree=4 prototypes=running_mean speech_noise=0.1",
    "population=40 network=small_world degree=6 rewiring=0.5 features=appearance",
]


def assert_means_match(expected):
    cases = "".join(
        f"      {settings}: {{{settings.replace(' ', ', ').replace('=', ': ')}}}\n"
        for settings in dict.fromkeys(settings for settings, _ in expected)
    )
    job = write_file(
        f"model: language_game\nseeds: {SEED_COUNT}\n"
        f"record: {{generation: [1, 5, 15]}}\n"
        f"sweep:\n  settings:\n    cases:\n{cases}"
    )
    run_lexsweep("run", job)
    t_test_results = []
    for actual in read_csv_rows("summary", "job.h5"):
        reference, name = expected[actual["settings"], actual["generation"]], actual["measure"]
        # The table is rounded to four decimals.
        reference_sd = math.hypot(float(reference[name + "_sd"]), 1e-4)
        t_test = scipy.stats.ttest_ind_from_stats(
            float(actual["mean"]),
            float(actual["sd"]),
            SEED_COUNT,
            float(reference[name]),
            reference_sd,
            int(reference["seeds"]),
            equal_var=False,
        )
        t_test_results.append((t_test.pvalue, actual["settings"], actual["generation"], name))
    assert len(t_test_results) == 8 * len(expected)
    print(
        len(t_test_results),
        "tests;",
        sum(t_test[0] < 0.05 for t_test in t_test_results),
        "below 0.05;",
        min(t_test_results),
    )
    # Welch's t-tests with Bonferroni correction, at a family-wise significance level of 1%.
    assert min(t_test_results)[0] > 0.01 / len(t_test_results), min(t_test_results)


def test_means_match_stored_reference_table():
    with open(os.environ.get("LEXSWEEP_REFERENCE", ROOT / "tests/data/reference.csv")) as file:
        assert_means_match(
            {(row["settings"], row["generation"]): row for row in csv.DictReader(file)}
        )


def test_means_match_reference_implementation():
    expected = {}
    for settings in (f"{SMALL_SETTINGS} {varied}" for varied in VARIED):
        stdout = subprocess.check_output(
            [BUILD / "tests/reference_game", f"seeds={SEED_COUNT}", *settings.split()], text=True
        )
        table = pd.read_csv(io.StringIO(stdout))
        for generation in (1, 5):
            runs = table[table.generation == generation]
            expected[settings, str(generation)] = {
                "seeds": SEED_COUNT,
                **runs.mean(),
                **runs.std().add_suffix("_sd"),
            }
    assert_means_match(expected)
