"""Language game presets, edge lists, object tables and lexicon plots."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lexsweep
from harness import PROGRAM, assert_identical, read_arrays, read_csv_rows, run_lexsweep, write_file
from lexsweep import language
from lexsweep.model_figures.language import read_naming_table

GAME_JOB = "model: language_game\nseeds: 2\n"
SMALL_PARAMETERS = "games: 300, generations: 3, test_games: 30"
SIMULATOR_PARAMETERS = "prototypes: running_mean, inhibition: synonyms"


def run_game(name, parameters="", sweep="", **options):
    job = f"{GAME_JOB}parameters: {{{SMALL_PARAMETERS}, {parameters}}}\n" + (
        sweep and f"sweep: {{{sweep}}}"
    )
    return run_lexsweep("run", write_file(job), "-o", f"{name}.h5", **options).stderr


def test_preset_expands_to_parameters_and_explicit_values_override_it():
    run_game("long", f"{SIMULATOR_PARAMETERS}, omega_p: 0.5")
    run_game("short", "omega_p: 0.5, preset: simulator")
    assert_identical("long.h5", "short.h5")
    measures = lexsweep.evaluate(
        "language_game", 2, preset="Simulator", omega_p=0.5, games=300, generations=3, test_games=30
    )
    assert (measures["accuracy"] == read_arrays("long.h5")["accuracy"]).all()
    assert "(2 computed" in run_game("long", "omega_p: 0.5", "preset: [printed, simulator]")
    run_game(
        "cases",
        "",
        "preset: {cases: {printed: {omega_p: 0.5}, "
        "simulator: {preset: simulator, omega_p: 0.5}}}",
    )
    assert_identical("long.h5", "cases.h5")
    run_game("crossed", "", "preset: [printed, simulator], omega_p: [0.5]")
    assert (
        read_arrays("crossed.h5")["success"][:, :, 0] == read_arrays("long.h5")["success"]
    ).all()


def test_formula_overrides_swept_preset_and_partial_override_is_rejected():
    sweep = "preset: [printed, simulator]"
    run_game("explicit", "omega_p: 0.9", sweep)
    run_game("derived", "", sweep + "}\nderived: {omega_p: eta")
    assert (read_arrays("explicit.h5")["success"] == read_arrays("derived.h5")["success"]).all()
    assert "Set it in every case" in run_game(
        "x", "", sweep + ", c: {cases: {a: {}, b: {omega_p: 1}}}", exit_code=2
    )
    assert "simulator" in run_game("x", "preset: simulater", exit_code=2)


def test_python_model_supports_presets():
    @lexsweep.model(presets={"fast": {"rate": 2, "gain": 3}})
    def model(rng, rate=1.0, gain=1.0):
        return {"y": rate * gain}

    assert lexsweep.evaluate(model, preset="fast", gain=5)["y"] == [10]
    results = lexsweep.run(model, sweep={"preset": ["fast"]}, program=PROGRAM, progress=False)
    assert results.values("y").item() == 6


def test_case_axis_may_reuse_name_of_fixed_parameter():
    run_game("job", "", "network: {cases: {small: {population: 4}, large: {population: 8}}}")
    assert read_csv_rows("summary", "job.h5")[0]["network"] == "small"
    assert "cannot be named" in run_game(
        "x", "", "degree: {cases: {a: {}}}, b: {cases: {c: {degree: 2}}}", exit_code=2
    )


RING = [(node, (node + 1) % 6) for node in range(6)]
NETWORK = "population: 6, turnover: 0, network: file, edges: edges.txt"


@pytest.mark.parametrize(
    "header, line",
    [
        ("# from NetworkX\n", "{1} {0} {{'weight': 2, 'kind': 'a'}}\n"),
        ("", "{0} {1} 0.5\r\n"),
        ("My ring\n\nSource;Target;Type\n", "{0};{1};Undirected\n"),
        ('"","V1","V2"\n', '"9",{0},{1}\n'),
    ],
)
def test_edge_list_headers_and_attributes_do_not_affect_results(header, line):
    write_file("".join(f"{source} {target}\n" for source, target in RING), "edges.txt")
    run_game("plain", NETWORK)
    write_file(header + "".join(line.format(*edge) for edge in reversed(RING)), "edges.txt")
    run_game("other", NETWORK)
    assert_identical("plain.h5", "other.h5")


def test_words_propagate_only_within_connected_components():
    write_file("a b\nb c\nx y\ny z\n", "edges.txt")
    run_game("job", NETWORK)
    links = pd.DataFrame(read_csv_rows("replay", "job.h5", "--seed", 1))
    groups = set(links.groupby("word").agent.agg(frozenset))
    components = [group for group in groups if len(group) == 3]
    assert len(components) == 2
    assert all(any(group <= component for component in components) for group in groups)


@pytest.mark.parametrize(
    "parameters, text, expected_message",
    [
        (NETWORK, "1 2\n3\n", "in.txt:2: '3' has no neighbour"),
        (NETWORK, "2 2\n", "different"),
        (NETWORK, "1 2\n3 4\n", "2 would have no neighbour"),
        (NETWORK, "1 2 a 4\n", "4 entries"),
        (NETWORK, "1 2 3\n4 5\n", "differ in length"),
        (NETWORK, "", "edges"),
        ("network: file", "", "needs an edge list"),
        ("network: small_world, degree: 10", "", "most 8"),
        ("objects: in.txt", "a,b\n0,1\n0.5,255\n", "in.txt:3: b must be"),
        ("objects: in.txt", "0,1\n1,0\n", "no header"),
        ("objects: in.txt", "a,b,c\ncat,x,1\ndog,y,0\n", "two columns contain text"),
        ("objects: in.txt", "a,b,c,d,e,f,g\n" + "0,0,0,0,0,0,0\n" * 2, "1 to 6 features"),
        ("objects: in.txt", "a,frequency\n0,0\n1,0\n", "every frequency is 0"),
    ],
)
def test_plan_rejects_invalid_network_or_object_table(parameters, text, expected_message):
    write_file(text, "in.txt")
    job = write_file(f"{GAME_JOB}parameters: {{{parameters.replace('edges.txt', 'in.txt')}}}")
    assert expected_message in run_lexsweep("plan", job, exit_code=2).stderr


def test_thsim_object_table_matches_appearance_features():
    colours = (
        np.array(
            [
                [0, 0, 0],
                [0, 0, 255],
                [0, 255, 255],
                [0, 255, 0],
                [255, 0, 255],
                [255, 200, 0],
                [255, 175, 175],
                [255, 0, 0],
                [255, 255, 0],
                [64] * 3,
                [128] * 3,
                [192] * 3,
            ]
        )
        / 255
    )
    shapes = [0, 0, 1 / 9, 0.5, 0.571, 2 / 3, 7 / 9, 8 / 9, 1, 1]
    pd.DataFrame(
        [[*colour, shape] for colour in colours for shape in shapes], columns=list("rgbs")
    ).to_csv("objects.csv")
    run_game("table", "objects: objects.csv, object_noise: 0.1, feature_noise: 0.02")
    run_game("built_in", "features: appearance, object_noise: 0.1, feature_noise: 0.02")
    assert_identical("table.h5", "built_in.h5")


def test_objects_are_sampled_by_frequency():
    write_file("name,size,frequency\nant,0,6\nbee,0.3,3\ncow,0.6,1\nelk,1,0\n", "objects.csv")
    run_lexsweep(
        "run", write_file(GAME_JOB + "parameters: {objects: objects.csv, context_size: 2}")
    )
    # Discrimination fails only if both objects in the context are identical.
    assert read_arrays()["discrimination"].mean() == pytest.approx(1 - 0.36 - 0.09 - 0.01, abs=0.01)
    names = read_csv_rows("replay", "job.h5", "--seed", 1, "--show", "names")
    assert [row["object"] for row in names[:4]] == ["ant", "bee", "cow", "elk"]
    assert names[2]["word"] == names[3]["word"] != names[0]["word"]


def test_naming_table_distinguishes_shared_and_collapsed_lexicons(monkeypatch):
    monkeypatch.setenv("LEXSWEEP_PROGRAM", str(PROGRAM))
    run_lexsweep(
        "run",
        write_file(
            "model: language_game\nparameters: {p_fbk: 0}\n"
            "sweep: {preset: [appearance, calibrated]}"
        ),
    )
    shared, collapsed = (
        read_naming_table("job.h5", at=[f"preset={name}"]) for name in ["appearance", "calibrated"]
    )
    assert len(shared) == 10 * 96
    assert "red circle" in set(shared["object"])
    assert shared.word.nunique() > 20
    assert collapsed.word.value_counts(normalize=True).max() > 0.95
    assert shared.groupby("object").word.agg(lambda words: words.value_counts().max()).mean() > 7
    assert language.main(["job.h5"]) == 2
    assert language.main(["job.h5", "--at", "preset=calibrated", "--generation", "9"]) == 0
    assert Path("job-names.png").exists()
    assert Path("job-words.png").exists()


@pytest.mark.parametrize(
    "options, environment, exit_code, expected_message",
    [
        (["--at", "seed=2"], {}, 2, "use --seed"),
        ([], {"LEXSWEEP_PROGRAM": "./absent"}, 2, "there is no program './absent'"),
        ([], {"LEXSWEEP_SERVING": "1"}, 1, "nested study"),
    ],
)
def test_lexicon_plot_reports_error_without_traceback(
    monkeypatch, capsys, options, environment, exit_code, expected_message
):
    run_lexsweep("run", write_file(f"{GAME_JOB}parameters: {{{SMALL_PARAMETERS}}}"))
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert language.main(["job.h5", *options]) == exit_code
    assert expected_message in capsys.readouterr().err
