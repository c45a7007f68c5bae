#!/usr/bin/env python3
"""Writes the family of tabletop corpora on which the slides' claims are tested.

Each has 33 situations, as in the paper, and starts with the three that were published. In the
others, one to three objects are in view, and one or two of them are named. The members differ in
how many objects there are, and in the proportion of function words.
"""

import argparse
import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

OBJECT_COUNTS, FUNCTION_PERCENTS = (3, 6, 9, 12), (30, 50, 70)
SITUATION_COUNT = 33
OBJECTS = "bowl cup knife spoon fork plate box ball book pen key jar".split()
# By descending frequency.
FUNCTION_WORDS = "look the a is next to this here in take and see".split()
PUBLISHED = [
    ("bowl next to cup", "bowl cup knife"),
    ("bowl next to cup", "bowl cup"),
    ("look bowl", "bowl knife"),
]


def generate_situations(object_count: int, function_percent: int) -> Iterator[tuple[str, str]]:
    # NumPy guarantees that RandomState's stream is stable across versions.
    rng = np.random.RandomState(100 * object_count + function_percent)
    zipf_weights = 1 / np.arange(1, len(FUNCTION_WORDS) + 1)
    topics = itertools.chain.from_iterable(
        rng.permutation(OBJECTS[:object_count]) for _ in range(99)
    )
    for topic in itertools.islice(topics, SITUATION_COUNT - len(PUBLISHED)):
        distractors = rng.permutation([name for name in OBJECTS[:object_count] if name != topic])
        scene = [topic, *distractors[: rng.choice(3, p=[0.15, 0.65, 0.2])]]
        named_objects = scene[: 2 if rng.rand() < 0.4 else 1]
        function_word_count = int(
            len(named_objects) * function_percent / (100 - function_percent) + rng.rand()
        )
        words = [
            *named_objects,
            *rng.choice(
                FUNCTION_WORDS,
                function_word_count,
                replace=False,
                p=zipf_weights / zipf_weights.sum(),
            ),
        ]
        yield " ".join(rng.permutation(words)), " ".join(rng.permutation(scene))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    output_directory = parser.parse_args().directory
    output_directory.mkdir(parents=True, exist_ok=True)
    for object_count in OBJECT_COUNTS:
        (output_directory / f"{object_count}-gold.txt").write_text(
            "word object\n" + "".join(f"{name} {name.upper()}\n" for name in OBJECTS[:object_count])
        )
        for function_percent in FUNCTION_PERCENTS:
            rows = [
                f"{words},{scene.upper()},{source}\n"
                for source, source_situations in (
                    ("published", PUBLISHED),
                    ("generated", generate_situations(object_count, function_percent)),
                )
                for words, scene in source_situations
            ]
            (output_directory / f"{object_count}-{function_percent}.csv").write_text(
                "".join(["utterance,scene,source\n", *rows])
            )


if __name__ == "__main__":
    main()
