"""The sizes and switches of URS."""

from dataclasses import dataclass

PRIORS = ("out", "in", "relation")
DECODERS = ("aafm", "pomo", "reld")
HEADS = 8  # of the two multi-head decoders
NEIGHBOURHOOD_SETTINGS = ("neighbours", "neighbour_width")  # trained weights can gain that part


@dataclass(frozen=True)
class URSSettings:
    """URS's sizes, our additions, and the paper's ablations."""

    width: int = 128
    layers: int = 6
    feed_forward: int = 512
    hyper_width: int = 256
    clip: float = 50.0

    # Beyond the paper: nearest distances, depot distances, load shares, the clock and waiting.
    extended_inputs: bool = True
    balanced_costs: bool = True
    refinement: int = 0  # the hidden width of a feed-forward after the decoder's attention, if any
    neighbours: int = 0  # how many of the nearest allowed nodes get a second look
    neighbour_width: int = 32
    own_inputs: tuple[str, ...] = ()  # from the attributes of the specs that it was trained on

    # The paper's ablations: ξ, C_t, which of D, Dᵀ and R bias the encoder, and the decoder.
    node_types: bool = True
    problem_state: bool = True
    priors: tuple[str, ...] = PRIORS
    decoder: str = "aafm"

    def __post_init__(self) -> None:
        object.__setattr__(self, "priors", tuple(self.priors))
        object.__setattr__(self, "own_inputs", tuple(dict.fromkeys(self.own_inputs)))
        if min(self.width, self.layers, self.feed_forward, self.hyper_width, self.clip) <= 0:
            raise ValueError("sizes must be positive")
        if self.refinement < 0:
            raise ValueError("refinement is a width, or 0 for none")
        if self.neighbours < 0 or self.neighbour_width < 1:
            raise ValueError(
                "neighbours is a count, or 0 for none, and neighbour_width is positive"
            )
        if not self.priors or not set(self.priors) <= set(PRIORS):
            raise ValueError(f"priors must be some of {list(PRIORS)}")
        if self.decoder not in DECODERS:
            raise ValueError(f"decoder must be one of {list(DECODERS)}")
        if self.decoder != "aafm" and self.width % HEADS:
            raise ValueError(f"that decoder needs a width divisible by {HEADS}")
