"""Ranks the learners of fits such as jobs/people.yaml: python3 -m lexsweep.people FILE..."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .errors import ResultsError, run_with_exit_status
from .model_figures.people import (
    Fit,
    draw_accuracy_figure,
    draw_ranking_figure,
    evaluate_fits,
    rank_fits,
)
from .plotting import layout
from .results import open_results


def _have_same_data(first: Fit, second: Fit) -> bool:
    return all(
        np.array_equal(first.measures[name], second.measures[name], equal_nan=True)
        for name in ("observed", "subjects", "fold")
    )


def _write_ranking(files: Sequence[Path], output_directory: Path, participant_count: int) -> None:
    fits: list[Fit] = []
    for file in files:
        with open_results(file) as results:
            fits += evaluate_fits(results, participant_count)
            title = f"Learners against {json.loads(results.dataset.attrs['parameters'])['tests']}"
        if not _have_same_data(fits[0], fits[-1]):
            raise ResultsError(f"{file}: its test items or folds differ from those of {files[0]}")
    table = rank_fits(fits)
    print(table.to_string(index=False, float_format="{:.3f}".format))
    for name, figure in (
        ("ranking", draw_ranking_figure(table, title)),
        ("accuracy", draw_accuracy_figure([fits[row] for row in table.index], title)),
    ):
        layout.save_and_print_path(figure, output_directory / f"{files[0].stem}-{name}.png")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python3 -m lexsweep.people", description="Prints a ranking of learners, and draws it."
    )
    parser.add_argument(
        "files",
        metavar="FILE",
        type=Path,
        nargs="+",
        help="results of cross-validated fits to the same data",
    )
    parser.add_argument("-o", "--output", metavar="DIRECTORY", type=Path, default=Path("."))
    parser.add_argument(
        "--participants",
        metavar="N",
        type=int,
        default=1000,
        help="simulated participants for scoring stochastic learners (1000)",
    )
    options = parser.parse_args(arguments)
    return run_with_exit_status(
        "lexsweep.people",
        lambda: _write_ranking(options.files, options.output, options.participants),
    )


if __name__ == "__main__":
    sys.exit(main())
