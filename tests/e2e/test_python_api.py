"""lexsweep.run, plan and evaluate."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import lexsweep
from harness import DONE, PROGRAM, ROOT, count_runs, wait_until, write_file

GAME_JOB = {"model": "language_game", "seeds": 3, "parameters": {"generations": 2, "games": 300}}

pytestmark = pytest.mark.usefixtures("executable_environment")


def test_dict_job_resumes_and_matches_evaluate_bitwise():
    job = {**GAME_JOB, "sweep": {"p_fbk": np.linspace(0, 1, 11)}}
    results = lexsweep.run(job, "f.h5")
    assert results.dataset["p_fbk"].values[3] == 0.3
    values = lexsweep.evaluate("language_game", [3, 1, 3], p_fbk=3 * 0.1, **GAME_JOB["parameters"])
    assert list(values) == results.measures
    for name, array in values.items():
        stored = results.at(p_fbk=0.3).values(name).values[[2, 0, 2]]
        assert array.shape == (3, 2)
        assert array.tobytes() == stored.tobytes()
    plan = lexsweep.plan(job, "f.h5", seeds=range(1, 6))
    assert (plan.runs, plan.to_reuse, plan.to_compute) == (55, 33, 22)
    assert "estimate" in repr(plan)
    assert lexsweep.run(job, "f.h5", seeds=5).count_runs()["done"] == 55


def test_job_file_runs_with_custom_executable():
    write_file("model: probe\nsweep: {x: [1, 2]}", "-odd name.yaml")
    results = lexsweep.run("-odd name.yaml", seeds=[2, 5], parameters={"y": 3}, program=PROGRAM)
    assert results.values("value").values.tolist() == [[2003001, 2003002], [5003001, 5003002]]
    assert lexsweep.evaluate("probe", [5], program=PROGRAM, x=np.array([2.0]))["value"] == [5000002]


@pytest.mark.parametrize("text", ["a: b # c", "null", "x\n'\"\\", "é 😀", "1e3", "[a, b]", ""])
def test_dict_job_strings_round_trip(text):
    results = lexsweep.run({"model": "probe", "sweep": {"label": [text, "other"]}}, program=PROGRAM)
    assert results.dataset["label"].values[0] == text


def test_evaluate_reports_inclusive_seed_limit():
    with pytest.raises(lexsweep.JobError, match=rf"from 0 to 2\^53 - 1, not {2**53}"):
        lexsweep.evaluate("language_game", [2**53])


@pytest.mark.parametrize(
    "overrides, key, expected_message",
    [
        ({"sweep": {"p_fkb": [0, 1]}}, "sweep.p_fkb", "did you mean 'p_fbk'"),
        ({"sweep": {"p_fbk": [0, 2]}}, "sweep.p_fbk", "between 0 and 1"),
        ({"parameters": {"population": 1}}, "parameters.population", "2"),
        ({"parameters": {"eta": object()}}, "parameters.eta", "one number"),
        ({"seed": 3}, "seed", "did you mean 'seeds'"),
        ({"model": "game"}, "model", "unknown model"),
    ],
)
def test_job_error_reports_offending_key(overrides, key, expected_message):
    with pytest.raises(lexsweep.JobError, match=expected_message) as exception_info:
        lexsweep.run({**GAME_JOB, **overrides})
    assert exception_info.value.key == key
    assert key in str(exception_info.value)
    assert os.listdir() == []


def test_evaluate_recovers_after_errors():
    def evaluate_probe(**settings):
        return lexsweep.evaluate("probe", program=PROGRAM, **settings)["value"]

    for settings, key in [
        ({"z": 1}, "z"),
        ({"y": -1}, "y"),
        ({"x": np.nan}, "x"),
        ({"seeds": [1.5]}, "seeds"),
    ]:
        with pytest.raises(lexsweep.JobError) as exception_info:
            evaluate_probe(**settings)
        assert exception_info.value.key == key
    with pytest.raises(lexsweep.RunError, match="x is too large"):
        evaluate_probe(fault="exception")
    with pytest.raises(lexsweep.RunError, match="crashed"):
        evaluate_probe(fault="abort")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda x: evaluate_probe(x=x)[0] - 1e6, range(200))) == list(
            range(200)
        )


def test_evaluate_reloads_modified_input_file():
    def get_memory_size():
        return lexsweep.evaluate(
            "word_learning", corpus="c.csv", learner="frequency", measures="memory_size"
        )["memory_size"].item()

    write_file("utterance,scene\na,A\n", "c.csv")
    initial_size = get_memory_size()
    write_file("utterance,scene\na b c,A B C\n", "c.csv")
    os.utime("c.csv", (1, 1))
    assert get_memory_size() > initial_size


def restore_sigint_handler():
    """Resets SIGINT to SIG_DFL, because shell background jobs inherit SIG_IGN."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_sigint_retains_finished_runs_and_releases_lock():
    code = (
        "import lexsweep; lexsweep.run({'model': 'probe', 'seeds': 2000, 'parameters': "
        f"{{'seconds': 0.05}}}}, 'job.h5', program={str(PROGRAM)!r})"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=restore_sigint_handler,
    ) as child:
        wait_until(lambda: count_runs(DONE) > 0)
        child.send_signal(signal.SIGINT)
        stderr = child.stderr.read()
    assert "KeyboardInterrupt" in stderr
    assert "Make the same call to resume" in stderr
    assert os.listdir() == ["job.h5"]
    assert 0 < count_runs(DONE) < 2000


def test_to_dataframe_broadcasts_scalars_only_with_repeat():
    results = lexsweep.run(
        {"model": "probe", "seeds": 2, "sweep": {"steps": [2, 3]}}, program=PROGRAM
    )
    runs = results.to_dataframe()
    assert list(runs) == ["seed", "steps", "value", "noise", "curve"]
    assert (runs["curve"] - runs["value"]).tolist() == [2 / 8, 3 / 8] * 2
    assert results.to_dataframe("curve")["step"].tolist() == [1, 2, 1, 2, 3] * 2
    with pytest.raises(lexsweep.ResultsError, match="value would be repeated for each step"):
        results.to_dataframe("curve", "value")
    assert results.to_dataframe(repeat=True)["value"].tolist() == [1e6] * 5 + [2e6] * 5
    assert len(results.at(seed=2, steps=3).to_dataframe()) == 1


@pytest.mark.parametrize("name", ["with_scipy.py", "with_optuna.py"])
def test_fitting_examples_reach_target_value(name):
    noise = float(subprocess.check_output([sys.executable, ROOT / "examples/fitting" / name]))
    runs = lexsweep.evaluate("language_game", range(101, 141), generations=2, speech_noise=noise)
    assert runs["success"][:, -1].mean() == pytest.approx(0.15, abs=0.01)


def test_example_notebook_plots_results_and_resumes():
    import nbformat
    from nbclient import NotebookClient

    def execute_notebook():
        notebook = nbformat.read(ROOT / "examples/notebook/first_model.ipynb", 4)
        NotebookClient(notebook, timeout=200).execute()
        return [output for cell in notebook.cells for output in cell.get("outputs", [])]

    first_outputs = execute_notebook()
    assert "image/png" in first_outputs[-1]["data"]
    assert count_runs(DONE, "associate.h5") == 2100
    assert "2100 computed" in str(first_outputs)
    assert "display_data" in str(first_outputs)
    assert "(0 computed" in str(execute_notebook()), "fingerprint changed after a kernel restart"
