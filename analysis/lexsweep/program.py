"""Locates and invokes the lexsweep executable."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from .errors import JobError, ResultsError, RunError

PathLike = str | os.PathLike[str]
PACKAGES_DIRECTORY = Path(__file__).resolve().parent.parent
RANK_VARIABLES = re.compile(
    r"OMPI_(?!ALLOW_|MCA_)|OMPI_MCA_(ess|orte|pmix)|PMIX?_(?!MCA_)"
    r"|SLURM_(STEP|PROCID|TASK_PID|PMIX)"
)
NOT_INSTALLED_MESSAGE = """\
the lexsweep program is not installed; pip installs only this Python package. \
Install the .deb, or build it from lexsweep's source:
    cmake -S . -B build && cmake --build build && cmake --install build --prefix ~/.local
docs/installing.md has the details. If you have it already, put it on the PATH, or name it in \
LEXSWEEP_PROGRAM."""


def find_program(program: PathLike | None = None) -> str:
    """Returns the absolute path of `program`, of LEXSWEEP_PROGRAM, or of the default executable."""
    if os.environ.get("LEXSWEEP_SERVING"):
        raise RunError(
            "a worker that imported the model's file has started a nested study. "
            'Put that call under if __name__ == "__main__"'
        )
    if program := program or os.environ.get("LEXSWEEP_PROGRAM"):
        path = shutil.which(program) or shutil.which(os.path.abspath(program))
        if not path:
            raise JobError(f"there is no program '{program}'", "program")
        return os.path.abspath(path)
    # Prefer the executable that was installed or built with this package.
    build_directory = os.environ.get("LEXSWEEP_BUILD", PACKAGES_DIRECTORY.parent / "build")
    for candidate in (
        PACKAGES_DIRECTORY / "../../../bin/lexsweep",
        Path(build_directory, "lexsweep"),
        "lexsweep",
    ):
        if path := shutil.which(str(candidate)):
            return os.path.abspath(path)
    raise RunError(NOT_INSTALLED_MESSAGE)


def read_program_output(*arguments: str) -> tuple[str, list[str]]:
    """Returns the program's stdout and its lines of stderr. Raises ResultsError if it fails."""
    process = subprocess.run(
        [find_program(), *arguments],
        capture_output=True,
        encoding="utf-8",
        stdin=subprocess.DEVNULL,
    )
    if process.returncode != 0:
        raise ResultsError(process.stderr.strip().removeprefix("lexsweep: "))
    return process.stdout, process.stderr.splitlines()


def build_environment() -> dict[str, str]:
    """Returns an environment in which Python models use this interpreter and this package."""
    # Drop the launcher's variables, which would make the program initialise MPI as this rank.
    is_rank = any(
        name in os.environ
        for name in ("OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_STEP_ID")
    )
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not (is_rank and RANK_VARIABLES.match(name))
    }
    return {
        **inherited,
        "LEXSWEEP_PYTHON": sys.executable,
        "LEXSWEEP_PACKAGES": str(PACKAGES_DIRECTORY),
    }
