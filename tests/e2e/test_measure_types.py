"""Declaration and inference of Boolean, bounded and unbounded measure types."""

import sys
from collections import Counter

import numpy as np
import pytest
import scipy  # Its submodules load on use. Every model process of these tests imports this module.

import lexsweep
from harness import (
    DONE,
    count_runs,
    has_r_package,
    read_arrays,
    read_csv_rows,
    run_lexsweep,
    write_file,
)

# In each model, `score` is 1 for seed 1 and otherwise 0.1, and `hit` is true for seed 1.
PYTHON_MODEL = """import lexsweep
@lexsweep.model(%s)
def m(rng):
    hit = rng.bit_generator.state == type(rng.bit_generator)(1).state
    return {"score": 1 if hit else 0.1, "hit": hit}
"""
R_MODEL = """source(Sys.getenv("LEXSWEEP_R"))
set.seed(1); first <- runif(1)
m <- function(rate = 0.5) { hit <- runif(1) == first; list(score = if (hit) 1 else 0.1, hit = hit) }
lexsweep_model(m, bounds = list(score = c(0, 1), rate = c(0, Inf)))
"""
COMMAND_MODEL = """import json, sys
print(json.dumps({"name": "m", "measures": [{"name": "score", "bounds": [0, 1]},
                                            {"name": "hit", "type": "flag"}]}))
for line in sys.stdin:
    run = json.loads(line)
    hit = run["seed"] == 1
    print(json.dumps({"id": run["id"], "measures": {"score": 1 if hit else 0.1, "hit": hit}}))
"""


def read_intervals(path="job.h5"):
    """Returns each measure's interval from `summary`. Asserts that summarize() matches it."""
    intervals = {
        row["measure"]: [float(row["ci_low"]), float(row["ci_high"])]
        for row in read_csv_rows("summary", path)
    }
    with lexsweep.open_results(path) as results:
        for name, interval in intervals.items():
            summary = lexsweep.summarize(results, name)
            assert [summary.ci_low.item(), summary.ci_high.item()] == pytest.approx(interval)
    return intervals


@pytest.mark.parametrize(
    "name, source, job",
    [
        ("m.py", PYTHON_MODEL % "bounds={'score': (0, 1)}", "model: {python: m.py}"),
        ("m.py", PYTHON_MODEL % "", "model: {python: m.py}\nbounds: {SCORE: [0, 1]}"),
        ("m.py", COMMAND_MODEL, f"model: {{command: [{sys.executable}, m.py]}}"),
        pytest.param(
            "m.R",
            R_MODEL,
            "model: {command: [Rscript, m.R]}",
            marks=pytest.mark.skipif(not has_r_package("jsonlite"), reason="needs R"),
        ),
    ],
    ids=["python", "job", "command", "r"],
)
def test_measure_types_are_declarable_in_every_model_interface(name, source, job):
    write_file(source, name)
    run_lexsweep(
        "run", write_file(job + "\nseeds: 4\nderived: {miss: 1 - hit, product: hit * score * 9}")
    )
    intervals = read_intervals()
    assert intervals["score"] == pytest.approx([0, 1]), "the unclipped t interval is [-0.39, 1.04]"
    assert intervals["product"] == pytest.approx([0, 9])
    for measure, successes in (("hit", 1), ("miss", 3)):
        wilson = scipy.stats.binomtest(successes, 4).proportion_ci(method="wilson")
        assert intervals[measure] == pytest.approx(list(wilson))
    run_lexsweep("run", "job.yaml", "--seeds", "{precision: {hit: 0.2, score: 0.2}}")
    assert count_runs(DONE) == 20


def test_product_of_comparison_and_real_is_not_boolean():
    run_lexsweep(
        "run",
        write_file(
            "model: bowl\nseeds: 50\nparameters: {noise: 20}\nmeasures: [level]\n"
            "derived: {gated: (level > 0.5) * level}"
        ),
    )
    values = read_arrays()["gated"]
    assert read_intervals()["gated"] == pytest.approx(
        scipy.stats.t.interval(0.95, 49, values.mean(), scipy.stats.sem(values))
    )


def test_undeclared_measure_is_boolean_only_if_all_values_are_binary():
    for x_values, expected_high in (("[0, 1]", 0.4345), ("[0, 1, 2]", 0)):
        write_file(f"model: bowl\nseeds: 5\nsweep: {{x: {x_values}}}\nmeasures: [level]")
        run_lexsweep("run", "job.yaml")
        (row,) = read_csv_rows("summary", "job.h5", "--at", "x=0")
        with lexsweep.open_results("job.h5") as results:
            python_high = lexsweep.summarize(results.at(x=0), "level").ci_high.item()
        assert [float(row["ci_high"]), python_high] == pytest.approx([expected_high] * 2, abs=1e-4)


def test_built_in_proportions_are_bounded():
    run_lexsweep(
        "run",
        write_file(
            "model: language_game\nseeds: 2\nparameters: {games: 30, generations: 1}"
            "\nmeasures: [accuracy, success]"
        ),
    )
    assert min(low for low, _ in read_intervals().values()) == 0


def test_out_of_bounds_value_is_rejected_and_stored_runs_are_retained():
    job = "model: probe\nseeds: %d\nbounds: {value: [0, %s]}"
    run_lexsweep("run", write_file(job % (3, "3e6")))
    for seed_count, high, seed in ((3, "2e6", 3), (4, "3e6", 4)):
        stderr = run_lexsweep(
            "run", write_file(job % (seed_count, high)), exit_code=2, allow_writes=seed_count > 3
        ).stderr
        assert f"at seed={seed}, value is {seed}000000, which is outside its bounds" in stderr
        assert count_runs(DONE) == 3
    assert "(1 computed" in run_lexsweep("run", write_file(job % (4, ".inf"))).stderr


@pytest.mark.parametrize(
    "bounds, expected_message",
    [
        ("{valeu: [0, 1]}", "did you mean 'value'"),
        ("{x: [0, 1]}", "is a parameter"),
        ("{value: [1, 0]}", "below its upper"),
        ("{value: 1}", "list of two"),
        ("{value: [0, 1,5]}", "decimals with a point"),
        ("{value: [0, high]}", "must be a number"),
    ],
)
def test_invalid_bounds_are_rejected_with_location(bounds, expected_message):
    stderr = run_lexsweep("plan", write_file(f"model: probe\nbounds: {bounds}"), exit_code=2).stderr
    assert "job.yaml:2" in stderr
    assert expected_message in stderr


def count_words(rng):
    words = rng.integers(0, 12, rng.integers(0, 4))
    is_absent = rng.random() < 0.2
    return {
        "counts": None if is_absent else Counter(f"w{word}" for word in words),
        "total": None if is_absent else len(words),
    }


def test_missing_counter_label_defaults_to_zero():
    first_empty = 1 + list(lexsweep.evaluate(count_words, 50)["total"]).index(0)
    for seeds in ([first_empty], 5, 50):  # each iteration adds labels to the file
        results = lexsweep.run(count_words, seeds=seeds, progress=False)
    counts = results.values("counts")
    assert all(label.startswith("w") for label in counts["counts_name"].values)
    np.testing.assert_array_equal(counts.sum("counts_name", skipna=False), results.values("total"))
    np.testing.assert_array_equal(counts, lexsweep.evaluate(count_words, 50)["counts"])


def count_characters():
    return {"characters": Counter("cbbaaa"), "sizes": Counter([10, 9, 9])}


def test_counter_labels_are_sorted():
    results = lexsweep.run(count_characters, progress=False)
    characters, sizes = (results.values(name).isel(seed=0) for name in ("characters", "sizes"))
    assert list(characters.to_series().items()) == [("a", 3), ("b", 2), ("c", 1)]
    assert list(sizes.to_series().items()) == [(9, 2), (10, 1)]


SHUFFLE_MODEL = """import lexsweep
@lexsweep.model
def shuffle_keys(rng, min_size: int = 1):
    keys = rng.permutation(list("abcd"))[: rng.integers(min_size, 5)]
    return {"codes": {key: ord(key) for key in keys}}
"""


@pytest.mark.parametrize("min_size", [1, 4])
def test_label_order_is_independent_of_run_order(min_size):
    write_file(SHUFFLE_MODEL, "m.py")
    job = f"model: {{python: m.py}}\nparameters: {{min_size: {min_size}}}\nseeds: "
    orders = set()
    for first_seed in (1, 2, 3):
        path = f"{first_seed}.h5"
        for seeds in ([first_seed], 30):
            run_lexsweep("run", write_file(job + str(seeds)), "-o", path, "--threads", 1)
        codes = lexsweep.open_results(path).values("codes").to_pandas()
        orders.add(tuple(codes.columns))
        assert all(set(codes[key].dropna()) == {ord(key)} for key in "abcd")
    assert len(orders) == 1


@pytest.mark.skipif(not has_r_package("jsonlite"), reason="needs R")
def test_missing_r_table_label_defaults_to_zero():
    write_file(
        'source(Sys.getenv("LEXSWEEP_R"))\nm <- function() {\n'
        "  word <- sample(letters[1:5], sample(0:3, 1))\n"
        "  list(counts = table(word), total = length(word))\n}\nlexsweep_model(m)",
        "m.R",
    )
    run_lexsweep("run", write_file("model: {command: [Rscript, m.R]}\nseeds: 30"))
    np.testing.assert_array_equal(read_arrays()["counts"].sum(axis=1), read_arrays()["total"])
