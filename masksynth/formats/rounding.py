"""The ways in which benchmark sets round Euclidean distances."""

from enum import StrEnum


class Rounding(StrEnum):
    NONE = "none"
    NEAREST = "nearest"  # TSPLIB's EUC_2D
    UP = "up"  # TSPLIB's CEIL_2D
    DOWN = "down"  # FLOOR_2D
    TENTHS = "tenths"  # cut to one decimal, as in the best-known costs of Solomon's set
    THOUSANDTHS = "thousandths"  # to the nearest 0.001, as in PyVRP's sets with shifts
