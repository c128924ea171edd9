"""Every form in which users bring a graph gives the same graph, or a clear error."""

import contextlib
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse import csgraph

from gibbous import Graph, terms

IDS = ["A", "B", "C", "D"]
PATH = np.array([[0, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 0.0]])  # A-B-C, and D alone
NEIGHBOURS = {"A": ["B"], "B": ["A", "C"], "C": ["B"], "D": []}


def dense(graph):
    return graph.to_sparse().toarray()


def standardised(matrix):
    return matrix / matrix.sum(axis=1, keepdims=True).clip(min=1)


def pysal_graph():
    index = pd.MultiIndex.from_tuples([("A", "B"), ("B", "A"), ("B", "C"), ("C", "B"), ("D", "D")])
    return SimpleNamespace(unique_ids=pd.Index(IDS), adjacency=pd.Series([1, 0.5, 0.5, 1, 0], index))


def pysal_w():
    weights = {"A": [1.0], "B": [0.5, 0.5], "C": [1.0], "D": []}
    return SimpleNamespace(id_order=IDS, neighbors=dict(reversed(NEIGHBOURS.items())), weights=weights)


FORMS = {
    "dense": lambda: Graph(PATH, IDS),
    "lists of bools": lambda: Graph(PATH.astype(bool).tolist(), IDS),
    "sparse": lambda: Graph(sparse.csr_matrix(PATH), IDS),
    "row-standardised": lambda: Graph(standardised(PATH).astype(np.float32), IDS),
    "self-loops": lambda: Graph(PATH + np.eye(4), IDS),
    "standardised with self-loops": lambda: Graph(standardised(PATH + np.eye(4)).round(3), IDS),
    "zeros and repeats": lambda: Graph(
        sparse.coo_array(([1, 1, 1, 1, 1, 0], ([0, 0, 1, 1, 2, 3], [1, 1, 0, 2, 1, 0])), (4, 4)), IDS
    ),
    "frame with shuffled columns": lambda: Graph(pd.DataFrame(PATH, IDS, IDS)[["C", "A", "D", "B"]]),
    "dict": lambda: Graph(NEIGHBOURS),
    "dict in another order": lambda: Graph({"C": {"B"}, "A": ("B", "B"), "B": ["C", "A"]}, IDS),
    "networkx": lambda: Graph(nx.Graph(NEIGHBOURS)),
    "networkx multigraph": lambda: Graph(nx.MultiGraph([("A", "B"), ("B", "A"), ("B", "C")]), IDS),
    "networkx by position": lambda: Graph(nx.from_numpy_array(PATH), IDS),
    "libpysal Graph": lambda: Graph(pysal_graph()),
    "libpysal W": lambda: Graph(pysal_w()),
    "edges": lambda: Graph.from_edges([("B", "A"), ("A", "B"), ("B", "C"), ("B", "C"), ("D", "D")]),
    "pandas edges": lambda: Graph.from_edges(pd.DataFrame({"a": ["A", "C"], "b": ["B", "B"]}), IDS),
    "polars edges": lambda: Graph.from_edges(
        pl.DataFrame({"a": ["A", "C"], "b": ["B", "B"]}), pl.Series(IDS)
    ),
    "graph": lambda: Graph(Graph(PATH), IDS),
    "one way, symmetrised": lambda: Graph(np.triu(PATH), IDS, symmetrise=True),
}


@pytest.mark.parametrize("make", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_graph(make):
    graph = make()
    assert graph.ids.tolist() == IDS
    assert graph.edges.tolist() == [[0, 1], [1, 2]]
    assert graph.weights.tolist() == [1, 1]
    assert graph.is_island.tolist() == [False, False, False, True]


def test_symmetric_weights_are_kept():
    weights = PATH * [[0.5], [1], [3], [1]] * [0.5, 1, 3, 1]
    assert np.array_equal(dense(Graph(weights)), weights)
    assert Graph(nx.from_numpy_array(weights)).weights.tolist() == [0.5, 3]


def test_an_edge_lists_weights_are_not_taken_for_standardised_ones():
    assert Graph.from_edges(np.array([[0, 1, 0.5], [0, 2, 0.5], [1, 2, 1]])).weights.tolist() == [0.5, 0.5, 1]


def test_nodes_may_be_tuples():
    term = terms.ICAR([(1, 1), (0, 1)], nx.grid_2d_graph(2, 2))
    assert term.codes.tolist() == [3, 1]
    assert term.column_names()[1] == "icar[(0, 0)]"


def test_a_standardised_ring_is_symmetric_and_still_counts_as_ones():
    ring = nx.to_numpy_array(nx.cycle_graph(5))
    assert np.array_equal(dense(Graph(ring / 2)), ring)


def test_components_match_scipy():
    links = sparse.random_array((300, 300), density=0.003, random_state=1)
    graph = Graph(links + links.T)
    assert np.array_equal(graph.component, csgraph.connected_components(links + links.T)[1])


def test_a_graph_without_edges():
    assert Graph.from_edges([], ids=IDS).is_island.all()
    assert Graph({"A": [], "B": []}).component.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (
            lambda: Graph({0: [1], 1: [0], 3: [1]}),
            "3 has 1 as a neighbour and not the other way.*symmetrise=True",
        ),
        (lambda: Graph(nx.DiGraph([("a", "b")])), "'a' has 'b' as a neighbour"),
        (lambda: Graph([[0, 1], [2, 0]]), "is 1 and the weight back is 2"),
        (lambda: Graph([[0, -1], [-1, 0]]), "it is -1"),
        (lambda: Graph([[0, np.nan], [np.nan, 0]]), "it is nan"),
        (lambda: Graph(np.ones((3, 2))), "square.*from_edges"),
        (lambda: Graph(np.ones((0, 0))), "from 1 to"),
        (lambda: Graph(sparse.coo_array((10**9, 10**9))), "from 1 to 10,000,000 nodes"),
        (lambda: Graph(PATH, ["A", "B"]), "2 entries.*4 nodes"),
        (lambda: Graph(PATH, ["A", "B", "A", "C"]), "'A' does"),
        (lambda: Graph({"A": ["Z"]}), "'Z'"),
        (lambda: Graph(NEIGHBOURS, ["A", "B", "C", "Z"]), "'D', which ids lacks"),
        (lambda: Graph.from_edges([("A", "B", 1), ("B", "A", 3)]), "weight back"),
        (lambda: Graph.from_edges([("A", "B", 1), ("A", "B", 3)]), "two weights"),
        (lambda: Graph.from_edges(["AB", "BC"]), "a row for each edge"),
    ],
)
def test_bad_graphs(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_rows_join_by_id():
    assert Graph(NEIGHBOURS).locate(["C", "A", "B", "A"], "area").tolist() == [2, 0, 1, 0]
    with pytest.raises(ValueError, match=r"area has 'Z' \(first in row 1"):
        Graph(NEIGHBOURS).locate(["A", "Z"], "area")


def test_positions_need_a_base_that_is_beyond_doubt():
    graph = Graph(PATH)
    assert (
        graph.locate([2, 0], "area").tolist() == graph.locate([3.0, 1.0, 4.0], "area").tolist()[:2] == [2, 0]
    )
    for values, message in [([1, 2, 3], "from 0 or from 1"), ([0, 4], "not positions"), (IDS, "no IDs")]:
        with pytest.raises(ValueError, match=message):
            graph.locate(values, "area")


def test_a_fitted_term_remembers_its_base():
    term = terms.ICAR([1, 4], PATH)
    assert term.predictor(np.array([[1.0, 10, 20, 30, 40]]), [2, 3])(slice(None)).tolist() == [[20, 30]]


@pytest.mark.parametrize("values", [[2, 10], [2.0, 10.0], ["02", "10"], pd.Categorical([2, 10]), ["02", 10]])
def test_numbers_match_text(values):
    assert Graph(PATH, ["01", "02", "10", "x"]).locate(values, "area").tolist() == [1, 2]
    assert Graph(PATH, [1, 2, 10, 11]).locate(values, "area").tolist() == [1, 2]


def test_ambiguous_numbers_are_refused():
    with pytest.raises(ValueError, match="could be '02' or '2'"):
        Graph(PATH, ["01", "02", "2", "x"]).locate([2], "area")
    with pytest.raises(ValueError, match="both '2' and '02'"):
        Graph(PATH, [1, 2, 3, 4]).locate(["2", "02"], "area")
    with pytest.raises(ValueError, match="has '2'"):
        Graph(PATH, ["01", "02", "03", "04"]).locate(["2"], "area")


def test_long_numeric_ids_are_not_rounded():
    ids = [str(10**17 + k) for k in range(4)]
    assert Graph(PATH, ids).locate([10**17 + 1], "area").tolist() == [1]


def test_notes_name_islands_and_areas_without_rows():
    notes = "\n".join(terms.BYM2(["A", "C", "D"], NEIGHBOURS).notes())
    assert "independent effect: 'D'" in notes
    assert "without rows: 'B'" in notes


def test_the_order_of_the_nodes_does_not_change_the_scaling():
    edges = [("A", "C"), ("C", "E"), ("B", "D")]
    scales = []
    for order in ("ABCDEF", "FDECBA"):
        term = terms.BYM2(["A"], Graph.from_edges(edges, list(order)))
        scales.append(dict(zip(order, term.variances[term.graph.component], strict=True)))
    assert scales[0] == pytest.approx(scales[1])
    assert [scales[0][node] for node in "ABF"] == pytest.approx([(50 / 729) ** (1 / 3), 0.25, 1])


GAL = "4\n01 1\n02\n02 2\n01 03\n04 0\n\n03 1\n02\n"
INLA = "4\n1 1 2\n2 2 1 3\n4 0\n3 1 2\n"


def read(folder, name, text):
    (folder / name).write_bytes(text.encode())
    return Graph.read(folder / name)


@pytest.mark.parametrize(
    "text",
    [
        GAL,
        GAL.replace("4", "0 4 my layer FIPS", 1),
        GAL.replace("\n", "\r\n"),
        GAL.replace("\n\n", "\n"),
        "\ufeff" + GAL,
    ],
)
def test_gal_files(tmp_path, text):
    graph = read(tmp_path, "areas.GAL", text)
    assert graph.ids.tolist() == ["01", "02", "04", "03"]
    assert np.array_equal(dense(Graph(graph, ["01", "02", "03", "04"])), PATH)


@pytest.mark.parametrize(
    "text",
    [
        INLA,
        "4\n0 1 1\n1 2 0 2\n2 1 1\n3 0",
        " ".join(INLA.split()),
        "\n".join(INLA.split()),
        "# map\n" + INLA + " # end",
    ],
)
def test_inla_files(tmp_path, text):
    graph = read(tmp_path, "areas.adj", text)
    assert graph.ids is None
    assert np.array_equal(dense(graph), PATH)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.gal", GAL[:-3], "line 8: the file is cut off"),
        ("a.gal", "", "line 1: the file is cut off"),
        ("a.adj", INLA[:14], "line 3: the file is cut off"),
        ("a.gal", GAL + "05 0\n", "line 10: there is more"),
        ("a.gal", GAL.replace("01 03", "01 09"), "line 5: the neighbour '09'"),
        ("a.gal", GAL.replace("04 0", "01 0"), "line 6: '01' has a second"),
        ("a.adj", INLA.replace("4 0", "7 0"), "line 4: an INLA graph numbers its nodes 1 to 4"),
        ("a.adj", "99999999999\n", "line 1: expected the number of nodes"),
        ("a.adj", "2\n1 -1\n", "line 2: expected the number of neighbours of '1'"),
    ],
)
def test_damaged_files(tmp_path, name, text, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, name, text)


@pytest.mark.parametrize(("name", "text"), [("a.gal", GAL), ("a.adj", INLA)])
def test_no_cut_off_file_is_read(tmp_path, name, text):
    for length in range(len(text) - 1):
        with pytest.raises(ValueError, match=r"line \d"):
            read(tmp_path, name, text[:length])


@settings(derandomize=True, database=None, deadline=None)
@given(
    st.lists(
        st.sampled_from(["0", "1", "2", "3", "02", "-1", "1.5", "1e+99", "x", "#", "\n", "\0"]), max_size=12
    ),
    st.sampled_from(["a.gal", "a.adj"]),
)
def test_any_file_gives_a_graph_or_a_value_error(tmp_path_factory, words, name):
    with contextlib.suppress(ValueError):
        matrix = dense(read(tmp_path_factory.getbasetemp(), name, " ".join(words)))
        assert np.array_equal(matrix, matrix.T)


def test_ids_that_could_rename_or_reorder_are_refused():
    path = {0: [1], 1: [0, 2], 2: [1]}
    with pytest.raises(ValueError, match="rename or only reorder"):
        Graph(path, ids=[1, 2, 0])
    assert Graph(path, ids=[0, 1, 2]).edges.tolist() == [[0, 1], [1, 2]]
    renamed = Graph(Graph(path).to_sparse(), ids=[1, 2, 0])
    assert renamed.ids.to_numpy()[renamed.edges].tolist() == [[1, 2], [2, 0]]
