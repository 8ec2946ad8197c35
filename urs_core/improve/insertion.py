"""The cheapest place for a job that the checker does not refuse."""

import math
from collections.abc import Sequence
from itertools import accumulate
from operator import add, ge

from urs_core.improve.orders import Orders
from urs_core.improve.routes import Nodes, Offer, Route, RouteBook

NO_OFFER: Offer = (math.inf, 0, 0, 0)
BEFORE_ALL_OFFERS: Offer = (-math.inf, 0, 0, -1)
TRIES_PER_ROUTE = 6
# While the checker refuses less than this share of ordinary insertions, it is asked only about
# the routes of a solution that is about to be accepted.
TRUSTED_REFUSAL_RATE = 0.03
REFUSAL_MEMORY = 100


class Inserter:
    """Ranks places by cost, and puts them to the checker in that order."""

    def __init__(self, book: RouteBook) -> None:
        self.orders = Orders(book)
        self._book = book
        self._ceilings = book.ceilings
        self._network = network = book.network
        self._weights = {
            job: [
                column[job] + (column[network.delivery[job]] if job in network.delivery else 0)
                for column in book.weights
            ]
            for job in network.jobs
        }
        self._refusal_rate = 2 * TRUSTED_REFUSAL_RATE

    def offer(self, route: Route, job: int) -> Offer:
        """The cheapest place in `route` that has not been ruled out."""
        offer = route.offers.get(job)
        if offer is None:
            offer = route.offers[job] = self._next_offer(route, job, BEFORE_ALL_OFFERS)
        return offer

    def insert(
        self, routes: Sequence[Route], job: int, budget: float
    ) -> tuple[Route, Route] | None:
        """Which of `routes` takes `job` most cheaply, for less than `budget`, and the result."""
        offers = [route.offers.get(job) or self.offer(route, job) for route in routes]
        while (offer := min(offers, default=NO_OFFER))[0] < budget:
            index = offers.index(offer)
            route = routes[index]
            grown = self._book.route(self._with_job(route.nodes, job, offer))
            if self._may_pass(grown):
                return route, grown
            if not self._ceilings.exceeded_by(grown.measures):
                self.orders.explain(grown.nodes, offer[1] + 1)
            offers[index] = route.offers[job] = self._next_offer(route, job, offer)
        return None

    def insert_together(
        self, routes: Sequence[Route], jobs: Sequence[int], budget: float
    ) -> tuple[Route, Route] | None:
        """As `insert`, for jobs that must all go to one route."""
        best = None
        for host in routes:
            grown = host
            for job in jobs:
                if not (found := self.insert([grown], job, budget - grown.length + host.length)):
                    break
                grown = found[1]
            else:
                best, budget = (host, grown), grown.length - host.length
        return best

    def confirm(self, route: Route) -> bool:
        """Ask the checker about a route that insertions made, unless it has answered already."""
        if route.feasible is not None or self._ceilings.exceeded_by(route.measures):
            return self._book.passes(route)
        passed = self._book.passes(route)
        self._refusal_rate += ((not passed) - self._refusal_rate) / REFUSAL_MEMORY
        return passed

    def _may_pass(self, route: Route) -> bool:
        if route.feasible is not None:
            return route.feasible
        trusted = self._refusal_rate < TRUSTED_REFUSAL_RATE
        return (trusted and not self._ceilings.exceeded_by(route.measures)) or self.confirm(route)

    def _with_job(self, nodes: Nodes, job: int, offer: Offer) -> Nodes:
        first, last = offer[1] + 1, offer[2] + 1
        if job in self._network.delivery:
            delivery = self._network.delivery[job]
            return (*nodes[:first], job, *nodes[first:last], delivery, *nodes[last:])
        return (*nodes[:first], job, *nodes[first:])

    def _next_offer(self, route: Route, job: int, refused: Offer) -> Offer:
        tries = refused[3] + 1
        barred = self._ceilings.barred
        totals = map(add, route.measures, self._weights[job])
        if tries == TRIES_PER_ROUTE or any(map(ge, totals, barred)):
            return NO_OFFER
        if job in self._network.delivery:
            places = self._pair_places(route.nodes, job)
            offer = (*min((p for p in places if p > refused), default=NO_OFFER[:3]), tries)
        else:
            offer = self._single_place(route.nodes, job, refused)
        return offer if route.length + offer[0] < barred[-1] else NO_OFFER

    def _single_place(self, nodes: Nodes, customer: int, refused: Offer) -> Offer:
        start, stop = self.orders.legs(nodes, customer)
        if start >= stop:
            return NO_OFFER
        out = self._network.out
        there, back = self._network.into[customer], out[customer]
        ends = (*nodes, nodes[0])[start + 1 : stop + 1]
        costs = [there[a] + back[b] - out[a][b] for a, b in zip(nodes[start:], ends, strict=False)]
        if refused is BEFORE_ALL_OFFERS:
            cost = min(costs)
            leg = start + costs.index(cost)
            return cost, leg, leg, 0
        offers = [(cost, leg, leg, refused[3] + 1) for leg, cost in enumerate(costs, start)]
        return min((offer for offer in offers if offer[:2] > refused[:2]), default=NO_OFFER)

    def _pair_places(self, nodes: Nodes, pickup: int) -> list[tuple[float, int, int]]:
        """For each leg: both nodes in it, and the delivery in it with the best earlier pickup."""
        network, boarding = self._network, self._book.boarding
        out, delivery = network.out, network.delivery[pickup]
        to_pickup, from_pickup = network.into[pickup], out[pickup]
        to_delivery, from_delivery = network.into[delivery], out[delivery]
        direct = from_pickup[delivery]
        full, aboard = math.inf, [0.0] * len(nodes)
        if boarding:
            full = self._ceilings.barred[-2] - boarding[pickup]
            aboard = list(accumulate(map(boarding.__getitem__, nodes)))
        places = []
        pickup_cost, pickup_leg = math.inf, 0
        for leg, (a, b) in enumerate(zip(nodes, (*nodes[1:], nodes[0]), strict=True)):
            if aboard[leg] >= full:
                pickup_cost = math.inf
                continue
            saved = out[a][b]
            leave, rejoin = to_pickup[a] - saved, from_delivery[b]
            places.append((leave + direct + rejoin, leg, leg))
            places.append((pickup_cost + to_delivery[a] + rejoin - saved, pickup_leg, leg))
            if leave + from_pickup[b] < pickup_cost:
                pickup_cost, pickup_leg = leave + from_pickup[b], leg
        return places
