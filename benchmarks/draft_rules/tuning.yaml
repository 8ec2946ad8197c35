# Rules that `masksynth draft` may be tuned on. A model wrote them and their hidden checkers.
# hidden.py explains the keys and the names in the expressions.

pallet_places:
  group: capacity
  like: wholesale
  says: >-
    The pallets on a trip have to fit in the vehicle's pallet places, and an order with any pallets
    needs a vehicle with a tail lift.
  each_trip: sum(s.pallets for s in stops) <= (vehicle.pallet_places if vehicle.tail_lift else 0)

light_routes:
  group: capacity
  base: cvrp
  says: We can live with one route that goes out less than half full, but not with two or more.
  plan: sum(not within(given.capacity, 2 * t.load) for t in trips) <= 1

insured_value:
  group: capacity
  like: wholesale
  says: No vehicle may carry more than 1500 in value.
  plan: all(sum(s.value for t in day for s in t.stops) <= 1500 for day in days)
  ambiguous:
    meant: over all of its trips
    obvious: false
    other: on one trip
    each_trip: sum(s.value for s in stops) <= 1500

chilled_share:
  group: capacity
  like: dairy
  says: Chilled orders can make up half of a load at most.
  each_trip: within(2 * sum(s.demand for s in stops if s.chilled), trip.load)
  ambiguous:
    meant: half of the demand on the trip
    obvious: true
    other: half of the orders on the trip
    each_trip: 2 * sum(s.chilled for s in stops) <= len(stops)

electric_day:
  group: length
  like: wholesale
  says: >-
    An electric vehicle can do at most 110 km in a day, all its trips and the drives back to the
    depot taken together. The others have no limit.
  plan: all(within(sum(t.km for t in day), 110) for day in days if day[0].vehicle.electric)

longest_hop:
  group: length
  base: cvrp
  says: >-
    A driver should never have to go further than max_hop between stops. That is one figure for the
    whole day.
  instance_has: {max_hop: [22, 26, 30, 34, 38]}
  each_trip: within(max(trip.legs), given.max_hop)
  ambiguous:
    meant: the legs from and to the depot count too
    obvious: false
    other: only legs between two customers count
    each_trip: all(within(s.leg, given.max_hop) for s in stops[1:])

long_trip_charge:
  group: length
  like: wholesale
  says: >-
    The haulier charges an extra 0.50 for every km of a trip beyond the first 80, counting the way
    home. Long trips are still allowed.
  price: 0.5 * max(0, trip.km - 80)

school_mornings:
  group: windows
  like: dairy
  says: Where the site is a school, we have to be finished unloading by 11:30 at the latest.
  each_trip: all(within(s.start + s.service, 690) for s in stops if s.site == "school")

late_deliveries:
  group: windows
  like: dairy
  says: We allow three late deliveries at most, meaning ones where service starts after 10:00.
  customers: [5, 10]
  plan: sum(not within(s.start, 600) for s in everyone) <= 3
  ambiguous:
    meant: in the whole plan
    obvious: true
    other: on each trip
    each_trip: sum(not within(s.start, 600) for s in stops) <= 3

late_refund:
  group: windows
  like: dairy
  says: We refund 2 for every minute by which service at an urgent order starts after 10:00.
  price: 2 * sum(max(0, s.start - 600) for s in stops if s.urgent)

one_broken_promise:
  group: windows
  base: cvrptw
  says: >-
    Each customer has been given a time, called promised. On any one route, service may start later
    than promised at one customer at most.
  customers_have: {promised: [540, 600, 660, 720, 780, 840]}
  each_trip: sum(not within(s.start, s.promised) for s in stops) <= 1

soiled_and_clean:
  group: pickups
  like: laundry
  says: Soiled collections must not travel with deliveries.
  each_trip: not any(a.demand < 0 and a.soiled and b.demand > 0 for a, b in combinations(stops, 2))
  ambiguous:
    meant: never aboard together, so they may be collected after the last delivery
    obvious: false
    other: never on the same trip
    each_trip: not any(a.demand < 0 and a.soiled and b.demand > 0 for a, b in permutations(stops, 2))

two_jobs_aboard:
  group: pickups
  base: pdcvrp
  says: A courier can have two jobs on board at once, and no more, however small they are.
  customers: [6, 10]
  each_trip: max(accumulate(1 if s.is_pickup else -1 for s in stops)) <= 2

room_to_collect:
  group: pickups
  like: laundry
  says: >-
    A vehicle can only make a collection if it arrives there no more than half full, counting both
    what it still has to deliver and what it has collected.
  each_trip: >-
    all(within(2 * (s.load + s.demand), vehicle.capacity) for s in stops if s.demand < 0)

hotel_then_school:
  group: same vehicle
  like: wholesale
  says: >-
    On days when Harbour Hotel and Mill School both order, they go on the same trip, with the hotel
    at some point before the school.
  plan: >-
    not ordered("Harbour Hotel", "Mill School")
    or (at["Harbour Hotel"].trip is at["Mill School"].trip
    and at["Harbour Hotel"].place < at["Mill School"].place)

one_vehicle_a_chain:
  group: same vehicle
  like: wholesale
  says: >-
    All the orders of one chain must come on one and the same vehicle, though it may take more than
    one trip over them. That doesn't apply where the chain is "independent".
  plan: >-
    all(a.trip.driver == b.trip.driver
    for a, b in combinations(everyone, 2) if a.chain == b.chain != "independent")

brewery_and_hospital:
  group: same vehicle
  like: wholesale
  says: Old Brewery and City Hospital can't be delivered together.
  each_trip: not {"Old Brewery", "City Hospital"} <= {s.id for s in stops}
  ambiguous:
    meant: not on one trip
    obvious: true
    other: not by one vehicle, even on different trips
    plan: >-
      not ordered("Old Brewery", "City Hospital")
      or at["Old Brewery"].trip.driver != at["City Hospital"].trip.driver

one_call_a_building:
  group: same vehicle
  base: cvrp
  says: >-
    Every customer has a building number, called building. Customers of one building who are on the
    same route must be visited one straight after the other. They needn't all be on one route.
  customers_have: {building: [1, 2, 3]}
  each_trip: len(list(groupby(s.building for s in stops))) == len({s.building for s in stops})

top_priority_first:
  group: priority
  like: wholesale
  says: A trip goes by priority, so the 1s come first.
  customers: [3, 8]
  each_trip: all(a.priority <= b.priority for a, b in pairwise(stops))
  ambiguous:
    meant: 1 before 2, and 2 before 3
    obvious: true
    other: 1 before the rest, which may come in any order
    each_trip: not any(a.priority != 1 and b.priority == 1 for a, b in pairwise(stops))

key_accounts_early:
  group: priority
  base: cvrp
  says: >-
    Customers have a flag key_account, 1 or 0. A key account has to be among the first three calls
    of its route.
  customers_have: {key_account: [0, 1]}
  each_trip: not any(s.key_account for s in stops[3:])

hospital_opens_the_day:
  group: priority
  like: wholesale
  says: Whichever vehicle takes City Hospital must go there before anywhere else that day.
  each_trip: all(s.place == 1 and trip.number == 0 for s in stops if s.id == "City Hospital")
