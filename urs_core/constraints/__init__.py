"""The built-in constraints, in the order in which they draw their fields and speak."""

from urs_core.constraints.asymmetric import Asymmetric
from urs_core.constraints.backhaul_priority import BackhaulPriority
from urs_core.constraints.backhauls import Backhauls
from urs_core.constraints.base import Constraint
from urs_core.constraints.capacity import Capacity
from urs_core.constraints.distance_limit import DistanceLimit
from urs_core.constraints.duration_limit import DurationLimit
from urs_core.constraints.durations import Durations
from urs_core.constraints.fleet import Fleet
from urs_core.constraints.multi_depot import MultiDepot
from urs_core.constraints.no_depot import NoDepot
from urs_core.constraints.one_route import OneRoute
from urs_core.constraints.open_routes import OpenRoutes
from urs_core.constraints.orienteering import Orienteering
from urs_core.constraints.paired_load import PairedLoad
from urs_core.constraints.pairs import Pairs
from urs_core.constraints.prize_collecting import PrizeCollecting
from urs_core.constraints.second_cost import SecondCost
from urs_core.constraints.stochastic_prizes import StochasticPrizes
from urs_core.constraints.time_windows import TimeWindows
from urs_core.constraints.visits import Visits

CONSTRAINTS: dict[str, type[Constraint]] = {
    "visits": Visits,
    "fleet": Fleet,
    "one_route": OneRoute,
    "no_depot": NoDepot,
    "asymmetric": Asymmetric,
    "multi_depot": MultiDepot,
    "open_routes": OpenRoutes,
    "durations": Durations,
    "second_cost": SecondCost,
    "capacity": Capacity,
    "backhauls": Backhauls,
    "backhaul_priority": BackhaulPriority,
    "pairs": Pairs,
    "paired_load": PairedLoad,
    "distance_limit": DistanceLimit,
    "time_windows": TimeWindows,
    "duration_limit": DurationLimit,
    "orienteering": Orienteering,
    "prize_collecting": PrizeCollecting,
    "stochastic_prizes": StochasticPrizes,
}
