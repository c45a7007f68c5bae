"""Figures of the lexicon that one run of the language game develops."""

import io
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import hsv_to_rgb
from matplotlib.figure import Figure

from ..plotting import layout
from ..program import PathLike, read_program_output

MAX_KINDS, MAX_AGENTS, MAX_WORDS = 120, 60, 150


def read_naming_table(
    file: PathLike, seed: int = 1, at: Sequence[str] = (), generations: Sequence[int] = ()
) -> Any:
    """Returns each agent's word for each object kind, in the run selected by `seed` and `at`."""
    steps = [f"generation={','.join(map(str, generations))}"] if generations else []
    csv_text, _ = read_program_output(
        "replay",
        "--show=names",
        f"--seed={seed}",
        *(f"--at={condition}" for condition in [*at, *steps]),
        "--",
        str(file),
    )
    return pd.read_csv(
        io.StringIO(csv_text), keep_default_na=False, dtype={"object": str, "word": str}
    )


def _hash_word_to_colour(word: str) -> Any:
    """Returns a deterministic RGB colour for `word`, or white for the empty word."""
    hue, saturation, value = (zlib.crc32(word.encode()) >> shift & 1023 for shift in (0, 10, 20))
    return (
        hsv_to_rgb([hue / 1023, 0.35 + saturation / 1700, 0.55 + value / 2300])
        if word
        else np.ones(3)
    )


def draw_names(panel: layout.Axes, names: Any) -> None:
    """Draws a row per agent, ordered so that agents with similar lexicons are adjacent."""
    kinds = names.assign(kind=names.groupby("agent").cumcount())
    words = kinds.pivot(index="agent", columns="kind", values="word").values
    words = words[:MAX_AGENTS, :MAX_KINDS]
    agreement = (words[:, np.newaxis] == words).mean(axis=2)
    order, remaining = [0], list(range(1, len(words)))
    while remaining:
        order.append(remaining.pop(int(agreement[order[-1], remaining].argmax())))
    panel.imshow(
        [[_hash_word_to_colour(word) for word in words[row]] for row in order],
        aspect="auto",
        interpolation="nearest",
    )
    layout.label_ticks(panel.yaxis, [str(row) for row in order])
    labels = [layout.escape_label(label) for label in names["object"][: words.shape[1]]]
    stride = len(labels) // 40 + 1
    panel.set_xticks(range(0, len(labels), stride), labels[::stride], rotation=90, fontsize=6)
    panel.set_ylabel("agent")


def draw_names_figure(names: Any, title: str = "") -> Figure:
    figure, ((panel,),) = layout.create_figure(1, 1, inches=(8, 3.6))
    draw_names(panel, names)
    is_truncated = (
        names.agent.nunique() > MAX_AGENTS or len(names) > MAX_KINDS * names.agent.nunique()
    )
    layout.add_heading(
        figure,
        f"What each agent calls each kind of object. {title}",
        "Each word has a colour. Whole stripes are a shared language, broken stripes "
        "are dialects, and a single colour is a collapse."
        + f" It shows up to {MAX_AGENTS} agents and {MAX_KINDS} kinds." * is_truncated,
    )
    return figure


def draw_words_figure(names: Any, title: str = "") -> Figure:
    """Draws each word's relative frequency by generation. `names` must span several generations."""
    proportions = pd.crosstab(names.generation, names.word, normalize="index").drop(
        columns="", errors="ignore"
    )
    proportions = proportions[proportions.max().nlargest(MAX_WORDS).index]
    proportions = proportions[proportions.idxmax().sort_values(kind="stable").index]
    figure, ((panel,),) = layout.create_figure(1, 1, inches=(8, 3.6))
    if not proportions.empty:
        panel.stackplot(
            proportions.index,
            proportions.values.T,
            colors=list(map(_hash_word_to_colour, proportions)),
        )
    band_centres = proportions.cumsum(axis=1) - proportions / 2
    for word in proportions.max().nlargest(8).loc[lambda peaks: peaks > 0.04].index:
        peak = proportions[word].idxmax()
        panel.text(
            peak,
            band_centres[word][peak],
            word,
            va="center",
            fontsize="small",
            ha="right" if peak > np.mean(proportions.index) else "left",
        )
    panel.set(ylim=(0, 1))
    panel.margins(x=0)
    layout.label_panel(panel, x="generation", y="share of all names")
    layout.add_heading(
        figure,
        f"The rise and fall of words. {title}",
        f"A band for each of the "
        f"{proportions.shape[1]} commonest words. White is other words, and silence.",
    )
    return figure
