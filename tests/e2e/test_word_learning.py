"""End-to-end tests of the word-learning model."""

import random
import subprocess
import sys

import numpy as np
import pytest
from harness import ROOT, assert_identical, read_arrays, read_csv_rows, run_lexsweep, write_file

NOISE_JOB = ROOT / "jobs" / "noise.yaml"
CORPUS = "look cup\nCUP\n\nlook bowl\nBOWL\n\n" * 5


def write_job(parameters="", job_keys="seeds: 1", corpus=CORPUS, gold="cup CUP\nbowl BOWL\n"):
    write_file(corpus, "corpus.txt")
    write_file(gold, "gold.txt")
    return write_file(
        f"model: word_learning\nparameters: {{corpus: corpus.txt, gold: gold.txt, {parameters}}}\n"
        f"{job_keys}\n"
    )


def test_noise_job_is_bit_identical_across_rank_counts():
    run_lexsweep("run", NOISE_JOB, "--threads", 1, "-o", "one.h5")
    run_lexsweep("run", NOISE_JOB, "-o", "ranks.h5", rank_count=2)
    assert_identical("one.h5", "ranks.h5")
    scores = read_arrays("one.h5")["f_score"]
    assert scores.shape == (10, 4, 5, 5)
    assert scores[:, 0, 0, 0].mean() >= 0.9


def test_replay_prints_lexicon_without_corpus_file(tmp_path):
    run_lexsweep("run", write_job(gold="cup CUP\n"))
    (tmp_path / "corpus.txt").unlink()
    lexicon = read_csv_rows("replay", "job.h5", "--seed", 1)
    assert {(row["word"], row["object"], row["in_gold"]) for row in lexicon} == {
        ("cup", "cup", "true"),
        ("bowl", "bowl", "false"),
    }


def test_missing_gold_lexicon_produces_nan_score():
    write_file(CORPUS, "corpus.txt")
    run_lexsweep(
        "run", write_file("model: word_learning\nseeds: 1\nparameters: {corpus: corpus.txt}\n")
    )
    assert read_arrays()["lexicon_size"].item() == 2
    assert np.isnan(read_arrays()["f_score"]).all()


def test_corpus_column_names_are_configurable():
    write_file("Said,Seen\n" + "cup,CUP\nbowl,BOWL\n" * 5, "table.csv")
    run_lexsweep(
        "run", write_job("utterance_column: said, scene_column: seen"), "--set", "corpus=table.csv"
    )
    assert read_arrays()["f_score"].item() == 1


def make_large_corpus():
    return "".join(f"w{index}\nO{index}\n" for index in range(7100)) + CORPUS


@pytest.mark.parametrize(
    "job_arguments, expected_message",
    [
        (dict(corpus=CORPUS + "oh\n"), "corpus.txt:31: this block has 1 line"),
        (dict(gold="cup CUP\nbowl\n"), "gold.txt:2: this row has 1 cell"),
        (dict(parameters="vocabulary_size: 2"), "job.yaml:2: vocabulary_size is 2, but the corpus"),
        (dict(parameters="scene_column: Utterance"), "must differ"),
        (dict(parameters="repetitions: 1e6", corpus=CORPUS * 2), "a run of 20000000 situations"),
        (
            dict(parameters="learner: frequency", corpus=make_large_corpus()),
            "Use incremental or pursuit",
        ),
    ],
    ids=["corpus", "gold", "vocabulary", "columns", "length", "table"],
)
def test_plan_rejects_invalid_input(job_arguments, expected_message):
    assert expected_message in run_lexsweep("plan", write_job(**job_arguments), exit_code=2).stderr


def test_plan_and_run_report_corpus_statistics_and_inactive_axis():
    write_job(
        "corpus_format: trials",
        "sweep: {learner: [frequency, pursuit], threshold: [0.5, 0.9]}",
        "1\t2\n3\t4\n1\t3\n2\t4\n1\t4\n2\t3\n",
        "1 1\n2 2\n3 3\n4 4\n5 5\n",
    )
    for text in [run_lexsweep("plan", "job.yaml").stdout, run_lexsweep("run", "job.yaml").stderr]:
        assert "corpus.txt: 6 situations, 4 word types, 4 objects; it has 4 of the 5 gold" in text
        assert "threshold has no effect when learner is pursuit," in text
    assert read_arrays()["recall"][0, 0, 1] == 0.8
    assert read_arrays()["precision"][0, 0, 1] == 1


def test_replay_prints_lexicon_at_intermediate_situation():
    run_lexsweep("run", write_job("learner: pursuit"))
    lexicon = read_csv_rows("replay", "job.h5", "--seed", 1, "--at", "situation=1")
    assert {(row["word"], row["object"]) for row in lexicon} == {("look", "cup"), ("cup", "cup")}


def test_redo_recomputes_only_runs_of_modified_corpus():
    write_file(CORPUS, "other.txt")
    write_file("model: word_learning\nsweep: {corpus: [corpus.txt, other.txt]}")
    write_file(CORPUS, "corpus.txt")
    run_lexsweep("run", "job.yaml")
    write_file(CORPUS + "see hat\nHAT\n\n" * 9, "other.txt")
    stderr = run_lexsweep("run", "job.yaml", "--keep", exit_code=2).stderr
    assert "corpus=other.txt, it now returns a different" in stderr
    assert "(1 computed" in run_lexsweep("run", "job.yaml", "--redo", "corpus=other.txt").stderr
    run_lexsweep("run", "job.yaml", "-o", "fresh.h5")
    assert_identical("job.h5", "fresh.h5")


def test_job_without_corpus_is_rejected():
    process = run_lexsweep("plan", write_file("model: word_learning\nseeds: 1\n"), exit_code=2)
    assert "needs a corpus" in process.stderr


def test_modified_corpus_is_rejected_on_resume():
    run_lexsweep("run", write_job())
    process = run_lexsweep(
        "run", write_job(job_keys="seeds: 2", corpus=CORPUS + "oh\nCUP\n"), exit_code=2
    )
    assert "corpus.txt" in process.stderr


@pytest.mark.parametrize("objects", [3, 30, 1000])
def test_default_learner_scores_above_threshold_on_zipfian_corpora(objects):
    script = ROOT / "scripts" / "zipf_corpus.py"
    subprocess.run([sys.executable, script, "zipf", "--objects", str(objects)], check=True)
    files = ["--set", "corpus=zipf.csv", "--set", "gold=zipf-gold.txt"]
    run_lexsweep("run", write_job(job_keys="seeds: 1\nmeasures: [f_score]"), *files)
    assert read_arrays()["f_score"].item() > 0.75


def test_learners_handle_50_objects_and_100_words_per_situation():
    rng = random.Random(1)
    blocks = []
    for _ in range(150):
        scene = rng.sample(range(200), 50)
        words = [f"w{object_id}" for object_id in scene[:25]]
        words += [f"f{rng.randrange(500)}" for _ in range(75)]
        blocks.append(f"{' '.join(words)}\n{' '.join(f'O{object_id}' for object_id in scene)}\n")
    gold = "".join(f"w{object_id} O{object_id}\n" for object_id in range(200))
    learners = "seeds: 1\nsweep: {learner: [incremental, batch, frequency, pursuit]}"
    run_lexsweep(
        "run", write_job("search_steps: 1, links_per_word: 50", learners, "\n".join(blocks), gold)
    )
    assert read_arrays()["best_f_score"][0, 0] > 0.75
    assert np.isfinite(read_arrays()["f_score"]).all()
