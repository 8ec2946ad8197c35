"""The URS paper's Table 15 (two ways to evaluate) and Table 19 (large instances), as rows."""

from typing import NamedTuple


class PaperRow(NamedTuple):
    """A variant under one setting, with the paper's gap in percent by number of customers."""

    variant: str
    augmentations: int | None  # with every start; None leaves both to `solve`'s budget
    gaps: dict[int, float]

    @property
    def label(self) -> str:
        if self.augmentations is None:
            return self.variant
        return f"{self.variant}, all starts × {self.augmentations}"


class PaperTable(NamedTuple):
    """`capacities` maps a least number of customers to the capacity from there on."""

    title: str
    customers: int
    capacities: dict[int, int]
    rows: tuple[PaperRow, ...]
    differences: str


PAPER_TABLES = {
    "table15": PaperTable(
        "The URS paper's Table 15: with and without augmentation",
        100,
        {},
        (
            PaperRow("TSP", 8, {100: 0.57}),
            PaperRow("CVRP", 8, {100: 1.81}),
            PaperRow("OP", 8, {100: 0.45}),
            PaperRow("PCTSP", 8, {100: 1.06}),
            PaperRow("TSP", 1, {100: 1.24}),
            PaperRow("CVRP", 1, {100: 2.03}),
            PaperRow("OP", 2, {100: 0.50}),
            PaperRow("PCTSP", 2, {100: 1.30}),
        ),
        "The paper has 1,000 instances of its own for × 8 and Sym-NCO's 10,000 for the rest, and "
        "a specialised solver as the reference for each problem. Here both halves share their "
        "instances. For × 2 the paper turns the map by half a circle, and we mirror it.",
    ),
    "table19": PaperTable(
        "The URS paper's Table 19: large instances",
        1000,
        {1000: 200, 2000: 300},
        (
            PaperRow("CVRPTW", None, {1000: 8.30, 2000: 8.34}),
            PaperRow("CVRPB", None, {}),
            PaperRow("OCVRPTW", None, {1000: 8.63, 2000: 8.58}),
        ),
        "The paper has 16 instances of its own, every start × 8, and PyVRP at 20 minutes for each "
        "1,000 customers. Here the starts are as few as in `solve`. A brief reference is weak at "
        "this size, which flatters our gaps. The paper's backhaul rule differs from ours.",
    ),
}
