"""Draws the two papers' figures: python3 -m lexsweep.figures -o DIRECTORY FILE..."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from .errors import run_with_exit_status
from .model_figures.papers import generate_paper_figures
from .plotting import layout
from .results import open_results


def _write_figures(files: Sequence[Path], output_directory: Path) -> None:
    for file in files:
        with open_results(file) as results:
            for suffix, figure in generate_paper_figures(results):
                layout.save_and_print_path(figure, output_directory / f"{file.stem}{suffix}.png")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python3 -m lexsweep.figures",
        description="Draws the papers' figures; prints their paths.",
    )
    parser.add_argument(
        "files",
        metavar="FILE",
        type=Path,
        nargs="+",
        help="results of jobs/attention.yaml, feedback.yaml or noise.yaml",
    )
    parser.add_argument("-o", "--output", metavar="DIRECTORY", type=Path, default=Path("."))
    options = parser.parse_args(arguments)
    return run_with_exit_status(
        "lexsweep.figures", lambda: _write_figures(options.files, options.output)
    )


if __name__ == "__main__":
    sys.exit(main())
