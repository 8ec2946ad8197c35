"""What the rest of the code may ask about a problem without naming its constraints."""

from urs_core.instances.fields import Attribute


class Traits:
    """The facts about a problem that matter outside the constraint that causes them.

    These are the defaults. A constraint changes some through its `traits`.
    """

    one_route: bool = False  # going home ends the tour
    open_routes: bool = False  # the way home is free, and meets no limit
    usual_depots: int = 1
    multi_depot: bool = False  # an instance may have any number of depots
    asymmetric: bool = False  # distances depend on the direction, and nodes have no position
    optional_customers: bool = False
    paired: bool = False  # customers come as a pickup and its delivery
    signed_demand: bool = False  # a negative demand is picked up
    allows_zero_demand: bool = True  # the rules say what a customer without demand may do
    has_windows: bool = False  # customers can be reached too late
    limits_distance: bool = False  # a route can be too long
    time_matrix: str = "distance_matrix"  # the field that holds travel times
    counted_prize: str = "prize"  # the field that counts towards a minimum prize
    maximises: bool = False
    two_costs: bool = False  # each arc has a second cost

    # The problem's own data, which no constraint sets.
    attributes: tuple[Attribute, ...]
    parameters: tuple[tuple[str, float], ...]
    custom: bool

    @property
    def depots(self) -> int:
        """How many depots generated instances have."""
        return int(dict(self.parameters).get("depots", self.usual_depots))

    @property
    def vehicle_attributes(self) -> tuple[Attribute, ...]:
        return tuple(attribute for attribute in self.attributes if attribute.per == "vehicle")

    @property
    def chooses_depot(self) -> bool:
        """Whether routes of generated instances have a choice of depots, or of vehicles."""
        return self.multi_depot or bool(self.vehicle_attributes)

    @property
    def strands_goods(self) -> bool:
        """Whether goods aboard may find no way to their deliveries. No quick mask foresees that."""
        return self.paired and (self.has_windows or self.limits_distance)

    @property
    def free_start(self) -> bool:
        """Whether a tour may start at any node. A user's rule may care, so those start at 0."""
        return not self.usual_depots and not self.custom

    @property
    def time_is_distance(self) -> bool:
        return self.time_matrix == "distance_matrix"

    @property
    def request_size(self) -> int:
        """How many customers are served together or not at all."""
        return 2 if self.paired else 1

    def whole_requests(self, customers: int) -> int:
        """`customers`, rounded up to a number that an instance can have."""
        return customers + -customers % self.request_size
