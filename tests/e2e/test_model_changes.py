"""Detection of model changes: a results file stores runs from exactly one model version."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness import (
    DONE,
    PROGRAM,
    assert_complete,
    count_runs,
    has_r_package,
    read_arrays,
    run_lexsweep,
    start_lexsweep,
    wait_until,
    write_file,
)

SCRIPT = """
import json, os, random, sys, time
%s
unrepeatable_measures = [{"name": name, "repeatable": False} for name in ("seconds", "coin")]
print(json.dumps({"name": "user_model", "measures": ["y", *unrepeatable_measures],
                  "parameters": [{"name": "x", "default": 0}]}))
for line in sys.stdin:
    run = json.loads(line)
    seed, x = run["seed"], run["parameters"]["x"]
    %s
    values = {"y": y, "seconds": time.time(), "coin": random.random() < 0.5}
    print(json.dumps({"id": run["id"], "measures": values}))
"""
HELPER = "def f(seed, x): return seed + x\n"
EDITED_HELPER = "def f(seed, x): return seed + x + 1000 * (x == %d)\n"


def write_python_job(
    prelude="import helper",
    body="y = helper.f(seed, x)",
    helper="helper.py",
    command=f"[{sys.executable}, model.py]",
    model_keys="",
):
    write_file(SCRIPT % (prelude, body), "model.py")
    Path(helper).parent.mkdir(exist_ok=True)
    write_file(HELPER, helper)
    return write_file(
        f"model: {{command: {command}, {model_keys}}}\nseeds: 2\nsweep: {{x: [0, 1, 2, 3]}}"
    )


LAYOUTS = {
    "sibling module": {},
    "deferred import": dict(prelude="", body="import helper; y = helper.f(seed, x)"),
    "package": dict(
        prelude="from rules.helper import f", body="y = f(seed, x)", helper="rules/helper.py"
    ),
    "added path": dict(
        prelude="sys.path.insert(0, os.path.abspath('lib'))",
        helper="lib/helper.py",
        body="import helper; y = helper.f(seed, x)",
    ),
    "importlib": dict(prelude="import importlib; helper = importlib.import_module('hel' + 'per')"),
    "module": dict(command=f"[{sys.executable}, -S, -m, model]"),
    "wrapper": dict(command="[sh, start.sh]"),
    "listed": dict(
        prelude="",
        body="exec(open('helper.txt').read()); y = f(seed, x)",
        helper="helper.txt",
        model_keys="files: [helper.txt]",
    ),
    "listed code": dict(
        prelude="",
        body="exec(open('helper.py').read()); y = f(seed, x)",
        model_keys="files: [helper.py]",
    ),
    "subprocess": dict(
        prelude="import helper, subprocess",
        body="y = int(subprocess.check_output("
        "[sys.executable, '-Sc', f'import helper; print(helper.f({seed}, {x}))']))",
    ),
    "module-relative file": dict(
        prelude="import paths",
        helper="helper.txt",
        model_keys="files: [helper.txt]",
        body="exec(open(paths.FILE).read()); y = f(seed, x)",
    ),
    "launcher": dict(command=f"[{sys.executable}, launch.py]"),
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_workers_use_source_snapshot_and_later_commands_reject_edit(layout):
    helper = layout.get("helper", "helper.py")
    write_file(f"exec {sys.executable} model.py", "start.sh")
    write_file(
        "import os, sys\nos.execv(sys.executable, [sys.executable, 'model.py'])", "launch.py"
    )
    write_file(
        "import os\nFILE = os.path.dirname(os.path.realpath(__file__)) + '/helper.txt'", "paths.py"
    )
    # The first run edits the helper and crashes, so all runs execute in a restarted process.
    edit_statement = (
        f"if not os.path.exists('edited'): open('edited', 'w'); "
        f"open({os.path.abspath(helper)!r}"
        f", 'w').write({EDITED_HELPER % 2!r}); os.abort()\n    "
    )
    write_python_job(
        **{**layout, "body": edit_statement + layout.get("body", "y = helper.f(seed, x)")}
    )
    run_lexsweep("run", "job.yaml", "--threads", 1)
    assert read_arrays()["y"][1].tolist() == [2, 3, 4, 5]
    assert Path("edited").exists()

    original_bytes = Path("job.h5").read_bytes()
    for arguments in [["run"], ["plan"], ["submit"], ["run", "-o", "new.h5", "--reuse", "job.h5"]]:
        stderr = run_lexsweep(*arguments, "job.yaml", exit_code=2).stderr
        assert f"'{helper}' has changed" in stderr
        assert "--keep" in stderr
        assert "--redo" in stderr
    assert Path("job.h5").read_bytes() == original_bytes
    assert not Path("new.h5").exists()


def test_python_model_starts_after_ignoring_first_signal():
    one_shot_handler = (
        "handler = signal.signal(signal.SIGURG, lambda *_: signal.signal(signal.SIGURG, handler))"
    )
    run_lexsweep("run", write_python_job(prelude=f"import helper, signal\n{one_shot_handler}"))
    assert read_arrays()["y"][1].tolist() == [2, 3, 4, 5]


@pytest.mark.parametrize("rank_count", [0, 3])
def test_keep_and_redo_require_passing_spot_check(rank_count):
    def run_job(*options, exit_code=0):
        return run_lexsweep(
            "run", "job.yaml", "--seeds", 3, *options, exit_code=exit_code, rank_count=rank_count
        ).stderr

    run_lexsweep("run", write_python_job())
    write_file(HELPER + "# a comment", "helper.py")
    assert "(4 computed" in run_job("--keep")
    write_file(EDITED_HELPER % 2, "helper.py")
    assert "x=2, it now returns a different y" in run_job("--keep", exit_code=2)
    assert "more runs than --redo names" in run_job("--redo", "x=1", exit_code=2)
    assert "(3 computed" in run_job("--redo", "x=2")
    assert read_arrays()["y"].tolist() == [
        [seed, seed + 1, seed + 1002, seed + 3] for seed in (1, 2, 3)
    ]
    assert "(0 computed" in run_job()
    status_output = run_lexsweep("status", "job.h5").stdout
    assert "--keep, after a change to 'helper.py'" in status_output
    assert "--redo x=2, after" in status_output


@pytest.mark.parametrize("changed_x", [0, 17, 39])
def test_spot_check_detects_data_file_change_at_any_axis_value(changed_x):
    write_python_job(
        prelude="changed_x = int(open('data').read())", body="y = seed + (x == changed_x)"
    )
    write_file(Path("job.yaml").read_text().replace("[0, 1, 2, 3]", "{from: 0, to: 39}"))
    write_file("-1", "data")
    run_lexsweep("run", "job.yaml")
    write_file(str(changed_x), "data")
    stderr = run_lexsweep("run", "job.yaml", "--seeds", 3, exit_code=2).stderr
    assert f"x={changed_x}, it now returns a different y" in stderr
    assert count_runs(DONE) == 80
    run_lexsweep("run", "job.yaml", "--seeds", 3, "--redo", f"x={changed_x}")
    assert read_arrays()["y"][:, changed_x].tolist() == [2, 3, 4]


def test_model_reads_and_writes_original_working_directory():
    for name in ["corpus/a/1.txt", "corpus/b/c/2.txt", "corpus/stop.lst", "real/helper.py"]:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        write_file(HELPER, name)
    write_python_job(
        prelude="import helper, pathlib, shutil; shutil.copy('corpus/stop.lst', 'used.lst')",
        body="y = len(list(pathlib.Path('corpus').rglob('*.txt')))",
        helper="real/helper.py",
        model_keys="files: [corpus/stop.lst]",
    )
    os.rename("model.py", "real/model.py")
    os.symlink("real/model.py", "model.py")
    run_lexsweep("run", "job.yaml", "--threads", 1)
    assert (read_arrays()["y"] == 2).all()
    assert Path("used.lst").read_text() == HELPER


def test_redo_rejects_selection_with_unrequested_runs():
    run_lexsweep("run", write_python_job(), "--seeds", 10)
    write_file(EDITED_HELPER % 2, "helper.py")
    assert (
        "also selects 8 runs"
        in run_lexsweep("run", "job.yaml", "--redo", "x=2", exit_code=2).stderr
    )
    assert count_runs(DONE) == 40


def test_adding_entries_to_files_key_allows_resume():
    run_lexsweep("run", write_python_job())
    write_file("notes", "notes.txt")
    run_lexsweep("run", write_python_job(model_keys="files: [helper.py, notes.txt]"), "--seeds", 3)
    assert count_runs(DONE) == 12


def test_merge_rejects_shards_from_different_model_versions():
    run_lexsweep("run", write_python_job(), "--shard", "0/2", "-o", "0.h5")
    write_file(EDITED_HELPER % 2, "helper.py")
    run_lexsweep("run", "job.yaml", "--shard", "1/2", "-o", "1.h5")
    assert (
        "'helper.py' changed"
        in run_lexsweep("merge", "-o", "job.h5", "0.h5", "1.h5", exit_code=2).stderr
    )
    run_lexsweep("run", "job.yaml", "--shard", "0/2", "-o", "0.h5", "--redo", "x=2")
    run_lexsweep("merge", "-o", "job.h5", "0.h5", "1.h5")
    assert read_arrays()["y"][:, 2].tolist() == [1003, 1004]


def test_merge_ignores_mismatch_only_in_unrepeatable_measures():
    write_python_job()
    for output_path in "ab":
        run_lexsweep("run", "job.yaml", "-o", output_path)
    run_lexsweep("merge", "-o", "job.h5", "a", "b")
    assert_complete(8)
    write_file(Path("model.py").read_text().replace("False", "True"), "model.py")
    for output_path in "ab":
        run_lexsweep("run", "job.yaml", "-o", output_path, "--overwrite", exit_code=1)
    assert (
        "disagree about seconds"
        in run_lexsweep("merge", "-o", "new.h5", "a", "b", exit_code=2).stderr
    )


@pytest.mark.skipif(not has_r_package("jsonlite"), reason="needs R with jsonlite")
def test_edit_to_sourced_r_script_is_detected():
    write_file("rate <- 1", "rules.R")
    write_file(
        """source("rules.R")
cat('{"name": "r", "measures": "y", "parameters": [{"name": "p", "default": 1.5}]}\\n')
input <- file("stdin", "r")
while (length(line <- readLines(input, 1)) > 0) {
  run <- jsonlite::fromJSON(line)
  response <- list(id = run$id, measures = list(y = rate * run$parameters$p))
  cat(jsonlite::toJSON(response, auto_unbox = TRUE), "\\n")
}""",
        "model.R",
    )
    run_lexsweep("run", write_file("model: {command: [Rscript, model.R]}\nsweep: {p: [2, .inf]}"))
    assert read_arrays()["y"].tolist() == [[2, float("inf")]]
    write_file("rate <- 2", "rules.R")
    assert "'rules.R' has changed" in run_lexsweep("run", "job.yaml", exit_code=2).stderr


C_MODEL_SOURCE = r"""
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int rule(void);
int main() {
  char line[999];
  long id, seed;
  setbuf(stdout, 0);
  puts("{\"name\":\"sim\",\"measures\":[\"y\"]}");
  while (fgets(line, 999, stdin) && sscanf(line, "{\"id\":%ld,\"seed\":%ld", &id, &seed)) {
    if (seed == 1) return system("cp edited/* .") + 1;
    printf("{\"id\":%ld,\"measures\":{\"y\":%d}}\n", id, rule() + K);
  }
}
"""


def compile_c(text, *options):
    subprocess.run(["cc", "-x", "c", "-", *options], input=text, text=True, check=True)


def test_compiled_command_and_library_are_snapshotted_and_fingerprinted():
    os.mkdir("edited")
    for directory, constant in [(".", 1), ("edited", 100)]:
        compile_c(
            f"int rule(void) {{ return {constant}; }}", "-shared", "-o", f"{directory}/librule.so"
        )
        compile_c(
            C_MODEL_SOURCE,
            f"-DK={constant}",
            "-o",
            f"{directory}/sim",
            "-L.",
            "-lrule",
            f"-Wl,--enable-new-dtags,-rpath,{os.getcwd()}",
        )
    write_file("model: {command: [./sim]}\nseeds: 3")
    Path("edited/sim").rename("new")
    run_lexsweep("run", "job.yaml", "--threads", 1, exit_code=1)
    assert read_arrays()["y"][1:].tolist() == [2, 2]
    shutil.copy("new", "sim")
    assert (
        "'./sim', 'librule.so' have changed" in run_lexsweep("run", "job.yaml", exit_code=2).stderr
    )
    assert b"\x7fELF" not in Path("job.h5").read_bytes()


def test_cpp_model_library_is_snapshotted_and_fingerprinted(monkeypatch):
    compile_c("int rule = 1;", "-shared", "-o", "librule.so")
    monkeypatch.setenv("LD_LIBRARY_PATH", os.getcwd())
    monkeypatch.setenv("LD_PRELOAD", "librule.so")
    process = start_lexsweep("run", write_file("model: probe\nsweep: {seconds: [0, 9000]}"))
    wait_until(lambda: count_runs(DONE) > 0)
    library_paths = [
        line.split()[-1] for line in open(f"/proc/{process.pid}/maps") if "librule" in line
    ]
    assert library_paths
    assert not library_paths[0].startswith(os.getcwd())
    process.terminate()
    process.wait()
    wait_until(lambda: not Path(library_paths[0]).exists())
    compile_c("int rule = 2;", "-shared", "-o", "new.so")
    os.rename("new.so", "librule.so")
    assert "'librule.so' has changed" in run_lexsweep("run", "job.yaml", exit_code=2).stderr


@pytest.fixture
def run_rebuilt_executable():
    """Returns a function that runs a functionally identical executable with a different digest."""
    Path("rebuilt").write_bytes(PROGRAM.read_bytes() + b"\0")
    Path("rebuilt").chmod(0o755)

    def run_job(*options, **environment):
        return subprocess.run(
            ["./rebuilt", "run", "job.yaml", *options],
            capture_output=True,
            text=True,
            env={**os.environ, **environment},
        )

    return run_job


def test_rebuilt_cpp_model_resumes_only_with_keep_and_matching_values(run_rebuilt_executable):
    run_lexsweep("run", write_file("model: probe\nseeds: 2\nsweep: {x: [0, 1, 2]}"))
    original_bytes = Path("job.h5").read_bytes()
    process = run_rebuilt_executable()
    assert process.returncode == 2
    assert "program' has changed" in process.stderr
    process = run_rebuilt_executable("--keep", LEXSWEEP_TEST_EDITED="1")
    assert process.returncode == 2
    assert "x=2, it now returns a different noise" in process.stderr
    assert Path("job.h5").read_bytes() == original_bytes
    assert_complete(6)
    assert run_rebuilt_executable("--keep").returncode == 0
    assert run_rebuilt_executable("--seeds", "3").returncode == 0
    assert_complete(9)


def test_built_in_model_resumes_after_rebuild(run_rebuilt_executable):
    run_lexsweep("run", write_file("model: language_game\nparameters: {games: 10}"))
    assert run_rebuilt_executable("--seeds", "2").returncode == 0
    assert_complete(2)


def test_interrupted_spot_check_is_repeated_on_resume(monkeypatch):
    run_lexsweep("run", write_file("model: probe\nparameters: {x: 2, seconds: 2}"))
    monkeypatch.setenv("LEXSWEEP_TEST_EDITED", "1")
    process = start_lexsweep("run", "job.yaml", "--seeds", 2)
    wait_until(Path("job.h5.lock").exists)
    process.send_signal(signal.SIGTERM)
    assert process.wait(60) == 75
    run_lexsweep("run", "job.yaml", "--seeds", 2, exit_code=2)
    assert count_runs(DONE) == 1
