"""Train rl4co's POMO on a rule of one's own, for so many CPU seconds on one thread.

The checkers see every rollout. The cost is that of the best start, on a fixed set.

python benchmarks/rl4co_training.py --seconds 600
"""

import argparse
import time
from pathlib import Path
from typing import Any

import torch
from rl4co.models import POMO
from rl4co.utils import RL4COTrainer
from rl4co.utils.ops import batchify
from tensordict import TensorDict

import masksynth
from masksynth.rl4co_env import make_env, make_policy

TUTORIAL = Path(__file__).parents[1] / "docs" / "tutorials" / "variant-to-table"


class WatchedPOMO(POMO):
    """Stops at an invalid rollout, and reports whenever one of `marks` (CPU seconds) has passed."""

    def watch(self, fixed: TensorDict, marks: list[float]) -> None:
        self.fixed, self.marks, self.valid, self.began = fixed, marks, 0, time.process_time()
        print("| CPU seconds | Training rollouts, all valid | Cost on the fixed set |")
        self.report()

    def calculate_loss(self, td: TensorDict, batch: TensorDict, out: Any, *more: Any) -> Any:
        self.valid += self.checked(td, out["actions"])
        return super().calculate_loss(td, batch, out, *more)

    def on_train_batch_end(self, *_: Any) -> None:
        if time.process_time() - self.began >= self.marks[0]:
            self.marks.pop(0)
            self.report()
            self.trainer.should_stop = not self.marks

    @torch.no_grad()
    def report(self) -> None:
        td = self.env.reset(self.fixed.clone())
        out = self.policy(td, self.env, phase="test")
        self.checked(td, out["actions"])
        cost = -out["reward"].view(-1, len(td)).amax(0).mean()
        print(
            f"| {time.process_time() - self.began:.0f} | {self.valid:,} | {cost:.3f} |", flush=True
        )

    def checked(self, td: TensorDict, actions: torch.Tensor) -> int:
        self.env.check_solution_validity(batchify(td, len(actions) // len(td)), actions)
        return len(actions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spec", default=TUTORIAL / "hazmat.yaml")
    parser.add_argument("--mask", type=Path, help="by default the tutorial's, for its spec")
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--reports", type=int, default=10)
    parser.add_argument("--customers", type=int, default=20)
    parser.add_argument("--instances", type=int, default=100, help="in the fixed set")
    parser.add_argument("--batch-size", type=int, default=32)
    parser.add_argument("--width", type=int, default=64)
    options = parser.parse_args()
    torch.set_num_threads(1)
    own = TUTORIAL / "mask.py" if options.spec == parser.get_default("spec") else None
    env = make_env(options.spec, options.customers, options.mask or own, seed=0)
    sizes = {"num_heads": options.width // 8, "feedforward_hidden": 4 * options.width}
    policy = make_policy(env, options.width, normalization="instance", **sizes)
    model = WatchedPOMO(
        env,
        policy,
        batch_size=options.batch_size,
        train_data_size=50 * options.batch_size,
        val_data_size=1,
        test_data_size=1,
        optimizer_kwargs={"lr": 1e-3},
    )
    fixed = masksynth.generate(options.spec, options.instances, options.customers, seed=1)
    marks = [options.seconds * (n + 1) / options.reports for n in range(options.reports)]
    model.watch(env.from_instances(fixed), marks)
    RL4COTrainer(
        accelerator="cpu",
        precision="32-true",
        matmul_precision="highest",
        max_epochs=10**6,
        limit_val_batches=0,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    ).fit(model)


if __name__ == "__main__":
    main()
