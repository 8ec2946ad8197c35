"""Spec files written for one test."""

import textwrap

import pytest

VOLUME = """
base: cvrp
description: The volumes on one route must not add up to more than max_volume.
attributes:
  volume: {per: customer, integers: [1, 9], unit: volume}
  max_volume: {per: instance, integers: [30, 60], small: [9, 16], unit: volume}
"""
VOLUME_CHECK = """
totals = [sum(instance["volume"][node] for node in route) for route in routes]
return [f"a route carries volume {t}" for t in totals if t > instance["max_volume"]]
"""
VOLUME_MASK = """
def mask_illegal_nodes(visited, is_depot, at_depot, demands, current_capacity, on_route, volume,
                       max_volume):
    too_bulky = (volume * on_route).sum(1, keepdim=True) + volume > max_volume
    return ~(visited | (is_depot & at_depot) | (demands > current_capacity) | too_bulky)
"""


@pytest.fixture
def write_spec(tmp_path):
    """Write a spec, and files with the given bodies for its `check` and `generate`."""

    def write(yaml, checker=None, generator=None):
        yaml = textwrap.dedent(yaml)
        for key, signature, body in [
            ("checker", "check(instance, routes)", checker),
            ("generator", "generate(n, rng)", generator),
        ]:
            if body is not None:
                source = f"def {signature}:\n{textwrap.indent(textwrap.dedent(body), '    ')}\n"
                (tmp_path / f"my_{key}.py").write_text(source, encoding="utf-8")
                yaml += f"\n{key}: my_{key}.py\n"
        (tmp_path / "my spec.yaml").write_text(yaml, encoding="utf-8")
        return tmp_path / "my spec.yaml"

    return write
