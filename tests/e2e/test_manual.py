"""Executes the code blocks of each manual page.

`console` blocks are run. `yaml NAME` blocks are saved as NAME and validated as jobs. `csv NAME`
blocks are saved as NAME. In results.md, the Python and R blocks are also run.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from harness import BUILD, DONE, PENDING, ROOT, count_runs, has_r_package, run_lexsweep, write_file

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CODE_BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```$", re.M | re.S)
PARAMETER_TABLE = re.compile(r"(<!-- models (\w+) -->\n).*?(<!-- end -->)", re.S)
RUNNABLE_PAGES = [
    page for page in PAGES if re.search(r"^```(console|yaml \S)", page.read_text(), re.M)
]


@pytest.mark.parametrize("page", RUNNABLE_PAGES, ids=lambda page: page.name)
def test_documented_commands_and_jobs_succeed(page, monkeypatch):
    monkeypatch.setenv("PATH", f"{BUILD}:{os.environ['PATH']}")
    for directory in ["jobs", "examples"]:
        Path(directory).symlink_to(ROOT / directory)
    interpreters = {"python": sys.executable, "r": has_r_package("ncdf4") and "Rscript"}
    for language, name, text in CODE_BLOCK.findall(page.read_text()):
        if language == "yaml" and name:
            run_lexsweep("plan", write_file(text, name))
        elif language == "csv" and name:
            write_file(text, name)
        elif language == "console":
            for line in re.findall(r"^\$ (.*)", text, re.M):
                subprocess.run(line, shell=True, check=True, stdin=subprocess.DEVNULL)
        elif page.name == "results.md" and interpreters.get(language):
            subprocess.run([interpreters[language], write_file(text, "recipe")], check=True)
    for results_path in Path().glob("*.h5"):
        assert count_runs(DONE, results_path) > 0, results_path
        assert count_runs(PENDING, results_path) == 0, results_path


def test_documented_python_examples_succeed():
    page = (ROOT / "docs" / "python.md").read_text()
    code = "\n".join(text for language, _, text in CODE_BLOCK.findall(page) if language == "python")
    subprocess.run(
        [sys.executable, write_file(code + "assert len(red) == 200", "page.py")], check=True
    )


@pytest.mark.parametrize("name", ["language-game.md", "word-learning.md", "word-experiments.md"])
def test_parameter_tables_match_model_declarations(name):
    page = ROOT / "docs" / name
    expected_text, table_count = PARAMETER_TABLE.subn(
        lambda match: match[1] + run_lexsweep("models", match[2], "--markdown").stdout + match[3],
        page.read_text(),
    )
    if os.environ.get("LEXSWEEP_UPDATE_MANUAL"):
        page.write_text(expected_text)
    assert table_count == 1
    assert page.read_text() == expected_text


def test_documented_cpp_snippets_compile():
    page = (ROOT / "docs" / "own-model.md").read_text()
    settings, methods = (
        text for language, _, text in CODE_BLOCK.findall(page) if language == "cpp"
    )
    write_file(
        f"#include <lexsweep/model.hpp>\n{settings}"
        f"struct UserModel : lexsweep::Model {{ {methods} }} user_model;",
        "user_model.cpp",
    )
    subprocess.run(
        ["c++", "-std=c++23", "-fsyntax-only", f"-I{ROOT}/include", "user_model.cpp"], check=True
    )


def test_links_resolve_to_files_and_headings():
    for page in PAGES:
        for name, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            if heading:
                titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
                assert heading in [
                    re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles
                ], f"{page.name}: {name}#{heading}"
