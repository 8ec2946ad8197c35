"""Evolves the guides that the package ships, and writes each with its provenance.

OMP_NUM_THREADS=1 python -m benchmarks.evolve_shipped_guides OUT --llm MODEL

The files go to OUT. Measure them with guided_variants.py before they replace those in
masksynth/solving/shipped_guides.
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml

import masksynth
from benchmarks.answers_by_file import AnswersByFile
from masksynth.evolution.log import EVENTS_FILE
from masksynth.guides.prompts import TEMPLATES
from masksynth.solving.guide_store import scales_for
from urs_core.problem import variants

WORK = 100
# By name: the variant that it is evolved on, and the constraints that it needs and excludes.
GUIDES = {
    "paired_loads": ("pdcvrp", ["paired_load"], ["time_windows"]),
    "backhauls_last": ("cvrpbp", ["backhaul_priority"], ["time_windows"]),
    "backhauls_last_with_windows": ("cvrpbptw", ["backhaul_priority", "time_windows"], []),
    "depots": ("mdcvrp", ["multi_depot"], ["time_windows", "backhaul_priority", "open_routes"]),
}
# Mirror images, so that construction takes about twice as long as it does with 8 and no guide.
VIEWS = {"paired_loads": 2, "backhauls_last": 2, "depots": 4}
WIDER_USE = (
    "\nThis guide will also serve 100 customers and related variants, unchanged, and must do well "
    "there: with asymmetric distances and no coordinates, so do not take `coordinates`; with open "
    "routes, where `distance_home` and the matrix's columns of depots are 0; with one depot or "
    "three, which are the first nodes; and with a limit on a route's length or with pickups, which "
    "only the mask shows. It should also be quick, so keep to about 200 operations.\n"
)
# A guide for depots that plans whole routes gains at 50 customers, and loses at 100.
LIGHT_TOUCH = (
    "On those variants the network routes far better than a plan of your own would. So this time "
    "do not plan routes: leave the network in charge, and correct only what it does not know, "
    "which is the depots. A route leaves the depot nearest to its first customer.\n"
)


def evolve(name: str, options: argparse.Namespace) -> None:
    variant, needs, excludes = GUIDES[name]
    folder = options.out / name
    llm = AnswersByFile(options.answers_in) if options.answers_in else options.llm
    result = masksynth.guide(
        variant,
        llm=llm,
        work=WORK,
        max_queries=options.queries,
        templates={"task.j2": TEMPLATES["task.j2"] + WIDER_USE + LIGHT_TOUCH * (name == "depots")},
        out=folder,
        resume=(folder / EVENTS_FILE).exists(),
    )
    run = result.summary
    if not run.accepted:
        print(f"{name}: no guide beat none")
        return
    author = "Model-answered" if options.answers_in else run.llm
    provenance = (
        f"{author}, by benchmarks/evolve_shipped_guides.py: {run.strategy}, {run.queries} queries, "
        f"seed {run.seed}, {'' if run.found_by == 'tuning' else 'not '}tuned afterwards. "
        f"On test instances of 50 customers the gap is {run.gap:.1f}% with it, "
        f"{run.unguided_gap:.1f}% without, and {run.gap_without_network:.1f}% with no network, "
        f"at {run.work} units of work."
    )
    held = {each: set(variants.variant(each).names) for each in variants.VARIANT_NAMES}
    served = [each for each, own in held.items() if own >= {*needs} and own.isdisjoint(excludes)]
    about: dict[str, object] = {"version": 1, "spec": variant, "variants": served}
    about["views"] = VIEWS.get(name, 5)
    about |= {"allowance": WORK, "scales": scales_for(result.spec), "provenance": provenance}
    text = yaml.safe_dump(about, sort_keys=False, default_flow_style=None, width=98)
    code = "".join(f"  {line}".rstrip() + "\n" for line in (result.code or "").splitlines())
    (options.out / f"{name}.yaml").write_text(f"{text}code: |\n{code}", encoding="utf-8")
    print(f"{name}: {provenance}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("out", type=Path)
    add("--llm", default="search")
    add("--answers-in", type=Path, metavar="FOLDER")
    add("--guides", nargs="+", default=list(GUIDES), choices=GUIDES)
    add("--queries", type=int, default=3)
    options = parser.parse_args()
    with ThreadPoolExecutor(len(options.guides)) as pool:  # they mostly wait for the model
        list(pool.map(lambda name: evolve(name, options), options.guides))


if __name__ == "__main__":
    main()
