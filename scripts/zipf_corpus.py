#!/usr/bin/env python3
"""Write a synthetic word-learning corpus, NAME.csv, and its gold lexicon, NAME-gold.txt.

Objects and function words follow Zipf's law. Objects can persist between scenes, some have two
names, and the speaker occasionally names an object that is not in the scene.
"""

import argparse
import bisect
import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

PERSISTENCE_PROBABILITY = 0.5  # Per object and scene.
ABSENT_PROBABILITY = 0.05  # Probability of sampling the referent from all objects.
SYNONYM_PROBABILITY = 0.3  # Applies to every fifth object.
NAMES_PER_UTTERANCE = (0, 1, 1, 1, 2)


class ZipfSampler:
    """Samples ranks from 0, with probability proportional to 1 / (rank + 1)."""

    def __init__(self, size: int) -> None:
        self.cumulative_weights = list(
            itertools.accumulate(1 / rank for rank in range(1, size + 1))
        )

    def sample_rank(self, rng: random.Random) -> int:
        return bisect.bisect(self.cumulative_weights, rng.random() * self.cumulative_weights[-1])


@dataclass
class Speaker:
    """Uses only Random.random, whose sequence is the same in every version of Python."""

    rng: random.Random
    objects: ZipfSampler
    function_words: ZipfSampler
    max_scene_size: int
    max_function_words: int
    gold: set[tuple[str, int]] = field(default_factory=set)

    def sample_index(self, count: int) -> int:
        return int(self.rng.random() * count)

    def sample_scene(self, previous_scene: list[int]) -> list[int]:
        size = 1 + self.sample_index(self.max_scene_size)
        scene = [
            object_index
            for object_index in previous_scene
            if self.rng.random() < PERSISTENCE_PROBABILITY
        ][:size]
        while len(scene) < size:
            if (object_index := self.objects.sample_rank(self.rng)) not in scene:
                scene.append(object_index)
        return scene

    def sample_name(self, scene: list[int]) -> str:
        is_absent = self.rng.random() < ABSENT_PROBABILITY
        object_index = (
            self.objects.sample_rank(self.rng)
            if is_absent
            else scene[self.sample_index(len(scene))]
        )
        is_synonym = object_index % 5 == 4 and self.rng.random() < SYNONYM_PROBABILITY
        word = f"{'alias' if is_synonym else 'name'}{object_index}"
        if not is_absent:
            self.gold.add((word, object_index))
        return word

    def sample_utterance(self, scene: list[int]) -> list[str]:
        function_word_count = 1 + self.sample_index(self.max_function_words)
        words = [
            f"word{self.function_words.sample_rank(self.rng)}" for _ in range(function_word_count)
        ]
        for _ in range(NAMES_PER_UTTERANCE[self.sample_index(len(NAMES_PER_UTTERANCE))]):
            words.insert(self.sample_index(len(words) + 1), self.sample_name(scene))
        return words

    def generate_rows(self, situation_count: int) -> Iterator[str]:
        scene: list[int] = []
        yield "utterance,scene\n"
        for _ in range(situation_count):
            scene = self.sample_scene(scene)
            scene_text = " ".join(f"thing{object_index}" for object_index in scene)
            yield f"{' '.join(self.sample_utterance(scene))},{scene_text}\n"


def parse_positive_integer(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add_argument = parser.add_argument
    add_argument("name", type=Path, help="output path, without an extension")
    add_argument("--objects", type=parse_positive_integer, default=100, help="default: 100")
    add_argument(
        "--situations", type=parse_positive_integer, help="default: 20 per object, and at least 200"
    )
    add_argument(
        "--function-words",
        type=parse_positive_integer,
        help="default: 2 per object, and at least 20",
    )
    add_argument(
        "--scene",
        type=parse_positive_integer,
        default=5,
        help="maximum objects per scene; default: 5",
    )
    add_argument(
        "--fillers",
        type=parse_positive_integer,
        default=5,
        help="maximum function words per utterance; default: 5",
    )
    add_argument("--seed", type=int, default=1, help="default: 1")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    speaker = Speaker(
        rng=random.Random(options.seed),
        objects=ZipfSampler(options.objects),
        function_words=ZipfSampler(options.function_words or max(20, 2 * options.objects)),
        max_scene_size=min(options.scene, options.objects),
        max_function_words=options.fillers,
    )
    rows = speaker.generate_rows(options.situations or max(200, 20 * options.objects))
    try:
        options.name.parent.mkdir(parents=True, exist_ok=True)
        Path(f"{options.name}.csv").write_text("".join(rows))
        gold = (f"{word} thing{object_index}\n" for word, object_index in sorted(speaker.gold))
        Path(f"{options.name}-gold.txt").write_text("".join(gold))
    except OSError as error:
        raise SystemExit(f"cannot write '{error.filename}': {error.strerror}") from error


if __name__ == "__main__":
    main()
