"""Times the executable against its baselines in one session and prints a Markdown table."""

import argparse
import csv
import multiprocessing
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests" / "e2e"))
from harness import BUILD, PROGRAM, build_mpirun_argv, get_child_pids, write_file  # noqa: E402

LEXSWEEP = BUILD / "lexsweep"
SIMULATOR = {"prototypes": "running_mean", "inhibition": "synonyms", "omega_p": 0}
CALIBRATED = {
    "production": "word_given_meaning",
    "inhibition": "synonyms",
    "prototypes": "running_mean",
    "correction": "reward",
}
PRESETS = {
    "printed": {},
    "simulator": SIMULATOR,
    "calibrated": CALIBRATED,
    "appearance": {"features": "appearance"},
}
VARIED_SETTINGS = [
    {"context_size": 2},
    {"context_size": 7},
    {"population": 4},
    {"population": 100},
    {"speech_noise": 0.1},
    {"object_noise": 0.1},
    {"feature_noise": 0.05},
    {"omega_p": 0.3},
    {"p_joint_attention": 1},
    {"test_cues": "false"},
    {"turnover": 0},
    {"turnover_every": 3},
    {"p_adult_speaker": 0.5, "p_adult_hearer": 0.5},
    {"network": "small_world"},
    {"network": "scale_free"},
]
MANY_MEASURES_MODEL = """
import json, sys
names = [f"m{n}" for n in range(int(sys.argv[1]))]
print(json.dumps({"name": "many", "measures": names}))
for line in sys.stdin:
    print(json.dumps({"id": json.loads(line)["id"], "measures": dict.fromkeys(names, 0.5)}))
"""
# Absolute targets assume this CPU time for a default run of the reference implementation.
REFERENCE_SECONDS = 0.85

XARRAY_SUMMARY = """
import sys, numpy as np, scipy.stats, xarray as xr
data = xr.load_dataset("big.h5")
values = data.curve.where(data.status == 1)
n, mean, sd = values.count("seed"), values.mean("seed"), values.std("seed", ddof=1)
half = scipy.stats.t.ppf(0.975, n - 1) * sd / np.sqrt(n)
quartiles = values.quantile([0.25, 0.5, 0.75], "seed", skipna=bool(values.isnull().any()))
table = xr.Dataset(dict(n=n, mean=mean, sd=sd, ci_low=mean - half, ci_high=mean + half,
    **{name: quartiles[i].drop_vars("quantile") for i, name in enumerate(["q1", "median", "q3"])}))
table.reset_coords("last_step", drop=True).to_dataframe().to_csv(sys.stdout)
"""
XARRAY_EXPORT = """
import sys, xarray as xr
xr.load_dataset("big.h5").curve.reset_coords(drop=True).to_dataframe().to_csv(sys.stdout)
"""


def time_command(*command, cpu=False, repeats=3):
    """Returns the median wall time of `command` in seconds, or its CPU time if `cpu` is set."""

    def time_one_call():
        usage_before, start_time = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        subprocess.run(
            list(map(str, command)),
            check=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        usage_after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return (
            sum(usage_after[:2]) - sum(usage_before[:2])
            if cpu
            else time.perf_counter() - start_time
        )

    return statistics.median(time_one_call() for _ in range(repeats))


def time_job(job, *options, program=LEXSWEEP, launcher=(), **timing_options):
    command = [*launcher, program, "run", job, "-o", "out.h5", "--overwrite", *options]
    seconds = time_command(*command, **timing_options)
    os.replace("out.h5", "last.h5")
    return seconds


def measure_peak_megabytes(*command):
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    peak = 0
    while process.poll() is None:
        for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
            peak = max(peak, int(line.split()[1]) if line.startswith("VmHWM") else 0)
        time.sleep(0.005)
    return peak / 1000


def print_row(label, actual, baseline, result, target):
    print(f"| {label} | {actual} | {baseline} | **{result}** | {target} |", flush=True)


def format_duration(seconds):
    return (
        f"{seconds:.3g} s"
        if seconds >= 1
        else f"{seconds * 1e3:.3g} ms"
        if seconds >= 1e-4
        else f"{seconds * 1e6:.3g} µs"
    )


def print_speedup(label, actual, baseline, target):
    print_row(
        label,
        format_duration(actual),
        format_duration(baseline),
        f"{baseline / actual:.3g}×",
        f"{target}×",
    )


def run_empty_model(seed):
    return float(seed)


class Benchmark:
    def __init__(self, arguments):
        self.arguments = arguments

    def measure_slowdown(self):
        """Returns the reference time over REFERENCE_SECONDS. Call per row, as CPU speed drifts."""
        return self.time_reference({}, repeats=3) / REFERENCE_SECONDS

    def time_reference(self, settings, **timing_options):
        return time_command(
            BUILD / "tests" / "reference_game",
            *(f"{k}={v}" for k, v in settings.items()),
            cpu=True,
            **timing_options,
        )

    def print_absolute_time(self, label, actual, target):
        print_row(
            label,
            format_duration(actual),
            "",
            format_duration(actual),
            format_duration(target * self.measure_slowdown()),
        )

    def compare_game(self, label, settings, target, repeats=3, seeds=8):
        """Interleaves lexsweep and the reference, so that CPU speed drift affects both equally."""
        job = write_file(f"model: language_game\nseeds: {seeds}\nparameters: {settings}")
        times = [
            (
                time_job(job, "--threads", 1, cpu=True, repeats=1) / seeds,
                self.time_reference(settings, repeats=1),
            )
            for _ in range(repeats)
        ]
        print_speedup(
            label, *sorted(times, key=lambda pair: pair[1] / pair[0])[repeats // 2], target
        )

    def benchmark_presets(self):
        for name, settings in PRESETS.items():
            self.compare_game(f"One run, `preset: {name}`", settings, 20, repeats=5, seeds=12)

    def benchmark_varied_settings(self):
        for settings in VARIED_SETTINGS:
            self.compare_game(
                "One run, " + ", ".join(f"`{k}: {v}`" for k, v in settings.items()), settings, 12
            )

    def benchmark_scaling(self):
        def print_scaling(label, small, large, target):
            print_row(
                label,
                format_duration(large),
                format_duration(small),
                f"{large / small:.3g} times as long",
                target,
            )

        print_scaling(
            "4,000 agents against 400, with 200 games each",
            *(
                time_job(
                    write_file(
                        "model: language_game\n"
                        f"parameters: {{population: {agents}, games: {100 * agents}, "
                        "generations: 2}"
                    ),
                    cpu=True,
                )
                for agents in (400, 4000)
            ),
            15,
        )
        write_file(MANY_MEASURES_MODEL, "many.py")
        print_scaling(
            "A model with 5,000 measures, against 1,000",
            *(
                time_job(
                    write_file(
                        f"model: {{command: [{sys.executable}, many.py, '{measure_count}']}}\n"
                        "seeds: 20"
                    )
                )
                for measure_count in (1000, 5000)
            ),
            6,
        )

    def benchmark_sweeps(self):
        for job, axis in [("attention", "omega_a"), ("feedback", "p_fbk")]:
            # Extrapolates from 1 seed at 3 points to 10 seeds at 11 points.
            baseline = (
                110
                / 3
                * sum(
                    self.time_reference({**settings, axis: value}, repeats=1)
                    for settings in PRESETS.values()
                    for value in (0.1, 0.5, 0.9)
                )
            )
            actual = time_job(ROOT / "jobs" / f"{job}.yaml", "--seeds", 4, cpu=True) * 10 / 4
            print_speedup(f"`jobs/{job}.yaml`, CPU time", actual, baseline, 45)
        time_job(ROOT / "jobs" / "attention.yaml", repeats=1)
        self.print_absolute_time(
            "A report of `attention.yaml`", time_command(LEXSWEEP, "report", "last.h5"), 2.5
        )

    def benchmark_precision(self):
        actual = time_job(ROOT / "jobs" / "feedback-precise.yaml", cpu=True, repeats=1)
        table = subprocess.check_output([LEXSWEEP, "summary", "last.h5"], text=True).splitlines()
        seeds = max((1.96 * float(point["sd"]) / 0.005) ** 2 for point in csv.DictReader(table))
        seconds_per_seed = sum(
            self.time_reference({**CALIBRATED, "p_fbk": step / 10}, repeats=1) for step in range(11)
        )
        print_speedup(
            f"Feedback to ±0.005, against {seeds:,.0f} seeds everywhere",
            actual,
            seeds * seconds_per_seed,
            130,
        )

    def benchmark_parallelism(self):
        job = [ROOT / "jobs" / "attention.yaml", "--seeds", 12]
        serial_seconds = time_job(*job, "--threads", 1)
        print_speedup("2 threads against 1", time_job(*job, "--threads", 2), serial_seconds, 1.9)
        print_speedup(
            "2 ranks against 1 thread",
            time_job(*job, launcher=build_mpirun_argv(2)),
            serial_seconds,
            1.9,
        )

    def benchmark_runner_overhead(self):
        def time_pool():
            start_time = time.perf_counter()
            with multiprocessing.Pool(2) as pool:
                pool.map(run_empty_model, range(10**7), chunksize=1000)
            return time.perf_counter() - start_time

        actual = time_job(
            write_file("model: empty\nseeds: 1e7"), "--threads", 2, program=PROGRAM, repeats=3
        )
        print_speedup("10 million empty runs, against `Pool`", actual, time_pool(), 2)
        self.print_absolute_time(
            "A one-run job, start to exit",
            time_job(write_file("model: empty"), program=PROGRAM, repeats=10),
            0.05,
        )

    def benchmark_learners(self):
        def write_job(corpus, gold, seeds, measures="", **settings):
            settings.update(corpus=str(corpus), gold=str(gold))
            return write_file(
                f"model: word_learning\nseeds: {seeds}\nparameters: {settings}\n{measures}"
            )

        tabletop = ROOT / "jobs" / "corpora"
        seconds = time_job(
            write_job(
                tabletop / "tabletop.csv",
                tabletop / "tabletop-gold.txt",
                10**6,
                "measures: f_score",
                learner="frequency",
                repetitions=3,
                speech_noise=0.1,
                object_noise=0.1,
            ),
            "--threads",
            2,
        )
        print_row(
            "A million noisy `frequency` runs on 2 cores",
            format_duration(seconds),
            "",
            f"{1e6 / seconds:,.0f} a second",
            f"{5e5 / self.measure_slowdown():,.0f}",
        )
        if not self.arguments.corpora:
            return
        frank_paths = [
            self.arguments.corpora / "rollins" / name for name in ["frank.csv", "frank-gold.txt"]
        ]
        for learner, seeds, target in [
            ("frequency", 4000, 0.35e-3),
            ("pursuit", 4000, 0.35e-3),
            ("incremental", 300, 3e-3),
            ("batch", 5, 0.5),
        ]:
            seconds = time_job(write_job(*frank_paths, seeds, learner=learner), "--threads", 1)
            self.print_absolute_time(
                f"`{learner}` on `frank.csv`, all measures", seconds / seeds, target
            )

    def benchmark_zipf_corpus(self):
        subprocess.run(
            [ROOT / "scripts/zipf_corpus.py", "zipf", "--objects", "1000"],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        self.print_absolute_time(
            "`batch` on Zipf 1,000",
            time_job(
                write_file(
                    "model: word_learning\nparameters: {learner: batch, corpus: zipf.csv, "
                    "gold: zipf-gold.txt}"
                ),
                repeats=1,
            ),
            5,
        )

    def benchmark_fits(self):
        if not self.arguments.corpora:
            return
        tables = {
            name: str(self.arguments.corpora / "experiments" / f"{name}.csv")
            for name in ("training", "tests")
        }
        fast_learners = [
            "frequency",
            "rescorla_wagner",
            "fazly",
            "bayesian_decay",
            "uncfam",
            "yurovsky_frank",
            "tilles",
            "eliminative",
        ]
        for settings, evaluations, target in [
            *(({"learner": name}, 1500, 0.4e-3) for name in fast_learners),
            *(({"learner": name}, 9, 0.15) for name in ("propose_but_verify", "guess_and_test")),
            ({"learner": "uncfam", "samples": 1}, 4, 0.15),
        ]:
            job = write_file(
                f"model: word_experiments\nparameters: { {**tables, **settings} }\n"
                f"search: {{minimize: loss, evaluations: {evaluations}}}\nmeasures: loss"
            )
            self.print_absolute_time(
                f"An evaluation in a fit: `{settings['learner']}`"
                + " with sampling" * ("samples" in settings),
                time_job(job, "--threads", 1) / (evaluations + 1),
                target,
            )

    def benchmark_csv_output(self):
        time_job(
            write_file(
                "model: language_game\nseeds: 1000\nmeasures: [ontology_size]\n"
                "parameters: {generations: 100, games: 1, population: 2}\n"
                "sweep: {eta: {from: 0, to: 1, count: 100}}"
            )
        )
        # Unsorted full-precision values are the worst case for both implementations.
        subprocess.run(
            [
                sys.executable,
                "-c",
                "import h5py, numpy\n"
                "with h5py.File('last.h5', 'r+') as file: file['ontology_size'][...] = "
                "numpy.random.default_rng(1).random((1000, 100, 100))",
            ],
            check=True,
        )
        os.replace("last.h5", "big.h5")
        for name, script in [("summary", XARRAY_SUMMARY), ("export", XARRAY_EXPORT)]:
            script = script.replace("curve", "ontology_size").replace("_step", "_generation")
            print_speedup(
                f"`{name}` of 10 million values, against xarray",
                time_command(LEXSWEEP, name, "big.h5"),
                time_command(sys.executable, "-c", script, repeats=1),
                2,
            )

    def benchmark_claims(self):
        job = (
            "model: probe\nseeds: 10000\nmeasures: noise\n"
            "sweep: {x: {from: 1, to: 1000, step: 1}}"
        )
        time_job(write_file(job), program=PROGRAM)
        claim = ["--effect", "noise - noise[x=1]", "--at-least", 0, "--for-all", "x"]
        print_speedup(
            "`claims` of 999 differences in 10 million runs, against `summary`",
            time_command(LEXSWEEP, "claims", "last.h5", *claim, repeats=5),
            time_command(LEXSWEEP, "summary", "last.h5", repeats=5),
            1,
        )

    def benchmark_memory(self):
        def print_peak_memory(label, target, *arguments, program=LEXSWEEP):
            peak = measure_peak_megabytes(program, "run", *arguments, "-o", "out.h5", "--overwrite")
            print_row(label, f"{peak:.0f} MB", "", f"{peak:.0f} MB", target)

        job = [ROOT / "jobs" / "attention.yaml", "--seeds", 1, "--threads", 1]
        print_peak_memory("Memory of a worker on `attention.yaml`", "64 MB", *job)
        print_peak_memory(
            "The same with 100 times the games, for 2 generations",
            "",
            *job,
            "--set",
            "games=1e6",
            "--set",
            "generations=2",
        )
        job = write_file("model: empty\nseeds: 1e8")
        print_peak_memory("Memory of the master, 100 million runs", "200 MB", job, program=PROGRAM)
        for label, arguments in [
            ("`status` of that file", ["status", "out.h5"]),
            ("Resuming it", ["run", job, "-o", "out.h5"]),
        ]:
            seconds = format_duration(time_command(PROGRAM, *arguments))
            print_row(label, seconds, "", seconds, "seconds")
        os.remove("out.h5")

    def benchmark_idle_ranks(self):
        def read_cpu_seconds(pid):
            threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
            return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

        job = write_file("model: probe\nparameters: {seconds: 9}")
        with subprocess.Popen(
            [*build_mpirun_argv(3), PROGRAM, "run", job],
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as launcher:
            time.sleep(3)
            initial_cpu_seconds = {
                rank: read_cpu_seconds(rank) for rank in get_child_pids(launcher.pid)
            }
            time.sleep(5)
            max_cpu_seconds = max(
                read_cpu_seconds(rank) - initial_seconds
                for rank, initial_seconds in initial_cpu_seconds.items()
            )
            utilization = f"{max_cpu_seconds / 5:.1%}"
        print_row("The busiest idle rank's share of a core", utilization, "", utilization, "5%")


# Maps each value of --only to its method.
SECTIONS = {
    "presets": Benchmark.benchmark_presets,
    "sweeps": Benchmark.benchmark_sweeps,
    "varied_settings": Benchmark.benchmark_varied_settings,
    "precision": Benchmark.benchmark_precision,
    "scaling": Benchmark.benchmark_scaling,
    "parallel": Benchmark.benchmark_parallelism,
    "runner_overhead": Benchmark.benchmark_runner_overhead,
    "learners": Benchmark.benchmark_learners,
    "zipf": Benchmark.benchmark_zipf_corpus,
    "fits": Benchmark.benchmark_fits,
    "csv_output": Benchmark.benchmark_csv_output,
    "claims": Benchmark.benchmark_claims,
    "memory": Benchmark.benchmark_memory,
    "idle": Benchmark.benchmark_idle_ranks,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--corpora",
        type=lambda path: Path(path).resolve(),
        help="the directory that contains rollins/ and experiments/",
    )
    parser.add_argument("--only", nargs="+", choices=list(SECTIONS), default=list(SECTIONS))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=BUILD) as temporary_directory:
        os.chdir(temporary_directory)
        benchmark = Benchmark(arguments)
        print("| Work | lexsweep | Baseline | Result | Target |\n|---|---|---|---|---|")
        for section in arguments.only:
            SECTIONS[section](benchmark)


if __name__ == "__main__":
    main()
