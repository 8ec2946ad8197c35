"""Any spec as an rl4co environment, and the judge for rl4co's own. Needs the extra `rl4co`."""

from masksynth.errors import MissingExtraError

try:
    import rl4co.envs  # noqa: F401
except ModuleNotFoundError:
    raise MissingExtraError(
        "masksynth.rl4co_env needs the extra masksynth[rl4co]: pip install 'rl4co==0.7.*'"
    ) from None

from masksynth.rl4co_env.checking import EnvMismatch, Finding, check_env
from masksynth.rl4co_env.env import SpecEnv, make_env
from masksynth.rl4co_env.policy import make_policy

__all__ = ["EnvMismatch", "Finding", "SpecEnv", "check_env", "make_env", "make_policy"]
