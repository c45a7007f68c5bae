"""Draws one run's lexicon: python3 -m lexsweep.language FILE --seed 1 --at AXIS=VALUE"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .errors import ResultsError, run_with_exit_status
from .model_figures.language import draw_names_figure, draw_words_figure, read_naming_table
from .plotting import layout
from .results import open_results

MAX_GENERATIONS = 40


def _write_figures(
    file: Path, seed: int, conditions: Sequence[str], generation: int | None, output_directory: Path
) -> None:
    labels = dict(condition.partition("=")[::2] for condition in conditions)
    if "seed" in map(str.lower, labels):
        raise ResultsError("--at cannot select the seed; use --seed")
    with open_results(file) as results:
        subset = results.at(seed=seed, **labels)
        if varying_axes := [axis for axis in subset.axes if subset.get_size(axis) > 1]:
            raise ResultsError(f"choose one run: add --at {varying_axes[0]}=VALUE")
        if "last_generation" not in subset.dataset:
            raise ResultsError(f"{file}: not results of the language game")
        last_generation = generation or int(subset.dataset["last_generation"].max())
    steps = np.linspace(last_generation, 1, MAX_GENERATIONS).round().astype(int)
    names = read_naming_table(file, seed, conditions, sorted(set(steps)))
    title = ", ".join([f"Seed {seed}", *conditions])
    for name, figure in (
        (
            "names",
            draw_names_figure(
                names[names.generation == last_generation],
                f"{title}, generation {last_generation}.",
            ),
        ),
        ("words", draw_words_figure(names, f"{title}.")),
    ):
        layout.save_and_print_path(figure, output_directory / f"{file.stem}-{name}.png")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python3 -m lexsweep.language",
        description="Draws one run's names, and its words' history.",
    )
    parser.add_argument("file", metavar="FILE", type=Path, help="results of the language game")
    parser.add_argument("--seed", metavar="S", type=int, default=1)
    parser.add_argument(
        "--at", metavar="AXIS=VALUE", action="append", default=[], help="the point; may be repeated"
    )
    parser.add_argument("--generation", metavar="N", type=int, help="by default the last")
    parser.add_argument("-o", "--output", metavar="DIRECTORY", type=Path, default=Path("."))
    options = parser.parse_args(arguments)
    return run_with_exit_status(
        "lexsweep.language",
        lambda: _write_figures(
            options.file, options.seed, options.at, options.generation, options.output
        ),
    )


if __name__ == "__main__":
    sys.exit(main())
