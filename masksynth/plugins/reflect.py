"""`--strategy reflect`: say in words why one parent beat another, and then cross them.

The idea is that of ReEvo (Ye et al., 2024). This file is also the example of a plug-in strategy,
so it uses nothing but `masksynth.plugins`.
"""

from collections import deque

from masksynth.plugins import Candidate, Session

_HINTS_KEPT = 3
_LONGEST_HINT = 1200  # characters


class _Breeder:
    """The best candidates so far, best first, and the latest hints drawn from them."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._members: list[Candidate] = []
        self._hints: deque[str] = deque(maxlen=_HINTS_KEPT)

    def step(self) -> None:
        if rivals := self._rivals():
            self._cross(self._members[0], self._session.rng.choice(rivals))
        else:
            self._keep(self._session.propose(self._session.render("i1"), operator="i1"))
        if self._members:
            self._breed("mutate", [self._members[0]])

    def _rivals(self) -> list[Candidate]:
        """Those that the best has beaten. A tie leaves nothing to explain."""
        return [each for each in self._members if each.verdict.rank < self._members[0].verdict.rank]

    def _cross(self, better: Candidate, worse: Candidate) -> None:
        prompt = self._prompt("compare", [better, worse])
        if hint := " ".join(self._session.ask(prompt, operator="reflect").split()):
            self._hints.append(hint[:_LONGEST_HINT])
        self._breed("cross", [better, worse])

    def _breed(self, operator: str, parents: list[Candidate]) -> None:
        prompt = self._prompt(operator, parents)
        self._keep(self._session.propose(prompt, operator=operator, parents=parents))

    def _prompt(self, step: str, parents: list[Candidate]) -> str:
        values = {"parents": parents, "hints": list(self._hints)}
        return self._session.render(f"reflect_{step}", feedback=self._session.feedback, **values)

    def _keep(self, candidate: Candidate | None) -> None:
        if candidate and all(member.number != candidate.number for member in self._members):
            self._members.append(candidate)
            self._members.sort(key=lambda member: member.verdict.rank, reverse=True)
            del self._members[max(self._session.population, 2) :]


def reflect(session: Session) -> None:
    """Reflect on two parents, cross them, mend the best with the hints so far, and repeat."""
    breeder = _Breeder(session)
    while True:
        breeder.step()
