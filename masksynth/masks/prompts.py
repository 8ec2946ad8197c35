"""The prompts for a mask, from a spec and the templates in `templates/prompts`."""

from collections.abc import Mapping
from dataclasses import replace

from masksynth.evolution.prompts import Prompts, packaged
from masksynth.specs import Spec
from urs_core.problem.problem import Problem

TEMPLATES = packaged("prompts")
_FAILURES_BEFORE_MORE = 3


class MaskPrompts(Prompts):
    """The prompts of one run. `plain` ones pose the task as the URS paper does."""

    def __init__(
        self,
        spec: Spec,
        own: Mapping[str, str] | None = None,
        prompt: str = "guided",
        score: str = "random",
    ) -> None:
        templates = {**TEMPLATES, **(own or {})}
        self._spec, self._is_plain = spec, prompt == "plain"
        if self._is_plain:
            templates["task.j2"] = templates["plain.j2"]
        super().__init__(
            templates, spec=spec, problem=spec.problem, score=score, layout=_layout(spec.problem)
        )
        self._offer(spec.looks_ahead)

    def note_failures(self, count: int) -> None:
        """A user's rule that keeps defeating the model may need a state or the matrices."""
        spec = self._spec
        if count >= _FAILURES_BEFORE_MORE and spec.problem.custom and spec.look_ahead is None:
            self._offer(looks_ahead=True)

    def _offer(self, looks_ahead: bool) -> None:
        problem = self._spec.problem
        shown = dict(problem.raw_arguments if self._is_plain else problem.listed_arguments)
        if self._is_plain and "time_windows" in shown:  # its usual meaning names other arguments
            meaning = "when each node's window opens and closes"
            shown["time_windows"] = replace(shown["time_windows"], meaning=meaning)
        if looks_ahead and not self._is_plain:
            wanted = {"current_node", "previous_node", "distance_matrix", problem.time_matrix}
            shown |= {name: a for name, a in problem.arguments.items() if name in wanted}
        self.variables.update(arguments=list(shown.values()), looks_ahead=looks_ahead)


def _layout(problem: Problem) -> str:
    """What raw data leaves a reader to guess."""
    if not problem.depots:
        return "All nodes are customers."
    if not problem.multi_depot:
        return "Node 0 is the depot."
    return "The depots are the first nodes. To end a route, the solver picks the one that it left."
