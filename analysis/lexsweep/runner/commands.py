"""Python wrappers for `lexsweep run`, `plan` and `submit`, which also accept a job as a dict."""

from __future__ import annotations

import json
import os
import shlex
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import EXIT_BAD_INPUT, JobError, RunError
from ..program import PathLike, find_program
from .events import ProgramResult, run_program, translate_options
from .jobs import (
    build_model_entry,
    format_flow_value,
    format_literal_parameters,
    format_scalar,
    generate_yaml_lines,
)

if TYPE_CHECKING:
    from ..results import Results

Job = PathLike | Mapping[str, Any] | Callable[..., Any]
Redo = str | Sequence[str] | Mapping[str, Any]
JOB_KEYS = (
    "seeds",
    "parameters",
    "sweep",
    "derived",
    "claims",
    "search",
    "measures",
    "bounds",
    "record",
    "slurm",
    "timeout",
)


def run(
    job: Job,
    file: PathLike | None = None,
    *,
    keep: bool = False,
    redo: Redo = (),
    overwrite: bool = False,
    threads: int | None = None,
    launcher: str | Sequence[str] = (),
    program: PathLike | None = None,
    progress: bool = True,
    **keys: Any,
) -> Results:
    """Computes the runs that are missing from `file`, and opens it.

    `job` is a dict, a job file, or a model. Other keywords are keys of the job, such as
    `seeds` and `sweep`, or options of `lexsweep run`, such as `time_limit="1h"`. After an interrupt
    or a RunError, the finished runs are in the file, and the same call resumes.
    """
    options = dict(keep=keep, redo=redo, overwrite=overwrite, threads=threads, **keys)
    launcher_argv = shlex.split(launcher) if isinstance(launcher, str) else list(launcher)
    _, file = _run_command(
        [*launcher_argv, find_program(program), "run"], job, file, options, progress
    )
    from ..results import open_results

    return open_results(file)


@dataclass(frozen=True, repr=False)
class Plan:
    runs: int
    to_reuse: int
    to_compute: int
    peak_bytes: float
    text: str

    def __repr__(self) -> str:
        return self.text


def plan(
    job: Job,
    file: PathLike | None = None,
    *,
    keep: bool = False,
    redo: Redo = (),
    program: PathLike | None = None,
    **keys: Any,
) -> Plan:
    """Validates `job` and returns its size and cost, without writing.

    Arguments are as in `run`, except that there is no `launcher` or `progress`.
    """
    result, _ = _run_command(
        [find_program(program), "plan", "--json"], job, file, dict(keep=keep, redo=redo, **keys)
    )
    plan_json = json.loads(result.output.splitlines()[-1])
    return Plan(
        plan_json["runs"],
        plan_json["to_reuse"],
        plan_json["runs"] - plan_json["to_reuse"],
        plan_json["peak_bytes"],
        "\n".join(f"{name + ':':15} {text}" for name, text in plan_json["lines"]),
    )


def submit(
    job: Job,
    file: PathLike | None = None,
    *,
    keep: bool = False,
    redo: Redo = (),
    program: PathLike | None = None,
    **keys: Any,
) -> str:
    """Queues a job under Slurm, and returns its id, or with `dry_run=True` its script.

    Other keywords are keys of the job, or options of `lexsweep submit`, such as `ntasks=8`.
    """
    result, _ = _run_command(
        [find_program(program), "submit"], job, file, dict(keep=keep, redo=redo, **keys)
    )
    return result.find_field("job_id") or result.output


def _run_command(
    command: list[str],
    job: Job,
    file: PathLike | None,
    options: dict[str, Any],
    progress: bool = True,
) -> tuple[ProgramResult, Path]:
    """Runs `command` on `job`, and returns its result and the results path. Raises on failure."""
    with tempfile.TemporaryDirectory(prefix="lexsweep-job-") as temporary_directory:
        if isinstance(job, (str, os.PathLike)) and _is_job_file(Path(job)):
            job_file, keys = Path(job).expanduser(), []
            results_path = Path(file or f"{job_file.stem}.h5").expanduser()
        else:
            job_dict = dict(job) if isinstance(job, Mapping) else {"model": job}
            for key in JOB_KEYS:
                override, job_value = options.pop(key, None), job_dict.get(key)
                should_merge = (
                    key != "seeds"
                    and isinstance(override, Mapping)
                    and isinstance(job_value, Mapping)
                )
                job_dict[key] = (
                    {**job_dict[key], **override}
                    if should_merge
                    else job_value
                    if override is None
                    else override
                )
            results_path = Path(file or f"{_get_model_name(job_dict.get('model'))}.h5").expanduser()
            job_file = Path(temporary_directory, f"{results_path.stem}.yaml")
            keys = _write_job(format_literal_parameters(job_dict), job_file)
            options["folder"] = "."
        result = run_program(
            [*command, *_format_options(options), f"--output={results_path}", "--", str(job_file)],
            progress,
        )
    if result.status == 0:
        return result, results_path
    raise _make_error(result, job_file, keys)


def _is_job_file(path: Path) -> bool:
    return path.suffix != ".py" and (path.is_file() or not str(path).isidentifier())


def _get_model_name(model: Any) -> str:
    model = model.get("python", "results") if isinstance(model, Mapping) else model
    return Path(getattr(model, "__name__", None) or str(model)).stem


def _write_job(job: dict[str, Any], path: Path) -> list[str]:
    """Writes `job` to `path` as YAML. Returns the dotted key of each line."""
    if "model" in job:
        job["model"] = build_model_entry(job["model"], path.parent)
    lines = list(
        generate_yaml_lines({key: value for key, value in job.items() if value is not None})
    )
    path.write_text("".join(f"{line}\n" for line, _ in lines), "utf-8", "surrogateescape")
    return [key for _, key in lines]


def _format_options(options: Mapping[str, Any]) -> Iterator[str]:
    """Converts keyword `options` to command-line arguments."""
    for name, value in options.items():
        option = "--" + {"parameters": "set"}.get(name, name.replace("_", "-"))
        if name in JOB_KEYS[2:]:
            raise JobError(f"{name} cannot be combined with a job file; set it in that file", name)
        if value is None or isinstance(value, bool):
            yield from [option] if value else []
        elif name == "seeds" and not isinstance(value, str):
            yield f"{option}={format_flow_value(value, name)}"
        elif isinstance(value, Mapping):
            for key, entry in value.items():
                yield from (
                    f"{option}={key}={format_scalar(item, key)}" for item in _to_sequence(entry)
                )
        else:
            yield from (f"{option}={format_scalar(item, name)}" for item in _to_sequence(value))


def _to_sequence(value: Any) -> Any:
    return value if np.ndim(value) else [value]


def _make_error(result: ProgramResult, job_file: Path, keys: list[str]) -> Exception:
    message = result.get_error_message()
    if result.status != EXIT_BAD_INPUT:
        return RunError(
            message
            or f"the program exited with status {result.status}. If a run "
            "crashed it, the same call identifies that run and continues"
        )
    if option := result.find_field("unknown_option"):
        key = option.lstrip("-").partition("=")[0].replace("-", "_")
        return JobError(
            f"unknown keyword '{key}'; a model's parameters go under 'parameters' or 'sweep'",
            key,
        )
    if not keys or result.find_field("file") != str(job_file):
        return JobError(message)
    key = keys[min(result.find_field("line"), len(keys)) - 1]
    return JobError(f"{key}: {translate_options(result.find_field('cause'))}", key)
