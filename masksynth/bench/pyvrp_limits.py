"""What PyVRP's model leaves out. Asking needs no PyVRP."""

from urs_core.instances.plain import Instance
from urs_core.problem.problem import Problem


def what_pyvrp_lacks(problem: Problem, instance: Instance) -> str | None:
    """Why the built-in rules of an instance cannot be given to PyVRP, or None if they can."""
    if unmodelled := [key for key in problem.planning(instance) if key != "ids"]:
        return f"{unmodelled[0]} is not passed on to PyVRP"
    if "max_vehicles" in instance and instance["depots"] > 1:
        return "PyVRP has no max_vehicles over several depots"
    if problem.has("duration_limit") and problem.has("time_windows"):
        return "PyVRP's duration_limit counts waiting"
    return None
