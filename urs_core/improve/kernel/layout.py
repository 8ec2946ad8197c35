"""The memory of one thread's search.

A route is a circular, doubly linked list. Link `n` is node `n`, the links from `nodes` on are
reloads, and link `first_head + r` is the depot of route `r`, at both its ends. The first routes,
one for each kind of vehicle, always stay empty: inserting there opens a route of that kind.
Likewise, a vehicle that may make another trip has an empty one before and after each of its trips.
"""

from urs_core.improve.kernel.records import Array, Long, Record, Unsigned, record

ABSENT = -1  # the route of a customer who is not served
ELSEWHERE = -2  # the route of a customer who belongs to another thread

# The violations that have a penalty weight. RULE is what the checkers count, PRIZE a prize below
# the minimum, and BRANCH a refused route's branch distance: by how many stops it misses the rule.
LOAD, TIME, LENGTH, RULE, PRIZE, BRANCH = range(6)
PENALTIES = 6

# What the kernel can be asked to do:
LOAD_SOLUTION = 0  # make `Memory.current` the solution
COMPLETE = 1  # insert the missing customers
ANNEAL = 2  # ruin and recreate, with violations at a penalty
PACK = 3  # ruin and recreate with no violation, until no customer is missing
KICK = 4  # iterated 3-opt, for a tour with no other rule
SHUFFLE = 5  # small random moves, with violations at a penalty

# A checker's answer: in its low bits, the violations that it can only count. Above them, the sum of
# the others' branch distances, in ticks.
COUNT_BITS = 26
TICKS_PER_STOP = 2**12

MISSED = 2.0**20  # the rank of a plan for each required customer that it misses
MOST_SCANNED_ROUTES = 48  # for one customer, when a checker must be asked about each place
PREDECESSORS = 10
ADJUSTMENT_PERIOD = 64  # iterations between changes of the penalty weights


@record
class StopRecord(Record):
    """The data of a link. At a depot, `opens` and `service` follow from the next trip."""

    delivery: float  # brought from the depot
    pickup: float  # taken aboard here; negative at a pair's delivery
    opens: float
    closes: float
    service: float
    release: float  # its trip leaves no earlier
    omission_cost: float  # for leaving an optional customer out
    prize: float  # counts towards the minimum prize
    depot_distance: float  # there and back, from the nearest
    absences: float  # how many iterations of PACK have ended without it
    mark: Long  # equals `Memory.stamp` once the current pass has seen it
    partner: int  # the other node of its pair, or -1
    home: int  # the kind that served it in an earlier plan, or -1
    first_closing: int  # in `Timetable.closings`
    closings: int
    is_delivery: bool  # of a pair
    required: bool
    is_past: bool  # it keeps its place, and its service begins at `opens`
    is_bound: bool  # it is past, or its goods are aboard


@record
class PastRecord(Record):
    """A `model.Past`. Its nodes are `count` of `Timetable.past_nodes`, from `first` on."""

    clock: float  # on leaving the last of them
    driven: float
    trip_left: float
    shift: float
    first: int
    count: int
    is_leaving_trip: bool  # this trip serves no more
    is_over: bool  # and nor does another


@record
class Kind(Record):
    """A kind of vehicle. Its limits include a tolerance for rounding.

    The way from its start place is taken off `opens` and the limits on distance and duration, and
    added to `fixed_cost`.
    """

    capacity: float
    fixed_cost: float
    distance_cost: float
    opens: float
    closes: float
    distance_limit: float
    duration_limit: float  # travel and service
    shift_limit: float  # waiting too
    loading: float
    depot: int  # the depot's row, or a copy whose column leads to where the day ends
    depot_node: int
    reload_place: int  # the depot's row, or its copy where the way home is free
    label: int  # its index among the instance's kinds, which is what checkers are told
    trips: int
    count: int
    used: int
    # The rest is for `timetable.py`.
    begins: float  # at its start place, at the earliest
    lead_time: float  # from there to the depot
    loading_opens: float
    loading_closes: float
    max_driving: float
    driving_slack: float
    break_duration: float
    least_rest: float  # a wait this long is a rest
    time_cost: float
    overtime_after: float
    overtime_cost: float
    past: PastRecord


@record
class Link(Record):
    leg: float  # the distance to the next
    next: int
    previous: int
    route: int
    place: int  # its row in the matrices
    touched: bool  # it is in the undo log


@record
class LinkSummary(Record):
    """The route up to a link and from it on, so that an insertion is tested in constant time.

    `warp` is time warp: a late vehicle is put back to the window's end, and so gains that much.
    """

    drive: float  # the travel time to the next
    leaves: float
    warp_before: float
    latest: float  # the last arrival that adds no warp
    warp_after: float
    elapsed: float  # on leaving, since the day began, without waiting
    latest_start: float  # of the day, for the windows so far
    earliest_end: float  # of the day, for the windows from here on
    trip_offset: float  # `elapsed` when this trip left
    trip_latest_start: float  # of the day, for this trip's windows so far
    load: float  # on leaving; the peaks are those of this trip
    peak_before: float
    peak_after: float
    pickup_before: bool
    delivery_after: bool


@record
class RouteRecord(Record):
    capacity: float
    delivery_load: float
    pickup_load: float
    excess_load: float
    scanned: Long  # equals `Memory.stamp` once the current pass has seen it
    size: int
    kind: int
    moved: int  # customers whose `home` is another kind
    length: float
    peak: float  # the largest load
    busy: float  # the time for travel and service
    span: float  # that and the time for loading
    driving: float
    warp: float
    cost: float
    shift_cost: float  # a part of that
    lateness: float  # time warp and overtime
    excess_distance: float
    # These three come from the user's functions, and hold only while `is_checked`.
    violations: float
    branch_distance: float  # in place of the violations that have one
    user_cost: float
    is_checked: bool
    is_excluded: bool  # a coupled rule passes the other routes without this one
    exclusion: float  # and with it, finds this much
    touched: bool  # it is in the undo log


@record
class PenaltyWeight(Record):
    """What a unit of one kind of violation costs. It rises while the search stays in violation."""

    value: float
    step: float  # added to every violation, so that even the slightest is worth repairing
    usual: float  # where `value` starts
    lowest: float
    highest: float
    fastest: float  # the largest change at one adjustment, as a logarithm
    share: float  # the target for the share of iterations that end in violation
    violated: bool  # by the current solution
    violated_count: int  # iterations that ended in violation since the last adjustment
    streak: int  # adjustments in a row with no feasible iteration between them
    delay: int  # how many of the first adjustments are skipped
    patience: int  # at `highest`, it goes back to `usual` once the streak is this long


@record
class Insertion(Record):
    """A place for a customer, or two for a pair, with its cost under the built-in rules."""

    cost: float
    after: int  # the link that it would follow
    partner_after: int  # the same for a pair's delivery, or -1


@record
class RouteList(Record):
    """Routes in flat arrays: route r is nodes[starts[r]:starts[r + 1]], its depot first.

    The depot inside a route is a reload.
    """

    nodes: Array[int]
    starts: Array[int]
    kinds: Array[int]
    count: int
    labelled: bool  # `kinds` holds each kind's `label`


@record
class Timetable(Record):
    day: RouteList  # the one route that is being driven
    trial: Insertion  # into it
    closings: Array[float]  # the beginning and end of each
    past_nodes: Array[int]


@record
class Callback(Record):
    """The two addresses of a `rules.RouteFunction`."""

    function: Long
    data: Long


@record
class CacheEntry(Record):
    key: Unsigned
    answer: float
    branch_distance: float


@record
class PlanTotals(Record):
    cost: float
    omission_cost: float
    collected: float  # prize
    coupled_violations: float  # the checkers' count and branch distance, and more for exclusions
    outlier_score: float  # how far the excluded routes are from the mean size and length
    missing: int  # required customers who are absent


@record
class Traits(Record):
    """What the instance has, so that the kernel can skip the rest."""

    restricted: bool  # some kind may not serve some customer
    mixed_fleet: bool  # a depot has several kinds
    reloading: bool
    reversible: bool  # distances between customers are the same both ways
    timed: bool  # there is some limit on time
    windows: bool
    scheduled: bool  # there are shifts, release times or loading times
    timetabled: bool  # there is something that only `timetable.py` follows
    replanned: bool  # some vehicle has a past
    ordered_loads: bool  # the peak load depends on the order of the stops
    deliveries_first: bool
    paired: bool
    limited_length: bool
    optional: bool  # some customers are


@record
class Goal(Record):
    """What counts besides the vehicles' costs. `model.Model` explains the first five."""

    min_prize: float
    move_cost: float
    prize_first: bool
    fewest_routes: bool
    may_drop: bool
    dropping: bool  # a required customer is left out sooner than a rule is broken
    missing_cost: float  # for each required customer who is absent
    omission_weight: float  # for a unit of `omission_cost`


@record
class Neighbours(Record):
    customers: Array[int]  # [nodes, count]: the closest, either way
    count: int
    predecessors: Array[int]  # [nodes, PREDECESSORS]: the nodes from which it is cheapest to come


@record
class UserRules(Record):
    """A `rules.Rules`, for `checking.py` and `coupled.py`."""

    checkers: Array[Callback]
    checker_count: int
    user_cost: Callback
    coupled: bool  # the checkers must see all routes at once
    least_size: int  # below this many customers, the checkers tend to refuse a route
    query: RouteList  # the routes that they are about to get
    cache: Array[CacheEntry]  # of their answers, by a hash of the query
    cache_mask: Unsigned
    included_violations: float  # of the plan without its excluded routes
    built_in_lead: (
        float  # while a coupled rule is broken, other weights rise this many times as far
    )
    calls: Long
    check_each_work: Long  # spent by iterations that checked each insertion, less the others' share


@record
class UndoLog(Record):
    """What this iteration has changed, as it was before, for `routes.roll_back`."""

    links: Array[Link]
    routes: Array[RouteRecord]
    totals: PlanTotals
    touched_links: Array[int]
    link_count: int
    touched_routes: Array[int]
    route_count: int


@record
class Pool(Record):
    """The customers that `ruin` leaves for `recreate` to insert. A pair goes by its pickup."""

    jobs: Array[int]
    size: int


@record
class Answers(Record):
    """What the user's functions say of a route with one more customer."""

    violations: float
    branch_distance: float
    user_cost: float
    passing_penalty: float  # the part of the insertion's cost that later ones may take back


@record
class Scan(Record):
    """The places for one customer, which `insertion.py` finds and `recreate.py` chooses from.

    List k is insertions[heads[k]:ends[k]], cheapest first. With a checker, each route has a list.
    """

    insertions: Array[Insertion]
    heads: Array[int]
    ends: Array[int]
    lists: int
    list_room: int
    ceiling: float  # no place that costs this much is wanted
    bound: float  # the same for the list that is being filled
    # The distance from a to b is also distances[b * across + a * down]. That reads along a row,
    # which is faster, if the matrix is symmetric.
    across: Long
    down: Long
    uses_checker: bool
    checks_per_route: int  # how many places on one route the checkers may be asked about
    max_checks: int  # and how many in all
    retries: float  # checks of a further place on the same route
    retry_successes: float
    unfinished_factor: float  # on a rule's weight, for a route that later insertions may repair
    finished_factor: float  # and for other routes
    filling_factor: float  # on the weight of a branch distance that an insertion shortens
    last: Answers  # about the place that was checked last
    best: Answers  # and about the best


@record
class Scratch(Record):
    """Working arrays that hold nothing between uses."""

    keys: Array[float]
    sequence: Array[int]
    detours: Array[float]
    least_detours: Array[float]


@record
class Run(Record):
    """The settings and the results of one call of the kernel."""

    action: int
    iterations: Long
    done: Long
    temperature: float
    cooling: float  # the temperature is multiplied by it after each iteration
    weight_speed: float  # how fast the penalty weights are adjusted
    weight_age: Long  # iterations since they were set
    best_rank: float  # what counts before the cost: customers missed, then routes or prize
    best_cost: float
    # Another thread sets these three.
    pause: bool  # end after this iteration
    abort: bool  # give up this iteration too
    skip_checks: bool  # finish the plan without the checkers, who will see it whole later


@record
class TourArrays(Record):
    """For `tour.py`: one route under no constraint, as an array."""

    order: Array[int]
    position: Array[int]
    queue: Array[int]  # the nodes at which a move may gain
    queued: Array[bool]
    waiting: int
    reversal_log: Array[int]  # the start and length of each reversal since the last kick
    log_room: int
    reversals: int


@record
class Memory(Record):
    """What all of the kernel reads is here. The rest is in a group for the code that uses it."""

    # The instance.
    nodes: int
    depots: int
    first_head: int
    distances: Array[float]  # [nodes, nodes]
    times: Array[float]  # [nodes, nodes]
    stops: Array[StopRecord]
    kinds: Array[Kind]
    kind_count: int
    forbidden: Array[bool]  # [kinds, nodes]: whom a kind may not serve
    most_routes: int
    traits: Traits
    goal: Goal
    near: Neighbours
    timetable: Timetable
    rules: UserRules

    # The solution.
    customers: Array[int]  # those that this thread may move
    customer_count: int
    links: Array[Link]
    summaries: Array[LinkSummary]
    routes: Array[RouteRecord]
    slots: int  # no route beyond these is in use
    used: int  # routes that are not empty
    totals: PlanTotals

    # The search.
    weights: Array[PenaltyWeight]  # [PENALTIES]
    random: Unsigned
    stamp: Long  # raised for each pass over stops or routes, which so need no unmarking
    undo: UndoLog
    pool: Pool
    scan: Scan
    scratch: Scratch
    tour: TourArrays
    run: Run
    current: RouteList  # the solution as Python writes and reads it
    best: RouteList  # the best feasible one of this run
