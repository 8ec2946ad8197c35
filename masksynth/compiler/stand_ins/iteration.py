"""Built-ins that loop, and `itertools`."""

import functools
import itertools
import operator
from typing import Any

from masksynth.compiler import layout
from masksynth.compiler.runtime import iterators, sequences, words
from masksynth.compiler.runtime.sequences import precedes
from masksynth.compiler.stand_ins.registry import MISSING, reusable, stands_for


def any_order(items: Any) -> Any:
    """For a loop whose result does not depend on the order of a set."""
    return _members(items) if isinstance(items, set) else items


def _members(members: Any) -> Any:
    return iterators.in_any_order(members)


def is_among(items: Any, wanted: Any) -> Any:
    return any(each == wanted for each in items)


@stands_for(range)
@reusable
def range_(first: Any, second: Any = MISSING, step: Any = 1) -> Any:
    position = 0 if second is MISSING else words.whole(first)
    stop, stride = words.whole(first if second is MISSING else second), words.whole(step)
    if stride == 0:
        raise ValueError
    while position < stop if stride > 0 else position > stop:
        yield position
        position += stride


@stands_for(itertools.count)
def count(start: Any = 0, step: Any = 1) -> Any:
    while True:
        yield start
        start += step


@stands_for(itertools.repeat)
def repeat(value: Any, times: Any) -> Any:
    for _ in range(times):
        yield value


@stands_for(enumerate)
def enumerate_(iterable: Any, start: Any = 0) -> Any:
    start = words.whole(start)
    for each in iterable:
        yield start, each
        start += 1


@stands_for(zip)
def zip_(a: Any, b: Any, c: Any = MISSING, d: Any = MISSING, *, strict: Any = False) -> Any:
    if d is not MISSING:
        return ((w, x, y, z) for (w, x, y), z in _paired(zip_(a, b, c, strict=strict), d, strict))
    if c is not MISSING:
        return ((x, y, z) for (x, y), z in _paired(_paired(a, b, strict), c, strict))
    return _paired(a, b, strict)


def _paired(a: Any, b: Any, strict: Any) -> Any:
    others, position = iterators.looped(b), 0
    for x in a:
        if not words.has_item(others, position):
            if strict:
                raise ValueError
            return
        yield x, words.take_item(others, position)
        position += 1
    if strict and words.has_item(others, position):
        raise ValueError


def columns(rows: Any) -> Any:
    """`zip(*rows)`."""
    return iter(_columns(rows))


def _columns(rows: Any) -> Any:
    table = [list(row) for row in rows]
    for position in range(min((len(row) for row in table), default=0)):
        yield tuple(row[position] for row in table)


@stands_for(itertools.zip_longest)
def zip_longest(a: Any, b: Any, *, fillvalue: Any = None) -> Any:
    return iter(_longest(a, b, fillvalue))


def _longest(a: Any, b: Any, fillvalue: Any) -> Any:
    first, second = list(a), list(b)
    for i in range(max(len(first), len(second))):
        yield first[i] if i < len(first) else fillvalue, second[i] if i < len(second) else fillvalue


@stands_for(itertools.starmap)
def starmap(function: Any, pairs: Any) -> Any:
    return (function(x, y) for x, y in pairs)


@stands_for(itertools.permutations)
def permutations(iterable: Any, r: Any = None) -> Any:
    pool = list(iterable)
    if r == 2:
        return ((x, y) for i, x in enumerate(pool) for j, y in enumerate(pool) if i != j)
    return _longer_permutations(pool, len(pool) if r is None else r)


def _longer_permutations(pool: Any, r: Any) -> Any:
    if r < 0:
        raise ValueError
    chosen: Any = [[]]
    for _ in range(r):
        chosen = [
            [*some, place] for some in chosen for place in range(len(pool)) if place not in some
        ]
    for places in chosen:
        yield tuple(pool[place] for place in places)


@stands_for(itertools.pairwise)
def pairwise(iterable: Any) -> Any:
    started, previous = False, None
    for each in iterable:
        if started:
            yield previous, each
        started, previous = True, each


@stands_for(reversed)
def reversed_(sequence: Any) -> Any:
    return iterators.backwards(sequence)


@stands_for(iter)
def iter_(iterable: Any) -> Any:
    return iterators.iterator(iterable)


@stands_for(next, impure=True)
def next_(iterator: Any, default: Any = MISSING) -> Any:
    if isinstance(iterator, list | tuple | set | dict):
        raise TypeError
    for each in iterator:
        return each
    if default is MISSING:
        raise StopIteration
    return default


@stands_for(map)
def map_(function: Any, first: Any, second: Any = MISSING) -> Any:
    if second is MISSING:
        return (function(each) for each in first)
    return (function(x, y) for x, y in zip_(first, second))


@stands_for(filter)
def filter_(function: Any, iterable: Any) -> Any:
    return (each for each in iterable if (each if function is None else function(each)))


@stands_for(any)
def any_(iterable: Any) -> Any:
    for _ in filter(None, iterable):
        return True
    return False


@stands_for(all)
def all_(iterable: Any) -> Any:
    return not any(not each for each in iterable)


def any_of_members(flags: Any, shuffled: Any) -> Any:
    """`any` over what may be a set. Then all are tried, since any may come first and raise."""
    found = False
    for _ in filter(None, flags):
        if not shuffled:
            return True
        found = True
    return found


def all_of_members(flags: Any, shuffled: Any) -> Any:
    return not any_of_members((not each for each in flags), shuffled)


def _extreme(values: Any, key: Any, default: Any, largest: Any) -> Any:
    best_key: Any = None
    found, best = False, None
    for each in _for_ranking(values[0], key) if len(values) == 1 else values:
        each_key: Any = each if key is None else key(each)
        if not found or (precedes(best_key, each_key) if largest else precedes(each_key, best_key)):
            found, best, best_key = True, each, each_key
    if found:
        return best
    if default is MISSING:
        raise ValueError
    return default


def _for_ranking(items: Any, key: Any) -> Any:
    """Members of a set never tie, but their keys may."""
    return any_order(items) if key is None else items


@stands_for(max)
def max_(*values: Any, key: Any = None, default: Any = MISSING) -> Any:
    return _extreme(values, key, default, True)


@stands_for(min)
def min_(*values: Any, key: Any = None, default: Any = MISSING) -> Any:
    return _extreme(values, key, default, False)


@stands_for(sorted)
def sorted_(iterable: Any, *, key: Any = None, reverse: Any = False) -> Any:
    values: Any = list(_for_ranking(iterable, key))
    keys: Any = values if key is None else [key(each) for each in values]
    return sequences.sorted_by(values, keys, reverse)


@stands_for(itertools.chain)
def chain(*iterables: Any) -> Any:
    return flattened(iterables)


@stands_for(itertools.chain.from_iterable)
def flattened(iterables: Any) -> Any:
    for each in iterables:
        yield from each


@stands_for(itertools.accumulate)
def accumulate(iterable: Any, func: Any = operator.add, *, initial: Any = None) -> Any:
    started, total = initial is not None, initial
    if initial is not None:
        yield initial
    for each in iterable:
        started, total = True, func(total, each) if started else each
        yield total


@stands_for(functools.reduce)
def reduce(function: Any, iterable: Any, initial: Any = MISSING) -> Any:
    started, total = initial is not MISSING, None if initial is MISSING else initial
    for each in iterable:
        started, total = True, function(total, each) if started else each
    if not started:
        raise TypeError
    return total


@stands_for(itertools.groupby)
def groupby(iterable: Any, key: Any = None) -> Any:
    for name, members in iter(_groups(iterable, key)):
        yield name, members
        words.spoil(members)  # Python empties it


def _groups(iterable: Any, key: Any) -> Any:
    groups: Any = []
    for each in iterable:
        label = each if key is None else key(each)
        if not groups or groups[-1][0] != label:
            groups.append((label, []))
        groups[-1][1].append(each)
    for name, members in groups:
        yield name, sequences.converted(members, layout.ITERATOR)


@stands_for(itertools.combinations)
def combinations(iterable: Any, r: Any) -> Any:
    pool = list(iterable)
    if r == 2:
        return ((x, y) for place, x in enumerate(pool, 1) for y in pool[place:])
    return _longer_combinations(pool, r)


def _longer_combinations(pool: Any, r: Any) -> Any:
    if r < 0:
        raise ValueError
    places = list(range(r))
    while r <= len(pool):
        yield tuple(pool[place] for place in places)
        last = r - 1
        while last >= 0 and places[last] == last + len(pool) - r:
            last -= 1
        if last < 0:
            return
        start = places[last] + 1
        for position in range(last, r):
            places[position] = start + position - last


@stands_for(itertools.product)
def product(*iterables: Any, repeat: Any = 1) -> Any:
    if len(iterables) == 2 and repeat == 1:
        outer, inner = list(iterables[0]), list(iterables[1])
        return ((x, y) for x in outer for y in inner)
    if repeat < 0:
        raise ValueError
    chosen: Any = [()]
    for pool in [list(each) for each in iterables] * repeat:
        chosen = [(*some, each) for some in chosen for each in pool]
    return iter(chosen)


@stands_for(itertools.islice)
def islice(iterable: Any, first: Any, second: Any = MISSING) -> Any:
    start, stop = (0, first) if second is MISSING else (0 if first is None else first, second)
    if words.whole(start) < 0 or (stop is not None and words.whole(stop) < start):
        raise NotImplementedError
    if stop != 0:
        for position, each in enumerate(iterable):
            if position >= start:
                yield each
            if position + 1 == stop:
                return


@stands_for(itertools.takewhile)
def takewhile(predicate: Any, iterable: Any) -> Any:
    for each in iterable:
        if not predicate(each):
            return
        yield each


@stands_for(itertools.dropwhile)
def dropwhile(predicate: Any, iterable: Any) -> Any:
    dropping = True
    for each in iterable:
        dropping = dropping and predicate(each)
        if not dropping:
            yield each


@stands_for(itertools.compress)
def compress(data: Any, selectors: Any) -> Any:
    return (each for each, wanted in zip_(data, selectors) if wanted)


@stands_for(operator.itemgetter)
def itemgetter(*keys: Any) -> Any:
    if len(keys) == 1:
        return lambda container: container[keys[0]]
    return lambda container: tuple(container[key] for key in keys)


@stands_for(operator.attrgetter)
def attrgetter(name: Any) -> Any:
    return lambda owner: getattr(owner, name)


@stands_for(functools.partial)
def partial(function: Any, *first: Any) -> Any:
    return lambda *rest: function(*first, *rest)
