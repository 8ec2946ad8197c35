"""Losses over the rollouts of each instance. Both arguments are [batch, starts]."""

from collections.abc import Callable

from torch import Tensor
from torch.nn.functional import logsigmoid

_PREFERENCE_SCALE = 0.03


def reinforce(log_likelihood: Tensor, cost: Tensor) -> Tensor:
    """REINFORCE with the mean of an instance's rollouts as their shared baseline."""
    return ((cost - cost.mean(1, keepdim=True)) * log_likelihood).mean()


def standardised(log_likelihood: Tensor, cost: Tensor) -> Tensor:
    """As `reinforce`, with every instance and problem counting alike, whatever its scale."""
    return reinforce(log_likelihood, cost / (cost.std(1, keepdim=True) + 1e-6))


def preference(log_likelihood: Tensor, cost: Tensor) -> Tensor:
    """Of every two rollouts, the cheaper should be the more likely."""
    cheaper = cost[:, :, None] < cost[:, None] - 1e-6
    margin = _PREFERENCE_SCALE * (log_likelihood[:, :, None] - log_likelihood[:, None])
    return -(logsigmoid(margin) * cheaper).mean()


LOSSES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "reinforce": reinforce,
    "standardised": standardised,
    "preference": preference,
}
