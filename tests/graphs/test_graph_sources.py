"""Each program's way of writing a graph gives the same one, or an error that shows the way out."""

import gzip
import io
import struct

import geopandas
import networkx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import shapely
from glmm_support import quick
from scipy import sparse

from gibbous import Graph, terms

NAMES = list("wxyz")
PATH = {("w", "x"): 1, ("x", "y"): 1, ("y", "z"): 1}
WEIGHTED = {("w", "x"): 5, ("x", "y"): 0.2, ("y", "z"): 1}
GAL = "4\n1 1\n2\n2 2\n1 3\n3 2\n2 4\n4 1\n3\n"


def edges_of(graph):
    return {
        tuple(sorted(graph.ids[edge])): weight
        for edge, weight in zip(graph.edges, graph.weights, strict=True)
    }


def gwt(edges, header="0 4 layer ID"):
    return "\n".join([header, *(f"{a} {b} {value}\n{b} {a} {value}" for (a, b), value in edges.items())])


@pytest.fixture
def read(tmp_path):
    def read(name, content, *arguments, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return Graph.read(tmp_path / name, *arguments, **options)

    return read


ROW_NUMBERS = {
    "spdep.gal": GAL,
    "geoda.gal": "0 4 layer POLY_ID\n" + GAL[2:],
    "from_zero.gal": "4\n0 1\n1\n1 2\n0 2\n2 2\n1 3\n3 1\n2\n",
    "shuffled.gwt": gwt({(3, 4): 1, (1, 2): 1, (3, 2): 1}),
    "from_zero.gwt": gwt({(0, 1): 500, (1, 2): 500, (2, 3): 500}, "4"),
    "standardised.gwt": "4\n1 2 1\n2 1 0.5\n2 3 0.5\n3 2 0.5\n3 4 0.5\n4 3 1\n",
    "geobugs.txt": "list( num = c(1, 2, 2, 1\r\n),\r\n"
    "adj = c(\r\n2, \r\n3, 1, # x\r\n4, 2,\r\n3\r\n),\r\nsumNumNeigh = 6)",
    "dput.R": "list(adj = c(2L, 1L, 3L, 2L, 4:3), weights = c(1, 1, 1, 1, 1, 1), num = c(1:2, 2:1))",
    "dump.R": '"adj" <-\nc(2, 1, 3, 2, 4, 3)\nnum <- c(1, 2, 2, 1)\nN <- 4',
}


@pytest.mark.parametrize("name", ROW_NUMBERS)
def test_ids_name_the_rows_of_a_file(read, name):
    assert edges_of(read(name, ROW_NUMBERS[name], NAMES)) == PATH
    assert edges_of(read(name, ROW_NUMBERS[name], [40, 10, 3, 2])) == {(10, 40): 1, (3, 10): 1, (2, 3): 1}
    with pytest.raises(ValueError, match="ids"):
        read(name, ROW_NUMBERS[name], NAMES[:3])


def test_ids_that_could_rename_or_reorder_are_refused(read):
    for ids in ([3, 1, 4, 2], list("3142")):
        with pytest.raises(ValueError, match="rename or only reorder"):
            read("path.gal", GAL, ids)
    with pytest.raises(ValueError, match="rename or only reorder"):
        Graph(networkx.path_graph([1, 2, 3, 4]), [3, 1, 4, 2])
    with pytest.raises(ValueError, match="numbered in order"):
        read("path.gal", "2\n2 1\n1\n1 1\n2\n", ["a", "b"])
    assert read("path.gal", GAL, [5, 3, 1, 4, 2]).is_island.tolist() == [True] + [False] * 4


def test_gwt_values_may_be_distances(read):
    with pytest.raises(ValueError, match=r"GWT.*weighted=False"):
        read("near.gwt", gwt(WEIGHTED))
    assert edges_of(read("near.gwt", gwt(WEIGHTED), weighted=True)) == WEIGHTED
    assert edges_of(read("near.gwt", gwt(WEIGHTED | {("w", "x"): 0}), weighted=False)) == PATH


def test_islands_of_gwt_and_geobugs(read):
    assert read("a.gwt", gwt({(1, 4): 1}), NAMES).is_island.tolist() == [False, True, True, False]
    assert read("a.gwt", gwt({("w", "z"): 1}), NAMES).is_island.tolist() == [False, True, True, False]
    for edge in ("w", "z"), (1, 2):  # the numbers do not show their base
        with pytest.raises(ValueError, match=r"islands.*ids="):
            read("a.gwt", gwt({edge: 1}))
    assert read("a.txt", "list(num=c(1,0,1), adj=c(3,\n,\n1))").is_island.tolist() == [False, True, False]


def test_geobugs_vectors():
    vectors = {"adj": [2, 1, 3, 2, 4, 3], "num": [1, 2, 2, 1], "weights": [5, 5, 0.2, 0.2, 1, 1]}
    assert edges_of(Graph(vectors, NAMES)) == WEIGHTED
    with pytest.raises(ValueError, match="GeoBUGS"):
        Graph(vectors["adj"], vectors["num"])
    with pytest.raises(ValueError, match="1-based"):
        Graph({"adj": [1, 0], "num": [1, 1]})


BAD_FILES = {
    "cut.gwt": (gwt(PATH)[:-2], "line 7.*cut off"),
    "comma.gwt": (gwt({("w", "x"): "0,5"}, "2"), "line 2.*'0,5'"),
    "many.gwt": (gwt(PATH, "3"), "announces 3"),
    "gwt.txt": (gwt(PATH), r"end in \.gwt"),
    "edges.csv": ("from,to\na,b\n", "Graph.from_edges"),
    "cut.txt": ("list(num=c(1,1),\nadj=c(2,", "line 2.*cut off"),
    "short.txt": ("list(num=c(1,1), adj=c(2))", "num announces 2"),
    "alone.txt": ("list(adj=c(2,1))", "lacks num"),
    "code.txt": ("list(num=c(1,1), adj=c(2,x))", r"c\(numbers\)"),
    "vast.txt": ("list(num=c(1,1), adj=1:99999999)", "too long"),
    "latin.gal": ("1\nÅre 0\n".encode("latin-1"), "must be UTF-8"),
    "wide.gal": (GAL.encode("utf-16"), "must be UTF-8"),
    "unmarked.gal": (GAL.encode("utf-16-le"), "must be UTF-8"),
    "packed.gal": (gzip.compress(GAL.encode()), "must be UTF-8"),
    "inla.graph": (struct.pack("<8i", -1, 2, 1, 1, 2, 2, 1, 1), "INLA's binary.*ascii"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_named(read, name):
    content, message = BAD_FILES[name]
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read(name, content)


def test_an_edge_list_saved_with_its_index():
    table = pd.DataFrame([(7, 3), (3, 5), (5, 9), (9, 7)], columns=["a", "b"], index=range(1, 5))
    for frame in (table, table.assign(km=[2, 1, 2, 1.5])):
        text = frame.to_csv()
        once = pd.read_csv(io.StringIO(text))
        twice = pd.read_csv(io.StringIO(once.to_csv()))
        for saved in (once, twice, frame.reset_index(), pl.read_csv(io.StringIO(text))):
            assert edges_of(Graph.from_edges(saved)) == edges_of(Graph.from_edges(frame))
    for saved in (table.reset_index(names="X"), table.reset_index().to_numpy(float)):
        with pytest.raises(ValueError, match="counts the rows"):
            Graph.from_edges(saved)


def test_weighted_edges_that_merely_start_with_a_count():
    assert Graph.from_edges([(0, 1, 5), (1, 2, 3), (2, 0, 1)]).weights.tolist() == [5, 1, 3]
    tree = pd.DataFrame({"weight": [2, 3, 4], "child": [1, 2, 3], "parent": [0, 0, 0]})
    assert Graph.from_edges(tree).weights.tolist() == [2, 3, 4]


@pytest.mark.parametrize("kind", [networkx.Graph, networkx.MultiGraph])
def test_networkx_weights_survive_every_route(kind):
    graph = kind([(*ends, {"weight": weight}) for ends, weight in WEIGHTED.items()])
    graph.add_edge("w", "x", weight=5)
    routes = [Graph(graph), Graph(graph.adj), *map(Graph.from_edges, (graph.edges, graph.edges(data=True)))]
    assert [edges_of(route) for route in routes] == [WEIGHTED] * 4
    assert edges_of(Graph.from_edges(WEIGHTED)) == WEIGHTED
    with pytest.raises(TypeError, match="networkx"):
        Graph(graph.edges)
    with pytest.raises(TypeError, match="networkx"):
        Graph.from_edges(graph)


def test_a_multigraphs_keys_and_rival_weights_are_refused():
    graph = networkx.MultiGraph([("a", "b", {"weight": 5}), ("a", "b", {"weight": 1}), ("b", "c")])
    with pytest.raises(ValueError, match=r"two weights.*MultiGraph"):
        Graph(graph)
    with pytest.raises(ValueError, match="MultiGraph"):
        Graph.from_edges(list(graph.edges))


def test_a_dense_graph_is_refused():
    full = np.ones((3300, 3300), bool)
    for source in (full, sparse.csr_array(full), dict.fromkeys(range(3300), range(3300))):
        with pytest.raises(ValueError, match=r"too dense.*gp\(\)"):
            Graph(source)


def test_the_printout_says_what_became_of_the_weights():
    plain = Graph.from_edges(list(PATH))
    matrix = plain.to_sparse().toarray()
    standardised = Graph(Graph(matrix / matrix.sum(axis=1, keepdims=True)), NAMES)
    weighted = Graph.from_edges([(*ends, weight) for ends, weight in WEIGHTED.items()])
    for graph, words in (
        (standardised, "standardising was undone"),
        (weighted, "weights (0.2 to 5) were used"),
    ):
        fit = quick("y ~ icar(area, graph=W)", {"area": NAMES, "y": [0, 1, 1, 0]}, scope={"W": graph})
        assert words in str(fit)
    assert terms.ICAR(NAMES, plain).notes() == Graph.from_edges([("a", "b")]).notes() == []


#: Four squares round a point, and an island.
SQUARES = [shapely.box(x, y, x + 1, y + 1) for x, y in [(0, 0), (1, 0), (0, 1), (1, 1), (5, 5)]]
ROOK = dict.fromkeys([("a", "b"), ("a", "c"), ("b", "d"), ("c", "d")], 1)
QUEEN = ROOK | {("a", "d"): 1, ("b", "c"): 1}


def test_polygons_in_every_container():
    ids = list("abcde")
    frame = geopandas.GeoDataFrame({"code": ids}, geometry=SQUARES).iloc[::-1]
    for shapes, given in [
        (SQUARES, ids),
        (dict(zip(ids, SQUARES, strict=True)), None),
        (frame, "code"),
        (frame.geometry, frame.code),
        (frame.set_index("code").rename_geometry("outline"), None),
        (frame.__geo_interface__, "code"),
    ]:
        graph = Graph.from_polygons(shapes, given)
        assert edges_of(graph) == QUEEN
        assert graph.ids[graph.is_island].tolist() == ["e"]
        assert edges_of(Graph.from_polygons(shapes, given, contiguity="rook")) == ROOK
    assert Graph.from_polygons(SQUARES).ids is None
    with pytest.raises(ValueError, match="another index"):
        Graph.from_polygons(frame, frame.code.sort_values())


@pytest.mark.parametrize(("contiguity", "expected"), [("queen", QUEEN), ("rook", ROOK)])
def test_slivers_between_polygons(contiguity, expected):
    def found(gap, tolerance=None):
        shapes = shapely.buffer(SQUARES, -gap, join_style="mitre")
        return edges_of(
            Graph.from_polygons(shapes, list("abcde"), contiguity=contiguity, tolerance=tolerance)
        )

    assert found(0, 0) == found(1e-12) == found(-1e-12) == found(1e-3, 0.01) == expected
    assert found(1e-3) == {}


def test_polygons_that_share_no_vertex_or_cross_themselves():
    enclave, bow_tie = shapely.box(1, 1, 2, 2), shapely.Polygon([(3, 1), (4, 2), (4, 1), (3, 2)])
    shapes = [shapely.box(0, 0, 3, 3) - enclave, enclave, bow_tie]
    for contiguity in ("queen", "rook"):
        assert Graph.from_polygons(shapes, contiguity=contiguity).edges.tolist() == [[0, 1], [0, 2]]


@pytest.mark.parametrize("odd", [None, "POLYGON", shapely.Point(0, 0), shapely.Polygon()])
def test_what_is_no_polygon_is_refused(odd):
    with pytest.raises(ValueError, match=r"polygons.*row 1"):
        Graph.from_polygons([SQUARES[0], odd])
