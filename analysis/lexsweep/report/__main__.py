"""The command `lexsweep report`."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from ..errors import ResultsError, run_with_exit_status
from ..io.reader import open_view
from ..io.results_view import ResultsView
from .figure_directory import FigureDirectory
from .page import render_page


def _parse_assignment(text: str) -> tuple[str, str]:
    axis, separator, value = text.partition("=")
    if not (axis and separator):
        raise argparse.ArgumentTypeError(f"expected AXIS=VALUE, got '{text}'")
    return axis, value


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lexsweep report",
        description="Writes one self-contained HTML page for a results file, finished or not.",
    )
    parser.add_argument("file", metavar="FILE", type=Path, help="a results file")
    parser.add_argument(
        "-o",
        "--output",
        metavar="PAGE",
        type=Path,
        help="by default FILE's name with .html, in the current directory",
    )
    parser.add_argument(
        "--measure",
        metavar="NAME",
        action="append",
        default=[],
        help="report only this measure; may be repeated",
    )
    parser.add_argument(
        "--at",
        metavar="AXIS=VALUE",
        type=_parse_assignment,
        action="append",
        default=[],
        help="report only these rows, as in omega_a=0.5 or seed=1-10; repeatable",
    )
    parser.add_argument(
        "--figures",
        metavar="DIRECTORY",
        type=Path,
        help="also save each figure there, as PDF and PNG, with its caption",
    )
    parser.add_argument(
        "--skip-failed",
        action="store_true",
        help="summarise the other runs of a point at which some failed",
    )
    return parser


def _validate_output_paths(file: Path, page: Path, figure_directory: Path | None) -> None:
    """Raises ResultsError for an unusable output path, before the slow rendering starts."""
    if page.exists() and page.samefile(file):
        raise ResultsError(f"{page}: the page would overwrite the results")
    if page.is_dir():
        raise ResultsError(f"{page}: is a directory; -o expects the path of the page")
    if not page.parent.is_dir():
        raise ResultsError(f"{page.parent}: no such directory")
    if figure_directory and figure_directory.exists() and not figure_directory.is_dir():
        raise ResultsError(f"{figure_directory}: is a file; --figures expects a directory")


def _write_report(options: argparse.Namespace) -> None:
    page = options.output or Path(options.file.stem + ".html")
    selection: dict[str, str] = {}
    for axis, value in options.at:
        previous_value = selection.get(axis.lower())
        selection[axis.lower()] = value if previous_value is None else f"{previous_value},{value}"
    with open_view(ResultsView, options.file) as results:
        _validate_output_paths(options.file, page, options.figures)
        figure_directory = FigureDirectory(options.figures) if options.figures else None
        text = render_page(
            results, selection, options.measure, figure_directory, options.skip_failed
        )
    page.write_text(text, encoding="utf-8", errors="replace")
    print(page)


def main(arguments: Sequence[str] | None = None) -> int:
    options = _build_parser().parse_args(arguments)
    return run_with_exit_status("lexsweep", lambda: _write_report(options))


if __name__ == "__main__":
    sys.exit(main())
