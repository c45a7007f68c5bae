"""Parsing of edge lists, object tables and experiment tables written by common tools."""

import gzip
import subprocess
import zipfile
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest

from harness import ROOT, has_r_package, read_arrays, read_csv_rows, run_lexsweep, write_file

GRAPH = nx.karate_club_graph()
EDGES = pd.DataFrame(list(GRAPH.edges), columns=["a", "b"])


def run_game(parameters, exit_code=0):
    """Returns stderr and the stored arrays, or stderr and `exit_code` if that is nonzero."""
    job = write_file(
        "model: language_game\nmeasures: [success, discrimination]\nparameters: "
        f"{{games: 500, generations: 1, test_games: 5, {parameters}}}"
    )
    stderr = run_lexsweep("run", job, "--overwrite", exit_code=exit_code).stderr
    return stderr, exit_code or [values.tolist() for values in read_arrays().values()]


def run_network(population=34, exit_code=0):
    return run_game(f"network: file, edges: in.txt, population: {population}", exit_code)


def write_edge_list(header, line):
    write_file(header + "".join(line.format(*edge) for edge in GRAPH.edges), "in.txt")


EDGE_WRITERS = {
    "networkx": lambda: nx.write_edgelist(GRAPH, "in.txt"),
    "networkx csv": lambda: nx.write_edgelist(GRAPH, "in.txt", delimiter=","),
    "networkx weighted": lambda: nx.write_weighted_edgelist(GRAPH, "in.txt"),
    "networkx directed": lambda: nx.write_edgelist(GRAPH.to_directed(), "in.txt", data=False),
    "igraph": lambda: igraph.Graph(list(GRAPH.edges)).write_edgelist("in.txt"),
    "pandas": lambda: nx.to_pandas_edgelist(GRAPH).to_csv("in.txt"),
    "pandas, other names": lambda: EDGES.to_csv("in.txt", index=False, sep="\t"),
    "pandas, no names": lambda: pd.DataFrame(EDGES.values).to_csv("in.txt"),
    "pandas, no names or index": lambda: pd.DataFrame(EDGES.values).to_csv("in.txt", index=False),
    "pandas, empty column": lambda: EDGES.assign(label=None)[["a", "label", "b"]].to_csv(
        "in.txt", sep="\t"
    ),
    "tab indentation": lambda: write_edge_list("", "\t{0} {1}\n"),
    "trailing tabs": lambda: write_edge_list("", "{0} {1}\t\n"),
    "double tabs": lambda: write_edge_list("", "{0}\t\t{1}\t\t0.5\n"),
    "pandas, floats": lambda: EDGES.astype({"b": float}).to_csv("in.txt", index=False),
    "gephi": lambda: write_edge_list(
        "Source,Target,Type,Id,Label,timeset,Weight\n", "{0},{1},Undirected,{1},,,1\n"
    ),
    "snap": lambda: write_edge_list(
        "# Nodes: 34 Edges: 78\n# FromNodeId\tToNodeId\n5\t5\n", "{0}\t{1}\n"
    ),
    "konect": lambda: write_edge_list("% sym positive\n% 78 34 34\n", "{0} {1} 1 1082040961 \n"),
    "title": lambda: write_edge_list("The karate club of 1977\n\n", "{0} {1}\n"),
    "r": lambda: write_file(
        '"i" "j"\n' + "".join(f'"{2 * row}" {a} {b}\n' for row, (a, b) in enumerate(GRAPH.edges)),
        "in.txt",
    ),
    "empty first column": lambda: write_edge_list("", ",{0},{1}\n"),
    "time first": lambda: write_edge_list("time,person1,person2\n", "7,{0},{1}\n"),
    "decimal commas": lambda: write_edge_list("", "{0} {1} 0,5\n"),
    "zero weight": lambda: write_edge_list("Source;Target;Weight\n0;33;0,00\n", "{0};{1};0,5\n"),
    "numbered title": lambda: write_edge_list("Wave 1\nsource target\n", "{0} {1}\n"),
    "title with from": lambda: write_edge_list("Edges from survey to class\n", "{0} {1}\n"),
    "joined files": lambda: write_edge_list("", "from to\n{0} {1}\n"),
}


@pytest.mark.parametrize("writer", EDGE_WRITERS)
def test_edge_list_dialects_produce_identical_network(writer):
    write_edge_list("", "{0} {1}\n")
    expected = run_network()[1]
    EDGE_WRITERS[writer]()
    stderr, values = run_network()
    assert "34 agents, 78 edges" in stderr
    assert values == expected or writer == "pandas, floats"  # nodes are sorted by name


@pytest.mark.parametrize("seed", range(8))
def test_header_like_node_names_preserve_all_edges(seed):
    rng = np.random.default_rng(seed)
    names = rng.choice(
        ["v1", "v2", "x1", "x2", "from", "to", "source", "target", "a", "A"], 10, replace=False
    )
    graph = nx.relabel_nodes(
        nx.connected_watts_strogatz_graph(10, 4, 0.3, seed=seed), dict(enumerate(names))
    )
    graph.add_edges_from([("a", "A"), ("v1", "v2"), ("from", "to")])
    write_file(
        "".join(f"{a}{' ,;'[seed % 3]}{b}\n" for a, b in rng.permutation(list(graph.edges))),
        "in.txt",
    )
    assert f"10 agents, {len(graph.edges)} edges" in run_network(10)[0]


@pytest.mark.parametrize("delimiter", [" ", ","])
def test_edge_list_accepts_tuple_node_names(delimiter):
    nx.write_edgelist(nx.grid_2d_graph(3, 3), "in.txt", delimiter=delimiter)
    assert "9 agents, 12 edges" in run_network(9)[0]


def test_bipartite_edge_list_has_disjoint_node_sets():
    write_file("% bip unweighted\n1 1\n1 2\n2 2\n", "in.txt")
    assert "4 agents, 3 edges" in run_network(4)[0]


@pytest.mark.parametrize(
    "text", ["speaker,listener\nann,bob\nbob,cat\n", "0,1\n1,2\n2,3\n", "Network 1\n1 2\n2 3\n"]
)
def test_ambiguous_header_is_reported_instead_of_population_mismatch(text):
    write_file(text, "in.txt")
    stderr = run_network(3, exit_code=2)[0]
    assert "If it is a header" in stderr
    assert "Set population" not in stderr


@pytest.mark.parametrize("separator", [",", " "])
def test_numeric_row_above_named_nodes_is_parsed_as_header(separator):
    pd.DataFrame([["ann", "bob"], ["bob", "cat"]]).to_csv("in.txt", sep=separator, index=False)
    assert "3 agents, 2 edges" in run_network(3)[0]


def test_space_separated_first_edge_that_could_be_header_is_reported():
    write_file("0 1\n0 2\n1 2\n2 3\n", "in.txt")
    stderr = run_network(4)[0]
    assert "4 agents, 4 edges" in stderr
    assert "Line 1, '0 1', was read as an edge" in stderr


def test_first_edge_of_comma_separated_ring_is_retained():
    nx.write_edgelist(nx.cycle_graph(5), "in.txt", delimiter=",", data=False)
    assert "5 agents, 5 edges" in run_network(5)[0]


def write_contacts(times):
    edges = np.random.default_rng(1).permutation(EDGES.values)
    write_file("".join(f"{time} {a} {b}\n" for time, (a, b) in zip(times, edges)), "in.txt")


def write_zip():
    with zipfile.ZipFile("in.txt", "w") as archive:
        archive.writestr("xl/workbook.xml", "")


UNSUPPORTED_FORMAT_WRITERS = {
    "Pajek": lambda: nx.write_pajek(GRAPH, "in.txt"),
    "adjacency list": lambda: nx.write_adjlist(GRAPH, "in.txt"),
    "adjacency matrix": lambda: np.savetxt("in.txt", nx.to_numpy_array(GRAPH)),
    "an adjacency matrix": lambda: nx.to_pandas_adjacency(GRAPH).to_csv("in.txt"),
    "is an adjacency matrix": lambda: write_file(
        '"","V1","V2","V3"\n"1",0,1,1\n"2",1,0,0\n"3",1,0,0\n', "in.txt"
    ),
    "agents or row numbers": lambda: EDGES.to_csv("in.txt", header=False),
    "name them source and target": lambda: write_file("a,b,c\n1,2,3\n2,3,4\n", "in.txt"),
    "agents or times": lambda: write_contacts(range(28820, 99999, 20)),
    "be agents or times": lambda: write_contacts(np.arange(78) // 8),
    "numbers that pandas writes": lambda: pd.DataFrame(EDGES.values[:0:-1]).to_csv(
        "in.txt", index=False
    ),
    "the column numbers that pandas writes": lambda: pd.DataFrame(EDGES.values[1:]).to_csv(
        "in.txt", index=False
    ),
    "Graphviz": lambda: igraph.Graph(list(GRAPH.edges)).write_dot("in.txt"),
    "LGL": lambda: igraph.Graph(list(GRAPH.edges)).write_lgl("in.txt", None, None),
    "an LGL": lambda: igraph.Graph.from_networkx(GRAPH).write_lgl("in.txt", None, "weight"),
    "multiline adjacency list": lambda: nx.write_multiline_adjlist(GRAPH, "in.txt"),
    "which two columns": lambda: write_file(
        "id,friend1,friend2\n1,2,3\n2,3,4\n3,4,1\n4,1,2\n", "in.txt"
    ),
    "GML": lambda: nx.write_gml(GRAPH, "in.txt"),
    "GraphML": lambda: nx.write_graphml(GRAPH, "in.txt"),
    "Matrix Market": lambda: write_file("%%MatrixMarket matrix coordinate\n2 2 1\n2 1\n", "in.txt"),
    "gzip": lambda: Path("in.txt").write_bytes(gzip.compress(b"1 2\n")),
    "Excel": write_zip,
    "names have spaces": lambda: nx.write_edgelist(nx.davis_southern_women_graph(), "in.txt"),
}


@pytest.mark.parametrize("expected_message", UNSUPPORTED_FORMAT_WRITERS)
def test_unsupported_graph_format_is_named_in_error(expected_message):
    UNSUPPORTED_FORMAT_WRITERS[expected_message]()
    assert expected_message in run_network(exit_code=2)[0]


@pytest.mark.parametrize(
    "text",
    [
        'name,size,frequency\nant,0.1,10\nhen,0.5,"1,200"\ncow,1,300\n',
        "Animals in 2024\nName;Size;Frequency\nant;0,1;10\nhen;0,5;1.200\ncow;1;300\n",
        '"","size","frequency"\n"ant",0.1,10\n"hen",0.5,1200\n"cow",1,300\n',
        '"size" "frequency"\n"ant" 0.1 10\n"hen" 0.5 1200\n"cow" 1 300\n',
        '"X","name","size","frequency"\n1,"ant",0.1,10\n2,"hen",0.5,1200\n3,"cow",1,300\n',
        "Animals\nVersion 2\n\nname,size,frequency\nant,0.1,10\nhen,0.5,1200\ncow,yes,300\n",
        "Animals, sizes, final\nname,size,frequency\nant,0.1,10\nhen,0.5,1200\ncow,1,300\n",
        "#name,size,frequency\nant,0.1,10\nhen,0.5,1200\ncow,1,300\n",
        "name,size,Notes,frequency\nant,0.1,checked,10\nhen,0.5,,1200\ncow,1,3 left,300\n",
        "size\tfrequency\nant\t0.1\t10\nhen\t0.5\t1200\ncow\t1\t300\n",
        "name,size,frequency\n# small\nant,0.1,10\n# large\nhen,0.5,1200\ncow,1,300\n",
        ",size,frequency,kind\n0,10%,10,ant\n1,50%,1 200,hen\n2,TRUE,300,cow\n",
    ],
)
def test_object_table_dialects_produce_identical_results(text):
    write_file("name,size,frequency\nant,0.1,10\nhen,0.5,1200\ncow,1,300\n", "in.txt")
    expected = run_game("objects: in.txt, context_size: 2")[1]
    write_file(text, "in.txt")
    assert run_game("objects: in.txt, context_size: 2")[1] == expected
    names = read_csv_rows("replay", "job.h5", "--seed", 1, "--show", "names")
    assert [row["object"] for row in names[:3]] == ["ant", "hen", "cow"]


@pytest.mark.parametrize(
    "text, expected_message",
    [
        ("name,r\nrust,183\nteal,0\n", "in.txt:2: r must be a number from 0 to 1, not '183'"),
        ("name,r\nrust,?\nteal,0\nsky,1\n", "in.txt:2: r must be"),
        ("ant,0.1\nname,size\nhen,0.5\ncow,1\n", "in.txt:1: this line looks like a row"),
        ("ant,0.1\n\nname,size\nhen,0.5\ncow,1\n", "in.txt:1: this line looks like a row"),
        ("Stimuli, final\nsize,legs\n0.1,0.2\n0.3,0.4\n", "If line 1 is a title, start it with #"),
        ("name,,size\ncat,1,0.2\ndog,0,0.4\n", "column 2 has no name"),
        (",size\n0.3,0.1\n0.4,0.5\n", "column 1 has no name"),
    ],
)
def test_malformed_object_row_or_column_is_rejected(text, expected_message):
    write_file(text, "in.txt")
    assert expected_message in run_game("objects: in.txt", exit_code=2)[0]


TRAINING = "utterance,scene\n1 2,1 2\n1 3,1 3\n2 3 4,2 3 4\n"
TESTS = "word,target,accuracy\n1,1,0.8\n3,3,0.6\n"


def run_experiment(training=TRAINING, tests=TESTS, exit_code=0):
    write_file(training, "training.csv")
    write_file(tests, "tests.csv")
    job = write_file(
        "model: word_experiments\n"
        "parameters: {training: training.csv, tests: tests.csv, learner: fazly}"
    )
    stderr = run_lexsweep("run", job, "--overwrite", exit_code=exit_code).stderr
    return stderr, exit_code or read_arrays()["loss"].item()


@pytest.mark.parametrize(
    "training, tests",
    [
        ("utterance,scene\n1 2 NA,1 2 NA\n1 3 NA,1 NA 3\n2 3 4,2 3 4\n", TESTS),
        (
            "utterance,scene\n01 02,1|2\n01 03,1|3\n02 03 04,2|3|4\n",
            TESTS.replace("3,3", "3.0,3.0"),
        ),
        (
            "word_1,word_2,word_3,Image1,Image2,Image3\n1,2,,1,2,NA\n1,3,,1,3,NA\n2,3,4,2,3,4\n",
            TESTS,
        ),
        (
            "word1,word2,word3,object1,object2,object3\n"
            "1,2,nan,1,2,None\n1,3,,1,3,#N/A\n2,3,4,2,3,4\n",
            TESTS,
        ),
        (
            'utterance,scene\n1:2,"[1.0, 2.0]"\n"c(1, 3)",[1. 3.]\n2:4,"[np.int64(2), 3, 4]"\n',
            TESTS,
        ),
        (TRAINING, "word;target;accuracy;trial\n1;1;80 %;1\n3;3;60,0%;2\n"),
    ],
)
def test_experiment_table_dialects_produce_identical_loss(training, tests):
    assert run_experiment(training, tests)[1] == run_experiment()[1]


@pytest.mark.parametrize(
    "training, tests, expected_message",
    [
        ("Subject ID,utterance,scene\n1,1,1\n2,3,3\n", TESTS, "several participants"),
        (TRAINING + "# second session, day 2\n1,1\n", TESTS, "could be a comment or a row"),
        ("subject,utterance,scene\n1,1,1\n2,3,3\n", TESTS, "several participants"),
        (TRAINING, "word,target,accuracy,trial\n1,1,0.2,1\n1,1,0.8,3\n", "tested at several times"),
        ("utterance,scene\n1 2,1+2\n3 1,3+1\n", TESTS, "separated by '+'"),
        (TRAINING, "word\ttarget\taccuracy\tsubjects\n1\t1\t80%\t1.000\n", "thousands"),
        ("1 2,1 2\n" + TRAINING, TESTS, "training.csv:1: this line looks like a row"),
    ],
)
def test_ambiguous_experiment_table_is_rejected(training, tests, expected_message):
    assert expected_message in run_experiment(training, tests, exit_code=2)[0]


def test_unused_training_column_is_reported():
    assert (
        "training.csv that are not used: gaze"
        in run_experiment("gaze,utterance,scene\nleft,1,1\nright,3,3\n")[0]
    )


@pytest.mark.skipif(not has_r_package("utils"), reason="needs R")
def test_r_converter_reads_targets_from_correct_field():
    subprocess.run(
        [
            "Rscript",
            "-e",
            """
        sets <- list(list(label = "two", n_subj = 10, accuracy = c(0.7, 0.4),
          train = list(words = list(1, 1), objects = list(1, 4)),
          test = list(words = list(1, 1), objects = list(1:2, 3:4), correct = list(1, 4))))
        save(sets, file = "sets.rda")""",
        ],
        check=True,
    )
    subprocess.run(["Rscript", ROOT / "scripts/from_xslmodels.R", "sets.rda", "."], check=True)
    assert pd.read_csv("tests.csv").target.tolist() == [1, 4]
