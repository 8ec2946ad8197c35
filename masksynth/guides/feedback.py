"""What a model is told of a guide that ran. It all comes from the instances for evolving."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean, median, stdev

from masksynth.evolution.task import Candidate
from masksynth.guides.samples import Sample
from masksynth.guides.scoring import Score
from masksynth.guides.verdict import GuideVerdict
from masksynth.specs import Spec
from urs_core.instances.plain import Instance, Routes, trips_of

_NO_CHANGE = 1e-3  # points of gap


def score_in_words(score: Score, unguided: Score, sample: Sample) -> str:
    """The gap, and how the routes differ in shape from the reference's."""
    work = f"A step takes {score.work:g} units in {score.operations} operations."
    if score.gaps == unguided.gaps:
        return f"It changes no result: the gap is {score.gap:.2f}%, as without a guide. {work}"
    text = (
        f"Gap {score.gap:.2f}% (no guide: {unguided.gap:.2f}%), by instance from "
        f"{min(score.gaps):.1f}% to {max(score.gaps):.1f}% with median {median(score.gaps):.1f}%. "
        f"{work}"
    )
    each = zip(sample.instances, score.solutions, sample.references, strict=True)
    solved = [(instance, own, best) for instance, own, best in each if own]
    if unsolved := len(score.gaps) - len(solved):
        text += f" On {unsolved} instances no rollout ended in a solution."
    ours = [_shape(instance, own.routes) for instance, own, _ in solved]
    theirs = [_shape(instance, best.routes) for instance, _, best in solved]
    means = [
        f"{name} {fmean(s[name] for s in ours):.3g} ({fmean(s[name] for s in theirs):.3g})"
        for name in (ours[0] if solved else ())
    ]
    return f"{text} Means, with the reference's in brackets: {', '.join(means)}." if means else text


def change_in_words(candidate: Candidate[GuideVerdict]) -> str:
    """The differences from its parent, instance by instance. Empty unless both ran."""
    parent = candidate.parent
    if not (parent and parent.verdict.sound and candidate.verdict.sound):
        return ""
    pairs = zip(candidate.verdict.evolving_gaps, parent.verdict.evolving_gaps, strict=True)
    changes = [own - earlier for own, earlier in pairs]
    better, worse = (sum(sign * c > _NO_CHANGE for c in changes) for sign in (-1, 1))
    error = stdev(changes) / len(changes) ** 0.5 if changes[1:] else 0.0
    return (
        f"Against its parent, whose gap was {parent.verdict.evolving_gap:.2f}%: better on {better} "
        f"instances and worse on {worse}, by {fmean(changes):+.2f} ± {error:.2f} points. "
        f"By instance: {' '.join(f'{change:+.1f}' for change in changes)}"
    )


def routes_in_words(spec: Spec, score: Score, sample: Sample) -> str | None:
    """An instance on which it does badly, but not its worst, which is often a freak."""
    solved = sorted((gap, i) for i, gap in enumerate(score.gaps) if score.solutions[i])
    if not solved:
        return None
    gap, index = solved[3 * len(solved) // 4]
    own, instance = score.solutions[index], sample.instances[index]
    assert own
    return "\n".join(
        [
            f"One instance, where its gap is {gap:.1f}%.",
            *_data(spec, instance),
            "Its routes in the order built, each with its length:",
            *_listed(instance, own.routes),
            "The reference's:",
            *_listed(instance, sample.references[index].routes),
        ]
    )


def _legs(instance: Instance, route: Sequence[int]) -> list[float]:
    return [instance["distance_matrix"][a][b] for a, b in pairwise(route)]


def _shape(instance: Instance, routes: Routes) -> dict[str, float]:
    trips = [trip for trip in trips_of(routes) if trip[1:]]
    legs = [_legs(instance, trip) for trip in trips]
    return {
        "routes": len(trips),
        "stops on the smallest route": min(map(len, legs), default=0),
        "on the largest": max(map(len, legs), default=0),
        "sum of first legs": sum(each[0] for each in legs),
        "of legs between customers": sum(sum(each[1:]) for each in legs),
        "of distances home from last stops": sum(_legs(instance, [t[-1], t[0]])[0] for t in trips),
    }


def _listed(instance: Instance, routes: Routes) -> list[str]:
    return [
        f"{' '.join(map(str, trip))} ({sum(_legs(instance, trip)):.3g} to the last stop)"
        for trip in trips_of(routes)
    ]


def _data(spec: Spec, instance: Instance) -> list[str]:
    """The fields of the whole instance, and a table with a line for each node."""
    axes = {name: field.axis for name, field in spec.problem.fields.items() if name in instance}
    columns = [name for name, axis in axes.items() if axis == "node"]
    whole = [name for name, axis in axes.items() if axis in ("instance", "pair")]
    lines = [f"{name}: {_short(instance[name])}" for name in whole]
    if columns:
        lines.append(" ".join(["node", *columns]))
        for node, row in enumerate(zip(*(instance[name] for name in columns), strict=True)):
            lines.append(" ".join(map(_short, (node, *row))))
    return lines


def _short(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"({','.join(map(_short, value))})"
    if isinstance(value, float):
        return f"{round(value, 2 if abs(value) > 0.05 else 4):g}"
    return str(value)
