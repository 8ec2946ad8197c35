"""Branch distances, as whole numbers: see `translation/distances.py`. 0 stands for unknown."""

from masksynth.compiler import layout as L
from masksynth.compiler.runtime import machine as m
from masksynth.compiler.runtime import words as w
from masksynth.compiler.runtime.machine import inline, load, store


def comparison_distance(site: int, operator: int, left: int, right: int) -> int:
    """How far a comparison was from its other outcome. `site` is the address of its record."""
    if not (w.is_number(left) and w.is_number(right)):
        return 0
    x, y = w.real(left), w.real(right)
    gap = m.fabs(m.fsub(x, y))
    if operator <= L.UNEQUAL and m.feq(x, y):
        return 0
    # Whole numbers must not only meet, but pass each other.
    must_pass = m.fle(y, x) if operator == L.LESS else operator == L.AT_MOST and m.fle(x, y)
    if must_pass and w.is_int(left) & w.is_int(right):
        gap = m.fadd(gap, m.int_to_real(1))
    if not load(site, L.TICKS):
        store(site, L.LAST_GAP, gap)
    ticks = m.fmul(gap, load(site, L.TICKS))
    return m.real_to_int(ticks) + 1 if m.flt(ticks, m.int_to_real(L.FARTHEST)) else 0


@inline
def truth_distance(site: int, value: int) -> int:
    """How far a list is from being empty, or a number from 0."""
    if w.is_number(value):
        return comparison_distance(site, L.UNEQUAL, value, 0)
    return list_distance(value)


@inline
def list_distance(value: int) -> int:
    return w.grades_of(value) >> L.COUNT_BITS


@inline
def item_distance(value: int) -> int:
    """The mean over a list's items."""
    total = list_distance(value)
    return total // w.size(value) + 1 if total and w.size(value) else 0


@inline
def grade_item(target: int, distance: int) -> None:
    """Note how far a list's new item was from not being added."""
    if distance and w.kind_of(target) == L.LIST and w.field(target, L.CAPACITY) != L.FROZEN:
        w.add_grades(target, (distance << L.COUNT_BITS) + 1)
        w.set_field(target, L.NEAREST, least_known(distance, w.field(target, L.NEAREST)))


def surplus_distance(distance: int, items: int, most: int) -> int:
    """Of a list that is too long. Its item that is nearest to going counts for less than one."""
    if not (distance and w.grades_of(items) and w.is_int(most) and w.size(items) > most):
        return distance
    nearest, each = w.field(items, L.NEAREST), distance // (w.size(items) - most)
    return distance - each * L.HALFWAY // (nearest + L.HALFWAY) + 1 if nearest else distance


@inline
def least_known(first: int, second: int) -> int:
    return first if second == 0 or 0 < first < second else second


@inline
def graded_answer(result: int, count: int) -> int:
    """What `rules.RouteFunction` returns for `count` violations. It is 0 only if they are."""
    grades = w.grades_of(result) & L.ANSWER_MASK
    graded = grades & ((1 << L.COUNT_BITS) - 1)
    if count == 0 or grades == graded:
        return count
    return grades - graded + (count - graded if count > graded else 0)
