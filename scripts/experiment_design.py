#!/usr/bin/env python3
"""Writes training.csv and tests.csv for cross-situational experiments.

A design such as 3x4 has 3 words and 4 objects in each trial. The referent of each word is in
the scene, unless there are more words than objects. Every word is tested on all objects.
"""

import argparse
import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np


def parse_design(text: str) -> tuple[int, int]:
    if match := re.fullmatch(r"([1-9]\d*)x([1-9]\d*)", text):
        return int(match[1]), int(match[2])
    raise argparse.ArgumentTypeError(f"'{text}' is not a design such as 3x4")


def generate_trials(
    word_count: int, object_count: int, pair_count: int, repeat_count: int, rng: np.random.Generator
) -> Iterator[tuple[list[int], list[int]]]:
    """Yields word and object indices per trial, preferring pairs with low exposure counts."""
    named_count, exposure_counts = min(word_count, object_count), np.zeros(pair_count)
    while exposure_counts.min() < repeat_count:
        order = np.argsort(exposure_counts + rng.random(pair_count))
        exposure_counts[order[:named_count]] += 1
        pair_indices = [*order[:named_count], *rng.permutation(order[named_count:])]
        yield list(rng.permutation(pair_indices[:word_count])), list(
            rng.permutation(pair_indices[:object_count])
        )


def write_csv(path: Path, header: str, rows: Sequence[Sequence[Any]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(), *rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("designs", type=parse_design, nargs="+", metavar="WORDSxOBJECTS")
    parser.add_argument("--pairs", type=int, default=18, help="number of word-object pairs (18)")
    parser.add_argument("--repeats", type=int, default=6, help="exposures per pair (6)")
    parser.add_argument("--folds", type=int, default=3, help="number of cross-validation folds (3)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--learner",
        nargs="+",
        metavar=("NAME", "PARAMETER=VALUE"),
        help="fill in the accuracies of participants simulated by this learner",
    )
    parser.add_argument(
        "--subjects", type=int, default=40, help="number of simulated participants (40)"
    )
    options = parser.parse_args()
    if min(options.repeats, options.folds, options.subjects) < 1:
        parser.error("--repeats, --folds and --subjects must be at least 1")
    if max(map(max, options.designs)) > options.pairs:
        parser.error("a trial cannot have more words or objects than there are --pairs")
    training, tests = options.directory / "training.csv", options.directory / "tests.csv"
    if training.exists() or tests.exists():
        parser.error(f"{options.directory} already has these tables; choose another directory")

    rng = np.random.default_rng(options.seed)
    trial_rows: list[list[Any]] = []
    items: list[list[Any]] = []
    for design_index, (word_count, object_count) in enumerate(dict.fromkeys(options.designs)):
        name = f"{word_count}x{object_count}"
        for utterance, scene in generate_trials(
            word_count, object_count, options.pairs, options.repeats, rng
        ):
            trial_rows.append(
                [
                    name,
                    " ".join(f"w{index + 1}" for index in utterance),
                    " ".join(f"o{index + 1}" for index in scene),
                ]
            )
        items += [
            [name, f"w{index}", f"o{index}", design_index % options.folds + 1]
            for index in range(1, options.pairs + 1)
        ]
    options.directory.mkdir(parents=True, exist_ok=True)
    write_csv(training, "condition utterance scene", trial_rows)
    write_csv(tests, "condition word target fold", items)
    if options.learner:
        import lexsweep

        learner, *settings = options.learner
        probabilities = lexsweep.evaluate(
            "word_experiments",
            training=training,
            tests=tests,
            learner=learner,
            parameters=dict(setting.partition("=")[::2] for setting in settings),
        )["prediction"][0]
        correct_counts = rng.binomial(options.subjects, probabilities)
        write_csv(
            tests,
            "condition word target fold accuracy subjects source",
            [
                [*item, count / options.subjects, options.subjects, "simulated"]
                for item, count in zip(items, correct_counts)
            ],
        )


if __name__ == "__main__":
    main()
