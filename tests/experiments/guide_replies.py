"""Scripted replies with guides, from the best to the worst."""

from tests.support.replies import fenced


def _guide(bonus):
    return fenced(
        f"def guide_nodes(logits, distance_from_current, is_depot):\n    return {bonus}\n"
    )


NEAREST = _guide("-100 * (distance_from_current + 9 * is_depot)")
NOTHING = _guide("logits * 0")
BROKEN = _guide("logits / 0 * 0")
