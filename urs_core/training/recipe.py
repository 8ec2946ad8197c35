"""How to train: everything but the tasks themselves."""

from dataclasses import dataclass, field
from typing import Any

from urs_core.problem.variants import TRAINING_VARIANTS
from urs_core.training.losses import LOSSES

_WARM_UP_STEPS = 100


@dataclass(frozen=True)
class Recipe:
    """The settings of a training run, which ends after `steps` batches or `minutes`."""

    network: str = "urs"
    settings: dict[str, Any] = field(default_factory=dict)
    problems: tuple[str, ...] = TRAINING_VARIANTS
    mask: str | None = None  # the source of a user's own, which a resumed run needs again
    steps: int | None = None
    minutes: float | None = 20.0
    cpu_clock: bool = False  # minutes count this process's CPU time, which other work leaves alone
    fixed_instances: int = 32  # of each problem, on which the cost is logged

    # Each batch has one problem and one size, drawn between these. The range moves from the early
    # to the final one over the first half of training.
    early_customers: tuple[int, int] = (30, 50)
    customers: tuple[int, int] = (60, 120)
    batch: int = 128
    starts: int = 48
    varied_limits: bool = True  # half the batches draw their own capacity, horizon and service
    varied_share: float = 0.0  # of the batches, drawn by `generate_varied`
    large_share: float = 0.0  # of the batches, with fewer instances of `large_customers`
    large_customers: tuple[int, int] = (150, 400)

    teacher_share: float = 0.0  # of the steps, which imitate the compiled search
    teacher_iterations: int = 60  # for each customer
    teacher_reuse: int = 8  # about how many steps learn from one solved batch
    teacher_orders: int = 4  # of each solution's routes in one step

    loss: str = "preference"
    scored_share: float = 1.0  # of the rollouts' moves, which give the gradient
    optimiser: str = "muon"  # for the encoder's matrices; all else uses AdamW
    learning_rate: float = 1e-3
    weight_decay: float = 0.01
    schedule: str = "linear"  # or "step": a tenth of the rate for the last tenth
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("problems", "early_customers", "customers", "large_customers"):
            object.__setattr__(self, name, tuple(getattr(self, name)))
        for name, choices in [
            ("loss", list(LOSSES)),
            ("optimiser", ["muon", "adamw"]),
            ("schedule", ["linear", "step"]),
        ]:
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be one of {choices}")
        limits = [limit for limit in (self.steps, self.minutes) if limit is not None]
        if not limits or min(limits) <= 0:
            raise ValueError("steps or minutes must be set, and positive")
        if not self.problems or self.batch < 1 or self.starts < 2 or self.learning_rate <= 0:
            raise ValueError("it takes a problem, a batch of 1, 2 starts and a positive rate")
        if self.fixed_instances < 1:
            raise ValueError("fixed_instances starts at 1")
        for name in ("varied_share", "large_share", "teacher_share", "scored_share"):
            if not 0 <= getattr(self, name) <= 1:
                raise ValueError(f"{name} is a share, from 0 to 1")
        if min(self.teacher_iterations, self.teacher_reuse, self.teacher_orders) < 1:
            raise ValueError("teacher_iterations, teacher_reuse and teacher_orders start at 1")
        if self.teacher_share and self.network != "urs":
            raise ValueError("the teacher knows one objective, so it teaches only URS")
        ranges = self.early_customers, self.customers, self.large_customers
        if not all(2 <= low <= high for low, high in ranges):
            raise ValueError("a range of customers is [low, high], from 2 up")

    def share_done(self, steps: int, seconds: float) -> float:
        by_steps = steps / self.steps if self.steps else 0
        return max(by_steps, seconds / (60 * self.minutes) if self.minutes else 0)

    def rate(self, steps: int, share_done: float) -> float:
        if self.schedule == "step":
            return self.learning_rate * (1 if share_done < 0.9 else 0.1)
        warm_up = min(1, (steps + 1) / _WARM_UP_STEPS)
        return self.learning_rate * warm_up * max(0.01, min(1, 1.25 * (1 - share_done)))

    def size_range(self, share_done: float) -> tuple[int, int]:
        moved = min(1, 2 * share_done)
        ends = zip(self.early_customers, self.customers, strict=True)
        low, high = (round(early + moved * (final - early)) for early, final in ends)
        return low, high


def _pmsa(problem: str, **settings: Any) -> dict[str, Any]:
    return {
        "network": "pmsa",
        "settings": {"two_costs": problem == "BITSP", **settings},
        "problems": (problem,),
        "varied_limits": False,
    }


def _our_pmsa(problem: str, **settings: Any) -> dict[str, Any]:
    return _pmsa(problem, refinement=128, sees_longest=problem == "BICVRP", **settings)


def _gpu_pmsa(problem: str) -> Recipe:
    sizes: dict[str, Any] = {"early_customers": (20, 50), "customers": (20, 100)}
    return Recipe(**_our_pmsa(problem), **sizes, minutes=5, starts=32)


def _cpu_pmsa(problem: str) -> Recipe:
    narrow = _our_pmsa(problem, width=64, layers=3, heads=4, feed_forward=128, edge_width=8)
    sizes: dict[str, Any] = {"early_customers": (20, 20), "customers": (20, 80)}
    return Recipe(**narrow, **sizes, minutes=60, batch=16, starts=16)


def _published_pmsa(problem: str) -> Recipe:
    published = _pmsa(
        problem, layers=6, feed_forward=512, cost_prior=False, preference_per_instance=False
    )
    sizes: dict[str, Any] = {"early_customers": (20, 100), "customers": (20, 100)}
    return Recipe(**published, **sizes, **_REINFORCE, steps=312_500, batch=64)


_REINFORCE: dict[str, Any] = {
    "minutes": None,
    "starts": 100,
    "loss": "reinforce",
    "optimiser": "adamw",
    "learning_rate": 1e-4,
    "weight_decay": 1e-6,
    "schedule": "step",
}

_CPU_URS = {"width": 64, "layers": 3, "feed_forward": 256, "refinement": 128}
_LATER_STAGES: dict[str, Any] = {
    "settings": {**_CPU_URS, "neighbours": 9},
    "minutes": None,
    "early_customers": (40, 100),
    "starts": 16,
    "scored_share": 0.2,
}

# Further turns for the problems with the widest gaps, and those that most variants build on.
_WEIGHTED_VARIANTS = (*TRAINING_VARIANTS, "CVRPTW", "ACVRP", "CVRPB", "OCVRPTW", "CVRP", "CVRPTW")

PRESETS: dict[str, Recipe] = {
    "urs": Recipe(settings={"refinement": 256}),
    "urs-cpu": Recipe(
        settings=_CPU_URS,
        minutes=360,
        early_customers=(20, 30),
        customers=(50, 100),
        batch=16,
        starts=16,
        learning_rate=5e-4,
    ),
    # Each of these three goes on from the weights of the one before.
    "urs-cpu-taught": Recipe(
        **_LATER_STAGES,
        steps=5500,
        customers=(40, 100),
        batch=12,
        varied_share=0.6,
        large_share=0.15,
        teacher_share=0.5,
        teacher_iterations=40,
        teacher_reuse=5,
        teacher_orders=3,
        learning_rate=4e-4,
        seed=2,
    ),
    "urs-cpu-varied": Recipe(
        **_LATER_STAGES,
        steps=11_000,
        customers=(50, 110),
        batch=16,
        varied_share=0.5,
        large_share=0.1,
        learning_rate=2.5e-4,
        seed=3,
    ),
    "urs-cpu-long": Recipe(
        settings=_LATER_STAGES["settings"],
        problems=_WEIGHTED_VARIANTS,
        minutes=110,
        early_customers=(50, 110),
        customers=(50, 110),
        batch=16,
        starts=32,
        scored_share=0.3,
        loss="leaders",
        varied_share=0.4,
        large_share=0.1,
        learning_rate=3e-4,
        seed=4,
    ),
    "urs-fine-tune": Recipe(
        minutes=10,
        early_customers=(40, 60),
        customers=(40, 60),
        batch=16,
        starts=16,
        scored_share=0.3,
        varied_limits=False,
        loss="leaders",
        learning_rate=2e-4,
    ),
    "urs-paper": Recipe(
        settings={"layers": 12, "extended_inputs": False, "balanced_costs": False},
        steps=1_000_000,
        early_customers=(100, 100),
        customers=(100, 100),
        varied_limits=False,
        **_REINFORCE,
    ),
    "pmsa-bitsp": _gpu_pmsa("BITSP"),
    "pmsa-bicvrp": _gpu_pmsa("BICVRP"),
    "pmsa-bitsp-cpu": _cpu_pmsa("BITSP"),
    "pmsa-bicvrp-cpu": _cpu_pmsa("BICVRP"),
    "pmsa-bitsp-paper": _published_pmsa("BITSP"),
    "pmsa-bicvrp-paper": _published_pmsa("BICVRP"),
}
