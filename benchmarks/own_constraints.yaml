# Rules for own_constraints.py. `broken` is true of a route that breaks the rule. It may name the
# instance's keys, `route`, `stops` (its customers), `legs`, `steps` (pairs of stops), and `waits`.
alternate_kinds:
  base: cvrp
  attributes:
    kind: {per: customer, integers: [1, 3], unit: kind}
  broken: any(kind[a] == kind[b] for a, b in steps)
distinct_products:
  base: ocvrp
  attributes:
    product: {per: customer, integers: [1, 8], small: [1, 5], unit: product}
    tanks: {per: instance, integers: [2, 4], small: [1, 3], unit: count}
  broken: len({product[n] for n in stops}) > tanks
lower_capacity_with_hazard:
  base: cvrp
  attributes:
    hazard: {per: customer, integers: [0, 1], unit: flag}
    limit: {per: instance, integers: [15, 25], small: [9, 14], unit: load}
  broken: any(hazard[n] for n in stops) and sum(demand[n] for n in stops) > limit
chilled_compartment:
  base: cvrp
  attributes:
    chilled: {per: customer, integers: [0, 1], unit: flag}
    limit: {per: instance, integers: [12, 20], small: [9, 12], unit: load}
  broken: sum(demand[n] for n in stops if chilled[n]) > limit
temperature_step:
  base: mdcvrp
  attributes:
    degrees: {per: customer, uniform: [-10, 10], unit: degree}
    limit: {per: instance, uniform: [4, 9], unit: degree}
  broken: any(abs(degrees[a] - degrees[b]) > limit for a, b in steps)
highest_rank_first:
  base: cvrpb
  attributes:
    rank: {per: customer, integers: [1, 6], unit: level}
  broken: any(rank[n] > rank[stops[0]] for n in stops)
shift_with_handling:
  base: cvrp
  attributes:
    handling: {per: customer, uniform: [0, 0.2], unit: distance}
    shift: {per: instance, uniform: [3.1, 4], small: [1.5, 3.1], unit: distance}
  broken: sum(legs) + distance_matrix[route[-1]][route[0]] + sum(handling[n] for n in stops) > shift
tonne_kilometres:
  base: cvrp
  attributes:
    limit: {per: instance, uniform: [20, 40], small: [8, 16], unit: work}
  broken: sum(far * demand[n] for far, n in zip(accumulate(legs), stops)) > limit
cash_balance:
  base: acvrp
  attributes:
    cash: {per: customer, integers: [-5, 5], unit: money}
    limit: {per: instance, integers: [5, 9], small: [5, 6], unit: money}
  broken: any(abs(balance) > limit for balance in accumulate(cash[n] for n in stops))
always_outward:
  base: ocvrp
  broken: any(distance_matrix[0][b] < distance_matrix[0][a] for a, b in steps)
zone_changes:
  base: cvrp
  attributes:
    zone: {per: customer, integers: [1, 4], small: [1, 3], unit: zone}
    limit: {per: instance, integers: [1, 3], small: [0, 2], unit: count}
  broken: sum(zone[a] != zone[b] for a, b in steps) > limit
one_heavy_customer:
  base: cvrp
  attributes:
    heavy: {per: instance, integers: [5, 8], small: [2, 6], unit: load}
  broken: sum(demand[n] > heavy for n in stops) > 1
one_kind_before_another:
  base: tsp
  attributes:
    kind: {per: customer, integers: [1, 3], unit: kind}
  broken: any(kind[a] == 3 and kind[b] == 1 for a, b in combinations(stops, 2))
pairs_aboard:
  base: pdtsp
  attributes:
    seats: {per: instance, integers: [2, 5], small: [1, 2], unit: count}
  broken: max(accumulate(1 if n in dict(pairs) else -1 for n in stops)) > seats
no_return_to_a_zone:
  base: cvrpl
  attributes:
    zone: {per: customer, integers: [1, 6], small: [1, 3], unit: zone}
  broken: sum(zone[a] != zone[b] for a, b in steps) >= len({zone[n] for n in stops})
share_of_capacity:
  base: cvrp
  attributes:
    fill: {per: instance, uniform: [0.6, 0.9], small: [0.6, 1], unit: share}
  broken: len(stops) > 1 and sum(demand[n] for n in stops) > fill * capacity
longest_wait:
  base: cvrptw
  attributes:
    limit: {per: instance, uniform: [0.1, 0.4], small: [0, 0.3], unit: distance}
  broken: any(wait > limit for wait in waits(instance, route)[1:])
