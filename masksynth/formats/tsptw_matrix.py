"""TSPTW files as López-Ibáñez and Blum collect them: a node count, a matrix and the windows.

The matrix has the service times inside it.
"""

from array import array

import numpy as np

from masksynth.formats.lines import MAX_NODES, Parsed, lines_below_title


def recognises(head: str) -> bool:
    lines = lines_below_title(head, "")
    count, row = next(lines, None), next(lines, None)
    return bool(count and row and count.text.isdecimal() and len(row.text.split()) > 1)


def parse(text: str, source: str) -> Parsed:
    lines = lines_below_title(text, source)
    header = next(lines)
    what = "the number of nodes"
    nodes = header.to_count(header.to_number(header.text, what), what, MAX_NODES)
    values, expected = array("d"), nodes * (nodes + 2)
    for line in lines:
        values.extend(line.numbers("the matrix or a window", most=expected - len(values)))
    if len(values) < expected:
        raise header.error(
            f"a matrix and windows for {nodes} nodes are {expected:,} values, "
            f"but {len(values):,} follow; the file may be cut off"
        )
    matrix, windows = np.split(np.array(values), [nodes * nodes])
    data = {
        "variant": "tsptw",
        "distance_matrix": matrix.reshape(nodes, nodes),
        "time_windows": windows.reshape(nodes, 2),
    }
    return Parsed(data)
