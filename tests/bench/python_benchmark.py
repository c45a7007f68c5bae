"""Times the Python API in one session and prints a Markdown table. Requires Mesa 3."""

import os
import sys
import tempfile
import time
from pathlib import Path

import mesa
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "analysis"))
import lexsweep  # noqa: E402

BUILD = Path(os.environ.get("LEXSWEEP_BUILD", ROOT / "build")).resolve()
SIZES = range(10)


def urn(rng, size: int = 3):
    return {"total": size, "curve": rng.random(10)}


class MesaUrn(mesa.Model):
    def __init__(self, size=3, seed=None):
        super().__init__(seed=seed)
        self.result = urn(self.rng, size)
        self.datacollector = mesa.DataCollector(
            {"total": lambda m: m.result["total"], "curve": lambda m: m.result["curve"]}
        )
        self.datacollector.collect(self)
        self.running = False


def measure_min_seconds(function, repeats=3):
    def time_one_call():
        start_time = time.perf_counter()
        function()
        return time.perf_counter() - start_time

    return min(time_one_call() for _ in range(repeats))


def measure_seconds_per_call(function, call_count=3000):
    function()
    return measure_min_seconds(lambda: [function() for _ in range(call_count)], 5) / call_count


def run_sweep(model, run_count, threads, **job):
    lexsweep.run(
        model,
        "out.h5",
        **{"seeds": run_count // len(SIZES), "sweep": {"size": SIZES}, **job},
        threads=threads,
        overwrite=True,
        progress=False,
    )


def print_row(label, seconds, target=""):
    print(f"| {label} | {seconds * 1e6:.0f} µs | {target} |", flush=True)


def main():
    print("| Work | Added to each run | Target |\n|---|---|---|")
    rng = np.random.default_rng(1)
    model_seconds = measure_seconds_per_call(lambda: urn(rng))
    probe = BUILD / "tests" / "lexsweep_test_models"
    print_row(
        "`evaluate` of a C++ model that does nothing",
        measure_seconds_per_call(lambda: lexsweep.evaluate("probe", [1], program=probe, x=0.5)),
        "100 µs",
    )
    corpora = ROOT / "jobs" / "corpora"
    for model, settings in [
        ("language_game", {"generations": 1, "games": 100, "test_games": 10, "p_fbk": 0.3}),
        (
            "word_learning",
            {
                "corpus": str(corpora / "tabletop.csv"),
                "learner": "pursuit",
                "gold": str(corpora / "tabletop-gold.txt"),
            },
        ),
    ]:
        sweep_seconds = (
            measure_min_seconds(
                lambda: run_sweep(model, 0, 1, seeds=20000, sweep={}, parameters=settings)
            )
            / 20000
        )
        print_row(
            f"`evaluate` of a short `{model}` run ({sweep_seconds * 1e6:.0f} µs in a sweep)",
            measure_seconds_per_call(lambda: lexsweep.evaluate(model, [1], **settings))
            - sweep_seconds,
            "100 µs",
        )
    print_row(
        "`evaluate` of a function",
        measure_seconds_per_call(lambda: lexsweep.evaluate(urn, [1], size=2)) - model_seconds,
        "100 µs",
    )

    run_count = 100_000
    print_row(
        "A function in a sweep, on one worker",
        measure_min_seconds(lambda: run_sweep(urn, run_count, 1)) / run_count - model_seconds,
        "50 µs",
    )
    mesa_seconds = (
        measure_min_seconds(
            lambda: mesa.batch_run(
                MesaUrn,
                {"size": SIZES, "seed": range(run_count // len(SIZES))},
                number_processes=2,
                display_progress=False,
            ),
            1,
        )
        / run_count
        - model_seconds / 2
    )
    print_row(
        "The same on two workers",
        measure_min_seconds(lambda: run_sweep(urn, run_count, 2)) / run_count - model_seconds / 2,
        "half of Mesa's",
    )
    print_row(f"Mesa {mesa.__version__}'s `batch_run`, on two workers", mesa_seconds)
    print(
        f"\nA study of ten runs takes {measure_min_seconds(lambda: run_sweep(urn, 10, 2)):.2f} s."
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=BUILD) as temporary_directory:
        os.chdir(temporary_directory)
        main()
