"""Builds a survival chart for each event that a job's formulas or claims use."""

import warnings
from typing import Any

from ..errors import ResultsError
from ..io.claims import SURVIVAL_NUMBER_COLUMNS, read_survival_table
from ..io.results_view import ResultsView
from ..plotting import verdicts
from .chart import Chart
from .factors import join_labels, label_points

MAX_LINES, MAX_PANELS, MAX_EVENTS = 7, 9, 12


def draw_survival_charts(results: ResultsView, skip_failed: bool = False) -> list[Chart]:
    if "lexsweep_event_count" not in results.dataset.attrs or not results.step_name:
        return []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The page has its own warning about failed runs.
        try:
            table = read_survival_table(results, skip_failed=skip_failed)
        except ResultsError as error:
            return [Chart("survival", f"There are no survival curves: {error}")]
    events = list(table.groupby("event", sort=False))[:MAX_EVENTS]
    return [_draw_survival_chart(results, event, rows) for event, rows in events]


def _draw_survival_chart(results: ResultsView, event: str, rows: Any) -> Chart:
    labels = label_points(results, rows, ("event", *SURVIVAL_NUMBER_COLUMNS))
    line_axis = labels.columns[-1] if len(labels.columns) else ""
    rows = rows.assign(
        panel_title=join_labels(labels.iloc[:, :-1]), line_label=labels.get(line_axis, "")
    )
    line_labels = rows["line_label"].unique()
    drawn_labels = line_labels[:: -(-len(line_labels) // MAX_LINES)]
    curves = {
        title: dict(list(panel_rows.groupby("line_label", sort=False)))
        for title, panel_rows in list(
            rows[rows["line_label"].isin(drawn_labels)].groupby("panel_title", sort=False)
        )[:MAX_PANELS]
    }
    starts = rows[rows[results.step_name] == 0]
    low, high = starts["at_risk"].min(), starts["at_risk"].max()
    caption = (
        f"The share of runs in which {event} has not yet occurred, with a pointwise 95% band, from "
        f"{low if low == high else f'{low} to {high}'} runs at each point. A run without the event "
        f"is censored at its last {results.step_name}, which a tick marks."
    )
    if missing_count := starts["missing"].sum():
        caption += f" {missing_count} runs with a missing value are left out."
    if (drawn_count := sum(map(len, curves.values()))) < len(starts):
        caption += f" These are {drawn_count} of the {len(starts)} points; --at selects others."
    figure = verdicts.draw_survival_curves(curves, results.step_name, line_axis)
    return Chart(f"survival-{event}", caption, figure)
