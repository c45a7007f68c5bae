"""Writes the study's page and figures: python3 -m replication DIRECTORY [-o DIRECTORY]"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from lexsweep.errors import run_with_exit_status
from lexsweep.plotting import layout
from lexsweep.report.templates import render_template
from . import dip, study


def _write_study(results_directory: Path, output_directory: Path) -> None:
    template_values, figures = study.analyze_study(study.load_study(results_directory))
    (output_directory / "figures").mkdir(parents=True, exist_ok=True)
    for name, figure in figures.items():
        layout.save_figure(figure, output_directory / "figures" / f"replication-{name}.png")
    page = output_directory / "replication.md"
    page.write_text(
        render_template(
            Path(__file__).with_name("page.md.jinja"),
            dip=dip,
            study=study,
            **template_values,
        ),
        encoding="utf-8",
    )
    print(page)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python3 -m replication", description="Writes the study's page and its figures."
    )
    parser.add_argument(
        "results",
        metavar="DIRECTORY",
        type=Path,
        help="contains the results of the jobs in jobs/replication",
    )
    parser.add_argument(
        "-o", "--output", metavar="DIRECTORY", type=Path, help="by default the results directory"
    )
    options = parser.parse_args(arguments)
    return run_with_exit_status(
        "replication", lambda: _write_study(options.results, options.output or options.results)
    )


if __name__ == "__main__":
    sys.exit(main())
