# Rules that are kept aside: no prompt may be changed in the light of them.
# A model wrote them and their hidden checkers. hidden.py explains the keys and the expressions.

melting_ice:
  group: capacity
  base: cvrp
  says: >-
    We sell ice, and it melts. For each customer we load their demand, plus melt_rate times the
    distance that the route has covered when it reaches them. All of that must fit in the vehicle.
    melt_rate is one figure for the whole day.
  instance_has: {melt_rate: [0.015625, 0.03125, 0.0625]}
  each_trip: within(sum(s.demand + given.melt_rate * s.km for s in stops), given.capacity)

chemical_limit:
  group: capacity
  like: wholesale
  says: With chemicals on board, the limit is a demand of 45 a trip.
  each_trip: within(trip.load, 45) or all(s.goods != "chemicals" for s in stops)
  ambiguous:
    meant: the whole load counts
    obvious: true
    other: only the chemicals count
    each_trip: within(sum(s.demand for s in stops if s.goods == "chemicals"), 45)

trailer_pallets:
  group: capacity
  like: wholesale
  says: >-
    If a trip has more pallets than the vehicle has pallet places, the rest go on a trailer, at 15 a
    pallet. The trailer takes two pallets at most.
  each_trip: sum(s.pallets for s in stops) <= vehicle.pallet_places + 2
  price: 15 * max(0, sum(s.pallets for s in stops) - vehicle.pallet_places)

charging_stops:
  group: length
  base: cvrp
  says: >-
    Vans leave the depot fully charged and can then drive at most battery_range, which is the same
    for all. Customers have a flag charger, 1 or 0, and a van charges to full at each one that has a
    charger. It has to make it back to the depot too.
  customers_have: {charger: [0, 0, 1]}
  instance_has: {battery_range: [50, 60, 70, 80, 90]}
  each_trip: >-
    all(within(b - a, given.battery_range)
    for a, b in pairwise([0, *(s.km for s in stops if s.charger), trip.km]))

one_long_trip:
  group: length
  like: wholesale
  says: In the whole plan, only one trip may be longer than 60 km from depot back to depot.
  plan: sum(not within(t.km, 60) for t in trips) <= 1

chilled_run:
  group: length
  like: dairy
  says: With chilled goods, a run can be 50 km at most.
  each_trip: all(within(s.km, 50) for s in stops if s.chilled)
  ambiguous:
    meant: as far as the last chilled delivery
    obvious: false
    other: the whole trip, back to the depot
    each_trip: within(trip.km, 50) or not any(s.chilled for s in stops)

fair_routes:
  group: length
  base: cvrp
  says: >-
    To keep it fair, the longest and the shortest of the routes that we send out may differ in
    distance by max_spread at most, way home included. max_spread is one figure for the whole day.
  instance_has: {max_spread: [15, 25, 35, 45, 60]}
  plan: within(max(t.km for t in trips) - min(t.km for t in trips), given.max_spread)

no_fridge_mornings:
  group: windows
  like: dairy
  says: >-
    A vehicle without a fridge can take chilled orders, but service at each of them has to start by
    10:30 at the latest.
  each_trip: vehicle.fridge or all(within(s.start, 630) for s in stops if s.chilled)

urgent_by_eleven:
  group: windows
  like: dairy
  says: Anything urgent has to be delivered by 11:00.
  each_trip: all(within(s.start + s.service, 660) for s in stops if s.urgent)
  ambiguous:
    meant: service has ended by then
    obvious: false
    other: service has started by then
    each_trip: all(within(s.start, 660) for s in stops if s.urgent)

shared_keyholder:
  group: windows
  like: dairy
  says: >-
    When K03 and K08 both order, service at K08 must not start until service at K03 is over, whether
    or not the same vehicle does them. Drivers start as soon as they can and won't hold back for it.
  plan: not ordered("K03", "K08") or within(at["K03"].start + at["K03"].service, at["K08"].start)

first_on_first_off:
  group: pickups
  base: pdcvrp
  says: >-
    We load at the back and unload at the front, so jobs have to be dropped off in the order in which
    the vehicle picked them up.
  each_trip: >-
    [s.partner for s in stops if s.is_pickup] == [s.node for s in stops if not s.is_pickup]

cage_room:
  group: pickups
  like: laundry
  says: A vehicle can't take more than 7 cages, deliveries and collections alike.
  each_trip: >-
    max(accumulate((s.cages if s.demand < 0 else -s.cages for s in stops),
    initial=sum(s.cages for s in stops if s.demand > 0))) <= 7
  ambiguous:
    meant: aboard at any one moment
    obvious: true
    other: all the cages of the trip added up
    each_trip: sum(s.cages for s in stops) <= 7

partition_needed:
  group: pickups
  like: laundry
  says: Only a vehicle with a partition may make a collection while it still has deliveries on board.
  each_trip: vehicle.partition or not any(a.demand < 0 < b.demand for a, b in combinations(stops, 2))

restacking:
  group: pickups
  like: laundry
  says: >-
    Whenever the very next stop after a collection is a delivery, the driver has to restack, and that
    costs us 8 each time.
  price: 8 * sum(a.demand < 0 < b.demand for a, b in pairwise(stops))

market_follows_bakery:
  group: same vehicle
  like: wholesale
  says: On days when both order, Town Market follows Corner Bakery on the same trip.
  customers: [2, 7]
  plan: >-
    not ordered("Corner Bakery", "Town Market")
    or (at["Corner Bakery"].trip is at["Town Market"].trip
    and at["Corner Bakery"].place + 1 == at["Town Market"].place)
  ambiguous:
    meant: as the very next stop
    obvious: false
    other: at any later stop
    plan: >-
      not ordered("Corner Bakery", "Town Market")
      or (at["Corner Bakery"].trip is at["Town Market"].trip
      and at["Corner Bakery"].place < at["Town Market"].place)

two_vehicles_a_zone:
  group: same vehicle
  like: wholesale
  says: >-
    No zone should see more than two different vehicles in a day. One that comes back on a second
    trip still counts once.
  customers: [7, 10]
  plan: >-
    all(len({s.trip.driver for s in everyone if s.zone == zone}) <= 2
    for zone in {s.zone for s in everyone})

narrow_gates:
  group: same vehicle
  like: wholesale
  says: The lorry can't get through the gates at Mill School or at Old Brewery.
  each_trip: vehicle.name != "lorry" or not {"Mill School", "Old Brewery"} & {s.id for s in stops}

higher_priority_first:
  group: priority
  base: cvrp
  says: >-
    Every customer has a number from 1 to 3 called priority. On each route, higher priorities are
    served before lower ones.
  customers_have: {priority: [1, 2, 3]}
  each_trip: all(a.priority >= b.priority for a, b in pairwise(stops))
  ambiguous:
    meant: 3 is the highest
    obvious: true
    other: 1 is the highest
    each_trip: all(a.priority <= b.priority for a, b in pairwise(stops))

urgent_not_last:
  group: priority
  like: dairy
  says: Never leave an urgent order until last on a trip.
  each_trip: not stops[-1].urgent or all(s.urgent for s in stops)
  ambiguous:
    meant: unless the trip has nothing but urgent orders
    obvious: false
    other: without exception
    each_trip: not stops[-1].urgent

one_tier_of_slack:
  group: priority
  base: cvrp
  says: >-
    Each customer has a tier, from 1 for the most pressing to 4 for the least. A customer may be
    served anywhere ahead of a more pressing one on the same route only if they are just one tier
    apart.
  customers_have: {tier: [1, 2, 3, 4]}
  each_trip: all(a.tier - b.tier <= 1 for a, b in combinations(stops, 2))

first_wave:
  group: priority
  like: wholesale
  says: >-
    A priority 1 order has to go out on its vehicle's first trip of the day, as the first or second
    drop.
  each_trip: all(trip.number == 0 and s.place <= 2 for s in stops if s.priority == 1)
