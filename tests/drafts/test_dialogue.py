import json

import pytest
import yaml

import masksynth
from masksynth.specs import load_spec
from tests.drafts.scripts import (
    NO_LAST,
    NO_TIE,
    RIGHT,
    TOTAL,
    WEIGHT,
    Model,
    checker,
    draft,
    reply,
    user,
)

SHORT = "len(route) > 4"


def test_questions_find_the_one_right_draft_and_stay_as_examples(tmp_path):
    model = Model(NO_TIE, NO_LAST, RIGHT)
    result = draft(tmp_path, model, RIGHT)
    assert result.settled and (result.folder / "checker.py").read_text() == RIGHT
    assert len(model.prompts) == 3 and not any("for route in routes" in p for p in model.prompts)
    assert len(set(model.prompts)) == 3
    assert len(result.questions) <= 3
    assert all(sum(map(len, each.routes)) <= 4 for each in result.questions)
    examples = yaml.safe_load(result.spec.read_text())["examples"]
    assert [e["allowed"] for e in examples] == [q.allowed for q in result.questions]
    load_spec(result.spec)
    (result.folder / "checker.py").write_text(NO_TIE)
    with pytest.raises(masksynth.InputError, match=r"examples\.\d: the routes"):
        load_spec(result.spec)
    with pytest.raises(masksynth.InputError, match="has been edited"):
        draft(tmp_path, model, RIGHT, resume=True)


def test_a_mistake_that_all_share_shows_at_the_edge_and_goes_back(tmp_path):
    model = Model(NO_TIE, NO_TIE, NO_TIE, RIGHT)
    result = draft(tmp_path, model, RIGHT)
    assert result.code == RIGHT and len(model.prompts) == 5
    assert "This plan is allowed" in model.prompts[3]


def test_a_reading_that_fell_to_another_answer_is_still_asked_about(tmp_path):
    both = NO_TIE.replace("]\n", f" or {SHORT}]\n")
    first = reply(RIGHT, others=[NO_TIE, RIGHT.replace("]\n", f" or {SHORT}]\n")])
    assert draft(tmp_path, Model(first, RIGHT, RIGHT, both), both).code == both


def test_with_nobody_to_ask_the_questions_are_saved_and_read_back(tmp_path):
    model = Model(NO_TIE, NO_LAST, RIGHT)
    result = draft(tmp_path, model)
    assert not result.settled and result.spec is None
    assert not list(result.folder.glob("*.py"))
    file = result.folder / "questions.yaml"
    text = file.read_text()
    file.write_text(text.replace("allowed: null", "allowed: perhaps", 1))
    with pytest.raises(masksynth.InputError, match="question 1: write yes or no"):
        draft(tmp_path, model, answers=file)
    for question in result.questions:
        word = "Yes" if user(RIGHT)(question) else "n"
        text = text.replace("allowed: null", f"allowed: {word}", 1)
    file.write_text(text)
    assert draft(tmp_path, model, answers=file).code == RIGHT
    assert len(model.prompts) == 3


def test_ctrl_c_keeps_replies_and_answers_and_a_replay_needs_neither_model_nor_user(tmp_path):
    model, asked = Model(NO_TIE, NO_LAST, RIGHT), []

    def answer(question):
        asked.append(question.text)
        if len(asked) == 2:
            raise KeyboardInterrupt
        return user(RIGHT)(question)

    with pytest.raises(KeyboardInterrupt):
        draft(tmp_path, model, answer=answer)
    result = draft(tmp_path, model, answer=answer, resume=True)
    assert result.code == RIGHT and len(model.prompts) == 3 and asked.count(asked[0]) == 1
    again = draft(tmp_path / "again", f"replay:{result.folder}")
    assert again.spec.read_text() == result.spec.read_text() and again.summary.replayed


def test_not_knowing_never_settles_drafts_that_differ(tmp_path):
    result = draft(tmp_path, Model(NO_TIE, RIGHT), answer=lambda question: None)
    assert not result.settled and "differ" in result.reason
    assert len({question.text for question in result.questions}) == len(result.questions) <= 3


def test_an_added_sentence_starts_new_drafts(tmp_path):
    both = RIGHT.replace("]\n", f" or {SHORT}]\n")
    model, said = Model(RIGHT, RIGHT, RIGHT, both), ["At most three stops."]
    result = draft(tmp_path, model, answer=lambda q: said.pop() if said else user(both)(q))
    assert result.code == both and "three stops" in model.prompts[3]
    assert load_spec(result.spec).own_words == "A route's weight is limited. At most three stops."


def test_a_price_becomes_a_cost_and_is_asked_for_where_drafts_differ(tmp_path):
    right = f"def cost(instance, route):\n    return 2 * max(0, {TOTAL} - 10)\n"
    wrong = right.replace("[1:]", "[2:]")
    assert not draft(
        tmp_path / "unasked", Model(wrong, wrong, right), answer=lambda q: True
    ).settled
    exec(right, names := {})
    result = draft(
        tmp_path,
        Model(wrong, wrong, right),
        charge=lambda q: sum(names["cost"](q.instance, route) for route in q.routes),
    )
    spec = load_spec(result.spec)
    assert spec.cost.source == right and spec.checker is None


def test_the_budget_ends_it_unsettled(tmp_path):
    result = draft(tmp_path, Model(RIGHT), RIGHT, max_queries=2)
    assert not result.settled and result.summary.stop == "max_queries"
    assert json.loads((result.folder / "summary.json").read_text())["queries"] == 2


def test_a_rule_that_no_checker_expresses_ends_with_the_reason(tmp_path):
    with pytest.raises(masksynth.InputError, match="A delivery cannot be split"):
        draft(tmp_path / "a", Model("```yaml\nimpossible: A delivery cannot be split.\n```"))
    assert (
        "Splitting needs two visits"
        in draft(tmp_path / "b", Model("Splitting needs two visits")).reason
    )
    assert "forbid nothing" in draft(tmp_path / "c", Model(checker("False"))).reason


def test_ranges_that_do_not_bind_are_fitted_so_that_run_takes_the_spec(tmp_path):
    loose = WEIGHT.replace("[30, 60], small: [9, 16]", "[300, 600]")
    result = draft(tmp_path, Model(reply(RIGHT, "\nbase: cvrp" + loose)), base=None)
    assert load_spec(result.spec).problem.attributes[1].small == (9, 18) and not result.notes


def test_the_first_usable_attributes_hold_and_a_failure_goes_back(tmp_path):
    other = WEIGHT.replace("[1, 9]", "[2, 8]")
    model = Model(reply(RIGHT, "\nattributes: [weight]\n"), RIGHT, reply(RIGHT, other))
    result = draft(tmp_path, model)
    assert load_spec(result.spec).problem.attributes[0].bounds == (1, 9)
    assert "It could not be used" in model.prompts[1] and len(model.prompts) == 4


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"says": " "}, "give the rule in words"),
        ({"base": "cvrpx"}, "unknown variant"),
        ({"vehicles": "fleet.csv"}, "go with --like"),
        ({"like": "orders.csv", "base": "cvrp"}, "not both"),
        ({"like": "absent.csv"}, "absent.csv"),
        ({"answers": "absent.yaml"}, "absent.yaml"),
        ({"answer": True}, "give a function"),
    ],
)
def test_bad_input_costs_no_query(tmp_path, keywords, message):
    model = Model(RIGHT)
    with pytest.raises(masksynth.InputError, match=message):
        draft(tmp_path, model, **keywords)
    assert not model.prompts and not (tmp_path / "out").exists()
