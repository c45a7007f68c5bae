"""Parsing and validation of job files."""

import os
import resource
from pathlib import Path

import pytest
import xarray as xr

from harness import ROOT, assert_identical, read_csv_rows, run_lexsweep, write_file

GAME_JOB = "model: language_game\n"

# Job text after the first line, expected line number, and expected message fragment.
INVALID_JOBS = [
    ("seed: 3", 2, "did you mean 'seeds'"),
    ("seeds: 3\nSeeds: 4", 3, "duplicate key"),
    ("parameters:\n  omega_a: 1\n  omega_A: 0", 4, "duplicate key"),
    ("parameters:\n  omga_a: 1", 3, "did you mean 'omega_a'"),
    ("parameters:\n  p_fbk: 1.5", 3, "between 0 and 1"),
    ("parameters:\n  p_fbk: .nan", 3, "must be a number"),
    ("parameters:\n  p_fbk: 0,5", 3, "with a point"),
    ("parameters:\n  p_fbk:\n  eta: 1", 3, "no value"),
    ("parameters:\n  games: 2.5", 3, "must be an integer"),
    ("parameters:\n  games: [1, 2]", 3, "under 'sweep'"),
    ("parameters:\n  equal_contexts: maybe", 3, "true or false"),
    ("parameters:\n  features: apearance", 3, "did you mean 'appearance'"),
    ("parameters:\n  population: 1", 3, "population"),
    ("parameters:\n\teta: 1", 3, "tab"),
    ("sweep:\n  network: [scale_free]\n  degree: [4, 6, 9]", 4, "9 is odd"),
    ("sweep:\n  eta: {from: 0, to: 1, step: 0}", 3, "step is zero"),
    ("sweep:\n  eta: {from: 0, to: 1, step: -0.1}", 3, "step is negative"),
    ("sweep:\n  games: [5, 10,000]", 3, "'10,000' looks like one number"),
    ("sweep:\n  population: [2,4, 6,8]", 3, "'2,4' looks like one number"),
    ("parameters:\n  games: 10.000", 3, "could mean 10 or 10000"),
    ("sweep:\n  features: all, appearance", 3, "put them in brackets"),
    ("sweep:\n  eta: {from: 0, to: .inf, count: 3}", 3, "cannot be infinite"),
    ("eta: 0.5", 2, "put it under 'parameters'"),
    ("sweep:\n  a: {sample: sobol, count: 2, parameters: {eta: 1}}", 3, "or a list of values"),
    ("sweep:\n  eta: {from: 0, to: 1, step: 0.3}", 3, "do not end at 1"),
    ("sweep:\n  eta: {from: 0, to: 1, count: 3, scale: log}", 3, "above 0"),
    ("sweep:\n  eta: {from: 0, to: 1, step: 1e-12}", 3, "too large"),
    ("sweep:\n  eta: []", 3, "empty"),
    ("sweep:\n  a: {cases: {}}", 3, "empty"),
    ("sweep:\n  a: {case: {b: {}}}", 3, "did you mean 'cases'"),
    ("sweep:\n  eta:\n    - 0.5\n    - .50", 5, "repeated"),
    ("seeds: [1, {from: 2, to: 9}, 4]", 2, "seed 4 is repeated"),
    ("seeds: 0", 2, "between 1"),
    ("parameters: {eta: 1}\nsweep:\n  eta: [0]", 4, "both fixed (line 2) and swept"),
    ("sweep:\n  eta: [0]\n  a: {cases: {b: {eta: 1}}}", 4, "two axes"),
    ("sweep:\n  accuracy: {cases: {b: {}}}", 3, "cannot be named"),
    ("sweep:\n  a/b: {cases: {b: {}}}", 3, "cannot name an axis"),
    ("seeds: 1e6\nsweep:\n  eta: {from: 0, to: 1, count: 1e5}", 4, "too large to store"),
    ("seeds: 2e9\nparameters: {generations: 1e6}", 2, "too large to store"),
    ("slurm:\n  time: banana", 3, "not a duration"),
    ("slurm:\n  ntasks: many", 3, "ntasks must be a number"),
    ("measures: [acuracy]", 2, "did you mean 'accuracy'"),
    ("record: {generation: [99]}", 2, "no generation would be recorded"),
    ("---\nseeds: 2", 3, "second YAML document"),
    ("seeds: [1, 2", 3, "not valid YAML"),
    ("seeds: " + "[" * 500_000 + "]" * 500_000, 2, "nested deeper"),
    ("seeds: 2\nparameters:\n  eta:\u00a00.5\n  games: 1", 5, "no-break spaces"),
    ("parameters:\n  games:8\n  eta: 0.5", 4, "space after the colon"),
    ("seeds: 9-3", 2, "seeds must be ascending"),
    ("seeds: &a [1, *a]", 2, "contains it"),
    (
        "seeds: [&a0 [1]" + "".join(f", &a{i + 1} [*a{i}, *a{i}]" for i in range(40)) + "]",
        2,
        "aliases expand",
    ),
]


@pytest.mark.parametrize(
    "text, line, expected_message", INVALID_JOBS, ids=[case[2] for case in INVALID_JOBS]
)
def test_invalid_job_reports_line_number_and_writes_no_file(text, line, expected_message):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (200 << 20, 200 << 20))

    is_sanitized = "LEXSWEEP_SANITIZED" in os.environ
    stderr = run_lexsweep(
        "run",
        write_file(GAME_JOB + text),
        exit_code=2,
        preexec_fn=None if is_sanitized else limit_memory,
    ).stderr
    assert f"job.yaml:{line}: " in stderr
    assert expected_message in stderr
    assert os.listdir() == ["job.yaml"]


def test_input_error_is_printed_once_under_mpi():
    write_file(GAME_JOB + "seed: 3")
    assert (
        run_lexsweep("run", "job.yaml", exit_code=2, rank_count=3).stderr.count("unknown key") == 1
    )
    assert run_lexsweep("run", "--sed", exit_code=2, rank_count=3).stderr.count("--sed") == 1
    assert os.listdir() == ["job.yaml"]


def test_bom_crlf_and_key_case_do_not_affect_results():
    run_lexsweep("run", write_file("model: probe\nseeds: 10\nsweep:\n  x: [1, 2]\n", "clean.yaml"))
    Path("job.yaml").write_bytes(
        b"\xef\xbb\xbf# title\r\n\r\nModel: PROBE\r\nSEEDS: 1e1\r\nsweep:\r\n  X: ['1', 2.0]\r\n"
    )
    run_lexsweep("run", "job.yaml")
    assert_identical("job.h5", "clean.h5")


def test_ranges_are_exact_in_decimal_and_leading_zeros_are_not_octal():
    run_lexsweep(
        "run",
        write_file(
            """
model: probe
seeds: [010]
sweep:
  x: {from: -0.3, to: 0.7, step: 0.1}
  y: {from: 0.001, to: 10, count: 5, scale: log}
  fails_from: {from: 0.1, to: 0.4, count: 4}
"""
        ),
    )
    data = xr.load_dataset("job.h5")
    assert list(data.seed) == [10]
    assert list(data.x) == [-0.3, -0.2, -0.1, 0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]
    assert list(data.y) == [0.001, 0.01, 0.1, 1, 10]
    assert list(data.fails_from) == [0.1, 0.2, 0.3, 0.4]


@pytest.mark.parametrize(
    "axis, values",
    [
        ("x: {from: 1e-1, to: 1e-3, count: 3, scale: log}", [0.1, 0.01, 0.001]),
        ("x: {from: 0.3, to: 0.1, step: 0.1}", [0.3, 0.2, 0.1]),
        ("x: {from: 0.3, to: 0.1, step: -0.1}", [0.3, 0.2, 0.1]),
        ("steps: {from: 1, to: 4, count: 9, scale: log}", [1, 2, 3, 4]),
        ("x: [-0.09999999999999998, 5.551115123125783e-17, 0.30000000000000004]", [-0.1, 0, 0.3]),
        ("x: [1,2, 3]", [1, 2, 3]),
        ("label: 'red, green'", ["red, green"]),
    ],
)
def test_axis_notations_expand_to_expected_values(axis, values):
    run_lexsweep("run", write_file(f"model: probe\nsweep:\n  {axis}"))
    assert list(xr.load_dataset("job.h5")[axis.split(":")[0]]) == values


def test_fixed_value_is_default_for_cases_and_set_overrides_axis():
    write_file(
        "model: probe\nparameters: {y: 3}\nmeasures: [value]\n"
        "sweep: {kind: {cases: {base: {}, high: {y: 6}}}, x: [1, 2]}"
    )
    run_lexsweep("run", "job.yaml", "--set", "x=7")
    assert [row["value"] for row in read_csv_rows("export", "job.h5")] == ["1003007", "1006007"]


def test_design_samples_boolean_and_categorical_parameters():
    run_lexsweep(
        "run",
        write_file(
            "model: probe\nsweep: {d: {sample: sobol, count: 8, parameters: "
            "{deaf: [true, false], label: [a, b, c, d]}}}"
        ),
    )
    data = xr.load_dataset("job.h5")
    assert data.deaf.sum() == 4
    assert sorted(data.label.values) == list("aabbccdd")


def test_plan_estimate_handles_variable_slow_and_failing_runs():
    def get_estimate(job):
        return run_lexsweep("plan", write_file("model: probe\n" + job)).stdout.split("estimate:")[1]

    # The runs sleep, so this lower bound is independent of CPU speed.
    text = get_estimate("seeds: 3600\nsweep: {seconds: [0, 0.001, 1, 0.002, 0.003]}")
    assert float(text.split()[0]) >= 1
    assert "5 of 5 points" in text
    text = get_estimate("sweep: {seconds: [0, 9000, 0.001]}")
    assert "at least" in text
    assert "seconds=9000 had not finished" in text
    assert "x is too large" in get_estimate("parameters: {fault: exception}").split("unknown")[1]


def test_cases_flatten_nested_grids_and_support_yaml_merge_keys():
    run_lexsweep(
        "run",
        write_file(
            """
model: probe
measures: [value]
sweep:
  kind:
    cases:
      plain: &plain {x: 7}
      merged: {<<: *plain, y: 1}
      grid: {x: [1, 2], y: {from: 3, to: 4, step: 1}}
"""
        ),
    )
    assert [tuple(row.values())[1:] for row in read_csv_rows("export", "job.h5")] == [
        ("plain", "7", "0", "1000007"),
        ("merged", "7", "1", "1001007"),
        ("grid", "1", "3", "1003001"),
        ("grid", "1", "4", "1004001"),
        ("grid", "2", "3", "1003002"),
        ("grid", "2", "4", "1004002"),
    ]
    assert list(xr.load_dataset("job.h5").value.y) == [0, 1, 3, 4, 3, 4]


def test_last_step_is_resolved_per_point():
    run_lexsweep(
        "run", write_file("model: probe\nsweep: {steps: [3, 5]}\nrecord: {step: [2, last]}")
    )
    assert list(xr.load_dataset("job.h5").step) == [2, 3, 5]
    assert [(row["steps"], row["step"]) for row in read_csv_rows("export", "job.h5")] == [
        ("3", "2"),
        ("3", "3"),
        ("5", "2"),
        ("5", "5"),
    ]
    last_step_rows = read_csv_rows("summary", "job.h5", "--at", "step=last", "--measure", "curve")
    assert [row["mean"] for row in last_step_rows] == ["1000000.375", "1000000.625"]


def test_csv_points_form_cartesian_product_with_other_axes():
    write_file('My design\r\n"";"X";"steps"\r\n"1";0,5;2\r\n\r\n"2";1,500;4\r\n', "points.csv")
    write_file("model: probe\nsweep:\n  design: {points: points.csv}\n  y: [0, 1]")
    run_lexsweep("run", "job.yaml")
    data = xr.load_dataset("job.h5")
    assert list(data.x) == [0.5, 1.5]
    assert list(data.last_step) == [2, 4]
    assert (data.value == 1e6 + data.x + 1000 * data.y).all()
    write_file("x;steps\n1,500;2\n", "points.csv")
    assert "with a point" in run_lexsweep("plan", "job.yaml", exit_code=2).stderr
    write_file("x,steps\n1,2\n1,0\n", "points.csv")
    assert (
        "points.csv:3: steps must be between"
        in run_lexsweep("plan", "job.yaml", exit_code=2).stderr
    )


def test_saltelli_design_combines_columns_of_base_matrices():
    run_lexsweep(
        "run",
        write_file(
            """
model: probe
sweep:
  design:
    sample: saltelli
    count: 8
    parameters: {x: {from: 0, to: 1}, y: {from: 1, to: 100, scale: log}}
"""
        ),
    )
    data = xr.load_dataset("job.h5")
    x, y = data.x.values.reshape(8, 4), data.y.values.reshape(8, 4)
    assert (x[:, 2] == x[:, 1]).all()
    assert (x[:, 3] == x[:, 0]).all()
    assert (x[:, 0] != x[:, 1]).all()
    assert (y[:, 2] == y[:, 0]).all()
    assert (y[:, 3] == y[:, 1]).all()
    assert (y[:, 0] < 10).sum() == 4


def test_plan_counts_runs_without_writing_files():
    write_file("model: probe\nseeds: 2\nsweep: {x: [1, 2, 3]}")
    run_lexsweep("run", "job.yaml")
    original_bytes = Path("job.h5").read_bytes()
    plan = " ".join(run_lexsweep("plan", "job.yaml", "--seeds", 5).stdout.split())
    assert "runs: 15 to reuse: 6 to compute: 9" in plan
    assert "core-hours" in plan
    assert sorted(os.listdir()) == ["job.h5", "job.yaml"]
    assert Path("job.h5").read_bytes() == original_bytes


def test_full_sweep_job_is_valid():
    assert "1210000" in run_lexsweep("plan", ROOT / "jobs" / "full-sweep.yaml").stdout
