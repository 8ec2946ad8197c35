"""Measurements as tables."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from masksynth._util.tables import NO_FIGURE, Table
from masksynth.bench import head_to_head, paper
from masksynth.bench.cases import UNSEEN_VARIANTS
from masksynth.bench.measurements import Measurement
from masksynth.bench.paper_tables import PAPER_TABLES, PaperTable
from urs_core.problem.variants import TRAINING_VARIANTS, variant

Group = Sequence[Measurement]
_TITLES = {"specs": "Specs", "files": "Benchmark files", "sets": "Test sets"}
_REFERENCE_MARKS = {"published": "", "pyvrp": " (PyVRP)", "search": " (search)"}


def tables(measurements: Group) -> list[Table]:
    """A row for each variant, spec, file and test set. The measurements share their settings."""
    found = _variant_tables([m for m in measurements if m.suite == "variants"])
    for suite, title in _TITLES.items():
        if own := [m for m in measurements if m.suite == suite]:
            found.append(_table_of_files(title, own))
    for suite, table in PAPER_TABLES.items():
        if own := [m for m in measurements if m.suite == suite]:
            found.append(_paper_table(table, own))
    return found


def _paper_table(table: PaperTable, measurements: Group) -> Table:
    first, published = measurements[0], {row.label: row.gaps for row in table.rows}
    rows = [
        [label, str(len(group)), *_figures(group), _percent(published[label].get(first.customers))]
        for label, group in _by_row(measurements).items()
    ]
    header = ["Problem", "Instances", *_figure_names(first), "Paper's construction"]
    note = f"Gaps are to {_pyvrp_reference(first)}, on {first.customers} customers."
    return Table(table.title, header, rows, f"{note} {table.differences}")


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
        f"Gaps are to {_pyvrp_reference(first)}, on {first.customers} customers. "
        "The last column is the URS paper's own figure, on its own "
        "instances and references; it is left out where its backhaul rule differs from ours."
    )
    return [*found, Table("Means over variants", ["Variants", *header], means, note)]


def _table_of_files(title: str, measurements: Group) -> Table:
    first = measurements[0]
    with_pyvrp = first.settings.against_pyvrp and bool(head_to_head.contested(measurements))
    drawn = first.suite == "specs"
    with_masks = drawn and first.settings.start == "urs"

    def figures(group: Group) -> list[str]:
        pyvrp = _mean_gap((m, m.pyvrp) for m in head_to_head.contested(group))
        return _figures(group) + [pyvrp or NO_FIGURE] * with_pyvrp

    def row(group: Group) -> list[str]:
        size = group[0].customers if first.suite == "files" else len(group)
        customers = [f"{fmean(m.customers for m in group):.0f}"] * drawn
        masks = [", ".join(sorted({m.mask or "none" for m in group}))] * with_masks
        return [group[0].row, str(size), *customers, *masks, _reference(group), *figures(group)]

    if first.suite == "files":
        about, rows = ["Customers"], [row([m]) for m in measurements]
    else:
        about = ["Instances", *["Customers"] * drawn, *["Mask"] * with_masks]
        rows = [row(group) for group in _by_row(measurements).values()]
    if len(rows) > 1:
        rows.append(
            [f"Mean of {len(measurements)}", *[""] * len(about), "", *figures(measurements)]
        )
    header = ["Name", *about, "Reference", *_figure_names(first), *["PyVRP"] * with_pyvrp]
    note = _reference_note(measurements)
    if with_masks and any(m.mask == "none" for m in measurements):
        note += " With no mask, URS keeps only the base's rules, and insertion mends its routes."
    if with_pyvrp:
        note += f" {head_to_head.time_note(measurements)}"
    return Table(title, header, rows, note)


def _reference_note(measurements: Group) -> str:
    """Which references the gaps are to, and why the compiled search is one."""
    used, searched = [], [m for m in measurements if m.reference_from == "search"]
    if any(m.reference_from == "published" for m in measurements):
        used.append("the published cost")
    if any(m.reference_from == "pyvrp" for m in measurements):
        used.append(_pyvrp_reference(measurements[0]))
    if searched:
        used.append(f"our own compiled search at {searched[0].search_seconds:g} s")
    sentences = [f"Gaps are to {', or else to '.join(used)}."]
    if searched:
        reasons = ", or ".join(sorted({m.why_not_pyvrp or "" for m in searched}))
        sentences.append(f"The search is the reference where {reasons}.")
        sentences.append("It is no independent solver, and its routes need not be optimal.")
    return " ".join(sentences)


def with_guides_noted(table: Table, measurements: Group) -> Table:
    """A guide is evolved on its problem, so figures with one are not zero-shot."""
    if not (guided := sum(m.guide not in (None, "none") for m in measurements)):
        return table
    note = f"URS had a guide on {guided} of all {len(measurements)} instances; "
    return replace(table, note=f"{table.note} {note}--guide none measures it alone.".strip())


def family_table(measurements: Group) -> Table:
    """One row for each family of variants, folder of files and test set."""
    first, groups = measurements[0], defaultdict(list)
    for measurement in measurements:
        groups[_family(measurement), head_to_head.distances_of(measurement)].append(measurement)
    contested = bool(head_to_head.contested(measurements))
    rows = [
        [*names, str(len(group)), *_figures(group)]
        + (head_to_head.score(group) if contested else [])
        for names, group in sorted(groups.items(), key=lambda item: item[0][1] != "Symmetric")
    ]
    header = ["Family", "Distances", "Instances", *_figure_names(first)]
    note = _reference_note(measurements)
    if contested:
        header += head_to_head.SCORE_NAMES
        note += f" {head_to_head.note(measurements)}"
    return Table("By family", header, rows, note, text_columns=2)


def _family(measurement: Measurement) -> str:
    if measurement.suite == "files":
        return Path(measurement.name).parent.name
    if measurement.suite != "variants":
        return measurement.row
    problem = variant(measurement.row)
    if problem.paired:
        return "Pickup and delivery"
    if problem.one_route:
        return "One route with prizes" if problem.optional_customers else "TSP"
    depots = "Several depots" if problem.multi_depot else "One depot"
    return f"{depots}, time windows" if problem.has_windows else depots


def _pyvrp_reference(sample: Measurement) -> str:
    seconds = sample.settings.reference_seconds
    if seconds is None:
        return "PyVRP with as much CPU time as our construction and improvement together"
    return f"PyVRP at {seconds:g} CPU seconds"


def _by_row(measurements: Group) -> dict[str, list[Measurement]]:
    groups = defaultdict(list)
    for measurement in measurements:
        groups[measurement.row].append(measurement)
    return groups


def _figure_names(sample: Measurement) -> list[str]:
    limit = sample.settings.time_limit
    improved = [f"Improved for {limit:g} s", "Seconds in all"] if limit > 0 else []
    return ["Construction", "Seconds", *improved]


def _figures(group: Group) -> list[str]:
    construction = fmean(m.construction_seconds for m in group)
    figures = [_mean_gap((m, m.constructed) for m in group), f"{construction:.2f}"]
    if group[0].settings.time_limit > 0:
        in_all = construction + fmean(m.improvement_seconds for m in group)
        figures += [_mean_gap((m, m.improved) for m in group), f"{in_all:.2f}"]
    return figures


def _mean_gap(objectives: Iterable[tuple[Measurement, float | None]]) -> str:
    """The mean gap as a cell, with a count of the instances that have none."""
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
    mark = _REFERENCE_MARKS[group[0].reference_from]
    return f"{fmean(known):.8g}{mark}" if known else NO_FIGURE


def _percent(value: float | None) -> str:
    return NO_FIGURE if value is None else f"{value:z.2f}%"
