"""Figures from Tables 9 and 10 of the URS paper: (queries, tokens) to the first 100%-valid mask.

They are the paper's own, from its prompts and instances, and are shown only as such.
"""

PAPER_MODELS = ("GPT-3.5-turbo", "GPT-4o-mini")
PAPER_MEANS = ((2, 3074), (5, 4749))
PAPER_FIGURES = {
    "atsp": ((1, 468), (1, 459)),
    "tsp": ((1, 514), (1, 387)),
    "op": ((1, 1359), (3, 2031)),
    "pctsp": ((4, 3403), (1, 650)),
    "pdtsp": ((1, 1277), (10, 9877)),
    "ocvrptw": ((5, 11054), (17, 18031)),
    "acvrp": ((1, 1253), (1, 1273)),
    "cvrp": ((1, 1371), (1, 1245)),
    "cvrptw": ((5, 9935), (15, 15103)),
    "cvrpb": ((2, 1920), (3, 1920)),
    "ocvrp": ((1, 1264), (2, 1264)),
}
