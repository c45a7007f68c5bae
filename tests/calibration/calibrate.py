"""Prints the manual's table of the empirical coverage of each 95% interval.

Each cell is the minimum coverage among the cases of its kind. Per-case results go to stderr.
--resample instead measures a precision rule's coverage on the final values in a results file.
"""

import argparse
import itertools
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import coverage_cases as cases
import lexsweep

FIRST_STUDY = 100_000  # disjoint from the study indices in test_coverage.py


def list_cases():
    """Yields (row name, column name, case, function that measures its coverage)."""
    for source in cases.SOURCES:
        yield "Mean, to a precision", source.kind, source, partial(cases.measure_precision, source)
        yield "Mean, 30 seeds", source.kind, source, partial(cases.measure_fixed_count, source)
        for name, is_difference in (("mean", False), ("paired difference", True)):
            yield (
                f"Verdict on a {name}, until decided",
                source.kind,
                source,
                partial(cases.measure_verdicts, source, is_difference=is_difference),
            )
        for name, estimate in (
            ("Paired difference", cases.estimate_difference),
            ("Average over an axis", cases.estimate_average),
        ):
            for seeds, has_precision in (("to a precision", True), ("30 seeds", False)):
                yield (
                    f"{name}, {seeds}",
                    source.kind,
                    source,
                    partial(
                        cases.measure_paired_coverage, estimate, source, has_precision=has_precision
                    ),
                )
    for source in cases.UNDETECTABLE:
        yield (
            f"Mean, to a precision: {source}",
            source.kind,
            source,
            partial(cases.measure_precision, source),
        )
    for source in cases.UNDETECTABLE:
        yield (
            f"Verdict on a mean, until decided: {source}",
            source.kind,
            source,
            partial(cases.measure_verdicts, source, is_difference=False),
        )
    for hazard, is_censored in itertools.product((0.02, 0.1, 0.25), (False, True)):
        yield (
            "Survival band, 30 seeds" + ", ending at random steps" * is_censored,
            "Boolean",
            f"hazard {hazard}",
            partial(cases.measure_survival, hazard, is_censored),
        )
    for curve in cases.CURVES:
        yield "Threshold", curve.kind, curve, partial(cases.measure_solve, curve)
    for kind in cases.TRANSFORMS:
        yield "Sobol index, 128 blocks", kind, kind, partial(cases.measure_sobol_indices, kind)
        for name, is_difference in (("Loss", False), ("Difference in loss", True)):
            yield (
                f"{name}, 38 conditions",
                kind,
                kind,
                partial(cases.measure_ranking, kind, is_difference=is_difference),
            )


def print_table(studies, row_filter):
    min_coverage = {}
    for row, kind, case, measure_coverage in list_cases():
        if row_filter not in row:
            continue
        coverage = measure_coverage(studies)
        print(
            f"{row}; {kind}; {case}: {coverage.proportion:.1%} {coverage.detail}"
            + f", {coverage.answer_rate:.1%} answered" * (coverage.answer_rate < 1),
            file=sys.stderr,
        )
        cells = min_coverage.setdefault(row, {})
        cells[kind] = min(cells.get(kind, 1), coverage.proportion)
    kinds = list(dict.fromkeys(source.kind for source in cases.SOURCES))
    print(f"| Interval | {' | '.join(kinds)} |\n|{'---|' * (len(kinds) + 1)}")
    for row, cells in min_coverage.items():
        texts = [f"{100 * cells[kind]:.1f}" if kind in cells else "–" for kind in kinds]
        print(f"| {row} | {' | '.join(texts)} |")


def print_resampled_coverage(path, measure, precision, studies):
    """Prints the coverage per point. `path` must have one axis, and `measure` bounds of [0, 1]."""
    with lexsweep.open_results(path) as results, tempfile.TemporaryDirectory() as directory:
        for label, values in results.last().values(measure).groupby(results.axes[0]):
            sample = Path(directory, "sample.txt")
            np.savetxt(sample, values.dropna("seed").values.ravel())
            source = cases.Source("Sample", "normal", precision, True, {"sample": str(sample)})
            coverage = cases.measure_precision(source, studies)
            print(f"{results.axes[0]} = {label}: {coverage.proportion:.1%}, {coverage.detail}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=2000, help="for each case (2000)")
    parser.add_argument("--only", default="", metavar="TEXT", help="only rows with this text")
    parser.add_argument("--resample", nargs=3, metavar=("FILE", "MEASURE", "PRECISION"))
    options = parser.parse_args()
    studies = range(FIRST_STUDY, FIRST_STUDY + options.studies)
    if options.resample:
        path, measure, precision = options.resample
        print_resampled_coverage(path, measure, float(precision), studies)
    else:
        print_table(studies, options.only)


if __name__ == "__main__":
    main()
