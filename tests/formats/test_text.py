import contextlib
import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from masksynth.errors import InputError
from masksynth.formats.text import MAX_NESTING, parse_json, parse_yaml, read_text

seeded = settings(max_examples=100, derandomize=True, deadline=None, database=None)
plain_data = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner),
    max_leaves=8,
)


def test_byte_order_mark_and_line_ends_are_removed(tmp_path):
    path = tmp_path / "Zürich depot.txt"
    path.write_bytes("\ufeffé\r\nb\rc".encode())
    assert read_text(path) == "é\nb\nc"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \r\n", "empty"),
        ("é".encode("latin-1"), "UTF-8"),
        ("text".encode("utf-16"), "UTF-8"),
        ("text".encode("utf-16-le"), "UTF-8"),
        (b"x" * 101, "larger than the limit"),
    ],
)
def test_unreadable_files_name_the_cause(tmp_path, content, cause):
    path = tmp_path / "input.txt"
    path.write_bytes(content)
    with pytest.raises(InputError, match=rf"input\.txt: .*{cause}"):
        read_text(path, max_bytes=100)


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_text(tmp_path / "absent")
    with pytest.raises(InputError, match="cannot be read"):
        read_text(tmp_path)


@pytest.mark.parametrize("parse", [parse_json, parse_yaml])
def test_nesting_limit_is_inclusive(parse):
    assert parse("[" * MAX_NESTING + "]" * MAX_NESTING, "f")
    with pytest.raises(InputError, match="nested deeper"):
        parse("[" * (MAX_NESTING + 1) + "]" * (MAX_NESTING + 1), "f")
    with pytest.raises(InputError, match=r"nest"):
        parse("[" * 200_000, "f")


@pytest.mark.parametrize("parse", [parse_json, parse_yaml])
def test_repeated_keys_are_refused(parse):
    with pytest.raises(InputError, match="'capacity' is given twice"):
        parse('{"a": {"capacity": 1, "capacity": 2}}', "f")


@pytest.mark.parametrize("parse", [parse_json, parse_yaml])
def test_brackets_in_strings_are_not_nesting(parse):
    text = '\\"' + "[" * 100
    assert parse(json.dumps([text]), "f") == [text]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a":\n [1, 2', "line 2.*cut off"),
        ('{"capa', "cut off"),
        ('{"a": [1, 2],\n}', "comma"),
        ('// mine\n{"a": 1}', "no comments"),
        ("{'a': 1}", "double quotes"),
    ],
)
def test_json_faults_name_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_json(text, "f")


def test_json_with_too_many_lists_is_refused_unparsed():
    with pytest.raises(InputError, match="limit of 200,000 lists"):
        parse_json("[" + "[]," * 200_001 + "never read", "f")


def test_aliases_work_until_they_multiply():
    assert parse_yaml("a: &x {b: 1}\nc: {<<: *x, b: 2}", "f") == {"a": {"b": 1}, "c": {"b": 2}}
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    with pytest.raises(InputError, match="aliases expand"):
        parse_yaml("\n".join(["a0: &a0 [x]", *levels]), "f")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: &x [*x]", "contains itself"),
        ("a:\n\tb: 1", "line 2.*spaces, not tabs"),
        ("a:\xa0x\nb: 1", "no-break space"),
        ("```yaml\na: 1\n```", "remove the ``` lines"),
        ("My spec\na: 1", "put # before a title"),
        ("a: 2024-13-45", "quoting"),
        ("a: !!python/name:len", "not valid YAML"),
        ("a: 1\n---\nb: 2", "another document"),
    ],
)
def test_yaml_faults_name_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_yaml(text, "f")


@pytest.mark.parametrize("above", ["a: 1\t# note", "a: 10\xa0km", "a: see ```this```"])
def test_a_harmless_line_above_a_yaml_fault_is_not_blamed(above):
    with pytest.raises(InputError, match=r"line 2: not valid YAML: [^;]*$"):
        parse_yaml(f"{above}\nb: c: d", "f")


@seeded
@given(plain_data)
def test_plain_data_survives_both_formats(data):
    assert parse_json(json.dumps(data), "f") == data
    assert parse_yaml(yaml.safe_dump(data), "f") == data


@seeded
@given(st.text(alphabet='[]{}",:\\ \n1a.-', max_size=20))
def test_json_is_accepted_only_where_the_standard_parser_agrees(text):
    with contextlib.suppress(InputError):
        assert parse_json(text, "f") == json.loads(text)


@seeded
@given(st.text(alphabet='[]{}",:&*!?|<\t \n1a.-', max_size=20))
def test_any_yaml_gives_data_or_a_message_with_the_file(text):
    try:
        parse_yaml(text, "spec.yaml")
    except InputError as error:
        assert str(error).startswith("spec.yaml: ")
