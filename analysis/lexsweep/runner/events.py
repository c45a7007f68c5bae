"""Runs the program, and handles the JSON events that it writes to standard error."""

from __future__ import annotations

import json
import signal
import subprocess
import tempfile
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ..errors import StudyWarning
from ..program import build_environment
from .progress import ProgressBar

# Maps command-line options in the program's messages to the equivalent Python keywords.
OPTION_TRANSLATIONS = {
    "--keep": "keep=True",
    "--redo AXIS=VALUE": 'redo="AXIS=VALUE"',
    "--redo seed=all": 'redo="seed=all"',
    "--redo": "redo",
    "--overwrite": "overwrite=True",
    "--reuse": "reuse",
    " with -o": "",
    " (-o)": "",
    "-o '": "the file '",
    "Run the same command": "Make the same call",
}


@dataclass
class ProgramResult:
    status: int = 0
    output: str = ""
    events: list[dict[str, Any]] = field(default_factory=list)  # Excludes progress events.

    def find_field(self, name: str) -> Any:
        """Returns the field `name` of the last event that has it, or None."""
        return next((event[name] for event in reversed(self.events) if name in event), None)

    def get_texts(self, *kinds: str) -> list[str]:
        return [
            translate_options(event["text"]) for event in self.events if event["event"] in kinds
        ]

    def get_error_message(self) -> str:
        return "\n".join(self.get_texts("failure", "error"))


def translate_options(message: str) -> str:
    for option, keyword in OPTION_TRANSLATIONS.items():
        message = message.replace(option, keyword)
    return message


def run_program(argv: list[str], shows_progress: bool) -> ProgramResult:
    """Runs `argv` and prints its `output`, `info` and `warning` events, with a progress bar.

    If not `shows_progress`, prints only `output` events, and issues each `warning` event as a
    StudyWarning.
    """
    result, bar = ProgramResult(), ProgressBar()

    def handle_events(lines: Iterable[str]) -> None:
        for event in map(_parse_event, lines):
            if event["event"] == "progress":
                if shows_progress:
                    bar.update_progress(event["finished"], event["total"], event["text"])
                continue
            result.events.append(event)
            if event["event"] == "output" or (
                shows_progress and event["event"] in ("info", "warning")
            ):
                bar.print_line(translate_options(event["text"]))

    # Start a new session, so that the child receives SIGINT only once, from this process.
    with tempfile.TemporaryFile("w+", errors="replace") as output, subprocess.Popen(
        argv,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
        env={**build_environment(), "LEXSWEEP_EVENTS": "json"},
    ) as process:
        try:
            handle_events(process.stderr or ())
        except BaseException:
            process.send_signal(signal.SIGINT)
            handle_events(process.stderr or ())
            process.wait()
            bar.print_line(result.get_error_message())
            raise
        finally:
            bar.close()
        result.status = process.wait()
        output.seek(0)
        result.output = output.read()
    for text in () if shows_progress else result.get_texts("warning"):
        warnings.warn(text, StudyWarning, stacklevel=4)  # at the caller of lexsweep.run
    return result


def _parse_event(line: str) -> dict[str, Any]:
    """Parses a JSON event. Other lines, as from a launcher or a model, become `output` events."""
    try:
        event = json.loads(line)
    except ValueError:
        event = None
    is_event = isinstance(event, dict) and event.keys() >= {"event", "text"}
    return dict(event) if is_event else {"event": "output", "text": line.rstrip("\n")}
