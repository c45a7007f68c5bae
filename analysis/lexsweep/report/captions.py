"""Formats the captions that state the sample sizes of a figure's means."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..stats.summary import Summary


def describe_means(
    summaries: Sequence[Summary], with_interval: bool = True, includes_empty: bool = True
) -> str:
    """Returns the caption for a figure of the means in `summaries`.

    Set `includes_empty` to false if cells without values are not points, such as steps after the
    end of a series.
    """
    count, missing, failed, mean = (
        np.concatenate([getattr(summary, name).values.ravel() for summary in summaries])
        for name in ("n", "missing", "failed", "mean")
    )
    is_suppressed = (failed > 0) & np.isnan(mean)
    is_counted = ~is_suppressed & ((count > 0) | ((missing > 0) & includes_empty))
    count, missing = count[is_counted], missing[is_counted]
    interval = ", with its 95% interval" if with_interval else ""
    if not count.size:
        sentences = ["No point has a mean."]
    elif missing.any() or failed.any():
        sentences = [
            f"Mean of the runs that have a value{interval}: n = {_format_range(count)}, "
            f"missing = {_format_range(missing)}."
        ]
    elif count.max() == 1:
        sentences = ["One seed."]
    else:
        sentences = [f"Mean of {_format_range(count)} seeds{interval}."]
    if failed.any():
        sentences.append(
            f"A cross marks a point at which runs failed, for "
            f"{_format_range(failed[failed > 0])} of its seeds; "
            + ("it has no mean." if is_suppressed[failed > 0].all() else "those are left out.")
        )
    return " ".join(sentences)


def _format_range(counts: NDArray[np.int64]) -> str:
    low, high = counts.min(), counts.max()
    return str(low) if low == high else f"{low} to {high}"
