"""Partitions an array into blocks, so that a file larger than memory can be read."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

BLOCK_VALUES = 2_000_000  # 16 MB of float64


def iterate_blocks(sizes: Mapping[Any, int], max_cells: int) -> Iterator[dict[str, slice]]:
    """Yields blocks that cover `sizes` in storage order, of up to `max(1, max_cells)` cells."""
    widths = {}
    capacity = max_cells
    for name in reversed(list(sizes)):
        widths[name] = max(1, min(sizes[name], capacity))
        capacity //= widths[name]
    starts = [range(0, size, widths[name]) for name, size in sizes.items()]
    for origin in itertools.product(*starts):
        yield {name: slice(start, start + widths[name]) for name, start in zip(sizes, origin)}
