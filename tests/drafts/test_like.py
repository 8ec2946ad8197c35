import json
import random
import re

import pytest

import masksynth
from masksynth.specs import load_spec
from tests.drafts.scripts import Model, checker, draft, reply

GOODS = "\nattributes:\n  goods: {per: customer, values: [Food, Chemicals]}\n"
MIXED = checker('len({instance["goods"][stop] for stop in route[1:]}) > 1')
HEAVY = 'sum(instance["weight"][stop] for stop in route[1:]) > 9000'


@pytest.fixture
def sheets(tmp_path):
    """With the cells that must stay private."""
    rng = random.Random(0)
    rows = [["HQ-771", "51.5074", "-0.1278", "", "", "", "", "", ""]]
    for n in range(12):
        place = [f"51.{rng.randrange(4000, 6000)}", f"-0.{rng.randrange(1000, 2000)}"]
        amounts = [str(10 * rng.randrange(100, 400) + 7) for _ in range(2)]
        names = [f"Zorblat{n % 3}", f"{n + 11} Quince Lane"]
        rows.append(
            [
                f"ORD-{n}x",
                *place,
                *amounts,
                *names,
                ["food", "chemicals"][n % 2],
                "y" * (n % 4 == 0),
            ]
        )
    header = "id;lat;lon;demand;Weight (kg);Customer;Address;Goods;Fragile?"
    orders, fleet = tmp_path / "orders.csv", tmp_path / "fleet.csv"
    orders.write_text("\r\n".join([header, *map(";".join, rows)]), encoding="utf-8-sig")
    fleet.write_text(
        "name,count,capacity,driver\nKX61 ABC,9,19873,Wilhelmina\nLM12 XYZ,9,28761,Ignatius\n"
    )
    secrets = {cell for row in rows for cell in row[:7] if cell}
    secrets |= {"KX61", "LM12", "19873", "28761", "Wilhelmina", "Ignatius", "Zorblat", "ORD-"}
    return {"like": orders, "vehicles": fleet}, secrets


def test_no_row_goes_to_the_model_in_a_prompt_an_error_or_a_counterexample(tmp_path, sheets):
    files, secrets = sheets
    leaky = (
        "def check(instance, routes):\n"
        '    raise KeyError(instance["ids"][1][::-1] + instance["address"][1])\n'
    )
    nosy = MIXED.replace(
        "> 1",
        '> 1 and instance["customer"] and instance["ids"] and instance["weight"]'
        ' and instance["vehicles"][0]["driver"]',
    )
    means = checker('len(route) > 1 and instance["goods"][route[1]] == "Chemicals"')
    model = Model(*(reply(code, GOODS) for code in (leaky, nosy, nosy, nosy, means)))
    result = draft(tmp_path, model, means, says="Mind the chemicals.", **files)
    told = "\n".join(model.prompts)
    assert result.code == means and "KeyError" in told and "<customer" in told
    assert not [secret for secret in secrets if secret in told] and "-DRO" not in told
    assert "`weight`, per customer" in told and "one of ['chemicals', 'food']" in told
    assert all(re.search(r"ORD-\d+x", question.text) for question in result.questions)
    assert "Goods" in result.questions[0].text


def test_the_spec_reads_the_users_sheet_and_gains_the_columns_of_the_winner(tmp_path, sheets):
    files, _ = sheets
    right = MIXED.replace(
        "> 1", '> 1 or (len(route) > 3 and any(instance["fragile"][s] for s in route))'
    )
    result = draft(tmp_path, Model(reply(MIXED, GOODS), reply(right, GOODS)), right, **files)
    assert result.code == right and not result.notes
    assert list(result.options[:2]) == ["--column", "fragile=Fragile?"]
    plan = tmp_path / "plan.json"
    plan.write_text(json.dumps({"routes": [[0, 1, 3, 5]]}))
    checked = masksynth.check(
        files["like"],
        plan,
        result.spec,
        vehicles=files["vehicles"],
        columns={"fragile": "Fragile?"},
        drop=True,
    )
    assert checked.violations == ("no",)


def test_a_column_that_the_sheet_lacks_is_named(tmp_path, sheets):
    hazard = "\nattributes:\n  hazard: {per: customer, values: [true, false], default: false}\n"
    model = Model(reply(checker('instance["hazard"][route[-1]]'), hazard))
    with pytest.raises(masksynth.InputError, match="a column 'hazard', which the file lacks"):
        draft(tmp_path, model, **sheets[0])
    assert not (tmp_path / "out" / "spec.yaml").exists()


def test_a_named_customer_is_in_the_questions_and_a_fleet_is_not_needed(tmp_path, sheets):
    named = '\nattributes:\n  first: {per: instance, values: [ORD-7x, "1"], default: ORD-7x}\n'
    right = checker('instance["first"] in [instance["ids"][stop] for stop in route[2:]]')
    model = Model(*(reply(code, named) for code in (right.replace("2:", "3:"), right)))
    result = draft(tmp_path, model, right, says="ord-7x comes first.", like=sheets[0]["like"])
    assert result.code == right and "ORD-7x" in result.questions[0].text
    assert "['ORD-7x']" in model.prompts[0] and load_spec(result.spec)


def test_a_json_instance_gives_the_base_and_the_columns(tmp_path):
    instance = {"variant": "ocvrp", "coordinates": [[0, 0], [3, 4], [6, 1], [2, 9]], "capacity": 9}
    instance |= {"demand": [0, 1, 2, 3], "weight": [0, 2111, 3222, 5333]}
    (file := tmp_path / "monday.json").write_text(json.dumps(instance))
    model = Model(reply(checker(HEAVY), "\nattributes: {}\n"))
    result = draft(tmp_path, model, checker(HEAVY), like=file)
    assert "from 2100 to 5400" in model.prompts[0] and "3222" not in model.prompts[0]
    (plan := tmp_path / "plan.json").write_text('{"routes": [[0, 1, 2, 3]]}')
    assert masksynth.check(file, plan, result.spec).violations == ("no",)
