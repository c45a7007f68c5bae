"""The public `Results` class, which adds tables, search answers and plots to ResultsView.

The subpackages, other than `runner`, depend only on ResultsView. The methods import them on first
use, so that opening a file does not load matplotlib.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .errors import ResultsError
from .io.reader import open_view
from .io.results_view import ResultsView, resolve_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Results(ResultsView):
    """A results file or a selection from one. Selecting reads no measure."""

    def to_dataframe(self, *measures: str, repeat: bool = False) -> Any:
        """Returns a data frame with a row per finished run, and the last value of each series.

        With `measures`, it has a row for each of their steps and labels. Raises ResultsError if a
        value would appear in several rows, unless `repeat` is true.
        """
        from .io.dataframes import to_dataframe

        names = [name for item in measures for name in ([item] if isinstance(item, str) else item)]
        return to_dataframe(self, names, repeat)

    def best(self) -> Any:
        """Returns the table of `lexsweep best` as a data frame, with a row per search."""
        from .io.searches import read_best_table

        return read_best_table(self)

    def claims(
        self,
        effect: str | None = None,
        *,
        at_least: float | None = None,
        at_most: float | None = None,
        between: tuple[float, float] | None = None,
        for_all: str | Sequence[str] = (),
        skip_missing: bool = False,
        skip_failed: bool = False,
        details: bool = False,
    ) -> Any:
        """Returns the table of `lexsweep claims` as a data frame, with a row per verdict.

        With `effect`, it evaluates that formula in place of the file's claims. The target,
        `for_all` and `skip_missing` are then as in a job.
        """
        from .io.claims import read_claims_table

        if between is not None:
            if at_least is not None or at_most is not None:
                raise ResultsError("give between, or else at_least and at_most")
            at_least, at_most = between
        return read_claims_table(
            self,
            effect,
            at_least=at_least,
            at_most=at_most,
            for_all=for_all,
            skip_missing=skip_missing,
            skip_failed=skip_failed,
            details=details,
        )

    def survival(self, *events: str, skip_failed: bool = False) -> Any:
        """Returns the table of `lexsweep survival`, for `events` or else those of the job."""
        from .io.claims import read_survival_table

        return read_survival_table(self, events, skip_failed)

    def answers(self) -> Results:
        """Selects the runs that measured each search's answer on fresh seeds."""
        from .io.searches import select_answers

        return select_answers(self)

    def plot(
        self,
        measure: str,
        kind: str = "final",
        *,
        x: str = "",
        color: str = "",
        panels: str = "",
        skip_failed: bool = False,
    ) -> Figure:
        """Plots the final value of `measure` against its most important axes, as the report does.

        `x`, `color` and `panels` override the axes. `kind` may also be "curves", "spread" or "map".
        For a search it plots the answers, or the progress if `kind` is "search". The answers for
        the measure of a `solve` are the thresholds. `skip_failed` is as in summarize.
        """
        from .report.charts import plot_measure

        plot_dimensions = [
            name and resolve_name("axis", name, [*self.axes, *self.get_measure_dimensions(measure)])
            for name in (x, color, panels)
        ]
        return plot_measure(self, self.resolve_measure(measure), kind, plot_dimensions, skip_failed)


def open_results(path: str | os.PathLike[str]) -> Results:
    """Opens a results file, which may be unfinished or still being written."""
    return open_view(Results, path)
