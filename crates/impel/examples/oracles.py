#!/usr/bin/env python3
"""Checks an example's output against pandas, SciPy or NumPy: EXAMPLE PATH... | oracles.py EXAMPLE PATH..."""
import gzip
import sys
from pathlib import Path

import numpy as np


def flight_delays(flights, planes):
    import pandas as pd

    flights, planes = pd.read_csv(flights), pd.read_csv(planes)
    flights["route"] = flights.origin + "-" + flights.dest
    joined = flights.merge(planes.dropna(subset="tailnum"), on="tailnum")
    seats = joined.groupby("route").seats.sum()
    yield f"{len(joined)} of {len(flights)} flights have a known plane"
    yield "route,seats,arrivals,total delay,least,median,90%,most"
    for route, delays in flights.groupby("route").arr_delay:
        known = delays.dropna().astype(int).to_numpy()
        quantiles = np.quantile(known, [0, 0.5, 0.9, 1], method="lower") if len(known) else [""] * 4
        yield ",".join(map(str, [route, int(seats.get(route, 0)), len(known), known.sum(), *quantiles]))


def wordnet_graph(folder):
    from scipy.sparse import csgraph, csr_array

    nodes, pointers = {}, []
    for name, part in [("noun", "n"), ("verb", "v"), ("adj", "a"), ("adv", "r")]:
        for line in (Path(folder) / f"data.{name}").read_text().splitlines():
            if not line.startswith(" "):
                fields = line.split()
                node = nodes.setdefault((fields[0], part), len(nodes))
                count, *rest = fields[4 + 2 * int(fields[3], 16) :]
                pointers += [(node, (rest[4 * k + 1], rest[4 * k + 2])) for k in range(int(count))]
    places = np.array([(node, nodes[target]) for node, target in pointers], dtype=np.int32).T
    graph = csr_array((np.ones(len(pointers), dtype=np.int64), tuple(places)), shape=(len(nodes),) * 2)
    yield f"{len(nodes)} senses, {len(pointers)} pointers, {graph.nnz} distinct"
    distances = csgraph.shortest_path(graph, unweighted=True, indices=0)
    yield f"senses at each distance: {np.bincount(distances[np.isfinite(distances)].astype(int)).tolist()}"
    square = (graph @ graph).tocoo()
    rows, columns, values = (array.astype(np.uint64) for array in (square.row, square.col, square.data))
    yield f"square: {square.nnz} entries, {values.sum()} paths, checksum {((rows + 1) * (columns + 2) ** 2 * values).sum()}"


def bunny_bvh(mesh):
    from scipy.spatial import cKDTree

    lines = map(str.split, Path(mesh).read_text().splitlines())
    points = np.array([fields[1:4] for fields in lines if fields[:1] == ["v"]], dtype=np.float32)
    return cKDTree(points).query(points, k=2)[0][:, 1]


def kmeans(images):
    images = np.frombuffer(gzip.open(images).read(), np.uint8, offset=16).reshape(-1, 784).astype(float)
    centres = images[:10].copy()
    for _ in range(20):
        # Every term is a whole number below 2^53, so this is exact.
        distances = (images**2).sum(1)[:, None] - 2 * images @ centres.T + (centres**2).sum(1)
        nearest = distances.argmin(1)
        for cluster in np.unique(nearest):
            centres[cluster] = images[nearest == cluster].sum(0) // (nearest == cluster).sum()
    yield f"sizes {np.bincount(nearest, minlength=10).tolist()}, squared error {int(distances.min(1).sum())}"


ORACLES = {oracle.__name__: oracle for oracle in [flight_delays, wordnet_graph, bunny_bvh, kmeans]}

if len(sys.argv) < 3 or sys.argv[1] not in ORACLES:
    sys.exit(__doc__)
found, expected = sys.stdin.read().splitlines(), list(ORACLES[sys.argv[1]](*sys.argv[2:]))
if len(found) != len(expected):
    sys.exit(f"{len(found)} lines, where {len(expected)} were expected")
for number, (line, wanted) in enumerate(zip(found, expected), 1):
    if not (line == wanted if isinstance(wanted, str) else abs(float(line) - wanted) <= 1e-6 * wanted):
        sys.exit(f"line {number} is `{line}`, not `{wanted}`")
print(f"{sys.argv[1]}: all {len(found)} lines agree")
