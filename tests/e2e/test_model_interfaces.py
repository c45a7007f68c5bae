"""Supported signatures, return types and fingerprinting of Python and R model functions."""

import os
import subprocess
import sys
import textwrap
from collections import Counter, namedtuple
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Optional

import numpy as np
import pandas as pd
import pytest

import lexsweep
from harness import (
    assert_complete,
    build_mpirun_argv,
    has_r_package,
    read_arrays,
    read_csv_rows,
    run_lexsweep,
    write_file,
)


pytestmark = pytest.mark.usefixtures("executable_environment")


def run_script(text, exit_code=0, argv=(sys.executable,)):
    process = subprocess.run(
        [*argv, write_file(textwrap.dedent(text), "script.py")], capture_output=True, text=True
    )
    assert process.returncode == exit_code, process.stderr
    return process


@dataclass
class Scores:
    a: float
    b: list


FRAME = pd.DataFrame({"group": ["x", "x", "y"], "block": [1, 2, 1], "a": [1, 2, 3]})
RETURN_VALUES = {
    "dataclass": (Scores(1, [2, 3]), {"a": 1, "b": [2, 3]}),
    "named tuple": (namedtuple("Pair", "a b")(1, 2), {"a": 1, "b": 2}),
    "tuple": ((1, [2]), {"value_1": 1, "value_2": [2]}),
    "number": (1.5, {"value": 1.5}),
    "series": (pd.Series({"a": 1, "b": 2}), {"a": 1, "b": 2}),
    "table": (pd.DataFrame({"step": [0, 1], "a": [5, 4]}), {"step_value": [0, 1], "a": [5, 4]}),
    "table with labels": (FRAME.iloc[1:].reset_index(drop=True), {"block": [2, 1], "a": [2, 3]}),
    "multi-index": ({"a": FRAME.set_index(["group", "block"]).a}, {"a": [[1, 2], [3, np.nan]]}),
    "counter": (Counter("aab"), {"count": [2, 1]}),
    "dates": ({"a": pd.Series([1, 2], pd.date_range("2020-01-01", periods=2))}, {"a": [1, 2]}),
    "NA": (
        {"a": pd.NA, "b": pd.array([1, None], "Int64"), "c": [pd.NA, 2]},
        {"a": np.nan, "b": [1, np.nan], "c": [np.nan, 2]},
    ),
}


@pytest.mark.parametrize("return_value, expected", RETURN_VALUES.values(), ids=RETURN_VALUES)
def test_run_and_evaluate_accept_supported_return_types(return_value, expected):
    def model(rng):
        return return_value

    results = lexsweep.run(model, progress=False)
    np.testing.assert_equal(
        {name: results.values(name).values[0].tolist() for name in results.measures}, expected
    )
    np.testing.assert_equal(
        {name: values[0].tolist() for name, values in lexsweep.evaluate(model).items()}, expected
    )


def test_seed_and_rng_arguments_are_position_independent():
    def model(x: float = 1, seed=None, *, rng=None):
        return {
            "from_seed": np.random.default_rng(seed).random(),
            "from_rng": rng.random(),
            "number": seed,
        }

    table = lexsweep.run(model, seeds=[4, 9], progress=False).to_dataframe()
    assert table.number.tolist() == [4, 9]
    assert table.from_seed.tolist() == table.from_rng.tolist()
    assert table.from_seed.tolist() == list(lexsweep.evaluate(model, [4, 9])["from_seed"])


def test_optional_number_supports_none_range_and_search():
    def model(rng, cap: Optional[int] = None, gain: float | None = 1.0):
        assert cap is None or type(cap) is int
        return {"y": (cap or 9) * (-1 if gain is None else gain)}

    table = lexsweep.run(model, sweep={"cap": {"from": 1, "to": 3}}).to_dataframe()
    assert table[["cap", "y"]].values.tolist() == [[1, 1], [2, 2], [3, 3]]
    extended = lexsweep.run(model, sweep={"cap": [None, 2], "gain": [1, None]})
    assert extended.at(cap="None", gain="None").values("y").item() == -9
    assert extended.count_runs()["done"] == 6
    search = {"minimize": "y", "parameters": {"cap": {"from": 2, "to": 5}}}
    assert lexsweep.run(model, "fit.h5", search=search).best().cap[0] == 2


def test_optional_literal_and_container_parameters_round_trip():
    def model(
        rng,
        decay: Optional[str] = "exp",
        name: Optional[str] = None,
        flag: Optional[bool] = True,
        rule: Optional[Literal["a", "b"]] = "a",
        weights=np.ones(3),
        pair=(1.0, 2.0),
        items=[1],
    ):
        items.append(0)
        return {
            "y": [
                decay is None,
                name == "1",
                flag is None,
                rule is None,
                (2 * weights).sum() == 6,
                pair == (3, 4),
                len(items) == 2,
            ]
        }

    parameters = dict(
        decay=None,
        name="1",
        flag=None,
        rule=None,
        weights=np.array([1, 2]),
        pair=tuple(np.array([3.0, 4.0])),
        items=[3],
    )
    assert (
        lexsweep.run(model, seeds=2, parameters=parameters).values("y").values.tolist()
        == [[1] * 7] * 2
    )
    assert lexsweep.evaluate(model, 2, **parameters)["y"].tolist() == [[1] * 7] * 2


def test_set_default_fingerprint_is_order_independent():
    # 0 and 8 have colliding hashes, so set order follows insertion.
    for elements in ("0, 8", "8, 0"):

        def model(rng, choices=frozenset(map(int, elements.split(",")))):
            return {"y": sum(choices)}

        assert lexsweep.run(model, "out.h5").values("y").item() == 8


def test_worker_inherits_module_state_and_global_generators():
    Path("tools").mkdir()  # without __init__.py
    write_file("RATE = 0\ndef get_rate(): return RATE", "tools/config.py")
    write_file("OFFSET = 0", "settings.py")
    run_script(
        """
        import functools, random, typing, lexsweep, settings, tools.config, numpy as np
        from random import gauss
        from numpy.random import rand
        settings.OFFSET = 5
        class Result(typing.NamedTuple):
            total: float
            draw: float
        @functools.singledispatch
        def double(value): return 0
        double.register(int, lambda value: 2 * value)
        def model(seed, rate: int = 3):
            import settings
            tools.config.RATE = double(rate)
            random.seed(seed), np.random.seed(seed)
            return Result(tools.config.get_rate() + settings.OFFSET, gauss(0, 1) + rand())
        table = lexsweep.run(model, seeds=3).to_dataframe()
        assert table.total.tolist() == [11] * 3
        assert table.draw.tolist() == [model(seed).draw for seed in (1, 2, 3)]"""
    )


@pytest.mark.parametrize(
    "path, script",
    [
        (
            "script.py",
            "from tools.helper import logged\nclass A:\n @logged\n"
            " def get(self): return min(1, 300)\ndef model(rng): return A().get()",
        ),
        ("tools/rules.py", "def model(rng):\n from tools import rules\n return rules.get()"),
        (
            "tools/rules.py",
            "import importlib\n"
            "def model(rng): return importlib.import_module('tools.rules').get()",
        ),
    ],
)
def test_fingerprint_detects_edit_that_passes_spot_check(path, script):
    Path("tools").mkdir()
    write_file("", "tools/__init__.py")
    write_file("def logged(function): return lambda *items: function(*items)", "tools/helper.py")
    write_file("def get(): return min(1, 300)", "tools/rules.py")
    run_script(script + "\nimport lexsweep\nlexsweep.run(model)")
    write_file(Path(path).read_text().replace("300", "9000"), path)
    original_bytes = Path("model.h5").read_bytes()
    assert "changed since" in run_script(Path("script.py").read_text(), exit_code=1).stderr
    assert Path("model.h5").read_bytes() == original_bytes


@pytest.mark.parametrize("container", ["list", "set", "np.asarray"])
def test_fingerprint_supports_cyclic_references(container):
    script = f"""
        import lexsweep, numpy as np
        class Agent:
            __slots__ = "age", "neighbours"
        AGENTS = np.array([Agent() for _ in range(30)])
        for age, agent in enumerate(AGENTS):
            agent.age, agent.neighbours = age, {container}(AGENTS)
        def model(rng): return len(AGENTS[0].neighbours)
        lexsweep.run(model)"""
    run_script(script)
    run_script(script)
    assert read_arrays("model.h5")["value"].tolist() == [30]
    assert "'AGENTS' has changed" in run_script(script.replace("= age,", "= -age,"), 1).stderr


def test_cached_attributes_and_generator_state_do_not_affect_fingerprint():
    run_script(
        """
        import functools, lexsweep, numpy as np, xarray as xr
        from scipy import sparse, stats
        class World:
            @functools.cached_property
            def size(self): return 4
        VALUES = World(), stats.norm(), sparse.csr_matrix(np.eye(2)), xr.Dataset({"a": ("x", [1])})
        def model(rng):
            world, normal, matrix, data = VALUES
            return world.size + normal.rvs(random_state=rng) + matrix[0].sum() + data.a.item()
        for _ in range(2):
            lexsweep.run(model)
            model(None)"""
    )
    assert_complete(1, "model.h5")


@lexsweep.model(presets={"fast": {"rate": 9}}, bounds={"rate": (0, 10)})
def typed_model(
    rng,
    rate: float = 1,
    flag: bool = False,
    rule: Literal["add", "swap"] = "add",
    size: int | None = None,
    name: str = "y",
):
    return {name: rate + 10 * flag + 100 * (rule == "swap") + 1000 * (size or 0)}


@pytest.mark.parametrize(
    "parameters",
    [
        {"flag": "yes"},
        {"flag": "Off"},
        {"flag": 1},
        {"flag": "maybe"},
        {"Rate": 0.2},
        {"rate": "2"},
        {"rate": 11},
        {"rate": "a"},
        {"rule": "SWAP"},
        {"rule": "swop"},
        {"Preset": "Fast"},
        {"preset": "fast", "RATE": 2},
        {"preset": "slow"},
        {"size": 2.0},
        {"size": 2.5},
        {"size": "null"},
        {"raet": 1},
        {"name": "rate"},
        {"name": "a b"},
        {"name": "Seed"},
    ],
    ids=str,
)
def test_evaluate_and_run_validate_parameters_identically(parameters):
    def get_outcome(call):
        try:
            return call().item()
        except (lexsweep.JobError, lexsweep.RunError):
            return "rejected"

    model = {"python": typed_model}
    assert get_outcome(lambda: lexsweep.evaluate(model, parameters=parameters)["y"]) == get_outcome(
        lambda: lexsweep.run({"model": model}, "job.h5", parameters=parameters).values("y")
    )


@pytest.mark.parametrize("start_method", ["fork", "spawn"])
def test_workers_support_script_classes_and_process_pools(start_method):
    run_script(
        f"""
        import dataclasses, functools, multiprocessing, pickle, lexsweep
        @dataclasses.dataclass
        class World:
            sizes: list = dataclasses.field(default_factory=lambda: [2, 3])
            @functools.cached_property
            def total(self): return sum(dataclasses.asdict(self)["sizes"])
        def square(number): return number * number * World().total
        def model(rng):
            with multiprocessing.get_context("{start_method}").Pool(1) as pool:
                squares = pool.map(square, [1, 2])
            return {{"y": sum(squares) + pickle.loads(pickle.dumps(World())).total}}
        if __name__ == "__main__":
            assert lexsweep.run(model).values("y").item() == 30"""
    )


@pytest.mark.skipif(sys.version_info < (3, 14), reason="needs Python 3.14")
def test_type_aliases_and_lazy_annotations_are_supported():
    run_script(
        """
        from typing import TYPE_CHECKING, Literal
        import lexsweep, pytest
        if TYPE_CHECKING:
            from numpy.random import Generator
        type Start = Literal["even", "red"]
        def urn(rng: Generator, start: Start = "even"): return {"red": start == "red"}
        assert lexsweep.run(urn, parameters={"start": "red"}).values("red").item() == 1
        with pytest.raises(lexsweep.JobError, match="did you mean 'red'"):
            lexsweep.run(urn, parameters={"start": "rde"})"""
    )


INDIRECT_REFERENCE_SCRIPT = """
    import collections, dataclasses, enum, functools, pathlib, sys, lexsweep, rules
    import numpy as np, pandas as pd
    TABLE = {"a": rules}
    DATA = [np.arange(3.0), pd.DataFrame({"a": ["x"]}), pathlib.Path("a"), np.mean, {"p", "q"}]
    Pair = collections.namedtuple("Pair", "a b")
    class Kind(enum.Enum):
        A = 1
    @dataclasses.dataclass(frozen=True)
    class Costs:
        kind: Kind = Kind.A
        @property
        def total(self): return sum(x for x in Pair(1, 2))
    def by_name(rng): return {"y": getattr(rules, "strict")()}
    def in_dict(rng): return {"y": TABLE["a"].RATE}
    as_argument = lambda rng: {"y": (lambda module: module.RATE)(rules)}
    def with_values(rng): return {"y": len(DATA) + Costs().total + rules.RATE}
    for name in sys.argv[1:] or ["by_name", "in_dict", "as_argument", "with_values"]:
        try:
            lexsweep.run(globals()[name], name + ".h5")
        except lexsweep.JobError as error:
            print(str(error).splitlines()[0])"""


def test_category_order_affects_fingerprint():
    def make_model(categories):
        sizes = pd.Series(pd.Categorical(["low", "high"], categories))
        return lambda rng: {"code": int(sizes.cat.codes[0])}

    lexsweep.run(make_model(["low", "high"]), "job.h5", progress=False)
    with pytest.raises(lexsweep.JobError, match="sizes"):
        lexsweep.run(make_model(["high", "low"]), "job.h5", progress=False)


def test_module_edit_is_detected_through_indirect_references(monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    write_file("RATE = 1\ndef strict(): return 1", "rules.py")
    run_script(INDIRECT_REFERENCE_SCRIPT)
    assert run_script("\n    # Shifts line numbers only." + INDIRECT_REFERENCE_SCRIPT).stdout == ""
    write_file("RATE = 1\ndef strict(): return 1\nUNUSED = 0", "rules.py")
    assert run_script(INDIRECT_REFERENCE_SCRIPT).stdout.count("'rules.py' has changed") == 4


@pytest.mark.skipif(
    "LEXSWEEP_OTHER_PYTHON" not in os.environ,
    reason="needs a second version of Python, in LEXSWEEP_OTHER_PYTHON",
)
def test_python_upgrade_does_not_affect_fingerprint(monkeypatch):
    other_python = os.environ["LEXSWEEP_OTHER_PYTHON"]
    write_file("RATE = 1\ndef strict(): return 1", "rules.py")
    run_script(INDIRECT_REFERENCE_SCRIPT)
    process = run_script(INDIRECT_REFERENCE_SCRIPT, argv=[other_python])
    assert process.stdout == ""
    assert process.stderr.count("(0 computed") == 4
    run_lexsweep("extract", "as_argument.h5", "-o", "out")
    monkeypatch.setenv("LEXSWEEP_PYTHON", other_python)
    assert "Python, from" in run_lexsweep("verify", "out/job.yaml", "-o", "as_argument.h5").stdout


def test_script_under_mpirun_runs_multiple_studies():
    run_script(
        """
        import os, lexsweep
        for name in "ab":
            lexsweep.run("language_game", name + os.environ["OMPI_COMM_WORLD_RANK"],
                         parameters={"games": 10})""",
        argv=[*build_mpirun_argv(2), sys.executable],
    )
    for results_path in ("a0", "a1", "b0", "b1"):
        assert_complete(1, results_path)


def run_r_model(script, job=""):
    write_file(f'{script}\nsource(Sys.getenv("LEXSWEEP_R"))\nprint(1)\nlexsweep_model(m)', "m.R")
    run_lexsweep("run", write_file("model: {command: [Rscript, m.R]}\n" + job))


@pytest.mark.skipif(not has_r_package("jsonlite"), reason="needs R and jsonlite")
class TestR:
    def test_default_arguments_follow_r_semantics(self):
        run_r_model(
            'n <- 100\ncat("loading")\n'
            "m <- function(n = 1L, draws = 2 * n, cap = NULL, weights = c(2, 3),\n"
            "  seed = 0,\n"
            '  words = c("a", "b"), rule = c("add", "swap"), start = runif(1))\n'
            "  list(total = min(draws, cap), sum = sum(weights), count = length(words),\n"
            '    adds = match.arg(rule) == "add", first = start, number = seed)',
            "seeds: [7]\nsweep: {n: [1, 4], cap: [null, 5]}",
        )
        stored = {name: values.ravel().tolist() for name, values in read_arrays().items()}
        assert stored["total"] == [2, 2, 8, 5]
        assert [stored[name][0] for name in ("sum", "count", "adds", "number")] == [5, 2, 1, 7]
        assert stored["first"][0] == pytest.approx(0.9889093), "set.seed(7); runif(1)"

    def test_vector_parameter_is_parsed_without_evaluating_code(self):
        run_r_model(
            "m <- function(w = c(2, 3)) list(y = if (is.numeric(w)) sum(w) else -1)",
            "sweep: {w: ['c(1, 9)', 4, 'file.create(\"made\")']}",
        )
        assert read_arrays()["y"].tolist() == [[10, 4, -1]]
        assert not Path("made").exists()

    def test_vector_default_is_enumeration_only_in_scalar_context(self):
        run_r_model(
            'm <- function(k = c("a", "b"), w = c(1, 2), v = c(a = 5), learn = NULL) {\n'
            '  system("printf unfinished"); total <- sum(w); w <- max(w)\n'
            "  if (w > 9) stop(); k <- match.arg(k, several.ok = TRUE)\n"
            "  list(y = c(length(k), total, v[['a']], !learn))\n}",
            "parameters: {learn: false}",
        )
        assert read_arrays()["y"].tolist() == [[2, 3, 5, 1]]

    def test_data_frame_text_columns_become_row_labels(self):
        run_r_model('m <- function() data.frame(method = c("b", "a"), estimate = c(1, 2))')
        assert [(row["method"], row["estimate"]) for row in read_csv_rows("export", "job.h5")] == [
            ("b", "1"),
            ("a", "2"),
        ]
