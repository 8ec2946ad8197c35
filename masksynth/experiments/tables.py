"""Which tables a comparison has, and in what order."""

from dataclasses import dataclass
from typing import Any

from masksynth._util.tables import Table
from masksynth.experiments import score_tables, success_tables
from masksynth.experiments.cells import with_estimates_explained
from masksynth.experiments.measures import SUCCESS
from masksynth.experiments.results import ComparisonResult
from masksynth.experiments.spend_tables import spend_tables


@dataclass(frozen=True)
class Tables:
    """From the most important to the least."""

    rankings: list[Table]  # one for each of the comparison's parts
    scores: list[Table]
    others: list[Table]
    by_spec: list[Table]

    @property
    def all(self) -> list[Table]:
        return self.rankings + self.scores + self.others + self.by_spec


def tables_of(comparison: ComparisonResult[Any]) -> Tables:
    rankings, scores, others, by_spec = [], [], spend_tables(comparison), []
    for measure, part in comparison.parts.items():
        rankings.append(score_tables.ranking(measure, part))
        scores += [
            score_tables.by_strategy(measure, part),
            score_tables.within_queries(measure, part),
        ]
        others.append(score_tables.differences(measure, part))
        if measure is SUCCESS:
            success, *more = success_tables.tables_by_model(part)
            scores += [success, *success_tables.tables_by_level(part)]
            others += more + success_tables.tables_by_family(part)
            by_spec += success_tables.tables_by_spec(part)
        else:
            scores += [score_tables.in_detail(measure, part), score_tables.by_family(measure, part)]
    groups = rankings, scores, others, by_spec
    return Tables(*([with_estimates_explained(t) for t in group if t.rows] for group in groups))
