"""One small file of each format, and what reading it must give."""

CVRP = """\
NAME : tiny
COMMENT : four customers: 2 per truck
TYPE : CVRP
DIMENSION : 5
EDGE_WEIGHT_TYPE : EUC_2D
CAPACITY : 10
NODE_COORD_SECTION
1 0 0
2 10 1
3 20 5
4 0 10
5 -1 20
DEMAND_SECTION
1 0
2 5
3 5
4 4
5 6
DEPOT_SECTION
1
-1
EOF
"""
CVRP_SOLUTION = "Route #1: 1 2\nRoute #2: 3 4\nCost 82\n"

VRPB = CVRP.replace("TYPE : CVRP", "TYPE : VRPB").replace(
    "5 6\nDEPOT", "5 0\nBACKHAUL_SECTION\n1 0\n2 0\n3 0\n4 0\n5 6\nDEPOT"
)

ATSP = """\
NAME: ring
TYPE: ATSP
DIMENSION: 3
EDGE_WEIGHT_TYPE: EXPLICIT
EDGE_WEIGHT_FORMAT: FULL_MATRIX
EDGE_WEIGHT_SECTION
9999 1 2 2
9999 1 1 2 9999
EOF
"""

SOLOMON = """\
TINY1

VEHICLE
NUMBER     CAPACITY
  2         10

CUSTOMER
CUST NO.  XCOORD.   YCOORD.    DEMAND   READY TIME  DUE DATE   SERVICE   TIME

    0      0         0          0          0       100          0
    1      1         2          5          0        10        1.5
    2      4.5       2          5         20        30          1
"""

CORDEAU = """\
2 1 3 2
40 10
40 10
1 1 0 2 5 1 2 1 2
2 9 1 2 5 1 2 1 2
3 9 -1 2 5 1 2 1 2
4 0 0 0 0 0 0
5 10 0 0 0 0 0
"""

JSON = """\
{
  "variant": "cvrptw",
  "coordinates": [[0, 0], [3, 4], [6, 8]],
  "demand": [0, 4, 5],
  "capacity": 10,
  "time_windows": [[0, 50], [0, 10], [12, 20]],
  "service_time": [0, 1, 1]
}
"""

INSTANCES = {
    "tiny.vrp": CVRP,
    "backhauls.vrp": VRPB,
    "ring.atsp": ATSP,
    "solomon.txt": SOLOMON,
    "cordeau.txt": CORDEAU,
    "tiny.json": JSON,
}

# Ways in which editors and people change a file without changing what it says.
SAVED_FORMS = {
    "byte order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "lower case": str.lower,
    "upper case": str.upper,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "indented": lambda text: text.replace("\n", "  \n  "),
    "no final EOF": lambda text: text.removesuffix("EOF\n").rstrip(),
    "accents": lambda text: text.replace("tiny", "Liège").replace("TINY1", "Liège"),
}


def write(folder, name, text):
    path = folder / name
    path.write_text(text, encoding="utf-8", newline="")
    return path
