"""Measurements as tables."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from masksynth._util.tables import NO_FIGURE, Table
from masksynth.bench import paper
from masksynth.bench.cases import UNSEEN_VARIANTS
from masksynth.bench.measurements import Measurement
from urs_core.problem.variants import TRAINING_VARIANTS

Group = Sequence[Measurement]
_TITLES = {"files": "Benchmark files", "sets": "Test sets"}


def tables(measurements: Group) -> list[Table]:
    """Of measurements that share their settings."""
    found = _variant_tables([m for m in measurements if m.suite == "variants"])
    for suite, title in _TITLES.items():
        if own := [m for m in measurements if m.suite == suite]:
            found.append(_table_of_files(title, own))
    return found


def _variant_tables(measurements: Group) -> list[Table]:
    if not measurements:
        return []
    first, by_variant = measurements[0], _by_row(measurements)
    comparable = first.customers == paper.CUSTOMERS
    header = ["Instances", *_figure_names(first), "Paper's construction"]

    def row(label: str, group: Group, published: float | None) -> list[str]:
        return [
            label,
            str(len(group)),
            *_figures(group),
            _percent(published if comparable else None),
        ]

    found, means = [], []
    for title, names, published in [
        ("Seen in training", TRAINING_VARIANTS, paper.SEEN_MEAN),
        ("Unseen", UNSEEN_VARIANTS, paper.UNSEEN_MEAN),
    ]:
        groups = {name: group for name, group in by_variant.items() if name in names}
        if groups:
            rows = [row(name, group, paper.GAPS.get(name)) for name, group in groups.items()]
            found.append(Table(title, ["Variant", *header], rows))
            whole = len(groups) == len(names)
            members = [m for group in groups.values() for m in group]
            means.append(row(f"{title} ({len(groups)})", members, published if whole else None))
    means.append(row(f"All ({len(by_variant)})", measurements, None))
    note = (
        f"Gaps are to PyVRP at {first.settings.reference_seconds:g} CPU seconds, on "
        f"{first.customers} customers. The last column is the URS paper's own figure, on its own "
        "instances and references; it is left out where its backhaul rule differs from ours."
    )
    return [*found, Table("Means over variants", ["Variants", *header], means, note)]


def _table_of_files(title: str, measurements: Group) -> Table:
    first = measurements[0]
    with_pyvrp = first.settings.against_pyvrp

    def figures(group: Group) -> list[str]:
        return _figures(group) + [_mean_gap((m, m.pyvrp) for m in group)] * with_pyvrp

    if first.suite == "files":
        size, groups = "Customers", [[m] for m in measurements]
    else:
        size, groups = "Instances", list(_by_row(measurements).values())
    rows = [
        [
            g[0].row,
            str(g[0].customers if size == "Customers" else len(g)),
            _reference(g),
            *figures(g),
        ]
        for g in groups
    ]
    if len(rows) > 1:
        rows.append([f"Mean of {len(measurements)}", "", "", *figures(measurements)])
    header = ["Name", size, "Reference", *_figure_names(first)]
    header += [f"PyVRP, {first.settings.time_limit:g} s"] * with_pyvrp
    note = "Gaps are to the published cost."
    if any(m.reference_from == "pyvrp" for m in measurements):
        seconds = first.settings.reference_seconds
        note += f" Where none is known, the reference is PyVRP at {seconds:g} CPU seconds."
    return Table(title, header, rows, note)


def _by_row(measurements: Group) -> dict[str, list[Measurement]]:
    groups = defaultdict(list)
    for measurement in measurements:
        groups[measurement.row].append(measurement)
    return groups


def _figure_names(sample: Measurement) -> list[str]:
    limit = sample.settings.time_limit
    return ["Construction", "Seconds"] + [f"Improved for {limit:g} s", "Seconds in all"] * (
        limit > 0
    )


def _figures(group: Group) -> list[str]:
    construction = fmean(m.construction_seconds for m in group)
    figures = [_mean_gap((m, m.constructed) for m in group), f"{construction:.2f}"]
    if group[0].settings.time_limit > 0:
        in_all = construction + fmean(m.improvement_seconds for m in group)
        figures += [_mean_gap((m, m.improved) for m in group), f"{in_all:.2f}"]
    return figures


def _mean_gap(objectives: Iterable[tuple[Measurement, float | None]]) -> str:
    """Instances without a gap cannot be averaged, so they are counted beside the mean."""
    pairs = list(objectives)
    gaps = [gap for m, objective in pairs if (gap := m.gap(objective)) is not None]
    unsolved = sum(objective is None for _, objective in pairs)
    counts = {"unsolved": unsolved, "without reference": len(pairs) - len(gaps) - unsolved}
    remark = ", ".join(f"{count} {what}" for what, count in counts.items() if count)
    if not gaps:
        return remark
    return _percent(fmean(gaps)) + (f" ({remark})" if remark else "")


def _reference(group: Group) -> str:
    known = [m.reference for m in group if m.reference is not None]
    by_pyvrp = " (PyVRP)" * (group[0].reference_from == "pyvrp")
    return f"{round(fmean(known), 3):.10g}{by_pyvrp}" if known else NO_FIGURE


def _percent(value: float | None) -> str:
    return NO_FIGURE if value is None else f"{value:z.2f}%"
