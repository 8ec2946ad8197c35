import json

import pytest

from masksynth.errors import InputError
from masksynth.specs import load_spec
from tests.support.cli import masksynth
from tests.support.spec_files import VOLUME, VOLUME_CHECK

INSTANCE = {"coordinates": [[0, 0], [1, 0], [0, 1], [1, 1]], "demand": [0, 1, 1, 1], "capacity": 9}
INSTANCE |= {"volume": [0, 5, 5, 6], "max_volume": 10}
SLIP = VOLUME_CHECK.replace("route[1:]", "route[1:-1]").replace("in route)", "in route[1:-1])")


def with_examples(*examples):
    return f"{VOLUME}\nexamples: {json.dumps([{'instance': INSTANCE} | e for e in examples])}\n"


GOOD = with_examples(
    {"routes": [[0, 1, 2], [0, 3]], "allowed": True}, {"routes": [[0, 1, 3]], "allowed": False}
)


def test_examples_change_no_fingerprint(write_spec):
    plain = load_spec(write_spec(VOLUME, VOLUME_CHECK)).fingerprint
    assert load_spec(write_spec(GOOD, VOLUME_CHECK)).fingerprint == plain
    assert (
        load_spec("cvrp_pallets").fingerprint
        == "61c8f9195cda8d317905c35d7574c9344e51646a477600db5c26184117b49e59"
    )


@pytest.mark.parametrize("command", ["specs", "run", "solve", "check"])
def test_a_checker_that_contradicts_one_is_bad_input(write_spec, tmp_path, command):
    spec = write_spec(GOOD, SLIP)
    (day := tmp_path / "day.json").write_text(json.dumps(INSTANCE))
    words = {"solve": [day, "--spec"], "check": [day, day, "--spec"]}.get(command, [])
    result = masksynth(command, *words, spec)
    assert result.status == 2
    assert "examples.1: the routes [[0, 1, 3]] are not allowed" in result.stderr


@pytest.mark.parametrize(
    ("example", "message"),
    [
        ({"routes": [[0, 1, 3]], "allowed": True}, "but the checker rejects them"),
        ({"routes": [[0, 9]], "allowed": False}, "node 9 does not exist"),
        ({"routes": [[0, 1]]}, "allowed: missing"),
        ({"routes": [[0, 1]], "alowed": True}, "did you mean 'allowed'"),
        ({"routes": [[0, 1]], "allowed": True, "vehicles": [0]}, "its instance lists none"),
        ({"routes": [[0, 1]], "allowed": True, "instance": "absent.json"}, "absent.json"),
    ],
)
def test_a_bad_example_is_named(write_spec, example, message):
    with pytest.raises(InputError, match=rf"examples\.0.*{message}"):
        load_spec(write_spec(with_examples(example), VOLUME_CHECK))


@pytest.mark.parametrize(("code", "is_right"), [(VOLUME_CHECK, True), (SLIP, False)])
def test_the_edge_of_a_rule_shows_a_slip(write_spec, code, is_right):
    result = masksynth("specs", write_spec(VOLUME, code), "--examples", "--json")
    inside, outside = result.lines[:2]
    assert inside["allowed"] and not outside["allowed"]
    total = sum(inside["instance"]["volume"])
    assert (total == inside["instance"]["max_volume"]) == is_right
    assert f" {total}" in inside["text"].splitlines()[-1]
