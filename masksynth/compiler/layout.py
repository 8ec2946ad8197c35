"""How compiled code holds Python's values: each is one 64-bit word.

An integer is itself. A float is its bits plus FLOAT_OFFSET, which moves the unused patterns of
NaN to either side of zero. Integers, objects and the named values below share that gap.
No word is NaN: a call gives up where one arises, since containers tell NaNs apart by identity.
"""

import struct

from urs_core.improve.kernel import layout as search

FLOAT_OFFSET = 1 << 50
INT_LIMIT = 1 << 49  # integers lie in [-INT_LIMIT, INT_LIMIT)
OBJECT = 1 << 49  # added to an object's address

TRUE = -INT_LIMIT - 1
FALSE = TRUE - 1
NONE = TRUE - 2
MESSAGE = TRUE - 3  # text that was never built, and is known not to be empty
UNKNOWN_TEXT = TRUE - 4  # the same, but it may be empty
ABSENT = TRUE - 5  # no value: the end of a loop, or a key that is not there
COUNTER = TRUE - 6  # as a dict's default: missing keys read as 0 and are not added
OPAQUE = TRUE - 7  # a value of the instance that has no compiled form

# An object's fields. EXTRA is a route's vehicle, -1 - a deque's `maxlen`, a dict's default, a
# record's class or a string's rank in sorted order. READERS are the iterators that any change
# spoils, and VIEWS those that a change of keys does. Only sets and dicts have the last four.
KIND, LENGTH, ITEMS, CAPACITY, EXTRA, READERS, VALUES, INDEX, INDEX_MASK, VIEWS = range(10)
IS_MEMBER = VALUES  # of a string that stands for a member of an enumeration
GRADES = VALUES  # of a list: its items' branch distances above COUNT_BITS, and how many have one
NEAREST = INDEX  # and the least of those distances
SEQUENCE_WORDS, TABLE_WORDS = 8, 10
SCALAR, LIST, TUPLE, ARRAY, SET, DICT, ITERATOR, STRING, RECORD = range(9)
INT, FLOAT, BOOL, INFINITE = range(9, 13)  # scalars, where a type is asked for

# As EXTRA.
NO_LIST = -(1 << 48)  # a range, a dict's values or a deque without `maxlen`, held as a list
IN_ORDER = TRUE  # a set whose order is Python's
SPOILT = OPAQUE  # an iterator whose items were made before something that they depend on changed

# In place of a capacity.
SHARED = 0  # a slice or an iterator relies on the items, so they are copied before a change
FROZEN = -1  # part of the instance or of a module, which all threads read

# The state of one call.
FREE, END, CHUNKS, ALLOCATED, ERROR, TURNS, WITH_NUMPY, REARRANGED, TIMES = range(9)
CONTEXT_WORDS = 9
STACK_BYTES = 1 << 15
MAX_BYTES = 1 << 28
MAX_TURNS = 10**8  # of `while` loops, which nothing could interrupt
MAX_DEPTH = 32

# A test's record, in reals: the ticks of branch distance for a gap of 1, and while that is 0, the
# gap that it last saw.
TICKS, LAST_GAP = range(SITE_WORDS := 2)
COUNT_BITS = search.COUNT_BITS
FARTHEST = 10_000 * search.TICKS_PER_STOP  # a larger distance counts as unknown
HALFWAY = 4 * search.TICKS_PER_STOP  # a listed item this far from not being so counts half
ANSWER_MASK = (1 << 60) - 1  # leaves room to add the answers of several checkers

# An error's code is its position. The first stands for all that compiled code cannot follow, and
# no `except` catches it.
ERRORS = (
    NotImplementedError,
    IndexError,
    KeyError,
    ValueError,
    ZeroDivisionError,
    StopIteration,
    AssertionError,
)

ADD, SUBTRACT, MULTIPLY, DIVIDE, FLOOR_DIVIDE, MODULO, POWER = range(7)
AND, OR, XOR, SHIFT_LEFT, SHIFT_RIGHT, LARGER, SMALLER = range(7, 14)
EQUAL, UNEQUAL, LESS, AT_MOST = range(14, 18)


def scalar_word(value: object) -> int | None:
    """The word of None, a bool or a number. Others, and too large an integer, have none."""
    if value is None or isinstance(value, bool):
        return NONE if value is None else TRUE if value else FALSE
    if isinstance(value, int):
        return int(value) if -INT_LIMIT <= value < INT_LIMIT else None
    if isinstance(value, float):
        (bits,) = struct.unpack("q", struct.pack("d", value))
        return int(bits) + FLOAT_OFFSET if value == value else OPAQUE
    return None
