"""Counts evaluations to convergence for lexsweep, SciPy and Optuna on standard test functions.

Each optimizer uses its defaults. A search succeeds at the first point whose noise-free value is
below the target. Each trial shifts the minimum, to remove any bias towards the domain centre.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import optuna
from scipy.optimize import differential_evolution

import lexsweep

# Name: (dimension count, domain half-width, target value, standard deviation of log-normal noise).
FUNCTIONS = {
    "sphere": (10, 5, 1e-4, 0),
    "ellipsoid": (10, 5, 1e-4, 0),
    "rosenbrock": (5, 2, 1e-4, 0),
    "beale": (2, 4.5, 1e-4, 0),
    "ackley": (5, 32, 1e-2, 0),
    "levy": (4, 10, 1e-4, 0),
    "rastrigin": (3, 5, 1e-2, 0),
    "griewank": (2, 50, 1e-3, 0),
    "noisy sphere": (5, 5, 1e-3, 0.3),
    "noisy rosenbrock": (2, 2, 1e-3, 0.3),
}
BUDGET, OPTUNA_BUDGET = 30_000, 6_000


def evaluate_function(name, trial, unit_point):
    dimension_count, half_width = FUNCTIONS[name][:2]
    centre = (
        0.25 + (np.arange(1, dimension_count + 1) * 0.7548776662 + trial * 0.5698402910) % 1 / 2
    )
    x = (np.asarray(unit_point[:dimension_count]) - centre) * 2 * half_width
    match name.removeprefix("noisy "):
        case "sphere":
            return x @ x
        case "ellipsoid":
            return np.logspace(0, 6, dimension_count) @ x**2
        case "rosenbrock":
            return np.sum(100 * (x[1:] + 1 - (x[:-1] + 1) ** 2) ** 2 + x[:-1] ** 2)
        case "beale":
            a, b = x + [3, 0.5]
            return sum((c - a + a * b**k) ** 2 for k, c in [(1, 1.5), (2, 2.25), (3, 2.625)])
        case "ackley":
            return (
                20
                + np.e
                - 20 * np.exp(-0.2 * np.sqrt(x @ x / dimension_count))
                - np.exp(np.cos(2 * np.pi * x).mean())
            )
        case "levy":
            w = 1 + x / 4
            return (
                np.sin(np.pi * w[0]) ** 2
                + np.sum((w[:-1] - 1) ** 2 * (1 + 10 * np.sin(np.pi * w[:-1] + 1) ** 2))
                + (w[-1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[-1]) ** 2)
            )
        case "rastrigin":
            return np.sum(x**2 + 10 - 10 * np.cos(2 * np.pi * x))
    return 1 + x @ x / 4000 - np.prod(np.cos(x / np.sqrt(np.arange(1, dimension_count + 1))))


def add_noise(name, value, rng):
    return value * np.exp(FUNCTIONS[name][3] * rng.normal())


def count_lexsweep_evaluations(name, trial):
    def model(rng, a=0.0, b=0.0, c=0.0, d=0.0, e=0.0, f=0.0, g=0.0, h=0.0, i=0.0, j=0.0):
        unit_point = [a, b, c, d, e, f, g, h, i, j]
        value = evaluate_function(name, trial, unit_point)
        # Points in one round share seeds. Hashing the point makes the noise independent.
        noise_rng = np.random.default_rng(
            [rng.integers(1 << 60), hash(tuple(unit_point)) % (1 << 60)]
        )
        return {"observed": add_noise(name, value, noise_rng), "value": value}

    parameters = {
        parameter: {"from": 0, "to": 1} for parameter in "abcdefghij"[: FUNCTIONS[name][0]]
    }
    with tempfile.TemporaryDirectory() as directory:
        for budget in (3000, 10_000, BUDGET):
            search = {
                "minimize": "observed",
                "parameters": parameters,
                "evaluations": budget,
                "seed": trial,
            }
            with lexsweep.run(
                model, Path(directory, "fit.h5"), search=search, progress=False, threads=1
            ) as results:
                success_indices = np.flatnonzero(
                    results.values("value").values < FUNCTIONS[name][2]
                )
            if success_indices.size:
                return success_indices[0] + 1
    return np.inf


class StopSearch(Exception):
    pass


def count_until_success(name, trial, budget, minimize):
    rng, values = np.random.default_rng(trial), []

    def objective(unit_point):
        values.append(evaluate_function(name, trial, unit_point))
        if values[-1] < FUNCTIONS[name][2] or len(values) >= budget:
            raise StopSearch
        return add_noise(name, values[-1], rng)

    try:
        while True:  # restart an optimizer that terminates early
            minimize(objective, FUNCTIONS[name][0], int(rng.integers(1 << 30)))
    except StopSearch:
        return len(values) if values[-1] < FUNCTIONS[name][2] else np.inf


def minimize_with_scipy(objective, dimension_count, seed):
    differential_evolution(objective, [(0, 1)] * dimension_count, seed=seed)


def minimize_with_optuna(objective, dimension_count, seed):
    sampler = optuna.samplers.CmaEsSampler(seed=seed, restart_strategy="ipop")
    optuna.create_study(sampler=sampler).optimize(
        lambda trial: objective(
            [trial.suggest_float(f"x{n}", 0, 1) for n in range(dimension_count)]
        )
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=9)
    parser.add_argument("--without-optuna", action="store_true", help="skip Optuna, the slowest")
    options = parser.parse_args()
    trials = range(1, options.trials + 1)
    optuna.logging.set_verbosity(optuna.logging.CRITICAL)
    print(
        "| Function | Dimensions | lexsweep | SciPy | Share | Optuna |\n"
        "|---|---|---|---|---|---|"
    )
    for name, (dimension_count, *_) in FUNCTIONS.items():
        lexsweep_count = np.median([count_lexsweep_evaluations(name, trial) for trial in trials])
        scipy_count = np.median(
            [count_until_success(name, trial, 10 * BUDGET, minimize_with_scipy) for trial in trials]
        )
        optuna_count = (
            np.nan
            if options.without_optuna
            else np.median(
                [
                    count_until_success(name, trial, OPTUNA_BUDGET, minimize_with_optuna)
                    for trial in trials
                ]
            )
        )
        print(
            f"| {name} | {dimension_count} | {lexsweep_count:,.0f} | {scipy_count:,.0f} | "
            f"{lexsweep_count / scipy_count:.2f} | "
            f"{optuna_count:,.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
