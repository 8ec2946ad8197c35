"""Faults of a spec that would make every verdict meaningless."""

from masksynth.errors import InputError
from masksynth.judge.labels import LabelledMoves, label, most_customers
from masksynth.specs import Spec

_USUAL_SAMPLE = 12
_MOST_INFEASIBLE = 0.25


def diagnose(spec: Spec, labels: LabelledMoves, seed: int) -> None:
    """Raise InputError if the draws are infeasible, or the user's checker decides nothing."""
    customers = most_customers(spec.problem)
    if not labels.instances:
        raise spec.draws.infeasible(spec.draw(1, customers, seed, tiny=True), "tiny draws")
    if spec.checker and not labels.user_rejections:
        raise InputError(
            f"{spec.source}: checker: {spec.checker.file_name} never rejects anything that the "
            f"base allows on instances of up to {customers} customers, so completeness would mean "
            "nothing. Make its limits attributes, and give them `small` ranges that bind there"
        )
    spec.draw(2, 100, seed)  # whatever is wrong with large draws shows now, before any query
    if not spec.draws.always_feasible:
        _check_usual_draws(spec, most_customers(spec.problem, spec.problem.depots), seed)


def _check_usual_draws(spec: Spec, customers: int, seed: int) -> None:
    """Nothing vouches for these draws, so enumerate a few that are small enough."""
    drawn = spec.draw(_USUAL_SAMPLE, customers, seed)
    singles = (drawn.select([index]) for index in range(len(drawn)))
    infeasible = [one for one in singles if not label(spec, one).instances]
    if len(infeasible) > max(_MOST_INFEASIBLE, spec.max_dead_end_rate) * len(drawn):
        raise spec.draws.infeasible(infeasible[0], "draws")
