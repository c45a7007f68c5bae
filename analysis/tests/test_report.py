import html
import os
import re
import shutil
import subprocess
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from fixtures import write_ishigami, write_results
from matplotlib.figure import Figure

from lexsweep import axis_importance, open_results
from lexsweep.report.__main__ import main
from lexsweep.report.charts import generate_charts
from lexsweep.report.figure_directory import FigureDirectory
from lexsweep.report.tables import build_final_values_table
from lexsweep.report.views import Sweep

SPECIAL_CHARACTER_NAMES = ['<b>"x"</b>', "=1+1", r"$\nonsense$", "_hidden/../up"]


def render_report(file: Path, *options: object) -> str:
    page = file.with_suffix(".html")
    assert main([str(file), "-o", str(page), *map(str, options)]) == 0
    return page.read_text()


def build_charts(path: Path) -> dict:
    return {chart.name: chart for chart in generate_charts(Sweep(open_results(path), "score"))}


def extract_cells(page: str) -> list[str]:
    return [html.unescape(cell) for cell in re.findall(r"<td>([^<]*)</td>", page)]


@pytest.fixture
def special_character_file(tmp_path: Path) -> Path:
    status = np.ones((3, 4))
    status[2] = [1, 1, 2, 0]
    return write_results(
        tmp_path / "r.h5",
        {"variant": ("variant", SPECIAL_CHARACTER_NAMES, {"kind": "cases"})},
        {"score": np.arange(24).reshape(3, 4, 2)},
        steps=[1, 2],
        status=status,
        job="</pre><script>document.title = 'ran'</script>",
        log=[{"failure": {"cell": 10, "message": "<i>broke</i>"}}, {"attempt": {"host": "node1"}}],
    )


def test_report_escapes_special_characters_in_unfinished_file(special_character_file: Path) -> None:
    page = render_report(
        special_character_file, "--figures", special_character_file.parent / "figures"
    )
    assert "10 done, 1 failed, 1 pending" in page
    assert "not complete" in page
    assert {
        *SPECIAL_CHARACTER_NAMES,
        "<i>broke</i>",
        "seed = 103, variant = $\\nonsense$",
        "node1",
        "games",
        "9 [-10.87, 28.87] n=3",
    } <= set(extract_cells(page))
    assert not re.search('<(b|i|script)>|(src|href)="(?!data:|#)', page)
    saved = {
        path.name: path.read_bytes()[:4] for path in special_character_file.parent.glob("figures/*")
    }
    assert saved == {
        f"score-{kind}.{extension}": signature
        for kind in ("final", "curves", "spread")
        for extension, signature in (("png", b"\x89PNG"), ("pdf", b"%PDF"), ("txt", b"Scor"))
    }


def test_curves_plot_mean_and_legend_label_per_case(special_character_file: Path) -> None:
    figure = build_charts(special_character_file)["curves"].figure
    assert figure
    (panel,) = figure.axes
    # The third case has a failed run, and the fourth a pending run.
    np.testing.assert_array_equal(
        [line.get_ydata() for line in panel.lines], [[8, 9], [10, 11], [np.nan] * 2, [10, 11]]
    )
    assert [
        text.get_text().replace(r"\$", "$") for text in panel.get_legend().get_texts()
    ] == SPECIAL_CHARACTER_NAMES


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_browser_renders_names_as_plain_text(special_character_file: Path) -> None:
    render_report(special_character_file)
    sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
    rendered_html = subprocess.run(
        [
            "chromium",
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            *sandbox,
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            f"--user-data-dir={special_character_file.parent / 'profile'}",
            "--dump-dom",
            special_character_file.with_suffix(".html").as_uri(),
        ],
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    assert set(SPECIAL_CHARACTER_NAMES) <= set(extract_cells(rendered_html))
    assert "<title>r.h5: lexsweep report</title>" in rendered_html
    assert "<b>" not in rendered_html


def test_plot_orders_axes_by_importance_and_lists_averaged_axes(tmp_path) -> None:
    values = np.tensordot([0, 1, 1000, 0, 10, 100], np.indices((2,) * 6), 1)
    axes = {**dict.fromkeys("abcde", [0, 1]), "b": ("b", [0, 1], {"long_name": "Learning rate"})}
    path = write_results(tmp_path / "r.h5", axes, {"score": values})
    assert list(build_charts(path)) == ["final", "spread"]
    figure = open_results(path).plot("score")
    assert [(panel.get_title(), panel.get_xlabel()) for panel in figure.axes] == [
        ("d = 0", "Learning rate (b)"),
        ("d = 1", "Learning rate (b)"),
    ]
    assert [line.get_ydata().tolist() for line in figure.axes[1].lines] == [
        [10.5, 1010.5],
        [110.5, 1110.5],
    ]
    assert "Averaged over a and c." in figure.texts[0].get_text()
    subset_figure = open_results(path).at(c=1).plot("score", x="A")
    assert subset_figure.axes[0].get_xlabel() == "a"
    assert "Only c = 1." in subset_figure.texts[0].get_text()
    assert extract_cells(render_report(path))[:2] == ["score", "b"]


def test_axis_importance_recovers_variance_proportions_under_noise(tmp_path: Path) -> None:
    a, b = np.meshgrid([-1, 1], [-1, 1], indexing="ij")
    noise = np.random.default_rng(1).normal(0, 2, (3, 2, 2, 400))
    path = write_results(
        tmp_path / "r.h5",
        {"a": [1, 2], "b": [1, 2], "inactive": range(400)},
        {"score": (2 * a + a * b)[..., None] + noise},
    )
    assert axis_importance(open_results(path), "score") == pytest.approx(
        {"a": 5 / 9, "b": 1 / 9, "inactive": 0, "seed": 4 / 9}, abs=0.03
    )
    design = open_results(write_ishigami(tmp_path / "i.h5", 512))
    proportions = axis_importance(design.at(seed=101), "score")
    assert proportions["x"] == pytest.approx(0.31, abs=0.05)
    assert proportions["z"] < 0.02


def test_average_weights_points_equally_regardless_of_seed_count(tmp_path: Path) -> None:
    values = np.tensordot([0, 1000, 100, 10, 1], np.indices((4, 2, 2, 2, 2)), 1)
    status = np.ones(values.shape)
    status[1:, ..., 1] = 0
    path = write_results(
        tmp_path / "r.h5", dict.fromkeys("abcd", [0, 1]), {"score": values}, status=status
    )
    assert open_results(path).plot("score").axes[0].lines[0].get_ydata().tolist() == [0.5, 1000.5]


def test_downsampled_cases_retain_unique_labels(tmp_path: Path) -> None:
    variant = ("variant", ["plain"] * 12 + ["tuned"] * 2, {"kind": "cases", "parameters": "alpha"})
    path = write_results(
        tmp_path / "r.h5",
        {"variant": variant},
        {"score": np.ones((1, 14, 1))},
        steps=[1],
        coordinates={"alpha": ("variant", np.arange(14))},
    )
    chart = build_charts(path)["curves"]
    assert chart.figure
    assert "7 of the 14 values" in chart.caption
    assert chart.figure.axes[0].get_legend().get_texts()[-1].get_text() == "tuned alpha=13"


def test_large_measure_is_downsampled_before_loading(tmp_path: Path, monkeypatch) -> None:
    monkeypatch.setattr("lexsweep.io.downsampling.MAX_VALUES", 50_000)
    values = np.broadcast_to(np.arange(25.0)[:, None, None], (1, 25, 400, 800))
    results = open_results(
        write_results(
            tmp_path / "r.h5",
            {"a": range(25), "b": range(400)},
            {"score": values},
            steps=range(1, 801),
        )
    )
    tracemalloc.start()
    line = results.plot("score").axes[0].lines[0]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert line.get_ydata().tolist() == line.get_xdata().tolist()
    assert peak < values.nbytes / 4


def test_downsampling_preserves_sparse_and_short_series(tmp_path: Path) -> None:
    steps = np.arange(1, 1501)
    values = np.where([steps % 300 == 0, steps <= 3, steps > 0], steps, np.nan)
    path = write_results(
        tmp_path / "r.h5", {"length": [1, 2, 3]}, {"score": [values]}, steps=steps.tolist()
    )
    figure = build_charts(path)["curves"].figure
    sparse, short, full = (line.get_ydata().tolist() for line in figure.axes[0].lines)
    assert sparse == [300, 600, 900, 1200, 1500]
    assert short == [1, 2, 3]
    assert len(full) < 510
    assert (full[0], full[-1]) == (1, 1500)


@pytest.mark.parametrize("unfinished_status", [0, 2])
def test_strip_plot_fixes_other_axes_at_finished_runs(
    tmp_path: Path, unfinished_status: int
) -> None:
    path = write_results(
        tmp_path / "r.h5",
        {"a": [1, 2], "b": [3, 4]},
        {"score": [[[5, 6], [7, 8]]]},
        status=[unfinished_status, 1],
    )
    chart = build_charts(path)["spread"]
    assert "Held at b = 4." in chart.figure.texts[0].get_text()
    assert chart.figure.axes[0].lines[0].get_ydata().tolist() == [6, 8]


@pytest.mark.parametrize(
    "base, step, interval, numbers",
    [
        (123456, 1, "123457 [123444, 123470] n=2", ["123457", "123459", "123461", "123463"]),
        (5, 1e-4, "5.0001 [4.9988, 5.0014] n=2", ["5.0001", "5.0003", "5.0005", "5.0007"]),
        (0.2, 0.1, "0.3 [-0.9706, 1.571] n=2", ["0.30", "0.50", "0.70", "0.90"]),
    ],
)
def test_formatted_numbers_have_enough_significant_digits(
    tmp_path: Path, base: float, step: float, interval: str, numbers: list[str]
) -> None:
    values = base + step * np.tensordot([2, 4, 2], np.indices((2, 2, 2)), 1)
    path = write_results(tmp_path / "r.h5", {"a": [1, 2], "b": [1, 2]}, {"score": values})
    heat_map = open_results(path).plot("score", "map", x="b")
    assert [text.get_text() for text in heat_map.axes[0].texts] == numbers
    heat_map.draw_without_rendering()
    assert heat_map.axes[-1].yaxis.get_offset_text().get_text() == ""
    assert build_final_values_table(open_results(path), ["score"]).rows[0][-1] == interval


def test_log_spaced_parameter_uses_log_scale(tmp_path: Path) -> None:
    design = ("design", np.arange(9), {"kind": "sobol", "parameters": "x y"})
    path = write_results(
        tmp_path / "r.h5",
        {"design": design},
        {"score": np.ones((1, 9))},
        coordinates={
            "x": ("design", np.linspace(0.001, 1, 9)),
            "y": ("design", np.geomspace(0.001, 1, 9)),
        },
    )
    scatter = build_charts(path)["design-design"]
    assert scatter.figure
    assert [panel.get_xscale() for panel in scatter.figure.axes] == ["linear", "log"]


def test_failure_table_labels_rows_and_applies_at_filter(tmp_path: Path) -> None:
    variant = ("variant", ["tuned", "tuned"], {"kind": "cases", "parameters": "alpha"})
    path = write_results(
        tmp_path / "r.h5",
        {"variant": variant},
        {"score": [[1, 2]]},
        status=2,
        coordinates={"alpha": ("variant", [3, 4])},
        log=[
            {"failure": {"cell": cell, "message": message}}
            for cell, message in enumerate(["first", "second"])
        ],
    )
    cells = extract_cells(render_report(path, "--at", "alpha=4"))
    assert "first" not in cells
    assert cells[cells.index("second") + 2] == "seed = 101, variant = tuned alpha=4"


def test_saved_figures_get_unique_file_names(tmp_path: Path) -> None:
    directory = FigureDirectory(tmp_path)
    for name in ("a b", "a+b", "A_B", "é" * 300):
        directory.save(Figure(figsize=(1, 1)), name, "A caption")
    assert {path.stem for path in tmp_path.glob("*.pdf")} == {"a_b", "a_b-2", "A_B-3", "é" * 100}


@pytest.mark.parametrize("options", [[], ["--at", "generation=last"]])
def test_final_value_falls_back_to_last_recorded_step(tmp_path: Path, options: list[str]) -> None:
    path = write_results(
        tmp_path / "r.h5",
        {"length": [3, 9]},
        {"score": [[[1, np.nan], [3, 4]]]},
        steps=[2, 5],
        last=("length", [3, 9]),
    )
    page = render_report(path, *options)
    assert "did not record the end" in page
    assert {"1 n=1", "4 n=1"} <= set(extract_cells(page))


def test_at_and_measure_options_filter_report(tmp_path: Path) -> None:
    path = write_results(
        tmp_path / "r.h5", {"rate": [0.1, 0.3]}, {"score": [[11, 22]], "other": [[33, 44]]}
    )
    cells = extract_cells(render_report(path, "--at", "rate=0.3", "--measure", "score"))
    assert [cell for cell in cells if "n=" in cell] == ["22 n=1"]


def test_caption_lists_bimodal_points(tmp_path: Path) -> None:
    values = np.random.default_rng(1).normal(0, 0.01, (40, 2))
    values[:15, 1] += 1
    page = render_report(write_results(tmp_path / "r.h5", {"rate": [0.1, 0.3]}, {"score": values}))
    assert "may describe no run: rate 0.3." in page


def test_saltelli_report_has_indices_and_truncated_table(tmp_path: Path) -> None:
    page = render_report(write_ishigami(tmp_path / "r.h5", 512))
    cells = extract_cells(page)
    assert float(cells[cells.index("y") + 1].split()[0]) == pytest.approx(0.44, abs=0.02)
    assert "first 500 of 2560 points" in page


@pytest.mark.parametrize("status, value", [(0, 1), (1, np.nan), (1, np.inf)])
def test_report_renders_without_finite_values(tmp_path: Path, status: int, value: float) -> None:
    path = write_results(
        tmp_path / "r.h5",
        {"a": [1, 2], "b": [True, False]},
        {"score": np.full((2, 2, 2), value)},
        status=status,
    )
    assert f"{8 * status} done" in render_report(path)


@pytest.mark.parametrize(
    "options, message",
    [
        (["--measure", "scor"], "no measure 'scor'; there are: score"),
        (["--at", "variant=y"], "no variant 'y'"),
        (["-o", "r.h5"], "would overwrite the results"),
        (["-o", "nowhere/r.html"], "no such directory"),
        (["-o", "."], "is a directory"),
        (["--figures", "r.h5"], "is a file"),
    ],
)
def test_invalid_options_exit_with_status_2(
    special_character_file: Path,
    options: list[str],
    message: str,
    capsys: pytest.CaptureFixture[str],
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    monkeypatch.chdir(special_character_file.parent)
    assert main(["r.h5", *options]) == 2
    assert message in capsys.readouterr().err
    assert os.listdir() == ["r.h5"]
