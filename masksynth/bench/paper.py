"""The URS paper's gaps in percent at 100 customers, for construction alone (Tables 2, 12 and 13).

They rest on the paper's own instances and references, many of which are weaker than PyVRP.
Backhaul variants are left out, since the paper's load rule is not ours.
"""

CUSTOMERS = 100
SEEN_MEAN = 2.74  # over 11 variants
UNSEEN_MEAN = 16.5  # over 96 variants

GAPS = {
    "ATSP": 2.26,
    "TSP": 0.57,
    "OP": 0.45,
    "PCTSP": 1.06,
    "PDTSP": 4.98,
    "ACVRP": 3.06,
    "CVRP": 1.81,
    "CVRPTW": 6.13,
    "OCVRP": 3.24,
    "OCVRPTW": 5.07,
    "CVRPL": 0.43,
    "CVRPLTW": 2.67,
    "OCVRPL": 3.22,
    "OCVRPLTW": 5.12,
    "MDCVRP": 9.65,
    "MDCVRPTW": 37.26,
    "MDOCVRP": 22.01,
    "MDCVRPL": 15.32,
    "MDOCVRPTW": 26.05,
    "MDCVRPLTW": 38.04,
    "MDOCVRPL": 22.15,
    "MDOCVRPLTW": 25.59,
    "SPCTSP": -2.37,
    "ACVRPL": -2.24,
    "ACVRPLTW": 12.22,
    "AOCVRPL": 37.36,
    "AOCVRPLTW": 16.35,
    "ACVRPTW": 11.28,
    "AOCVRP": 37.63,
    "AOCVRPTW": 17.47,
    "APDTSP": 6.21,
    "AMDCVRPL": 7.15,
    "AMDCVRPLTW": 19.98,
    "AMDOCVRPL": 47.80,
    "AMDOCVRPLTW": 24.90,
    "AMDCVRP": 3.56,
    "AMDCVRPTW": 20.96,
    "AMDOCVRP": 48.02,
    "AMDOCVRPTW": 26.02,
    "PDCVRP": -1.47,
    "OPDCVRP": 4.93,
    "APDCVRP": 7.03,
    "AOPDCVRP": 11.13,
}
