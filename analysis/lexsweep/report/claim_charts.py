"""Builds the verdict tables, forest plot and specification curves that open a report."""

import warnings
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import ResultsError
from ..io.claims import CLAIM_NUMBER_COLUMNS, CLAIM_TEXT_COLUMNS, read_claims_table
from ..io.labels import format_value
from ..io.results_view import ResultsView
from ..plotting import verdicts
from ..stats.deciding_axes import find_deciding_axes
from .chart import Chart
from .factors import build_factors, join_labels, label_points
from .tables import MAX_POINTS, Table, format_interval

RESERVED_COLUMNS = (*CLAIM_TEXT_COLUMNS, *CLAIM_NUMBER_COLUMNS)
MAX_FOREST_ROWS = 12  # per claim; a claim with more gets a specification curve
MAX_CLAIMS_PER_FOREST = 12
MAX_DRAWN_CLAIMS = 48


@dataclass(frozen=True)
class ClaimsSection:
    messages: list[str]
    overview: Table | None = None
    details: Table | None = None
    row_count: int = 0
    charts: tuple[Chart, ...] = ()


def build_claims_section(results: ResultsView, skip_failed: bool) -> ClaimsSection:
    try:
        with warnings.catch_warnings(record=True) as caught_warnings:
            warnings.simplefilter("always")
            table = read_claims_table(results, skip_failed=skip_failed, details=True)
    except ResultsError as error:
        return ClaimsSection([str(error)])
    groups = list(table.groupby("claim", sort=False))
    # The column `label` replaces any coordinate of that name, so factors must use `groups`.
    claims = {
        name: rows.assign(label=join_labels(label_points(results, rows, RESERVED_COLUMNS)))
        for name, rows in groups
    }
    drawn_claims = list(claims.items())[:MAX_DRAWN_CLAIMS]
    charts = [
        _draw_forest_chart(dict(drawn_claims[start : start + MAX_CLAIMS_PER_FOREST]))
        for start in range(0, len(drawn_claims), MAX_CLAIMS_PER_FOREST)
    ]
    charts += [
        draw_specification_chart(results, rows)
        for _, rows in groups[:MAX_DRAWN_CLAIMS]
        if len(rows) > MAX_FOREST_ROWS
    ]
    return ClaimsSection(
        [str(warning.message) for warning in caught_warnings],
        _build_overview_table(claims),
        _build_details_table(claims),
        len(table),
        tuple(charts),
    )


def format_target(row: Any) -> str:
    low, high = format_value(row.at_least), format_value(row.at_most)
    if np.isnan(row.at_least):
        return "" if np.isnan(row.at_most) else f"at most {high}"
    return f"at least {low}" if np.isnan(row.at_most) else f"{low} to {high}"


def _format_verdict_counts(rows: Any) -> str:
    counts = Counter(rows["verdict"])
    if len(rows) == 1 or "" in counts:
        return str(rows["verdict"].iloc[0]) or "only estimated"
    names = [name for name in verdicts.VERDICT_STYLES if counts[name]]
    return ", ".join(f"{name} in {counts[name]}" for name in names) + f" of {len(rows)}"


def _build_overview_table(claims: dict[str, Any]) -> Table:
    lines = []
    for name, rows in claims.items():
        row = next(rows.itertuples())
        lines.append(
            [
                f"{name}\n{row.statement}".strip(),
                _format_verdict_counts(rows),
                "\n".join(rows["formula"].unique()),
                format_target(row) + (f", for all {row.for_all}" if row.for_all else ""),
                "before its runs" if row.stated == "before" else "after some of its runs",
            ]
        )
    return Table(["claim", "verdict", "deciding effect", "target", "stated"], lines)


def _build_details_table(claims: dict[str, Any]) -> Table:
    lines = [
        [
            name,
            row.label,
            row.verdict or "–",
            "–" if np.isnan(row.effect) else format_interval(row.effect, row.ci_low, row.ci_high),
            f"{row.n}"
            + (f", missing {row.missing}" if row.missing else "")
            + (f", failed {row.failed}" if row.failed else ""),
            f"{row.worst_case or row.formula} (of {row.cases})" if row.cases > 1 else "",
        ]
        for name, rows in claims.items()
        for row in rows.head(MAX_POINTS // len(claims) + 1).itertuples()
    ]
    return Table(["claim", "at", "verdict", "effect [interval]", "seeds", "worst case"], lines)


def _select_forest_rows(rows: Any) -> Any:
    if len(rows) <= MAX_FOREST_ROWS:
        return rows
    ordered = rows.sort_values("effect", na_position="first")
    first = min(int(ordered["effect"].isna().sum()), len(rows) - 1)
    labels = [f"{name} of {len(rows)}" for name in ("lowest", "median", "highest")]
    return ordered.iloc[[first, (first + len(rows) - 1) // 2, -1]].assign(label=labels)


def _draw_forest_chart(claims: dict[str, Any]) -> Chart:
    panels = {}
    for name, rows in claims.items():
        first = next(rows.itertuples())
        title = name + (f" (the worst of {first.cases} cases)" if first.cases > 1 else "")
        drawn_rows = _select_forest_rows(rows)
        notes = [f" ({count} missing)" if count else "" for count in drawn_rows["missing"]]
        panels[f"{title}: {first.statement}".removesuffix(": ")] = drawn_rows.assign(
            label=[label + note for label, note in zip(drawn_rows["label"], notes)]
        )
    figure = verdicts.draw_forest_plot(panels)
    caption = (
        "Each effect's mean over seeds, with its interval. A claim holds if the interval lies "
        "inside its target, which is shaded, and fails if it lies outside. A verdict that joins "
        "several cases shows the worst."
    )
    return Chart("forest", caption, figure)


def draw_specification_chart(results: ResultsView, rows: Any) -> Chart:
    """Draws the specification curve of the claim in `rows`, and names the axes that decide it."""
    name = rows["claim"].iloc[0]
    factors = build_factors(results, rows, RESERVED_COLUMNS)
    deciding = find_deciding_axes(factors, rows["verdict"])
    caption = f"Specification curve of {name}: {_format_verdict_counts(rows)}."
    if deciding.names:
        caption += (
            f" Decided by: {', '.join(deciding.names)}, which"
            f" {'account' if len(deciding.names) > 1 else 'accounts'} for"
            f" {deciding.explained_count} of the {len(rows)} verdicts. {deciding.rule}"
        )
    elif rows["verdict"].nunique() > 1:
        caption += f" No small set of axes decides it. {deciding.rule}"
    if len(rows) > verdicts.MAX_DRAWN_SPECIFICATIONS:
        caption = f"{caption.strip()} The figure draws an even sample of them."
    figure = verdicts.draw_specification_curve(rows, factors, deciding.names)
    return Chart(f"specifications-{name}", caption.strip(), figure)
