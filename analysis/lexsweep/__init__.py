"""Run lexsweep studies, write models as functions, and read the results."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .errors import JobError, ResultsError, RunError, StudyWarning
    from .results import Results, open_results
    from .runner.commands import Plan, plan, run, submit
    from .runner.evaluation import evaluate
    from .stats.importance import axis_importance
    from .stats.sensitivity import sensitivity_indices
    from .stats.summary import Summary, compare, summarize, summarize_values, two_outcomes
    from .worker.checkpoint import Checkpoint
    from .worker.signature import model

# Imported on first use, so that a model's workers start without xarray and matplotlib.
_MODULES = {
    "errors": ["JobError", "ResultsError", "RunError", "StudyWarning"],
    "results": ["Results", "open_results"],
    "runner.commands": ["Plan", "plan", "run", "submit"],
    "runner.evaluation": ["evaluate"],
    "stats.importance": ["axis_importance"],
    "stats.sensitivity": ["sensitivity_indices"],
    "stats.summary": ["Summary", "compare", "summarize", "summarize_values", "two_outcomes"],
    "worker.checkpoint": ["Checkpoint"],
    "worker.signature": ["model"],
}
__all__ = [
    "Checkpoint",
    "JobError",
    "Plan",
    "Results",
    "ResultsError",
    "RunError",
    "StudyWarning",
    "Summary",
    "axis_importance",
    "compare",
    "evaluate",
    "model",
    "open_results",
    "plan",
    "run",
    "sensitivity_indices",
    "submit",
    "summarize",
    "summarize_values",
    "two_outcomes",
]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            globals()[name] = getattr(importlib.import_module(f".{module}", __name__), name)
            return globals()[name]
    raise AttributeError(f"module 'lexsweep' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
