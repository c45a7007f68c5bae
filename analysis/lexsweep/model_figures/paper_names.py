"""Axis names and display titles common to the jobs of the two papers' experiments."""

from ..io.labels import format_row_labels
from ..io.results_view import ResultsView

NOISE_AXES = ("object_noise", "speech_noise")
TITLES = {
    "printed": "printed: the paper's equations",
    "simulator": "simulator: the authors' rules",
    "calibrated": "calibrated (a fit)",
    "appearance": "appearance: no location",
    "incremental": "incremental (a reconstruction)",
    "object_given_word": "P(object | word)",
    "word_given_object": "P(word | object)",
}


def split_by_title(results: ResultsView, axis: str) -> dict[str, ResultsView]:
    """Returns the subset for each row of `axis`, keyed by its display title."""
    return {
        TITLES.get(label, label): results.select_rows({axis: row})
        for row, label in enumerate(format_row_labels(results, axis))
    }
