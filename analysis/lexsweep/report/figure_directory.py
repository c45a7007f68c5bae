"""Saves a report's figures for use in a paper."""

import itertools
import re
from pathlib import Path

from matplotlib.figure import Figure

from ..plotting import layout

PRINT_DPI = 300
MAX_STEM_BYTES = 200  # File systems limit a name to 255 bytes.


class FigureDirectory:
    def __init__(self, path: Path) -> None:
        self._path = path
        # Lower-cased, since some file systems are case-insensitive.
        self._used_stems: set[str] = set()

    def save(self, figure: Figure, name: str, caption: str) -> None:
        self._path.mkdir(parents=True, exist_ok=True)
        stem = self._allocate_stem(name)
        for file_format in ("png", "pdf"):
            layout.save_figure(figure, self._path / f"{stem}.{file_format}", file_format, PRINT_DPI)
        (self._path / f"{stem}.txt").write_text(caption.strip() + "\n", "utf-8", "replace")

    def _allocate_stem(self, name: str) -> str:
        sanitized = re.sub(r"[^\w-]+", "_", name).rstrip("-")
        truncated = sanitized.encode()[:MAX_STEM_BYTES].decode(errors="ignore")
        candidates = itertools.chain(
            [truncated], (f"{truncated}-{number}" for number in itertools.count(2))
        )
        stem = next(
            candidate for candidate in candidates if candidate.lower() not in self._used_stems
        )
        self._used_stems.add(stem.lower())
        return stem
