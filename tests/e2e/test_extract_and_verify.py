"""extract and verify: a results file is sufficient to reproduce and extend its study."""

import gzip
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import pytest

from harness import (
    DONE,
    ROOT,
    assert_identical,
    count_runs,
    has_r_package,
    read_arrays,
    read_csv_rows,
    run_lexsweep,
    write_file,
)

GAME_JOB = "model: language_game\nparameters: {games: 50, generations: 2}\n"


pytestmark = pytest.mark.usefixtures("executable_environment")


def write_files(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        write_file(text.replace("$HERE", os.getcwd()), name)


def extract_and_delete_sources():
    """Extracts author/job.h5 into reader/, deletes author/, and changes directory to reader/."""
    shutil.move("author/job.h5", "job.h5")
    shutil.rmtree("author")
    run_lexsweep("extract", "job.h5", "-o", "reader")
    assert sorted(os.listdir()) == ["job.h5", "reader"]
    shutil.move("job.h5", "reader")
    os.chdir("reader")


def assert_reproducible_and_extensible():
    original_bytes = Path("job.h5").read_bytes()
    assert "none differs" in run_lexsweep("verify", "job.yaml", "--all").stdout
    assert Path("job.h5").read_bytes() == original_bytes
    run_lexsweep("run", "job.yaml", "-o", "again.h5")
    assert_identical("job.h5", "again.h5")
    assert read_csv_rows("export", "job.h5") == read_csv_rows("export", "again.h5")
    old_count = count_runs(DONE)
    stderr = run_lexsweep("run", "job.yaml", "--seeds", 5).stderr
    assert count_runs(DONE) > old_count
    assert f"({count_runs(DONE) - old_count} computed" in stderr


STUDIES = {
    "built-in": {
        "author/jobs/job.yaml": "model: word_learning\nseeds: 2\nparameters: {learner: pursuit}\n"
        "sweep:\n  corpus: [../data/a.csv, $HERE/author/b.csv, job.yaml.csv]\n"
        "  design: {points: ../points.csv}\nderived: {big: 'lexicon_size > 1 ? 1 : 0'}",
        "author/data/a.csv": "utterance,scene\na b,A B\na,A\n",
        "author/b.csv": "utterance,scene\nc d,C D\n",
        "author/jobs/job.yaml.csv": "utterance,scene\ne,E\n",
        "author/points.csv": "speech_noise\n0\n0.5\n",
    },
    "python": {
        "author/jobs/job.yaml": "model: {python: ../src/m.py, files: [offset.txt]}\nseeds: 3",
        "author/data.txt": "1",
        "author/jobs/offset.txt": "7",
        "author/src/rules/__init__.py": "RATE = 2",
        "author/src/m.py": "import lexsweep, pathlib, rules\n@lexsweep.model\n"
        "def m(rng, data=pathlib.Path(__file__).parent.parent / 'data.txt'):\n"
        "    return {'y': rng.random() * rules.RATE + int(open('offset.txt').read())}",
    },
    "r": {
        "author/jobs/job.yaml": "model: {command: Rscript $HERE/author/jobs/m.R}\nseeds: 3",
        "author/lib/rules.R": "rate <- 2",
        "author/jobs/m.R": 'source(Sys.getenv("LEXSWEEP_R"))\nsource("../lib/rules.R")\n'
        "m <- function() list(y = rate * runif(1))\nlexsweep_model(m)",
    },
}


@pytest.mark.parametrize("kind", STUDIES)
def test_extracted_study_verifies_and_extends(kind):
    if kind == "r" and not has_r_package("jsonlite"):
        pytest.skip("needs R and jsonlite")
    write_files(STUDIES[kind])
    run_lexsweep("run", "author/jobs/job.yaml", "-o", "author/job.h5")
    extract_and_delete_sources()
    assert {"built-in": "lexsweep 0.", "python": "numpy ", "r": "jsonlite "}[kind] in Path(
        "versions.txt"
    ).read_text()
    assert_reproducible_and_extensible()


def test_extracted_in_memory_function_verifies_and_extends():
    write_files(
        {
            "author/rules.py": "def strict(): return 2",
            "author/late.py": "L = 3",
            "author/go.py": "import lexsweep, rules, numpy as np\nDATA = np.arange(3)\n"
            "def m(rng, rule='strict'):\n    import late\n"
            "    return {'y': rng.random() + DATA.sum() * getattr(rules, rule)() + late.L}\n"
            "lexsweep.run(m, 'job.h5', seeds=3)\nSECRET = 'not a part of the model'",
        }
    )
    subprocess.run([sys.executable, "go.py"], cwd="author", check=True)
    extract_and_delete_sources()
    assert "getattr(rules, rule)" in Path("model-source.txt").read_text()
    assert not any(b"SECRET" in path.read_bytes() for path in Path().iterdir())
    assert_reproducible_and_extensible()


def test_extraction_reproduces_runs_of_all_stored_jobs():
    write_files(
        {
            "author/a.yaml": GAME_JOB + "seeds: 4\nsweep: {p_fbk: [0, 1], eta: [0.5, 0.9]}",
            "author/b.yaml": GAME_JOB + "seeds: 9 # second\nsweep: {p_fbk: [0.25], eta: [0.1]}",
        }
    )
    run_lexsweep("run", "author/a.yaml", "-o", "author/job.h5")
    run_lexsweep("run", "author/b.yaml", "-o", "author/job.h5", "--seeds", 2, "--set", "eta=0.5")
    run_lexsweep("report", "author/job.h5", "-o", "author/job.html")
    for text in ("p_fbk: [0, 1]", "# second"):
        assert text in Path("author/job.html").read_text()
    extract_and_delete_sources()
    assert count_runs(DONE) == 18
    assert "earlier_jobs" in run_lexsweep("submit", "job.yaml", exit_code=2).stderr
    assert_reproducible_and_extensible()


def test_superset_job_is_extracted_verbatim_without_earlier_jobs():
    run_lexsweep("run", write_file(GAME_JOB + "seeds: 2"))
    run_lexsweep("run", write_file(GAME_JOB + "seeds: 3  # more"))
    run_lexsweep("extract", "job.h5", "-o", "out")
    assert sorted(os.listdir("out")) == ["job.yaml", "versions.txt"]
    assert Path("out/job.yaml").read_text() == Path("job.yaml").read_text()
    with h5py.File("job.h5") as file:
        earlier_jobs = json.loads(file.attrs["earlier_jobs"])
    assert [job["text"] for job in earlier_jobs] == [GAME_JOB + "seeds: 2"]
    assert "new or empty" in run_lexsweep("extract", "job.h5", "-o", "out", exit_code=2).stderr


@pytest.mark.parametrize("name", ["../../../../out.py", "/tmp/../../out.py", "a/../../job.yaml"])
def test_extract_prevents_path_traversal(name):
    placeholder = "m" * (len(name) - 3) + ".py"
    write_file(
        "import lexsweep, pathlib\npathlib.Path('started').touch()\n"
        "m = lexsweep.model(lambda rng: {'y': 1})",
        placeholder,
    )
    run_lexsweep("run", write_file(f"model: {{python: {placeholder}}}"))
    Path("a/b/c/d").mkdir(parents=True)
    Path("a/b/c/d/job.h5").write_bytes(
        Path("job.h5")
        .read_bytes()
        .replace(f'"name":"{placeholder}"'.encode(), f'"name":"{name}"'.encode())
    )
    existing_paths = set(Path().rglob("*"))
    run_lexsweep("extract", "job.h5", "-o", "out", cwd="a/b/c/d")
    created_paths = set(Path().rglob("*")) - existing_paths
    assert all(path.is_relative_to("a/b/c/d/out") for path in created_paths)
    assert "started" not in {path.name for path in created_paths}
    assert "model:" in Path("a/b/c/d/out/job.yaml").read_text()


@pytest.mark.parametrize("rank_count", [0, 3])
def test_verify_detects_modified_values(rank_count):
    run_lexsweep(
        "run", write_file("model: probe\nseeds: 500\nsweep: {x: [1, 2]}\nderived: {d: 2 * value}")
    )
    assert (
        "of its 1000 finished runs"
        in run_lexsweep("verify", "job.yaml", rank_count=rank_count).stdout
    )
    with h5py.File("job.h5", "r+") as file:
        file["noise"][16, 1] = file["d"][40, 0] = 0.5
    os.chmod("job.h5", 0o444)
    stdout = run_lexsweep("verify", "job.yaml", "--all", exit_code=1, rank_count=rank_count).stdout
    assert "repeated 1000 of its 1000 finished runs; 2 differ" in stdout
    assert "seed=17 x=2: 'noise'" in stdout
    assert "seed=41 x=1: 'd'" in stdout
    os.chmod("job.h5", 0o644)
    with h5py.File("job.h5", "r+") as file:
        file["noise"][...] = 0
    original_bytes = Path("job.h5").read_bytes()
    assert (
        "'noise'" in run_lexsweep("verify", "job.yaml", exit_code=1, rank_count=rank_count).stdout
    )
    assert Path("job.h5").read_bytes() == original_bytes


def test_verify_rejects_mismatched_job_or_missing_file():
    run_lexsweep("run", write_file(GAME_JOB))
    stderr = run_lexsweep("verify", "job.yaml", "--set", "games=60", exit_code=2).stderr
    assert "games is 50 in the file, but 60 in the job" in stderr
    assert (
        "cannot read" in run_lexsweep("verify", "job.yaml", "-o", "absent.h5", exit_code=2).stderr
    )


@pytest.mark.parametrize("name", ["solved", "threshold", "precision"])
def test_verify_accepts_adaptive_study_from_earlier_release(name):
    Path("job.h5").write_bytes(
        gzip.decompress((ROOT / f"tests/data/format-2/{name}.h5.gz").read_bytes())
    )
    run_lexsweep("extract", "job.h5", "-o", "out")
    write_file(Path("out/job.yaml").read_text().replace("1,500", "1500"), "out/job.yaml")
    done_count = int((read_arrays()["status"] == DONE).sum())
    assert (
        f"repeated {done_count} of its {done_count}"
        in run_lexsweep("verify", "out/job.yaml", "--all").stdout
    )
