"""The mask arguments are enough for rules that look back along a route, or far ahead."""

import pytest

from masksynth.masks.judge import Judge
from masksynth.specs import load_spec
from urs_core.policies.simple import BrimPolicy, RandomPolicy

LIFO = """
def mask_illegal_nodes(visited, is_depot, at_depot, is_delivery, goods_aboard, pairs_aboard,
                       pickup_amount, current_capacity, position, partner):
    loaded = position.gather(1, partner) * goods_aboard
    on_top = goods_aboard & (loaded == loaded.amax(1, keepdim=True))
    early = is_depot & (at_depot | (pairs_aboard > 0))
    return ~(visited | early | (pickup_amount > current_capacity) | (is_delivery & ~on_top))
"""

SAME_VEHICLE = """
def mask_illegal_nodes(visited, is_depot, at_depot, demands, current_capacity, on_route, group):
    mates = group[:, :, None] == group[:, None, :]
    awaited = (mates & on_route[:, None, :]).any(2) & ~visited
    room = current_capacity - (demands * awaited).sum(1, keepdim=True)
    too_heavy = ~awaited & ((mates * demands[:, None, :]).sum(2) > room)
    return ~(visited | too_heavy | (is_depot & (at_depot | awaited.any(1, keepdim=True))))
"""


@pytest.mark.parametrize(
    ("name", "right", "slip"),
    [
        ("pdcvrp_lifo", LIFO, ("~on_top", "~goods_aboard")),
        ("cvrp_same_vehicle", SAME_VEHICLE, ("> room", "> current_capacity")),
    ],
    ids=["lifo", "same vehicle"],
)
def test_a_right_mask_is_accepted_and_a_near_one_is_not(name, right, slip):
    judge = Judge(load_spec(name), policies={"random": RandomPolicy(), "brim": BrimPolicy()})
    assert judge.judge(right.replace(*slip)).verdict == "invalid"
    assert judge.judge(right).verdict == "accepted"
