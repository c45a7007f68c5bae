"""User-defined command models and their JSON protocol."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from harness import (
    DONE,
    FAILED,
    PENDING,
    ROOT,
    assert_identical,
    get_descendant_pids,
    has_r_package,
    is_process_alive,
    read_arrays,
    run_lexsweep,
    start_lexsweep,
    wait_until,
    write_file,
)

FAULTY_MODEL = """
import json, os, sys, time
open("starts", "a").write("x")
print(json.dumps({"name": "faulty", "step": "t", "steps": 2,
                  "parameters": [{"name": "fault", "default": "none"}],
                  "measures": ["a", {"name": "b", "series": True}]}), flush=True)
for line in sys.stdin:
    run = json.loads(line)
    fault = run["parameters"]["fault"]
    response = {"id": run["id"], "measures": {"a": run["seed"], "b": [1, None]}}
    print("stderr of " + fault, file=sys.stderr, flush=True)
    if fault == "crash": os.abort()
    if fault == "orphan": os.fork() and os.abort(), time.sleep(999)
    if fault == "wait": os.fork() and open("pid", "w"), time.sleep(999)
    if fault == "text": response["measures"]["a"] = "high"
    if fault == "non_finite": response["measures"] = {"a": float("nan"), "b": [1e999, -1e999]}
    if fault == "hang": time.sleep(999)
    if fault == "non_json": print("hello")
    if fault == "wrong_id": print(json.dumps({**response, "id": 0}))
    if fault == "excess_steps": response["measures"]["b"] = [1, 2, 3]
    if fault == "error": response = {"id": run["id"], "error": "cannot do that"}
    print(json.dumps(response), flush=True)
"""


def write_faulty_job(faults):
    write_file(FAULTY_MODEL, "model.py")
    return write_file(
        f"model: {{command: [{sys.executable}, model.py], timeout: 2s}}\n"
        f"sweep: {{fault: [{faults}]}}"
    )


def test_python_example_is_deterministic_under_mpi():
    job = ROOT / "examples/python_model/guessing.yaml"
    run_lexsweep("run", job, "--threads", 1)
    run_lexsweep("run", job, "-o", "ranks.h5", rank_count=3)
    assert_identical("guessing.h5", "ranks.h5")
    # With two objects, each guess succeeds with probability 0.5.
    assert read_arrays("guessing.h5")["exposures"][:, 0].mean() == pytest.approx(2, abs=0.25)


@pytest.mark.skipif(not has_r_package("jsonlite"), reason="needs R with jsonlite")
def test_r_example_converges_to_object_frequency():
    run_lexsweep("run", ROOT / "examples/r_model/rescorla.yaml")
    assert read_arrays("rescorla.h5")["strength"][:, 1, -1].mean() == pytest.approx(0.8, abs=0.1)


def test_model_fault_fails_only_its_run_and_logs_stderr():
    run_lexsweep(
        "run",
        write_faulty_job("crash, hang, non_json, wrong_id, excess_steps, error, none"),
        exit_code=1,
    )
    assert read_arrays()["status"].tolist() == [
        [FAILED, FAILED, FAILED, FAILED, FAILED, FAILED, DONE]
    ]
    status_output = run_lexsweep("status", "job.h5").stdout
    for text in [
        "signal 6",
        "stderr of crash",
        "timed out",
        "stderr of hang",
        "'hello'",
        ", but got 0",
        "at most 2 are declared",
        "cannot do that",
    ]:
        assert text in status_output


def test_model_process_is_reused_and_not_spawned_by_readers():
    run_lexsweep("run", write_faulty_job("none"), "--seeds", 50, "--threads", 1)
    for reader in ["status", "summary", "export"]:
        run_lexsweep(reader, "job.h5")
    stderr = run_lexsweep("replay", "job.h5", "--seed", 1, exit_code=2).stderr
    assert "a model that is a command cannot be replayed" in stderr
    assert Path("starts").read_text() == "xx", "expected one worker and one spot-check process"


def test_edited_or_missing_script_is_rejected():
    run_lexsweep("run", write_faulty_job("none"))
    write_file(FAULTY_MODEL + "# edited", "model.py")
    assert "'model.py' has changed" in run_lexsweep("run", "job.yaml", exit_code=2).stderr
    os.remove("model.py")
    assert "job.yaml:1: " in run_lexsweep("plan", "job.yaml", exit_code=2).stderr


def test_crash_is_detected_while_child_process_is_alive():
    stderr = run_lexsweep("run", write_faulty_job("orphan"), exit_code=1).stderr
    assert "signal 6" in stderr
    assert "timed out" not in stderr
    assert read_arrays()["status"].tolist() == [[FAILED]]


def test_sigkill_terminates_model_process_tree():
    write_file(Path(write_faulty_job("wait")).read_text().replace("2s", "1h"))
    process = start_lexsweep("run", "job.yaml")
    wait_until(lambda: Path("pid").exists())
    time.sleep(0.5)
    descendant_pids = get_descendant_pids(process.pid)
    process.kill()
    wait_until(lambda: not any(map(is_process_alive, descendant_pids)), 10)
    assert len(descendant_pids) >= 2


def test_run_interrupted_by_stop_signal_stays_pending():
    write_file(Path(write_faulty_job("wait")).read_text().replace("2s", "1h"))
    process = start_lexsweep("run", "job.yaml")
    wait_until(lambda: Path("pid").exists())
    for pid in get_descendant_pids(process.pid):
        os.kill(pid, signal.SIGUSR1)
    time.sleep(0.3)
    process.send_signal(signal.SIGUSR1)
    assert process.wait(60) == 75
    assert read_arrays()["status"].tolist() == [[PENDING]]


def test_measures_accept_nan_and_infinity_but_reject_text():
    stderr = run_lexsweep("run", write_faulty_job("non_finite, text"), exit_code=1).stderr
    assert "'a' must be a number, or null for no value, not \"high\"" in stderr
    assert np.isnan(read_arrays()["a"][0, 0])
    assert read_arrays()["b"][0, 0].tolist() == [np.inf, -np.inf]


def write_echo_job(parameters, job_keys=""):
    """Writes a job whose model returns the parameter `p` as the measure `y`."""
    write_file(
        f"""import json, sys
print({json.dumps({"name": "echo", "measures": ["y"], "parameters": parameters})!r})
for run in map(json.loads, sys.stdin):
    print(json.dumps({{"id": run["id"], "measures": {{"y": run["parameters"]["p"]}}}}))
""",
        "model.py",
    )
    return write_file(f"model: {{command: [{sys.executable}, model.py]}}\n{job_keys}")


@pytest.mark.parametrize(
    "declaration, values, expected",
    [
        ({"default": 5.0}, "[5, .inf, -.inf]", [5, np.inf, -np.inf]),
        ({"default": float("inf"), "max": float("inf")}, "[inf]", [np.inf]),
        ({"default": 2, "choices": [2, 4]}, "[4, 2]", [4, 2]),
        ({"default": 1, "type": "real", "help": None}, "[0.5]", [0.5]),
    ],
)
def test_valid_parameter_declarations_run_and_resume(declaration, values, expected):
    run_lexsweep("run", write_echo_job([{"name": "p", **declaration}], f"sweep: {{p: {values}}}"))
    run_lexsweep("run", "job.yaml", "--seeds", 2)
    assert read_arrays()["y"].tolist() == [expected] * 2


@pytest.mark.parametrize(
    "parameters, job_keys, expected_message",
    [
        ([{"name": "p", "default": None}], "", "the parameter 'p': 'default' must be a number"),
        ([{"name": "p", "default": [1]}], "", "the parameter 'p': 'default' must be a number"),
        ([{"name": "p"}], "", "the parameter 'p': 'default' is missing"),
        ([{"name": "p", "default": 1, "min": "low"}], "", "'min' must be a number"),
        (["p"], "", "expected an object with a 'name'"),
        ([{"name": "P", "default": 1}, {"name": "p", "default": 1}], "", "conflicts with 'P'"),
        ([{"name": "p", "default": 2, "choices": [2, 4]}], "sweep: {p: [3]}", "one of 2, 4"),
        ([{"name": "p", "default": 1}], "sweep: {p: [0.5]}", "type is inferred from its default"),
        (
            [{"name": "p", "default": 1}],
            "sweep: {d: {sample: sobol, count: 4, parameters: {p: {from: 0.0, to: 1.0}}}}",
            "written with decimals",
        ),
    ],
)
def test_invalid_parameter_declaration_is_rejected(parameters, job_keys, expected_message):
    assert (
        expected_message
        in run_lexsweep("plan", write_echo_job(parameters, job_keys), exit_code=2).stderr
    )


def test_fingerprint_includes_argv_and_files_at_absolute_paths():
    script = Path(write_file(FAULTY_MODEL, "model.py")).absolute()
    job = f"model: {{command: [{sys.executable}, {script}, %d]}}"
    run_lexsweep("run", write_file(job % 1))
    assert "command' has changed" in run_lexsweep("run", write_file(job % 2), exit_code=2).stderr
    write_file(FAULTY_MODEL + "# edited", "model.py")
    assert "model.py' has changed" in run_lexsweep("run", write_file(job % 1), exit_code=2).stderr


def test_relative_interpreter_path_uses_its_virtual_environment():
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "env"], check=True)
    write_file(FAULTY_MODEL, next(Path("env/lib").glob("*/site-packages")) / "only_here.py")
    run_lexsweep("run", write_file("model: {command: env/bin/python -m only_here}"))
    assert read_arrays()["a"].tolist() == [1]
    assert b"\x7fELF" not in Path("job.h5").read_bytes()


@pytest.mark.parametrize("name", ["seed", "last_t", "t", "fault"])
def test_measure_name_collision_is_rejected(name):
    job = write_faulty_job("none")
    write_file(FAULTY_MODEL.replace('["a",', f'["{name}",'), "model.py")
    assert f"'{name}' cannot name a measure" in run_lexsweep("run", job, exit_code=2).stderr


def test_models_subcommand_lists_parameters_of_job_command():
    assert "fault = none" in run_lexsweep("models", write_faulty_job("none")).stdout
