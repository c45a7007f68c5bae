"""Reads verdicts and survival curves, which the program computes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..errors import ResultsError
from .program_tables import generate_at_options, read_program_table
from .results_view import ResultsView

CLAIM_TEXT_COLUMNS = ("claim", "verdict", "worst_case", "stated", "formula", "for_all", "statement")
CLAIM_NUMBER_COLUMNS = (
    *("n", "effect", "ci_low", "ci_high", "missing", "failed"),
    *("cases", "at_least", "at_most"),
)
SURVIVAL_NUMBER_COLUMNS = (
    *("at_risk", "events", "censored", "survival"),
    *("ci_low", "ci_high", "missing", "failed"),
)


def has_claims(results: ResultsView) -> bool:
    return "lexsweep_claim_count" in results.dataset.attrs


def _list_dimensions(results: ResultsView) -> list[str]:
    stored = results.dataset if results.file_dataset is None else results.file_dataset
    dimensions = list(map(str, stored["status"].dims))
    return dimensions[:-1] if "lexsweep_search" in stored.attrs else dimensions


def read_claims_table(results: ResultsView, effect: str | None = None, **options: Any) -> Any:
    """Returns the table of `lexsweep claims`. `options` are that command's, as keywords."""
    if effect is not None and results.has_selected_steps:
        raise ResultsError(
            f"an effect ignores the selected steps; write SERIES[{results.step_name}=5] in it"
        )
    arguments = ["claims", *generate_at_options(results, _list_dimensions(results))]
    for name, value in {"effect": effect, **options}.items():
        option = "--" + name.replace("_", "-")
        if isinstance(value, bool) or value is None:
            arguments += [option] if value else []
        else:
            items = value if isinstance(value, (list, tuple)) else [value]
            arguments += [f"{option}={item}" for item in items]
    return read_program_table(results, arguments, CLAIM_TEXT_COLUMNS, CLAIM_NUMBER_COLUMNS)


def read_survival_table(
    results: ResultsView, events: Sequence[str] = (), skip_failed: bool = False
) -> Any:
    """Returns the table of `lexsweep survival`."""
    arguments = [
        "survival",
        *generate_at_options(results, _list_dimensions(results)),
        *(f"--event={event}" for event in events),
        *(["--skip-failed"] if skip_failed else []),
    ]
    return read_program_table(
        results, arguments, ["event"], [*SURVIVAL_NUMBER_COLUMNS, results.step_name.lower()]
    )
