"""Running the compiled search by iteration count, so that it does the same work on any machine."""

from masksynth.specs.checking import builtin_check, objective
from urs_core.decoding.shortlist import Solution
from urs_core.improve.effort import Effort
from urs_core.improve.improvement import improve
from urs_core.improve.modelling import model_of
from urs_core.improve.probing import probe_rules
from urs_core.improve.rules import PythonFunction, Rules
from urs_core.problem.variants import variant


def assessor(name, instance, rule=None):
    """`rule(routes)` is a further checker."""
    problem = variant(name)
    check = builtin_check(problem)

    def assess(routes):
        violations = check(instance, routes) + (rule(routes) if rule else [])
        return Solution(routes, objective(problem, instance, routes), tuple(violations))

    return assess


def rules_of(rule, model):
    return probe_rules(Rules([PythonFunction(lambda routes: len(rule(routes)), model)]), model)


def searched(name, instance, iterations, rule=None, start=None, threads=1, seed=0, **callbacks):
    """The best solution, as the Python checkers see it."""
    model, assess = model_of(variant(name), instance), assessor(name, instance, rule)
    rules = [rules_of(rule, model)] if rule else []
    effort = Effort(iterations=iterations, threads=threads, seed=seed)
    return improve(model, rules, assess, start and assess(start), effort, **callbacks).best
