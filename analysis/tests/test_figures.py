from pathlib import Path

import numpy as np
import pytest
from fixtures import write_results

from lexsweep import figures, open_results
from lexsweep.model_figures.papers import draw_language_game_curves, draw_noise_heat_maps


def test_game_curves_have_one_panel_per_preset_and_measure(tmp_path: Path) -> None:
    values = np.tensordot([0, 0.1, 0.01, 0], np.indices((2, 2, 3, 4)), 1)
    path = write_results(
        tmp_path / "r.h5",
        {"preset": ["printed", "calibrated"], "p_fbk": [0, 0.5, 1]},
        {"accuracy": values, "coherence": values + 0.5},
        steps=[1, 2, 3, 4],
    )
    panels = draw_language_game_curves(open_results(path)).axes
    assert [panel.lines[2].get_ydata()[0] for panel in panels] == pytest.approx(
        [0.02, 0.12, 0.52, 0.62]
    )
    assert "a fit" in panels[1].get_title()


def test_noise_results_produce_heat_maps_and_curves(
    tmp_path: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    curves = np.tensordot([0, 0, 0.1, 0.5, 0], np.indices((2, 3, 2, 2, 3)), 1)
    path = write_results(
        tmp_path / "noise.h5",
        {
            "learner": ["incremental", "frequency", "pursuit"],
            "speech_noise": [0, 0.2],
            "object_noise": [0, 0.2],
        },
        {"f_score": curves[..., -1], "f_score_curve": curves},
        steps=[1, 2, 3],
        step_name="situation",
    )
    panel = draw_noise_heat_maps(open_results(path)).axes[0]
    assert panel.get_xlabel() == "speech_noise"
    assert "reconstruction" in panel.get_title()
    np.testing.assert_allclose(panel.images[0].get_array(), [[0, 0.1], [0.5, 0.6]])
    assert figures.main(["-o", str(tmp_path / "out"), str(path)]) == 0
    printed_paths = [Path(line) for line in capsys.readouterr().out.splitlines()]
    assert [file.name for file in printed_paths if file.is_file()] == [
        "noise.png",
        "noise-curves.png",
    ]


def test_unsupported_results_fail_with_hint_to_use_report(
    tmp_path: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    path = write_results(tmp_path / "r.h5", {}, {"score": [1]})
    assert figures.main(["-o", str(tmp_path), str(path)]) == 2
    assert "lexsweep report" in capsys.readouterr().err
