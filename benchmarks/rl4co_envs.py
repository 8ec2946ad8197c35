"""`check_env` on each of rl4co's routing environments that matches one of our variants.

python benchmarks/rl4co_envs.py --scripts counterexamples
"""

import argparse
from functools import partial
from itertools import product
from pathlib import Path

import rl4co
from rl4co import envs

from masksynth.rl4co_env import EnvMismatch, check_env

MULTI_TASK = partial(envs.MTVRPEnv, generator_params={"variant_preset": "all"})
LETTERS = ("", "o"), ("cvrp",), ("", "bp"), ("", "l"), ("", "tw")
PAIRS = [
    (envs.TSPEnv, "tsp"),
    (envs.DenseRewardTSPEnv, "tsp"),
    (envs.ATSPEnv, "atsp"),
    (envs.PDPEnv, "pdtsp"),
    (envs.OPEnv, "op"),
    (envs.PCTSPEnv, "pctsp"),
    (envs.SPCTSPEnv, "spctsp"),
    (envs.CVRPEnv, "cvrp"),
    (envs.CVRPMVCEnv, "cvrp"),
    (envs.CVRPTWEnv, "cvrptw"),
    *((MULTI_TASK, "".join(letters)) for letters in product(*LETTERS)),
    (MULTI_TASK, "cvrpb"),
]
READINGS = {True: "fault", False: "different rule", None: "difference"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variants", nargs="*", help="only these")
    parser.add_argument("--scripts", type=Path, help="a folder for the counterexamples")
    options = parser.parse_args()
    print(f"rl4co {rl4co.__version__}")
    for make, variant in PAIRS:
        if options.variants and variant not in options.variants:
            continue
        env, findings = make(), []
        try:
            check_env(env, variant)
        except EnvMismatch as mismatch:
            findings = mismatch.findings
        found = "; ".join(f"{READINGS[f.fault]}: {f.verdict} {f.where}" for f in findings)
        print(f"| {type(env).__name__} | {variant} | {found or 'agrees'} |", flush=True)
        for number, finding in enumerate(findings if options.scripts else [], 1):
            options.scripts.mkdir(parents=True, exist_ok=True)
            path = options.scripts / f"{type(env).__name__}-{variant}-{number}.py"
            path.write_text(finding.script, encoding="utf-8")


if __name__ == "__main__":
    main()
