"""A progress bar for a notebook or a terminal."""

from __future__ import annotations

import html
import sys
from typing import Any


class ProgressBar:
    def __init__(self) -> None:
        shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
        self._in_notebook = hasattr(shell, "kernel")
        self._display: Any = None
        self._is_drawn = False

    def update_progress(self, finished_count: int, total_count: int, text: str) -> None:
        if self._in_notebook:
            self._update_display(
                {
                    "text/plain": text,
                    "text/html": f'<progress value="{finished_count}" '
                    f'max="{total_count}"></progress> {html.escape(text)}',
                }
            )
        elif sys.stderr.isatty():
            bar = "#" * (20 * finished_count // total_count)
            print(f"\r\033[K[{bar:20}] {text}", end="", file=sys.stderr, flush=True)
            self._is_drawn = True

    def print_line(self, line: str) -> None:
        print("\r\033[K" * self._is_drawn + line, file=sys.stderr, flush=True)
        self._is_drawn = False

    def close(self) -> None:
        if self._display:
            self._update_display({"text/plain": "", "text/html": ""})
        print("\r\033[K" * self._is_drawn, end="", file=sys.stderr)

    def _update_display(self, mime_bundle: dict[str, str]) -> None:
        if self._display:
            self._display.update(mime_bundle, raw=True)
        else:
            self._display = sys.modules["IPython"].display.display(
                mime_bundle, raw=True, display_id=True
            )
