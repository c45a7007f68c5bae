"""Word learners fitted to human data. Reference values are in LEXSWEEP_CORPORA/../experiments."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

import lexsweep
from harness import ROOT, has_r_package, read_arrays, read_csv_rows, run_lexsweep, write_file
from lexsweep import people

EXPERIMENTS_DIRECTORY = (
    Path(os.environ.get("LEXSWEEP_CORPORA", "/none/rollins")).parent / "experiments"
)
needs_data = pytest.mark.skipif(
    not EXPERIMENTS_DIRECTORY.exists(), reason="needs the experiments' data"
)
UNCFAM_PARAMETER_NAMES = {
    "X": "attention",
    "B": "uncertainty_weight",
    "C": "association_retention",
    "gamma": "familiarity_weight",
    "K": "samples",
}
# Maps each XSLmodels model name to its fixed parameters and a symbol-to-parameter mapping.
MODELS = {
    "baseline": ({"learner": "frequency"}, {}),
    "decay": ({"learner": "frequency"}, {"C": "retention"}),
    "strength": ({"learner": "uncfam", "uncertainty_weight": 0}, UNCFAM_PARAMETER_NAMES),
    "uncertainty": ({"learner": "uncfam", "familiarity_weight": 0}, UNCFAM_PARAMETER_NAMES),
    "novelty": ({"learner": "uncfam", "uncertainty": "novelty"}, UNCFAM_PARAMETER_NAMES),
    **{
        name: ({"learner": "uncfam"}, UNCFAM_PARAMETER_NAMES)
        for name in ["uncfam", "uncfam_gamma", "uncfam_sampling"]
    },
    **{
        name: ({"learner": name}, symbols)
        for name, symbols in {
            "fazly": {"lambda": "meaning_smoothing", "beta": "possible_meanings"},
            "bayesian_decay": {
                "alpha": "mismatch_likelihood",
                "delta": "match_likelihood",
                "ch_dec": "choice_exponent",
            },
            "rescorla_wagner": {"rate": "correction_rate", "C": "weight_retention"},
            "tilles": {"x": "reinforcement", "b": "inference", "alpha_0": "base_efficiency"},
            "yurovsky_frank": {
                "sigma": "focus",
                "lambda": "trace_decay",
                "gamma": "trace_strength",
                "mu": "exclusivity",
            },
            "propose_but_verify": {"alpha": "first_recall", "alpha_increase": "recall_gain"},
            "guess_and_test": {"f": "forgetting", "sa": "storing"},
        }.items()
    },
}
LEARNERS = [
    "incremental",
    "batch",
    "object_given_word",
    "word_given_object",
    "pursuit",
    "eliminative",
    *dict.fromkeys(settings["learner"] for settings, _ in MODELS.values()),
]

TRAINING = "condition,utterance,scene\nA,a b,X Y\nA,a c,X Z\nB,a,X Y\n"
TESTS = (
    "condition,word,target,choices,accuracy,subjects,fold\n"
    "A,a,X,,0.75,10,1\nA,b,Y,Y Z,0.5,10,1\nB,a,X,,1,30,2\n"
)
JOB = "model: word_experiments\nparameters: {training: training.csv, tests: tests.csv}\n"


def evaluate_experiment(training=TRAINING, tests=TESTS, **settings):
    measures = lexsweep.evaluate(
        "word_experiments",
        training=Path(write_file(training, "training.csv")).absolute(),
        tests=Path(write_file(tests, "tests.csv")).absolute(),
        **settings,
    )
    return {name: values[0] for name, values in measures.items()}


def evaluate_on_reference_data(model, parameters="", **settings):
    fixed, names = MODELS[model]
    overrides = {
        names[key]: value
        for key, value in (assignment.split("=") for assignment in parameters.split())
    }
    measures = lexsweep.evaluate(
        "word_experiments",
        training=EXPERIMENTS_DIRECTORY / "training.csv",
        tests=EXPERIMENTS_DIRECTORY / "tests.csv",
        **fixed,
        **overrides,
        **settings,
    )
    return {name: values[0] for name, values in measures.items()}


def test_measures_match_analytic_values():
    measures = evaluate_experiment(learner="frequency")
    assert list(measures["prediction"]) == [0.5, 1, 0.5]
    assert list(measures["accuracy"]) == [0.75, 0.5]
    assert (measures["sse"], measures["loss"]) == (0.5625, (10 * 0.3125 + 30 * 0.25) / 40)
    assert measures["r"] == pytest.approx(np.corrcoef([0.5, 1, 0.5], [0.75, 0.5, 1])[0, 1])
    first_probability = 0.99 * 0.5 + 0.01 / 3
    assert measures["log_likelihood"] == pytest.approx(
        7.5 * np.log(first_probability)
        + 2.5 * np.log(1 - first_probability)
        + 5 * np.log(0.995 * 0.005)
        + 30 * np.log(0.5)
    )
    measures = evaluate_experiment(learner="frequency", held_out=2)
    assert (measures["loss"], measures["sse"], measures["held_out_loss"]) == (0.3125, 0.3125, 0.25)


def test_loss_weights_each_item_by_subject_count():
    measures = evaluate_experiment(
        "condition,utterance,scene\na,x y,X Y\na,x z,X Z\nb,x y,X Y\nb,x z,X Z\n",
        "condition,word,target,accuracy,subjects\na,x,X,0.5,100\na,y,Y,0,1\nb,x,X,0.5,10\n",
        learner="frequency",
    )
    assert measures["loss"] == pytest.approx(1 * 0.5**2 / (50.5 + 10))
    assert measures["sse"] == pytest.approx(0.5**2)


def test_suspicious_input_is_reported_and_commas_are_delimiters():
    assert (
        evaluate_experiment(TRAINING.replace("a b,X Y", '"a, b","X, Y"'))["loss"]
        == evaluate_experiment()["loss"]
    )
    write_file(TRAINING + "Bb,a,X\n", "training.csv")
    write_file(TESTS.replace("accuracy", "correct") + "B,zz,X,,1,30,2\n", "tests.csv")
    stderr = run_lexsweep("run", write_file(JOB)).stderr
    for warning in ["no trial: B/zz/x", "no test item: bb", "not used: correct", "no loss to fit"]:
        assert warning in stderr


def test_ranking_requires_all_folds_and_loss_objective(capsys):
    write_file(TRAINING, "training.csv")
    write_file(TESTS, "tests.csv")
    for folds, goal, message in [
        ("0, 1", "loss", "add 2 to held_out"),
        ("1, 2", "loss", "which must include 0"),
        ("0, 1, 2", "log_likelihood", "minimize: loss"),
    ]:
        run_lexsweep(
            "run",
            write_file(
                JOB + f"sweep: {{learner: [fazly], held_out: [{folds}]}}\n"
                f"search: {{minimize: {goal}, evaluations: 6}}"
            ),
            "--overwrite",
        )
        assert people.main(["job.h5"]) == 2
        assert message in capsys.readouterr().err


def test_minimal_tables_produce_predictions_without_loss():
    measures = evaluate_experiment(
        "utterance,scene\na b,X Y\na,X\n", "word,target\na,X\n", learner="frequency"
    )
    assert measures["prediction"] == [2 / 3]
    assert np.isnan(measures["loss"])


def test_trials_are_sorted_by_index_and_decimal_commas_are_parsed():
    shuffled = "Trial;Scene;Utterance;Condition\r\n2;X Z;a c;a\r\n1;X Y;a;b\r\n1;X Y;A B;a\r\n"
    tests = "My study\n\n" + TESTS.replace(",", ";").replace(".", ",")
    assert (
        evaluate_experiment(shuffled, tests, learner="uncfam")["loss"]
        == evaluate_experiment(learner="uncfam")["loss"]
    )


@pytest.mark.parametrize(
    "old, new, expected_message",
    [
        ("0.75", "75", "tests.csv:2: accuracy"),
        ("Y Z", "X Z", "not among the choices"),
        ("B,a", "C,a", "no trial of the condition 'C'"),
        ("0.5,10,1", "0.5,10,2", "same fold"),
        ("0.5,10", "0.5,", "subjects is missing"),
        ("subjects", "subject", "expected the column name"),
        ("A,b", "A,b c", "one name"),
        ("Y Z", "Y Y", "twice"),
        ("30,2", "30,3", "that fold"),
    ],
)
def test_invalid_test_table_is_rejected(old, new, expected_message):
    write_file(TRAINING, "training.csv")
    write_file(TESTS.replace(old, new), "tests.csv")
    assert (
        expected_message
        in run_lexsweep("plan", write_file(JOB + "sweep: {held_out: [2]}"), exit_code=2).stderr
    )


@pytest.mark.parametrize("learner", LEARNERS)
def test_learner_does_not_exploit_word_and_object_order(learner):
    measures = evaluate_experiment(
        "utterance,scene\n" + "a b c d e,A B C D E\n" * 4,
        "word,target\n" + "".join(f"{word},{word}\n" for word in "abcde"),
        learner=learner,
        participants=2000,
    )
    assert list(measures["prediction"]) == pytest.approx([0.2] * 5, abs=0.04)


def test_every_learner_exceeds_chance_in_both_models():
    subprocess.run([sys.executable, ROOT / "scripts/experiment_design.py", ".", "2x2"], check=True)
    write_file("word object\n" + "".join(f"w{n} o{n}\n" for n in range(1, 19)), "gold.txt")
    sweep = f"sweep: {{learner: {LEARNERS}}}"
    run_lexsweep("run", write_file(JOB + sweep), "--set", "participants=20", "--set", "gamma=0.9")
    assert (read_arrays()["accuracy"] > 3 / 18).all()
    run_lexsweep(
        "run",
        write_file(
            "model: word_learning\nparameters: {corpus: training.csv, "
            "gold: gold.txt, "
            "gamma: 0.9, alpha: 1}\n" + sweep,
            "corpus.yaml",
        ),
    )
    assert (read_arrays("corpus.h5")["best_f_score"] > 0.3).all()
    table = read_csv_rows("replay", "job.h5", "--seed", 1, "--at", "learner=frequency")
    assert len(table) == 18 * 18
    assert sum(float(row["strength"]) for row in table) == 54 * 4


@pytest.mark.parametrize(
    "learner, name", [("frequency", "retention"), ("rescorla_wagner", "weight_retention")]
)
def test_fast_decay_makes_predictions_independent_of_early_trials(learner, name):
    def predict_after_repeats(repeats):
        return evaluate_experiment(
            "utterance,scene\n" + "a b,X Y\na c,X Z\nb,Y Z\n" * repeats,
            "word,target\na,X\nb,Y\nc,Z\n",
            learner=learner,
            **{name: 0.1},
        )["prediction"]

    assert list(predict_after_repeats(500)) == pytest.approx(
        list(predict_after_repeats(20)), rel=1e-6
    )


def test_uncfam_matches_reference_equations_under_fast_decay():
    rng, table = np.random.default_rng(1), np.full((4, 4), 0.01)
    trials = [(range(4), range(4))] + [[rng.permutation(4)[:2] for _ in "wo"] for _ in range(300)]
    for words, objects in trials:
        pairs = np.ix_(words, objects)
        uncertainty = np.add.outer(entropy(table, axis=1, base=2), entropy(table, axis=0, base=2))
        weights = (table**0.1 * np.exp(uncertainty))[pairs]
        table *= 0.1
        table[pairs] += 0.2 * weights / weights.sum()
    measures = evaluate_experiment(
        "utterance,scene\n"
        + "".join(
            ",".join(" ".join(map(str, indices)) for indices in trial) + "\n" for trial in trials
        ),
        "word,target\n" + "".join(f"{w},{o}\n" for w, o in np.ndindex(4, 4)),
        learner="uncfam",
        attention=0.2,
        uncertainty_weight=1,
        association_retention=0.1,
        familiarity_weight=0.1,
    )
    np.testing.assert_allclose(
        measures["prediction"], (table.T / table.sum(axis=1)).T.flat, rtol=1e-6
    )


def test_demo_recovers_learner_and_parameters(capsys):
    run_lexsweep("run", ROOT / "jobs/people-demo.yaml")
    (best_row,) = (
        row
        for row in read_csv_rows("best", "people-demo.h5")
        if (row["learner"], row["held_out"]) == ("fazly", "0")
    )
    assert float(best_row["meaning_smoothing"]) == pytest.approx(0.3, rel=0.25)
    assert float(best_row["possible_meanings"]) == pytest.approx(12, rel=0.5)
    assert people.main(["people-demo.h5"]) == 0
    header, *lines = (line.split() for line in capsys.readouterr().out.splitlines()[:6])
    ranking = {line[0]: dict(zip(header, line)) for line in lines}
    assert "fazly" in list(ranking)[:2]
    assert float(ranking["fazly"]["behind_best"]) < 0.005
    assert float(ranking["fazly"]["behind_low"]) <= 0 < float(ranking["tilles"]["behind_low"])
    assert Path("people-demo-ranking.png").exists()
    assert Path("people-demo-accuracy.png").exists()


def test_tabletop_corpora_match_generator_output():
    subprocess.run([sys.executable, ROOT / "scripts/tabletop_corpora.py", "again"], check=True)
    subprocess.run(["diff", "-r", "again", ROOT / "jobs/corpora/tabletops"], check=True)


@needs_data
def test_deterministic_learners_match_reference_values():
    expected = pd.read_csv(EXPERIMENTS_DIRECTORY / "expected.csv", keep_default_na=False)
    for (model, parameters), table in expected.groupby(["model", "parameters"]):
        np.testing.assert_allclose(
            evaluate_on_reference_data(model, parameters)["prediction"],
            table.prediction,
            rtol=0,
            atol=1e-9,
            err_msg=f"{model} {parameters}",
        )


@needs_data
def test_stochastic_learners_match_reference_values():
    conditions = pd.read_csv(EXPERIMENTS_DIRECTORY / "tests.csv", dtype=str).condition
    expected = pd.read_csv(
        EXPERIMENTS_DIRECTORY / "expected-stochastic.csv", dtype={"condition": str}
    )
    for (model, parameters), table in expected.groupby(["model", "parameters"]):
        actual = evaluate_on_reference_data(model, parameters, participants=1000)["prediction"]
        actual = np.hstack([actual[conditions == name] for name in table.condition.unique()])
        scores = (actual - table["mean"]) / (np.sqrt(2) * table.mean_se)
        assert np.sqrt(np.mean(scores**2)) < 1.3, model
        assert np.abs(scores).max() < 4.5, model


@needs_data
@pytest.mark.parametrize(
    "model, loss",
    [
        ("baseline", 1.512),
        ("rescorla_wagner", 1.512),
        ("bayesian_decay", 0.806),
        ("tilles", 0.619),
        ("uncfam", 0.525),
        ("fazly", 0.483),
        ("yurovsky_frank", 0.440),
    ],
)
def test_default_parameters_reproduce_published_loss(model, loss):
    assert evaluate_on_reference_data(model)["loss"] == pytest.approx(loss, abs=0.002)


def test_eliminative_learner_matches_analytic_values():
    measures = evaluate_experiment(
        learner="eliminative", association_rate=0.4, avoidance=0, absence_loss=0.5, novelty_bias=1
    )
    # Trial 1 sets each association to 0.2. In trial 2, `a` has attention 1/3 and X has weight 0.6.
    x, y, z = 0.2 + 0.8 / 3 * 0.6 * 0.8, 0.1, 0.8 / 3 * 0.4
    assert list(measures["prediction"]) == pytest.approx([x + (1 - x - y - z) / 3, 0.6, 0.5])


@needs_data
def test_eliminative_learner_defaults_reproduce_fitted_loss():
    measures = lexsweep.evaluate(
        "word_experiments",
        training=EXPERIMENTS_DIRECTORY / "training.csv",
        tests=EXPERIMENTS_DIRECTORY / "tests.csv",
        learner="eliminative",
    )
    assert measures["loss"][0] == pytest.approx(0.365, abs=0.002)


@needs_data
@pytest.mark.skipif(not has_r_package("utils"), reason="needs R")
def test_r_converter_reads_xslmodels_format():
    subprocess.run(
        [
            "Rscript",
            ROOT / "scripts/from_xslmodels.R",
            EXPERIMENTS_DIRECTORY / "three-conditions.rda",
            ".",
        ],
        check=True,
    )
    run_lexsweep("run", write_file(JOB), "--set", "learner=fazly")
    with lexsweep.open_results("job.h5") as results:
        actual = results.values("condition_sse").squeeze("seed").to_series()
    names = pd.read_csv(EXPERIMENTS_DIRECTORY / "tests.csv", dtype=str).condition.unique()
    expected = pd.Series(evaluate_on_reference_data("fazly")["condition_sse"], names)[
        ["201", "212", "223"]
    ]
    assert actual.to_dict() == pytest.approx(expected.to_dict(), abs=1e-3)
