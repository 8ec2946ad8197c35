"""The sizes and switches of PMSA."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PMSASettings:
    """PMSA's sizes, and switches for its parts."""

    two_costs: bool = True  # else the objectives are total length and longest route
    width: int = 128
    layers: int = 4
    heads: int = 8
    feed_forward: int = 384
    edge_width: int = 16
    clip: float = 10.0
    modulation: bool = True
    aggregation: bool = True

    # Beyond the poster. All shorten training.
    cost_prior: bool = True  # logits fall with the weighted cost of the arc
    preference_per_instance: bool = True  # else one for each training batch
    refinement: int = 0  # the hidden width of a feed-forward in the decoder, if any
    sees_longest: bool = False  # logits fall with what a node would add to the longest route

    def __post_init__(self) -> None:
        sizes = (self.width, self.layers, self.heads, self.feed_forward, self.edge_width, self.clip)
        if min(sizes) <= 0 or self.width % self.heads:
            raise ValueError("sizes must be positive, and the width divisible by the heads")
        if self.refinement < 0:
            raise ValueError("refinement is a width, or 0 for none")
        if self.sees_longest and self.two_costs:
            raise ValueError("sees_longest is for the longest route, not for two costs")
