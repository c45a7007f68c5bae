"""Renders a report's figures and tables as one HTML page."""

import base64
import io
import json
import math
import multiprocessing
import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ..io import log
from ..io.claims import has_claims
from ..io.results_view import ResultsView
from ..io.run_status import has_values
from ..io.searches import get_goal, select_answers
from ..plotting import layout
from . import tables
from .chart import Chart
from .charts import generate_charts
from .claim_charts import build_claims_section
from .cost_charts import draw_cost_charts
from .figure_directory import FigureDirectory
from .search_charts import build_best_table, draw_progress_chart
from .survival_charts import draw_survival_charts
from .templates import render_template
from .threshold_chart import draw_threshold_chart
from .views import Sweep, clamp_to_recorded_steps

MAX_WORKERS = 4
_worker_results: list[ResultsView] = []  # Set by _initialize_worker.


def render_page(
    full_results: ResultsView,
    selection: Mapping[str, str],
    measures: Sequence[str],
    figure_directory: FigureDirectory | None,
    skip_failed: bool = False,
) -> str:
    recorded = clamp_to_recorded_steps(full_results)
    results = recorded.at(**selection)
    measures = list(dict.fromkeys(map(results.resolve_measure, measures))) or [
        name for name in results.measures if not results.is_setting(name)
    ]
    run_counts, all_evaluations, search, plotted_measures = (
        results.count_runs(),
        results,
        None,
        measures,
    )
    claims = build_claims_section(results, skip_failed) if has_claims(results) else None
    claim_charts = [
        _render_chart(chart, "claims", figure_directory)
        for chart in (claims.charts if claims else ())
    ]
    survival_charts = [
        _render_chart(chart, "events", figure_directory)
        for chart in draw_survival_charts(results, skip_failed)
    ]
    if goal := get_goal(results):
        is_solve = goal.verb == "solve"
        charts = [
            draw_threshold_chart(results, goal) if is_solve else None,
            draw_progress_chart(results, goal),
        ]
        search = {
            "table": build_best_table(results),
            "charts": [
                _render_chart(chart, goal.measure, figure_directory) for chart in charts if chart
            ],
        }
        results = select_answers(results)
        # Omit the solved measure, which equals the target at every threshold, up to noise.
        plotted_measures = [name for name in measures if not (is_solve and name == goal.measure)]
    sections = _build_sections(results, plotted_measures, figure_directory, skip_failed)
    sections = [section for section in sections if section["charts"]]
    return render_template(
        Path(__file__).with_name("page.html.jinja"),
        name=results.path.name,
        model=tables.get_text_attribute(results, "model"),
        job=tables.get_text_attribute(results, "job"),
        earlier_jobs=json.loads(tables.get_text_attribute(results, "earlier_jobs") or "[]"),
        selection=selection,
        has_unrecorded_last_step=recorded is not full_results
        and results.step_name in results.dataset.dims,
        run_counts=run_counts,
        skip_failed=skip_failed,
        mismatches=log.describe_mismatches(results),
        claims=claims,
        claim_charts=claim_charts,
        survival_charts=survival_charts,
        cost_charts=[
            _render_chart(chart, "runs", None) for chart in draw_cost_charts(all_evaluations)
        ],
        search=search,
        seed_count=results.get_size("seed"),
        point_count=math.prod(results.get_size(axis) for axis in results.axes),
        importance=tables.build_importance_table(
            {section["measure"]: section["variance_proportions"] for section in sections}
        ),
        axes=tables.build_axes_table(results),
        sections=sections,
        final_values=tables.build_final_values_table(results, measures, skip_failed),
        failures=tables.build_failures_table(recorded, all_evaluations),
        provenance=tables.build_provenance_table(results),
        attempts=tables.build_attempts_table(results),
    )


def _build_sections(
    results: ResultsView,
    measures: Sequence[str],
    figure_directory: FigureDirectory | None,
    skip_failed: bool,
) -> list[dict[str, Any]]:
    """Builds a section per measure, in parallel processes, since drawing dominates the time."""
    worker_count = min(len(os.sched_getaffinity(0)), len(measures), MAX_WORKERS)
    # FigureDirectory allocates unique file names, so it must be used from a single process.
    if figure_directory or worker_count < 2:
        return [
            _build_section(results, measure, figure_directory, skip_failed) for measure in measures
        ]
    with ProcessPoolExecutor(
        worker_count, multiprocessing.get_context("fork"), _initialize_worker, (results,)
    ) as pool:
        return list(pool.map(partial(_build_section_in_worker, skip_failed=skip_failed), measures))


def _initialize_worker(results: ResultsView) -> None:
    """Reopens the results file, since forked processes would otherwise share its file offset."""
    descriptor = results.file.fileno()
    os.dup2(os.open(f"/proc/self/fd/{descriptor}", os.O_RDONLY), descriptor)
    _worker_results.append(results)


def _build_section_in_worker(measure: str, skip_failed: bool) -> dict[str, Any]:
    return _build_section(_worker_results[0], measure, None, skip_failed)


def _build_section(
    results: ResultsView, measure: str, figure_directory: FigureDirectory | None, skip_failed: bool
) -> dict[str, Any]:
    """Builds the section of `measure`. Retains only PNGs, to limit peak memory."""
    sweep = Sweep(results, measure, skip_failed)
    has_runs = has_values(sweep.sample.dataset["status"]).any()
    charts = (
        [_render_chart(chart, measure, figure_directory) for chart in generate_charts(sweep)]
        if has_runs
        else []
    )
    return {
        "measure": measure,
        "description": results.dataset[measure].attrs.get("long_name", ""),
        "variance_proportions": sweep.variance_proportions,
        "charts": charts,
    }


def _render_chart(
    chart: Chart, measure: str, figure_directory: FigureDirectory | None
) -> tuple[Chart, str]:
    """Returns `chart` without its figure, and the figure as a base64 PNG."""
    png = io.BytesIO()
    if chart.figure:
        layout.save_figure(chart.figure, png)
        if figure_directory:
            figure_directory.save(chart.figure, f"{measure}-{chart.name}", chart.caption)
    return replace(chart, figure=None), base64.b64encode(png.getvalue()).decode()
