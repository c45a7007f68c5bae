"""Recovery of planted rules from noisy verdicts."""

import itertools

import numpy as np
import pandas as pd
import pytest

from lexsweep.stats.deciding_axes import find_deciding_axes

FACTORS = pd.DataFrame(itertools.product([0, 1], repeat=12), columns=list("abcdefghijkl"))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "rule, expected_names",
    [
        ("c == 1", "c"),
        ("b != k", "bk"),
        ("a + e + h + l == 4", "aehl"),
        ("(d + f + g) % 2 == 1 or j == 0", "dfgj"),
        ("a == 2", ""),
    ],
)
def test_planted_rule_is_found_despite_noise(rule, expected_names, seed):
    rng = np.random.default_rng(seed)
    verdicts = np.where(FACTORS.eval(rule), "holds", "fails").astype(object)
    verdicts[rng.random(len(verdicts)) < 0.2] = "undecided"
    verdicts[rng.random(len(verdicts)) < 0.02] = "holds"
    assert find_deciding_axes(FACTORS, verdicts).names == list(expected_names)


def test_exact_rule_is_described():
    verdicts = np.where(FACTORS.eval("b == 1 and e == 0"), "holds", "fails")
    assert find_deciding_axes(FACTORS, verdicts).rule == "It holds only where b = 1 and e = 0."


def test_axis_that_changes_no_majority_does_not_decide():
    is_sampled = np.random.default_rng(1).random(len(FACTORS)) < 0.2
    deciding = find_deciding_axes(
        FACTORS, np.where(is_sampled & (FACTORS.d == 1), "holds", "fails")
    )
    assert deciding.names == []
    assert deciding.rule == "Wherever it holds, d = 1."
