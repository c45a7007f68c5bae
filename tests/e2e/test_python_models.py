"""Functions as models, in Python and R."""

import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import lexsweep
from harness import (
    DONE,
    FAILED,
    PROGRAM,
    build_mpirun_argv,
    count_runs,
    has_r_package,
    read_arrays,
    read_csv_rows,
    run_lexsweep,
    wait_until,
    write_file,
)


pytestmark = pytest.mark.usefixtures("executable_environment")


def write_python_job(body, signature="x: int = 1", job="seeds: 2\nsweep: {x: [1, 2]}"):
    write_file(
        "import os, sys, time, lexsweep, numpy as np\n@lexsweep.model\n"
        f"def m(rng, {signature}):\n{textwrap.indent(body, '    ')}\n",
        "m.py",
    )
    return write_file(f"model: {{python: m.py}}\n{job}")


def make_urn():
    """Returns a closure, which is not importable, like a function defined in a notebook."""
    offset = np.arange(2)

    @lexsweep.model
    def urn(rng, size: int = 3, bias: float = 1, rule: Literal["add", "swap"] = "add"):
        print("noise", size)
        assert type(bias) is float
        assert rule in ("add", "swap")
        table = xr.DataArray(
            rng.random((size, 2)) + offset,
            dims=["item", "time"],
            coords={"item": [f"w{n}" for n in range(size)], "time": [0.1, 0.1 * 3]},
        )
        return {
            "total": np.int64(size),
            "curve": rng.random(rng.integers(1, 9)) * bias,
            "table": table,
            "non_finite": np.float32("inf") if size > 2 else np.nan,
            "named": {"a": 1, "b": np.bool_(False)},
            "grid": np.eye(2),
        }

    return urn


@pytest.mark.parametrize("launcher", [(), build_mpirun_argv(3)], ids=["no launcher", "mpirun"])
def test_run_and_evaluate_return_identical_values(launcher):
    urn = make_urn()
    results = lexsweep.run(urn, seeds=30, sweep={"size": [2, 4]}, launcher=launcher)
    assert results.measures == ["total", "curve", "table", "non_finite", "named", "grid"]
    assert results.dataset["time"].values.tolist() == [0.1, 0.3]
    evaluated = lexsweep.evaluate(urn, 30, size=4)
    for name, values in evaluated.items():
        stored = results.at(size=4).values(name).values
        np.testing.assert_array_equal(stored[tuple(map(slice, values.shape))], values)
    assert results.at(size=2, item="w3").values("table").isnull().all()
    last_values = [row[~np.isnan(row)][-1] for row in evaluated["curve"]]
    assert results.at(size=4).to_dataframe()["curve"].tolist() == last_values
    assert len(results.at(size=4).to_dataframe("curve")) == np.isfinite(evaluated["curve"]).sum()
    for measure in results.measures:
        assert results.plot(measure)._repr_png_()


def test_schema_extension_executes_each_run_once():
    write_python_job(
        "print(os.getpid(), file=open('calls', 'a'))\ntime.sleep(0.01)\n"
        "return {'y': np.arange(x), f'only_{x % 3}': x}",
        job="seeds: 2\nsweep: {x: {from: 1, to: 40}}",
    )
    for _ in range(2):
        run_lexsweep("run", "job.yaml", "--threads", 1)
    process_ids = Path("calls").read_text().split()
    assert (
        process_ids.count(process_ids[0]) == 80
    ), "expected all 80 runs in the first worker process"
    assert [
        row["y"] for row in read_csv_rows("export", "job.h5", "--at", "step=last", "--measure", "y")
    ] == [str(x) for x in range(40)] * 2
    assert run_lexsweep("status", "job.h5").stdout.count("workers") == 1


def test_shards_with_different_shapes_merge():
    write_python_job(
        "return {'y': np.arange(x), 'n': {f'k{x}': x}}", job="sweep: {x: [1, 2, 3, 4]}"
    )
    for shard in ["0/2", "1/2"]:
        run_lexsweep("run", "job.yaml", "--shard", shard)
    run_lexsweep("merge", *Path().glob("*.shard-*"), "-o", "merged.h5")
    run_lexsweep("run", "job.yaml")
    assert read_csv_rows("export", "merged.h5") == read_csv_rows("export", "job.h5")


def test_exception_reports_traceback_and_fails_only_its_run():
    def failing_model(rng, x: int = 1):
        return {"y": 1 / (x - 2)}

    with pytest.raises(lexsweep.RunError, match=r"(?s)x=2.*1 / \(x - 2\).*ZeroDivisionError"):
        lexsweep.run(failing_model, "job.h5", sweep={"x": [1, 2, 3]})
    assert read_arrays()["status"].tolist() == [[DONE, FAILED, DONE]]


def test_crash_in_batch_fails_only_one_run():
    write_python_job(
        "if x == 700: os.abort()\nreturn {'y': x}", job="sweep: {x: {from: 1, to: 1000}}"
    )
    run_lexsweep("run", "job.yaml", exit_code=1)
    stored = read_arrays()
    assert np.flatnonzero(stored["status"] != DONE).tolist() == [699]
    assert np.nansum(stored["y"]) == 500500 - 700


def test_slow_runs_in_large_batch_are_committed_incrementally():
    write_python_job("time.sleep(0.2 * (seed > 600))\nreturn {'y': seed}", "seed", "seeds: 900")
    run_lexsweep("run", "job.yaml", "--time-limit", "8s", "--threads", 2, exit_code=75)
    assert count_runs(DONE) > 610


def test_worker_skips_analysis_imports_and_forwards_output():
    write_python_job(
        "print('hello'); os.system('echo from a shell')\n"
        "return {'has_analysis_imports': "
        "any(map(sys.modules.get, ['xarray', 'matplotlib', 'pandas']))}"
    )
    stderr = run_lexsweep("run", "job.yaml").stderr
    assert "hello" in stderr
    assert "from a shell" in stderr
    assert (read_arrays()["has_analysis_imports"] == 0).all()


def test_path_parameter_is_tracked_as_input_file():
    write_file("5", "five.txt")
    write_file("7", "seven.txt")
    write_python_job("return {'y': int(data.read_text())}", "data: Path = Path('five.txt')", "")
    write_file("from pathlib import Path\n" + Path("m.py").read_text(), "m.py")
    run_lexsweep("run", "job.yaml")
    run_lexsweep("run", write_file("model: {python: m.py}\nsweep: {data: [five.txt, seven.txt]}"))
    assert read_arrays()["y"].tolist() == [[5, 7]]
    write_file("8", "seven.txt")
    assert "'seven.txt' has changed" in run_lexsweep("run", "job.yaml", exit_code=2).stderr


def run_script(text):
    process = subprocess.run(
        [sys.executable, write_file(textwrap.dedent(text), "script.py")],
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
    return process.stderr


def test_function_is_serialized_from_in_memory_state():
    write_file("K = 1\ndef f(): return K", "helper.py")
    write_file("L = 0", "late.py")
    run_script(
        """
        import functools, pathlib, pytest, lexsweep, helper, numpy as np, pandas as pd
        helper.K = 100
        pathlib.Path("helper.py").write_text("K = 1\\ndef f(): return -1")
        frame = pd.DataFrame({"a": [1.]}).assign(b=2.)

        @functools.lru_cache
        def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)

        def m(rng, layers=(1, 2), cap=None, act=lambda x: x, gain=1):
            import late
            total = helper.f() + fib(10) + frame.values.sum() + late.L + act(sum(layers)) * gain
            return {"y": total, "top": cap, "curves": {"a": [1, 2], "b": [3]}}

        job = {"model": m, "parameters": {"gain": 2}, "sweep": {"layers": [(3, 4)]}}
        for _ in range(2):
            table = lexsweep.run(job, parameters={"cap": np.inf}).to_dataframe()
            assert table[["y", "top"]].values.tolist() == [[172, np.inf]]
            assert lexsweep.evaluate(m, layers=(3, 4), gain=2)["y"] == 172
        helper.K = 5
        with pytest.raises(lexsweep.JobError, match="'helper.K' has changed"):
            lexsweep.run(job, parameters={"cap": np.inf})
        helper.K = 100
        pathlib.Path("late.py").write_text("L = 1")
        with pytest.raises(lexsweep.JobError, match="'late.py' has changed"):
            lexsweep.run(job, parameters={"cap": np.inf})"""
    )


def test_changed_closure_variable_is_detected():
    def run_study(rate, words):
        def closure_model(rng, x: int = 1):
            return {"y": rate * x * len(words), "z": pd.Series([1, 2], ["a", "b"])}

        return lexsweep.run(closure_model, "job.h5")

    run_study(2, {"a", "b"})
    run_study(2, {"b", "a"})
    with pytest.raises(lexsweep.JobError, match=r"(?s)'rate' has changed.*keep=True"):
        run_study(3, {"a", "b"})


@pytest.mark.parametrize(
    "body, expected_message",
    [
        ("return None", "must return a dict"),
        ("return {'y': 'text'}", "'y' must be a number"),
        ("return {'x': 1}", "name is already in use"),
        ("return {'y': 1 if x == 1 else [1, 2]}", "and is now"),
        ("return {'a b': 1}", "has a space"),
        ("return {'y': {2**60: 1}}", "as text"),
    ],
)
def test_invalid_return_value_is_reported(body, expected_message):
    assert expected_message in run_lexsweep("run", write_python_job(body), exit_code=1).stderr
    assert count_runs(FAILED) > 0


def test_in_memory_function_completes_after_slurm_requeue(slurm):
    job_id = slurm.check_output(
        sys.executable,
        "-c",
        f"""import time, lexsweep
def slow(rng, x: int = 1):
    time.sleep(0.25)
    return dict(curve=rng.random(x))
print(lexsweep.submit(slow, "job.h5", seeds=20, sweep=dict(x=[1, 2, 3, 4]), ntasks=2,
                      sbatch=dict(nodes=2), program={str(PROGRAM)!r}))""",
    ).strip()
    wait_until(lambda: count_runs(DONE) > 0, 120)
    slurm.check_output("scontrol", "requeue", job_id)
    wait_until(slurm.is_queue_empty, 180)
    assert count_runs(DONE) == 80
    assert run_lexsweep("status", "job.h5").stdout.count("2 workers") == 2
    assert read_arrays()["curve"][6, 3].tolist() == np.random.default_rng(7).random(4).tolist()


@pytest.mark.skipif(not has_r_package("jsonlite"), reason="needs R and jsonlite")
def test_r_function_stores_measures_and_reports_errors():
    write_file(
        """source(Sys.getenv("LEXSWEEP_R"))
urn <- function(size = 2L, rule = c("add", "swap"), w = c(0.5, 2), ...) {
  print("noise")
  if (rule == "add" || w > 1) stop("not the job's choices")
  if (size == 3) inner <- (function() stop("too big"))()
  list(total = size / 3 * 2 * w, empty = numeric(0), none = NA, curve = seq_len(size), far = Inf,
       table = matrix(1:6, 2, dimnames = list(word = c("a", "b"), time = c(0.5, 1, 2))))
}
lexsweep_model(urn, series = "curve")""",
        "urn.R",
    )
    write_file(
        "model: {command: [Rscript, urn.R]}\nparameters: {rule: swap}\nsweep: {size: [1, 2, 3]}"
    )
    assert "too big" in run_lexsweep("run", "job.yaml", exit_code=1).stderr
    results = lexsweep.open_results("job.h5").at(seed=1)
    assert results.at(size=2, word="b", time=1).values("table") == 4
    np.testing.assert_equal(
        results.to_dataframe()[["total", "none", "curve", "far"]].values,
        [[1 / 3, np.nan, 1, np.inf], [2 / 3, np.nan, 2, np.inf]],
    )
