"""Parsing of point tables in R, pandas, NumPy and spreadsheet formats."""

import subprocess

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from harness import has_r_package, run_lexsweep, write_file

POINTS = {"y": [0.1, 1500.25], "steps": [2, 1000], "deaf": [False, True]}


def load_points(design_keys="", exit_code=0):
    job = write_file(
        f"model: probe\nmeasures: [value]\nsweep: {{design: {{points: p.txt, {design_keys}}}}}"
    )
    stderr = run_lexsweep("run", job, "--overwrite", exit_code=exit_code).stderr
    if exit_code:
        return stderr
    data = xr.load_dataset("job.h5")
    return {name: data[name].values.tolist() for name in data.design.parameters.split()}


@pytest.mark.skipif(not has_r_package("base"), reason="needs R")
@pytest.mark.parametrize(
    "write_statement",
    [
        "write.csv(d, f)",
        "write.csv2(d, f)",
        "write.table(d, f)",
        "write.table(d, f, sep='\\t')",
        "write.table(d, f, quote=FALSE)",
        "write.table(d, f, sep=',')",
    ],
)
def test_parses_tables_written_by_r(write_statement):
    subprocess.run(
        [
            "Rscript",
            "-e",
            "f <- 'p.txt'; d <- data.frame(y=c(0.1, 1500.25), "
            f"steps=c(2, 1000), deaf=c(FALSE, TRUE)); {write_statement}",
        ],
        check=True,
    )
    assert load_points() == POINTS


def test_parses_single_column_with_r_row_names():
    write_file('"y"\n"1" 0.5\n"2" 2\n', "p.txt")
    assert load_points() == {"y": [0.5, 2]}


def test_parses_tables_written_by_pandas_and_numpy():
    frame = pd.DataFrame(POINTS)
    frame.to_csv("p.txt")
    assert load_points() == POINTS
    pd.read_csv("p.txt").to_csv("p.txt", sep="\t")
    assert load_points() == POINTS
    np.savetxt("p.txt", frame.astype(float), header="y steps deaf")
    assert load_points() == POINTS
    np.savetxt("p.txt", frame.astype(float), header="y, steps, deaf")
    assert load_points() == POINTS
    np.savetxt("p.txt", frame.astype(float))
    assert "under 'columns'" in load_points(exit_code=2)
    assert load_points("columns: [y, steps, deaf]") == POINTS


@pytest.mark.parametrize(
    "text",
    [
        "y;steps;deaf\n0,1;2,00;0\n1.500,25;1.000;1\n",
        'ID,y,steps,deaf\n1,0.1,2,no\n2,"1,500.25","1,000",yes\n',
        "y\tsteps\tdeaf\n0,1\t2\tF\n1\u00a0500,25\t1 000\tT\n",
        "Sweep of y, steps, deaf\ny,steps,deaf\n0.1,2,0\n1500.25,1000,1\n",
        "A sweep of y\n\ny   steps deaf\n0.1 2     0\ny steps deaf\n1500.25 1,000 1\n",
    ],
)
def test_parses_decimal_commas_digit_groups_and_titles(text):
    write_file(text, "p.txt")
    assert load_points() == POINTS


@pytest.mark.parametrize(
    "text, expected_message",
    [
        (
            ",steps\n0.15,2\n0.35,3\n",
            "p.txt:2: column 1 has no name, and its value '0.15' is not a row number",
        ),
        ("y;steps\n1;1.000\n", "'1.000' could be a decimal or a number of thousands"),
        ('y,steps\n1,"1,000"\n', "'1,000' could be a decimal or a number of thousands"),
        ('"","X","y"\n"1",1,0.5\n"2",2,0.7\n', "R's row numbers or the parameter x"),
        ("y,stepz\n1,2\n", "did you mean 'steps'"),
    ],
)
def test_ambiguous_table_is_rejected(text, expected_message):
    write_file(text, "p.txt")
    assert expected_message in load_points(exit_code=2)


def test_r_row_index_column_is_distinguished_from_parameter_x():
    write_file('"","X","x"\n"1",1,5\n"2",2,7\n', "p.txt")
    assert load_points() == {"x": [5, 7]}


def test_single_column_with_decimal_commas_has_no_row_names():
    write_file("y\n1,5\n2,5\n", "p.txt")
    assert load_points() == {"y": [1.5, 2.5]}
