"""Hand-written masks that use only the paper's argument names, as fixtures."""

CVRP = """
import torch

def mask_illegal_nodes(current_node, visited_nodes, demands, current_capacity, num_nodes):
    seen = torch.zeros(demands.shape, dtype=torch.bool).scatter(1, visited_nodes, True)
    allowed = ~seen & (demands <= current_capacity + EPS)
    allowed[:, 0] = current_node[:, 0] != 0
    return allowed
"""

CVRPTW = """
import torch

def mask_illegal_nodes(current_node: torch.Tensor, visited_nodes: torch.Tensor,
                       coordinates: torch.Tensor, demands: torch.Tensor,
                       service_time: torch.Tensor, time_windows: torch.Tensor,
                       current_capacity: torch.Tensor, current_time: torch.Tensor,
                       num_nodes: int) -> torch.Tensor:
    seen = torch.zeros(len(demands), num_nodes + 1, dtype=torch.bool)
    seen.scatter_(1, visited_nodes, True)
    points, clock = coordinates.to(DTYPE), current_time.to(DTYPE)
    opens, closes = time_windows[..., 0].to(DTYPE), time_windows[..., 1].to(DTYPE)
    here = points.gather(1, current_node[:, :, None].expand(-1, -1, 2))
    arrival = clock + (points - here).norm(dim=2)
    leaving = torch.maximum(arrival, opens) + service_time.to(DTYPE)
    back = leaving + (points - points[:, :1]).norm(dim=2)
    allowed = ~seen & (demands <= current_capacity + EPS)
    allowed &= arrival <= closes + EPS
    allowed &= back <= closes[:, :1] + EPS
    allowed[:, 0] = current_node[:, 0] != 0
    return allowed
"""


def written(template, *edits, eps="0", dtype="torch.float64"):
    """The source of a mask, after replacing each (old, new) of `edits`."""
    for old, new in edits:
        assert old in template
        template = template.replace(old, new)
    return template.replace("EPS", eps).replace("DTYPE", dtype)


def before_return(line):
    """An edit that adds one last statement."""
    return "    return allowed", f"    {line}\n    return allowed"
