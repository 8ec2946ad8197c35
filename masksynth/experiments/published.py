"""Figures from Tables 9 and 10 of the URS paper: (queries, tokens) to the first 100%-valid mask.

They are the paper's own, from its prompts and instances, and are shown only as such.
"""

from masksynth.evolution.settings import RunSettings
from masksynth.llm.names import SEARCH, provider_of

# Every table that puts these figures beside ours has one of the two marks, with its note.
SAME_TASK_MARK = "same task"
SAME_TASK_NOTE = (
    "These runs used --prompt plain, which is the paper's task: the problem in prose, and only raw "
    "data. The wording and the instances are ours, and the paper's figures are as it reports them."
)
PAPER_PROMPT_MARK = "harder prompt"
PAPER_PROMPT_CAVEAT = (
    "The paper's figures come from a harder prompt, which gives the problem in prose and only raw "
    "data. Our guided one states each rule move by move over ready-made quantities, so the two "
    "are not comparable; --prompt plain poses the paper's task."
)

PAPER_MODELS = ("GPT-3.5-turbo", "GPT-4o-mini")
PAPER_MEANS = ((2, 3074), (5, 4749))
PAPER_FIGURES = {
    "atsp": ((1, 468), (1, 459)),
    "tsp": ((1, 514), (1, 387)),
    "op": ((1, 1359), (3, 2031)),
    "pctsp": ((4, 3403), (1, 650)),
    "pdtsp": ((1, 1277), (10, 9877)),
    "ocvrptw": ((5, 11054), (17, 18031)),
    "acvrp": ((1, 1253), (1, 1273)),
    "cvrp": ((1, 1371), (1, 1245)),
    "cvrptw": ((5, 9935), (15, 15103)),
    "cvrpb": ((2, 1920), (3, 1920)),
    "ocvrp": ((1, 1264), (2, 1264)),
}


def poses_papers_task(settings: RunSettings) -> bool:
    """Whether runs can be compared with these figures. Search reads no prompt at all."""
    is_packaged = not settings.templates and provider_of(settings.llm) != SEARCH
    return settings.prompt == "plain" and is_packaged
