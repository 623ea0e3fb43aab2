"""What networkx removed in 2.0, 2.4 and 3.0. It returned matrices then, for which `*` is the matrix product."""

import inspect
import pickle
from collections.abc import Iterator
from typing import Any

import networkx as nx
import numpy as np
from networkx.readwrite import json_graph
from scipy import sparse

from stillflow.compat.old_libraries import pickles

_adjacency, _laplacian, _normalized = nx.adjacency_matrix, nx.laplacian_matrix, nx.normalized_laplacian_matrix
_node_link_graph = json_graph.node_link_graph

node = property(lambda graph: graph.nodes)
edge = property(lambda graph: graph.adj)


def nodes_iter(graph: Any, data: bool = False) -> Iterator[Any]:
    return iter(graph.nodes(data))


def edges_iter(graph: Any, *arguments: Any, **options: Any) -> Iterator[Any]:
    return iter(graph.edges(*arguments, **options))


def neighbors_iter(graph: Any, n: Any) -> Iterator[Any]:
    return graph.neighbors(n)


def adjacency_iter(graph: Any) -> Iterator[Any]:
    return graph.adjacency()


def adjacency_list(graph: Any) -> list[list[Any]]:
    return [list(neighbors) for _, neighbors in graph.adjacency()]


def selfloop_edges(graph: Any, *arguments: Any, **options: Any) -> list[Any]:
    return list(nx.selfloop_edges(graph, *arguments, **options))


def number_of_selfloops(graph: Any) -> int:
    return nx.number_of_selfloops(graph)


class _Neighbors(list[Any]):
    """A list, as in networkx 1, that is also the iterator of networkx 2."""

    def __next__(self) -> Any:
        if not self:
            raise StopIteration
        return self.pop(0)


def neighbors(graph: Any, n: Any) -> list[Any]:
    return _Neighbors(graph.neighbors(n))


def adjacency_matrix(*arguments: Any, **options: Any) -> Any:
    return sparse.csr_matrix(_adjacency(*arguments, **options))


def laplacian_matrix(*arguments: Any, **options: Any) -> Any:
    return sparse.csr_matrix(_laplacian(*arguments, **options))


def normalized_laplacian_matrix(*arguments: Any, **options: Any) -> Any:
    return sparse.csr_matrix(_normalized(*arguments, **options))


def to_scipy_sparse_matrix(
    G: Any, nodelist: Any = None, dtype: Any = None, weight: Any = "weight", format: str = "csr"
) -> Any:
    return sparse.csr_matrix(nx.to_scipy_sparse_array(G, nodelist, dtype, weight)).asformat(format)


def to_numpy_matrix(*arguments: Any, **options: Any) -> Any:
    return np.asmatrix(nx.to_numpy_array(*arguments, **options))


def from_numpy_matrix(A: Any, parallel_edges: bool = False, create_using: Any = None) -> Any:
    return nx.from_numpy_array(np.asarray(A), parallel_edges, create_using)


def connected_component_subgraphs(G: Any, copy: bool = True) -> Iterator[Any]:
    for component in nx.connected_components(G):
        yield G.subgraph(component).copy() if copy else G.subgraph(component)


def node_link_graph(data: Any, *arguments: Any, **options: Any) -> Any:
    if "links" in data and "edges" in inspect.signature(_node_link_graph).parameters:  # Not if 1.11 is installed.
        options.setdefault("edges", "links")
    return _node_link_graph(data, *arguments, **options)


@nx.utils.open_file(0, mode="rb")
def read_gpickle(path: Any) -> Any:
    return pickles.load(path)


@nx.utils.open_file(1, mode="wb")
def write_gpickle(G: Any, path: Any, protocol: int = pickle.HIGHEST_PROTOCOL) -> None:
    pickle.dump(G, path, protocol)
