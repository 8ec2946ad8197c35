import pytest

from masksynth.guides.parameters import parameters_of, with_parameters
from masksynth.guides.tuning import tuned
from masksynth.sandbox import CandidateError


@pytest.mark.parametrize(
    "line",
    [
        'PARAMETERS = {"é": "ü", "a": -1.5, "b": 2}  # why',
        'PARAMETERS: dict = {\n    "a": -1.5,  # why\n    "b": 2,\n    "on": True,\n}',
        "PARAMETERS = dict(a=-1.5, b=2, c=1 / 3)  # why",
    ],
)
def test_values_are_read_and_written_in_place(line):
    code = f"{line}\nx = -1.5\n"
    assert parameters_of(code) == {"a": -1.5, "b": 2}
    changed = with_parameters(code, {"a": 0.123456, "b": 7})
    assert changed == code.replace("-1.5", "0.1235", 1).replace("2,", "7.0,").replace("2}", "7.0}")


def test_more_than_sixteen_are_an_error():
    with pytest.raises(CandidateError, match="17 numbers, but may have 16"):
        parameters_of(f"PARAMETERS = { {f'p{i}': 0.5 for i in range(17)} }")


def distance_from(**best):
    return lambda code: sum((parameters_of(code)[name] - best[name]) ** 2 for name in best)


@pytest.mark.parametrize("best", [{"a": 3.0}, {"a": 1.0, "b": -1.0}])
def test_tuning_nears_the_best_values_and_repeats(best):
    code = f"PARAMETERS = {dict(zip(best, [2.0, 0], strict=False))}\n"
    first, again = (tuned(code, distance_from(**best), 80, seed=1) for _ in range(2))
    assert first == again
    assert parameters_of(first) == pytest.approx(best, abs=0.2)


def test_a_count_stays_whole():
    def gap_of(code):
        if not isinstance(parameters_of(code)["width"], int):
            raise CandidateError("error", "topk needs an int")
        return distance_from(a=3.0)(code)

    values = parameters_of(tuned('PARAMETERS = {"width": 8, "a": 2.0}', gap_of, 40, seed=0))
    assert values == {"width": 8, "a": pytest.approx(3, abs=0.4)}


def test_nothing_comes_of_values_that_are_best_already_or_of_none():
    assert tuned('PARAMETERS = {"a": 3.0}', distance_from(a=3.0), 16, seed=0) is None
    assert tuned("x = 1", pytest.fail, 16, seed=0) is None
