"""Losses over the rollouts of each instance. Both arguments are [batch, starts]."""

from collections.abc import Callable

from torch import Tensor
from torch.nn.functional import logsigmoid

_PREFERENCE_SCALE = 0.03
_LEADERS_FOCUS = 7  # a rollout that a tenth of the others beat counts half


def reinforce(log_likelihood: Tensor, cost: Tensor) -> Tensor:
    """REINFORCE with the mean of an instance's rollouts as their shared baseline."""
    return ((cost - cost.mean(1, keepdim=True)) * log_likelihood).mean()


def standardised(log_likelihood: Tensor, cost: Tensor) -> Tensor:
    """As `reinforce`, with every instance and problem counting alike, whatever its scale."""
    return reinforce(log_likelihood, cost / (cost.std(1, keepdim=True) + 1e-6))


def preference(log_likelihood: Tensor, cost: Tensor) -> Tensor:
    """Of every two rollouts, the cheaper should be the more likely."""
    return (_pair_losses(log_likelihood) * _cheaper(cost)).mean()


def leaders(log_likelihood: Tensor, cost: Tensor) -> Tensor:
    """As `preference`, but mostly for pairs with one of the best, since only those are kept."""
    cheaper = _cheaper(cost)
    beaten_by = cheaper.sum(1) / cost.shape[1]
    weight = (-_LEADERS_FOCUS * beaten_by).exp()
    return (_pair_losses(log_likelihood) * cheaper * weight[:, :, None]).mean()


def _cheaper(cost: Tensor) -> Tensor:
    """Whether the first of each pair is cheaper, bool [batch, starts, starts]."""
    return cost[:, :, None] < cost[:, None] - 1e-6


def _pair_losses(log_likelihood: Tensor) -> Tensor:
    return -logsigmoid(_PREFERENCE_SCALE * (log_likelihood[:, :, None] - log_likelihood[:, None]))


LOSSES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "reinforce": reinforce,
    "standardised": standardised,
    "preference": preference,
    "leaders": leaders,
}
