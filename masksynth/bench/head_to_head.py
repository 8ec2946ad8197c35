"""Our results against PyVRP's, instance by instance."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import fmean, median

from masksynth._util.tables import NO_FIGURE, Table
from masksynth.bench.measurements import Measurement

SCORE_NAMES = ["Wins", "Ties", "Losses"]
_DISTANCES = {False: "Symmetric", True: "Asymmetric", None: "Not recorded"}
_TIE = 1e-6  # PyVRP works on seven digits
_EQUAL_SECONDS = 0.1  # its time is ours, rounded up to this


def table(measurements: Sequence[Measurement]) -> Table | None:
    """Symmetric and asymmetric problems apart, or None if PyVRP did not run.

    There is no row for both together, whose mean would hide that they differ.
    """
    rows = []
    for name in _DISTANCES.values():
        if group := [m for m in contested(measurements) if distances_of(m) == name]:
            gaps = [gap for m in group if (gap := m.gap_to_pyvrp) is not None]
            averages = [f"{mean(gaps):+z.2f}%" if gaps else NO_FIGURE for mean in (fmean, median)]
            times = [fmean(m.cpu_seconds for m in group), fmean(_pyvrp_time(m) for m in group)]
            seconds = [f"{time:.1f}" for time in times]
            rows.append([name, str(len(group)), *score(group), *averages, *seconds])
    if not rows:
        return None
    header = ["Distances", "Instances", *SCORE_NAMES, "Mean gap", "Median gap"]
    header += ["Our CPU seconds", "PyVRP's"]
    gaps_note = "A gap above 0 favours PyVRP, and covers the instances that both solved."
    return Table("Against PyVRP", header, rows, f"{gaps_note} {note(measurements)}")


def contested(measurements: Sequence[Measurement]) -> list[Measurement]:
    """The measurements in which PyVRP ran too."""
    return [m for m in measurements if m.pyvrp_seconds is not None]


def distances_of(measurement: Measurement) -> str:
    return _DISTANCES[measurement.asymmetric]


def score(measurements: Sequence[Measurement]) -> list[str]:
    """Our wins, ties and losses, as cells."""
    counts = Counter(map(_outcome, contested(measurements)))
    return [str(counts[name]) if counts else NO_FIGURE for name in SCORE_NAMES]


def note(measurements: Sequence[Measurement]) -> str:
    """What a reader must know before quoting the score."""
    sentences = ["Wins and losses are ours; leaving an instance unsolved loses it."]
    sentences.append(time_note(measurements))
    if any(m.asymmetric is not False for m in contested(measurements)):
        sentences.append("PyVRP is weak on asymmetric problems, so a win there says less.")
    return " ".join(sentences)


def time_note(measurements: Sequence[Measurement]) -> str:
    """A sentence on whether the two solvers had equal time."""
    both = contested(measurements)
    if all(0 <= round(_pyvrp_time(m) - m.cpu_seconds, 6) <= _EQUAL_SECONDS for m in both):
        return "Both solvers had the same CPU time, our construction included."
    ours, theirs = fmean(m.cpu_seconds for m in both), fmean(map(_pyvrp_time, both))
    return (
        f"The times are not equal: on average we took {ours:.1f} CPU seconds, construction "
        f"included, and PyVRP {theirs:.1f}."
    )


def _pyvrp_time(measurement: Measurement) -> float:
    return measurement.pyvrp_seconds or 0.0


def _outcome(measurement: Measurement) -> str:
    sign = -1 if measurement.maximises else 1
    ours, theirs = (
        math.inf if objective is None else sign * objective
        for objective in (measurement.improved, measurement.pyvrp)
    )
    if math.isclose(ours, theirs, rel_tol=_TIE):
        return "Ties"
    return "Wins" if ours < theirs else "Losses"
