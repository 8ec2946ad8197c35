"""Print rules as a mask that is easy to read and cheap to run at every step."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from masksynth.masks.search.atoms import Atom, Rule
from masksynth.masks.search.terms import Term, with_parts

Addend = tuple[str, str]  # a sign, and a name or a number

_WIDTH = 100
_MIRRORED = {">": "<", "<": ">", ">=": "<=", "<=": ">=", "==": "==", "!=": "!="}


def render_mask(rules: Sequence[Rule]) -> str:
    """A standalone module whose `mask_illegal_nodes` allows what none of `rules` forbids."""
    used = with_parts(term for rule in rules for atom in rule for term in atom.comparison.terms)
    terms = {term.name: term for term in used}.values()  # one value may serve in several units
    lines = [
        "import torch",
        "",
        "",
        *_signature([term.name for term in terms if term.code is None]),
        '    """True where a node may come next: bool [batch, nodes]."""',
        *(f"    {term.name} = {term.code}" for term in terms if term.code is not None),
        "    illegal = (",
        *(line for index, rule in enumerate(rules) for line in _rule(rule, "| " if index else "")),
        "    )",
        "    return ~illegal",
    ]
    return "\n".join(lines) + "\n"


def _signature(arguments: Sequence[str]) -> list[str]:
    line = f"def mask_illegal_nodes({', '.join(arguments)}):"
    if len(line) <= _WIDTH:
        return [line]
    return ["def mask_illegal_nodes(", *(f"    {name}," for name in arguments), "):"]


def _rule(rule: Rule, lead: str) -> list[str]:
    # Tests of a whole row come first, so that they are combined before any broadcast.
    atoms = sorted(rule, key=lambda atom: (_per_node(atom.comparison.terms), atom.cost))
    tests = [_atom(atom) for atom in atoms]
    line = f"        {lead}{tests[0] if len(tests) == 1 else '(' + ' & '.join(tests) + ')'}"
    if len(line) <= _WIDTH or len(tests) == 1:
        return [line]
    rest = [f"            & {test}" for test in tests[1:]]
    return [f"        {lead}(", f"            {tests[0]}", *rest, "        )"]


def _atom(atom: Atom) -> str:
    test, relation = atom.comparison, str(atom.relation)
    if test.terms[0].is_boolean:
        return test.terms[0].name if relation == ">" else f"~{test.terms[0].name}"
    left, right, constant = test.left, test.right, test.constant
    # What varies by node goes on the left. Among equals, "too much" reads best.
    if right and (_per_node(right), "<" in relation) > (_per_node(left), False):
        left, right, constant, relation = right, left, -constant, _MIRRORED[relation]
    if test.tolerance and relation in ("==", "!="):
        difference = _sum([*_plus(left), *_negated(_plus(right)), *_number(-constant)])
        return f"(({difference}).abs() {'<=' if relation == '==' else '>'} 1e-6)"

    slack = [("+" if relation in (">", "<=") else "-", "1e-6")] if test.tolerance else []
    low, high = _sides(left, right, [*_number(constant), *slack])
    return f"({_sum(low)} {relation} {_sum(high)})"


def _sides(
    left: Sequence[Term], right: Sequence[Term], numbers: list[Addend]
) -> tuple[list[Addend], list[Addend]]:
    """Arrange `left` against `right + numbers`, so that a row's values are broadcast only once."""
    (rows, nodes), (right_rows, right_nodes) = _by_shape(left), _by_shape(right)
    if not nodes:
        return rows, [*right_rows, *numbers]
    if not right_nodes:
        return nodes, [*right_rows, *_negated(rows), *numbers]
    if rows:
        return [*rows, *_negated([*right_rows, *numbers]), *nodes], right_nodes
    return nodes, [*right_rows, *numbers, *right_nodes] if right_rows else [*right_nodes, *numbers]


def _by_shape(terms: Sequence[Term]) -> tuple[list[Addend], list[Addend]]:
    return _plus(t for t in terms if not t.per_node), _plus(t for t in terms if t.per_node)


def _sum(addends: Sequence[Addend]) -> str:
    if not addends:
        return "0"
    (sign, first), *rest = addends
    return " ".join([first if sign == "+" else f"-{first}", *(" ".join(each) for each in rest)])


def _plus(terms: Iterable[Term]) -> list[Addend]:
    return [("+", term.name) for term in terms]


def _negated(addends: Iterable[Addend]) -> list[Addend]:
    return [("-" if sign == "+" else "+", text) for sign, text in addends]


def _number(value: float) -> list[Addend]:
    return [("+" if value > 0 else "-", f"{abs(value):.12g}")] if value else []


def _per_node(terms: Iterable[Term]) -> bool:
    return any(term.per_node for term in terms)
