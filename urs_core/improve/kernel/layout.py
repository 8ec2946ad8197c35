"""The memory of one thread's search.

Routes are rings of links. Link `n` is node `n`, the links from `nodes` on are reloads, and link
`first_head + r` stands for the depot of route `r`, at both its ends. The first routes, one for each
kind of vehicle, always stay empty: putting a customer there means opening a route of that kind.
Likewise, a vehicle that may make another trip has an empty one before and after each of its trips.
"""

from urs_core.improve.kernel.records import Array, Long, Record, Unsigned, record

ABSENT = -1  # the route of a customer who is not served
ELSEWHERE = -2  # the route of one whom another thread is moving

# What may be broken at a price.
LOAD, TIME, LENGTH, RULE, PRIZE, STRAY = range(6)
PRICES = 6

# What the kernel can be asked to do.
TAKE, COMPLETE, ANNEAL, PACK, KICK = range(5)

MISSED = 2.0**20  # the rank of a plan for each required customer that it misses
MOST_SCANNED_ROUTES = 48  # for one customer, when each place must be put to a checker
FEEDERS = 10
ADJUSTMENT_PERIOD = 64  # iterations between changes of the prices


@record
class StopRecord(Record):
    """What a link asks for. At a depot, `opens` and `service` follow from the next trip."""

    drop: float  # brought from the depot
    pick: float  # taken aboard here; negative at a pair's delivery
    opens: float
    closes: float
    service: float
    release: float  # its trip leaves no earlier
    penalty: float  # for leaving it out
    prize: float  # counts towards the minimum prize
    weight: float  # what it adds to the gauge
    remoteness: float
    absences: float  # how many iterations of packing have ended without it
    mark: Long
    partner: int  # the other node of its pair, or -1
    home: int  # the kind on which it costs no move, or -1 for any
    is_delivery: bool
    required: bool


@record
class Kind(Record):
    """A kind of vehicle. Its limits include the slack that rounding is allowed."""

    capacity: float
    fixed_cost: float
    distance_cost: float
    opens: float
    closes: float
    distance_limit: float
    duration_limit: float  # travel and service
    shift_limit: float  # waiting too
    loading: float
    depot: int
    reload_place: int  # the depot's row, or its copy where the way home is free
    label: int  # the kind that checkers are told
    trips: int
    count: int
    used: int


@record
class Link(Record):
    leg: float  # the distance to the next
    next: int
    previous: int
    route: int
    place: int  # its row in the matrices
    touched: bool


@record
class LinkSummary(Record):
    """The route up to a link and from it on, so that an insertion is tested in constant time.

    A late vehicle is put back to the window's end, and the time that it gains is its `warp`.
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
    picked_before: bool
    drops_after: bool


@record
class RouteRecord(Record):
    capacity: float
    dropped: float
    picked: float
    overload: float
    scanned: Long
    size: int
    kind: int
    moved: int  # customers whose home is another kind
    weight: float
    length: float
    peak: float
    busy: float  # travel and service
    span: float  # and loading
    warp: float
    cost: float
    lateness: float
    overlength: float
    # These three need the whole route, and hold only while it is `judged`.
    faults: float
    stray: float  # how far it is outside its band, if refused; that stands for one fault
    surcharge: float
    judged: bool
    misfit: bool  # a rule that ties routes together passes the others without it
    touched: bool


@record
class FineRate(Record):
    """What a unit of one kind of violation costs. It rises while the search stays in violation."""

    value: float
    step: float  # added to every violation, so that the slightest is worth mending
    usual: float
    lowest: float
    highest: float
    fastest: float  # the largest change at one adjustment, as a logarithm
    share: float  # of the iterations, that should end in violation
    violated: bool
    violations: int  # iterations that ended so, since the last adjustment
    streak: int  # adjustments in a row before which all did
    delay: int  # adjustments that it sits out at first
    patience: int  # it stays at its highest until the streak is so long


@record
class Offer(Record):
    """A place for a customer, or two for a pair, with its cost under the built-in rules."""

    cost: float
    after: int
    delivery_after: int


@record
class Listing(Record):
    """Routes as a checker gets them: route r is nodes[starts[r]:starts[r + 1]], depot first."""

    nodes: Array[int]
    starts: Array[int]
    kinds: Array[int]
    count: int
    labelled: bool  # it names kinds by their labels
    by_trips: bool  # each trip is a route; otherwise a depot inside a route is a reload


@record
class Callback(Record):
    function: Long
    data: Long


@record
class Memo(Record):
    key: Unsigned
    answer: float


@record
class Band(Record):
    low: float
    high: float


@record
class GaugeState(Record):
    """A reading is a route's weights and a multiple of its length. One stop adds about 1."""

    per_distance: float
    bands: Array[Band]  # the readings that have passed, by label; if coupled, one for all
    width: float  # of that one
    pull: float  # the share of its fine that filling a route up to its band earns
    surprises: float  # the share of recent verdicts that refused what lay within the band
    present: bool
    trusted: bool  # in this iteration, insertion goes by it and asks no checker


@record
class PlanTotals(Record):
    cost: float
    forgone: float  # the penalties of those left out
    collected: float
    tangle: float  # how badly a rule that ties routes together is broken
    oddness: float  # and how unusual the misfits are
    stray: float  # or, where the gauge explains that, how far they are outside the band
    missing: int  # required customers who are absent


@record
class TourArrays(Record):
    """One route under no constraint, as an array."""

    order: Array[int]
    position: Array[int]
    queue: Array[int]
    queued: Array[bool]
    waiting: int
    journal: Array[int]  # the start and length of each reversal since the last kick
    journal_room: int
    reversals: int


@record
class Memory(Record):
    # The instance.
    nodes: int
    depots: int
    first_head: int
    distances: Array[float]
    times: Array[float]
    # The way from a to b is also distances[b * across + a * down], which follows a row if it can.
    across: Long
    down: Long
    near: Array[int]  # [nodes, near_count]: the closest customers, either way
    near_count: int
    feeders: Array[int]  # [nodes, FEEDERS]: the nodes from which it is cheapest to come
    stops: Array[StopRecord]
    kinds: Array[Kind]
    kind_count: int
    barred: Array[bool]  # [kinds, nodes], if `restricted`
    most_routes: int
    min_prize: float
    move_cost: float
    restricted: bool
    mixed: bool  # a depot has several kinds
    reloading: bool
    reversible: bool
    timed: bool
    windows: bool
    scheduled: bool  # there are shifts, release times or loading times
    ordered_loads: bool
    deliveries_first: bool
    paired: bool
    limited_length: bool
    optional: bool
    prize_first: bool
    fewest_routes: bool
    may_drop: bool  # a plan may miss required customers
    dropping: bool  # and they are left out sooner than a rule is broken

    # Rules and costs that only a function knows.
    checkers: Array[Callback]
    checker_count: int
    surcharger: Callback
    coupled: bool  # the checkers must see all routes at once
    gauge: GaugeState
    least_size: int  # below this many customers, the checkers tend to refuse a route
    breadth: int  # how many places on one route may be put to them
    patience: int  # and how many in all
    memos: Array[Memo]
    memo_mask: Unsigned
    question: Listing
    fitting_tangle: float  # the violations of the plan without its misfits
    retries: float
    retry_successes: float
    calls: Long
    guided_work: Long  # spent on iterations that asked at each insertion, less that of the others

    # The solution, and what it was before this iteration.
    customers: Array[int]  # those that this thread may move
    customer_count: int
    links: Array[Link]
    summaries: Array[LinkSummary]
    routes: Array[RouteRecord]
    slots: int  # no route beyond these is in use
    used: int
    totals: PlanTotals
    old_links: Array[Link]
    old_routes: Array[RouteRecord]
    old_totals: PlanTotals
    touched_links: Array[int]
    touched_link_count: int
    touched_routes: Array[int]
    touched_route_count: int

    # One iteration.
    random: Unsigned
    stamp: Long
    pool: Array[int]  # customers to insert; a pair goes by its pickup
    pooled: int
    keys: Array[float]
    sequence: Array[int]
    detours: Array[float]
    least_detours: Array[float]
    offers: Array[Offer]
    heads: Array[int]  # for each scanned route, its first offer that is still to be tried
    ends: Array[int]
    lists: int
    list_room: int
    ceiling: float
    bound: float
    asking: bool
    lenience: float
    strictness: float

    # The run.
    prices: Array[FineRate]
    absence_price: float
    penalty_weight: float
    temperature: float
    cooling: float  # the temperature is multiplied by it after each iteration
    removals: float
    string_length: float
    move_share: float
    short_route: int  # a longer one is scanned only beside a customer's neighbours
    scanned_neighbours: int
    few_routes: int  # with no more, all are scanned
    price_speed: float
    iterations: Long
    done: Long
    age: Long  # iterations since the prices were set
    pause: bool  # set by another thread: end after this iteration
    abort: bool  # and this: ask no checker again
    hurried: bool  # and this: finish the plan without asking, since it is checked as a whole later
    current: Listing
    best: Listing
    best_rank: float  # what counts before the cost: customers missed, then routes or prize
    best_cost: float
    tour: TourArrays
