"""Creates, labels and saves matplotlib figures."""

import io
import math
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import matplotlib
from matplotlib.figure import Figure

Axes = Any  # matplotlib.axes.Axes: one panel of a figure

PANEL_INCHES = (4.4, 3.1)
MAX_LABEL_LENGTH = 44
MAX_TICKS = 13
CHARACTERS_PER_PANEL, INCHES_PER_CHARACTER = 44, 0.06
CHARACTERS_PER_INCH = 15
DPI = 100


def escape_label(text: str) -> str:
    """Truncates `text` to MAX_LABEL_LENGTH, and escapes matplotlib's math delimiter."""
    if len(text) > MAX_LABEL_LENGTH:
        text = f"{text[:MAX_LABEL_LENGTH // 2]}…{text[1 - MAX_LABEL_LENGTH // 2:]}"
    return text.replace("$", r"\$")


def wrap_label(text: str, width: int, max_lines: int = 3) -> str:
    """Wraps `text` to `width` columns and `max_lines` lines, and escapes the math delimiter."""
    return textwrap.fill(text, width, max_lines=max_lines, placeholder="…").replace("$", r"\$")


class NotebookFigure(Figure):  # type: ignore[misc]
    """A Figure that a notebook can display without pyplot."""

    def _repr_png_(self) -> bytes:
        png = io.BytesIO()
        self.savefig(png, format="png", dpi=DPI)
        return png.getvalue()


def add_heading(figure: Figure, title: str, note: str) -> None:
    """Draws `title` and `note` on `figure`, so that exported images include them."""
    width = int(figure.get_figwidth() * CHARACTERS_PER_INCH)
    text = "\n".join(wrap_label(paragraph, width, 8) for paragraph in (title, note) if paragraph)
    figure.set_figheight(figure.get_figheight() + 0.17 * (text.count("\n") + 1))
    figure.suptitle(text, x=0.01, ha="left", fontsize="small")


def create_figure(
    row_count: int,
    column_count: int,
    share_y: bool | str = "row",
    inches: tuple[float, float] = PANEL_INCHES,
) -> tuple[Figure, Any]:
    figure = NotebookFigure(
        figsize=(inches[0] * column_count + 1.2, inches[1] * row_count + 0.2), layout="constrained"
    )
    panels = figure.subplots(row_count, column_count, squeeze=False, sharey=share_y)
    for panel in panels.flat:
        panel.spines[["top", "right"]].set_visible(False)
        disable_tick_offset(panel.yaxis)
        # Ticks dominate the drawing time, so draw a shared y axis only in the first column.
        panel.yaxis.set_visible(not share_y or panel.get_subplotspec().is_first_col())
    return figure, panels


def create_wrapped_figure(
    panel_count: int, column_count: int, inches: tuple[float, float]
) -> tuple[Figure, list[Axes]]:
    """Creates a figure with `panel_count` panels in rows of `column_count`."""
    figure, grid = create_figure(math.ceil(panel_count / column_count), column_count, inches=inches)
    for unused in grid.flat[panel_count:]:
        unused.remove()
    return figure, list(grid.flat[:panel_count])


def save_figure(
    figure: Figure, target: Path | IO[bytes], file_format: str = "png", dpi: int = DPI
) -> None:
    # Run the layout engine explicitly; savefig would render the figure twice to run it.
    if layout := figure.get_layout_engine():
        layout.execute(figure)
        figure.set_layout_engine(None)
    # Journals reject the Type 3 fonts that matplotlib embeds by default.
    with matplotlib.rc_context({"pdf.fonttype": 42}):
        figure.savefig(target, format=file_format, dpi=dpi)


def save_and_print_path(figure: Figure, target: Path) -> None:
    """Saves `figure` as a PNG at `target`, creating its directory, and prints the path."""
    target.parent.mkdir(parents=True, exist_ok=True)
    save_figure(figure, target)
    print(target)


def label_panel(panel: Axes, title: str = "", x: str = "", y: str = "") -> None:
    # An explicit y disables matplotlib's slow automatic title placement.
    panel.set_title(escape_label(title), y=1.0, fontsize="medium", fontweight="bold")
    panel.set(xlabel=wrap_label(x, 40), ylabel=wrap_label(y, 36))


def add_legend(panel: Axes, lines: Sequence[Any], labels: Sequence[str], title: str = "") -> None:
    legend = panel.legend(
        lines,
        ["-"] * len(lines),
        title=wrap_label(title, 20, 4),
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        fontsize="small",
        labelspacing=0.3,
        title_fontsize="small",
    )
    # Set afterwards, because matplotlib drops labels that start with an underscore.
    for text, label in zip(legend.get_texts(), labels):
        text.set_text(escape_label(label))


def label_ticks(axis: Any, labels: Sequence[str]) -> None:
    is_numeric = all(label.replace(".", "").isdigit() for label in labels)
    stride = math.ceil(len(labels) / (MAX_TICKS if is_numeric else 2 * MAX_TICKS))
    tick_labels = [escape_label(label) for label in labels[::stride]]
    axis.set_ticks(range(0, len(labels), stride), tick_labels, fontsize="small")
    max_length = max(map(len, tick_labels))
    if axis.axis_name == "x" and len(tick_labels) * max_length > CHARACTERS_PER_PANEL:
        for text in axis.get_ticklabels():
            text.set(rotation=60, ha="right", rotation_mode="anchor")
        axis.figure.set_figheight(
            max(axis.figure.get_figheight(), PANEL_INCHES[1] + INCHES_PER_CHARACTER * max_length)
        )


def disable_tick_offset(axis: Any) -> None:
    """Disables offset notation, which would label 5.0007 as 0.0007 with a separate +5."""
    axis.get_major_formatter().set_useOffset(False)
