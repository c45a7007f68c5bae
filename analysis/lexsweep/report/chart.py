"""The Chart type, a figure with its caption, and helpers common to all charts."""

from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from ..io.interval_rule import Floats
from ..io.labels import format_title
from ..plotting import layout
from .tables import Table
from .views import Sweep


@dataclass(frozen=True)
class Chart:
    name: str
    caption: str
    figure: Figure | None = None
    table: Table | None = None


def make_chart(
    sweep: Sweep, name: str, figure: Figure, note: str, extra_caption: str = ""
) -> Chart:
    """Adds a heading with `note` to `figure`. `extra_caption` appears only in the caption."""
    title = format_title(sweep.results, sweep.measure, max_length=200)
    layout.add_heading(figure, title, note.strip())
    return Chart(name, f"{title}. {note.strip()} {extra_caption}".strip(), figure)


def format_final_label(sweep: Sweep) -> str:
    label = sweep.measure.replace("_", " ")
    is_series = sweep.results.step_name in sweep.results.dataset[sweep.measure].dims
    return f"{label} at the last {sweep.results.step_name}" if is_series else label


def is_log_spaced(settings: Floats) -> bool:
    """Infers a log scale, which the file does not store, if `settings` cluster at the low end."""
    low, median, high = np.quantile(settings, [0, 0.5, 1])
    return bool(low > 0 and high > 10 * low and median < low + (high - low) / 4)
