"""Runs that save their state, and resume with the bits of an uninterrupted run."""

import dataclasses
import enum
import random
import stat
import subprocess
import time
from pathlib import Path

import pytest

import lexsweep
from checkpoint_models import MODELS, PYTHON_MODEL, write_walk_jobs
from harness import (
    assert_identical,
    build_argv,
    has_r_package,
    read_arrays,
    read_csv_rows,
    run_lexsweep,
    start_lexsweep,
    wait_until,
    write_file,
)

DIRECTORY = Path("job.h5.checkpoints")


@pytest.fixture(params=MODELS)
def kind(request):
    if request.param == "r" and not has_r_package("jsonlite"):
        pytest.skip("needs R")
    return request.param


def get_checkpoints():
    return {path: path.stat().st_mtime_ns for path in DIRECTORY.glob("*.state")}


def stop_after_first_save(*options):
    process = start_lexsweep("run", "job.yaml", *options)
    wait_until(get_checkpoints)
    process.terminate()
    assert process.wait() == 75


def run_attempt(seconds, *options):
    """Runs job.yaml under a time limit, and returns the process, whatever its exit code."""
    argv = build_argv("run", "job.yaml", "--time-limit", f"{seconds}s", *options)
    return subprocess.run(argv, capture_output=True, text=True)


def run_until_complete(seconds, *options):
    """Runs job.yaml under a time limit until it is complete, and returns the number of attempts."""
    for attempt_count in range(1, 30):
        previous_checkpoints = get_checkpoints()
        process = run_attempt(seconds, *options)
        assert process.returncode in (0, 75), process.stderr
        if process.returncode == 0:
            return attempt_count
        if get_checkpoints() == previous_checkpoints and seconds < 5:
            seconds += 1  # On a busy machine, startup can take the whole attempt.
    raise AssertionError("the study did not complete")


def assert_matches_baseline():
    assert not DIRECTORY.exists()
    run_lexsweep("run", "baseline.yaml")
    assert_identical("job.h5", "baseline.h5")


def test_run_longer_than_time_limit_completes(kind):
    write_walk_jobs(kind, 120, "seeds: 2")
    assert run_until_complete(2, "--threads", 2) >= 2
    assert_matches_baseline()
    assert float(read_csv_rows("status", "job.h5", "--costs")[0]["mean_seconds"]) >= 6


@pytest.mark.parametrize("kind", ["compiled", "python"])
def test_run_resumes_after_kills_at_random_times(kind):
    write_walk_jobs(kind, 100)
    generator = random.Random(1)
    for _ in range(3):
        previous_checkpoints = get_checkpoints()
        process = start_lexsweep("run", "job.yaml")
        wait_until(lambda: get_checkpoints() != previous_checkpoints or process.poll() is not None)
        time.sleep(generator.uniform(0, 0.3))
        process.kill()
        process.wait()
    run_until_complete(3)
    assert_matches_baseline()


@pytest.mark.parametrize(
    "settings",
    [
        "parameters: {generations: 150}\nsweep: {p_fbk: [0.5, 1], omega_a: [0, 1]}",
        "parameters: {generations: 200, preset: calibrated, network: small_world, turnover: 0.3, "
        "turnover_every: 2, speech_noise: 0.1, object_noise: 0.1, feature_noise: 0.02, "
        "p_joint_attention: 0.2, p_adult_speaker: 0.7}",
        "parameters: {generations: 700, preset: appearance}",
    ],
    ids=["shared_work", "every_stream", "lookup_table"],
)
def test_language_game_resumes_between_generations(settings):
    for name in ["job.yaml", "baseline.yaml"]:
        write_file("model: language_game\n" + settings, name)
    run_lexsweep("run", "job.yaml", "--time-limit", "0.5s", "--threads", 1, exit_code=75)
    if not get_checkpoints():  # On a busy machine, startup can take the whole attempt.
        stop_after_first_save("--threads", 1)
    run_until_complete(0.7, "--threads", 2)
    assert_matches_baseline()


def test_checkpoint_is_private_and_survives_growth():
    write_walk_jobs("compiled", 60)
    stop_after_first_save()
    assert stat.S_IMODE(DIRECTORY.stat().st_mode) == 0o700
    (path,) = get_checkpoints()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    path.write_bytes(b"corrupt")  # The warning shows that the larger study looks for this file.
    assert "is corrupt" in run_lexsweep("run", "job.yaml", "--seeds", "0-1").stderr


@pytest.mark.parametrize("kind", ["compiled", "python"])
def test_corrupt_checkpoint_restarts_run(kind):
    write_walk_jobs(kind, 50)
    stop_after_first_save()
    (path,) = get_checkpoints()
    contents = path.read_bytes()
    path.write_bytes(contents[:-5] + bytes([contents[-5] ^ 1]) + contents[-4:])
    assert "is corrupt" in run_lexsweep("run", "job.yaml").stderr
    assert_matches_baseline()


def test_edited_model_does_not_load_old_checkpoint():
    write_walk_jobs("python", 50)
    stop_after_first_save()
    write_file(PYTHON_MODEL.replace("[0.0]", "[1.0]"), "walk.py")
    run_lexsweep("run", "job.yaml", "--keep")
    assert_matches_baseline()


def test_redo_in_job_array_does_not_load_old_checkpoint():
    write_walk_jobs("compiled", 50)
    stop_after_first_save()
    (path,) = get_checkpoints()
    path.write_bytes(b"corrupt")  # A run that looks for this file gives a warning.
    options = ["--submission", 7, "--shard", "1/2", "--reuse", "job.h5", "--redo", "seed=all"]
    stderr = run_lexsweep("run", "job.yaml", *options).stderr
    assert "1 computed" in stderr
    assert "corrupt" not in stderr


@pytest.mark.parametrize(
    "member, message",
    [("(step for step in [])", "cannot pickle"), ("Error(1, 2)", "required positional argument")],
    ids=["save", "load"],
)
def test_state_that_cannot_be_restored_fails_run(member, message):
    write_walk_jobs("python", 2000)
    error_class = "class Error(Exception):\n    def __init__(self, a, b): super().__init__(a)\n"
    model = PYTHON_MODEL.replace("rng, [0.0]", f"rng, [0.0]; self.member = {member}")
    write_file(error_class + model, "walk.py")
    assert any(message in run_attempt(4).stderr for _ in range(5))


def test_restored_state_has_classes_of_function_in_memory(executable_environment):
    class Phase(enum.Enum):
        WALKING = 1

    def walk(checkpoint: lexsweep.Checkpoint):
        @dataclasses.dataclass
        class State:
            phase: Phase
            step: int = 0

        state = checkpoint.load(State(Phase.WALKING))
        first_step = state.step
        while state.step < 100:
            time.sleep(0.05)
            state.step += 1
            checkpoint.save(state)
        if first_step > 0:
            assert state == State(Phase.WALKING, 100)
        return {"steps": state.step}

    with pytest.raises(lexsweep.RunError, match="time limit"):
        lexsweep.run(walk, "job.h5", time_limit="4s", progress=False)
    assert lexsweep.run(walk, "job.h5", progress=False).values("steps").item() == 100


def test_annotated_parameter_may_be_named_checkpoint():
    write_file("def f(rng, checkpoint: int = 1):\n    return {'y': checkpoint}", "f.py")
    write_file("model: {python: f.py, function: f}\nparameters: {checkpoint: 3}")
    run_lexsweep("run", "job.yaml")
    assert read_arrays()["y"].tolist() == [3]


def test_directory_that_others_can_write_is_not_used():
    write_walk_jobs("compiled", 30)
    DIRECTORY.mkdir()
    DIRECTORY.chmod(0o777)
    assert "checkpoint was not saved" in run_lexsweep("run", "job.yaml").stderr
    assert not get_checkpoints()


def test_timeout_counts_earlier_attempts():
    write_walk_jobs("compiled", 2000, "timeout: 3s")
    assert any("timed out" in run_attempt(2).stderr for _ in range(6))
