"""Exception types, and their conversion to a command's exit status."""

import sys
from collections.abc import Callable, Iterable

EXIT_SYSTEM_ERROR, EXIT_BAD_INPUT = 1, 2
MAX_CHOICES_LISTED = 12


class ResultsError(ValueError):
    """The results file is unusable, or a query on it is invalid."""


class JobError(ValueError):
    """An invalid job or argument. `key` is its location, such as "sweep.p_fbk", or empty."""

    def __init__(self, message: str, key: str = "") -> None:
        super().__init__(message)
        self.key = key


class RunError(RuntimeError):
    """A run or the system failed, or the sweep stopped early. Finished runs are in the file."""


class StudyWarning(UserWarning):
    """A warning from the program or from a model. The results are still stored."""


def make_not_found_error(kind: str, name: object, choices: Iterable[object]) -> ResultsError:
    """Returns the error for a `name` that is not among `choices`, which it lists."""
    choice_texts = list(dict.fromkeys(map(str, choices)))
    if len(choice_texts) > MAX_CHOICES_LISTED:
        choice_texts[MAX_CHOICES_LISTED:] = ["..."]
    return ResultsError(f"no {kind} '{name}'; there are: {', '.join(choice_texts) or 'none'}")


def run_with_exit_status(program: str, action: Callable[[], None]) -> int:
    """Calls `action` and returns the exit status. Errors go to stderr, prefixed by `program`."""
    try:
        action()
    except (ResultsError, JobError, RunError, OSError) as error:
        print(f"{program}: {error}", file=sys.stderr)
        return EXIT_BAD_INPUT if isinstance(error, (ResultsError, JobError)) else EXIT_SYSTEM_ERROR
    return 0
