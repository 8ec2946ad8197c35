"""Where Python is easily imitated wrongly, compiled code gives its answer or none."""

import math
import random
import textwrap
import warnings

import pytest

from masksynth.compiler import NativeCost, NotCompilable
from masksynth.compiler.translation.program import translate
from masksynth.specs.isolation import IsolatedCost
from masksynth.specs.user_code import UserCode

CHANCE = random.Random(0)
INSTANCE = {"matrix": [[CHANCE.uniform(0, 99) for _ in range(40)] for _ in range(40)]}
ROUTES = [[0, *CHANCE.sample(range(1, 40), CHANCE.randint(3, 20))] for _ in range(200)]
TOP = "import collections, datetime, functools, itertools, math, statistics\n"
TOP += """import dataclasses, enum
class Size(enum.Enum): SMALL, LARGE = 0, 1
@dataclasses.dataclass
class Leg:
    start: int
    end: int = dataclasses.field(default=5, init=False)
    load: int = 7
"""


def compiled(body):
    """`r` is the route, and `xs` has a float for each of its nodes."""
    lines = "xs = [instance['matrix'][1][n] for n in r]\n" + textwrap.dedent(body).strip()
    top = TOP + "import numpy as np\n" * ("np." in body)
    source = f"{top}def cost(instance, r):\n{textwrap.indent(lines, '    ')}\n"
    code = UserCode("cost.py", source, "cost")
    return NativeCost(translate(code, INSTANCE, True, cost=True)), IsolatedCost(code, INSTANCE)


def answers(body):
    """On how many routes compiled code answers. Each answer must be Python's."""
    (native, python), count = compiled(body), 0
    for route in ROUTES:
        if not math.isnan(found := native.total([route])):
            with warnings.catch_warnings(action="ignore"):
                assert found == python(route)
            count += 1
    return count


@pytest.mark.parametrize(
    "body",
    [
        "return np.where(np.array(xs) > 5, xs, np.inf).min()",
        "return math.fsum(x**9 * (-1) ** n for n, x in enumerate(xs))",
        "return math.fsum([2.0**53, 1.0, 2.0**-60 * (r[1] % 3 - 1)])",
        "return statistics.mean(xs) + statistics.variance(r)",
        "return math.hypot(xs[1], xs[2]) - math.dist(xs[:2], xs[2:4])",
        "return np.array(instance['matrix'])[r].sum(axis=0)[3] + np.hypot(xs[1], xs[2])",
        "return np.quantile(xs, 0.37) + (np.array(xs) ** 2).mean()",
        "return Leg(1, r[1]).load + int(isinstance(Size(r[0]), str))",
        "d = collections.defaultdict(lambda: instance['matrix'][0])\nreturn int(d[1] is d[2])",
        "return float(np.isclose(xs[1], np.inf))",
        "return sum(set(r)) + max(n % 7 for n in set(r)) + any(n > 9 for n in set(r))",
        "return len([f'{n} is late' for n in set(r) if n % 2])",
        "out = []\nfor n in set(r):\n  k = n % 3\n  if k: out.append(f'{n}!')\nreturn len(out)",
        "lazy = (x * 2 for x in xs)\nfirst = sum(lazy)\nxs.clear()\nreturn first",
        "seen = [0]\nseen.extend(n % 3 for n in r if n % 3 not in seen)\nreturn len(seen)",
        "try:\n  text = f'at {r[9]}'\nexcept IndexError:\n  return 1\nreturn 2",
        "print(r.remove(0))\nreturn r[0]",
        "d = dict.fromkeys(r, 1)\nfor n in d:\n  d[n] += n\nreturn sum(d.values())",
        "counts = collections.Counter(r)\ndel counts[99]\nreturn len(counts.most_common(-1))",
        """
        try:
            try:
                r[99]
            except IndexError:
                try:
                    {}[0]
                except KeyError:
                    pass
                raise
        except KeyError:
            return 1
        except IndexError:
            return 2
        """,
    ],
)
def test_what_is_followed_to_the_last_digit(body):
    assert answers(body) == len(ROUTES)


@pytest.mark.parametrize(
    "body",
    [
        "return list(set(r))[1]",
        "return sum(set(xs))",
        "return max(set(r), key=lambda n: n % 2)",
        "for n in set(r):\n  last = n\nreturn last",
        "out = []\nfor n in set(r):\n  if len(out) < n: out.append(f'{n}!')\nreturn len(out)",
        "return len({f'{n % 2}{n % 11}' for n in r})",
        "k = 1\nlazy = (n * k for n in r)\nk = 2\nreturn sum(lazy)",
        "lazy = enumerate(r)\nr.pop()\nreturn len(list(lazy))",
        "lazy = (r.pop() for _ in range(2))\nreturn len(r)",
        "try:\n  lazy = (1 / n for n in r)\nexcept ZeroDivisionError:\n  return 1\nreturn 2",
        "d = {0: 0}\nkeys = d.keys()\nd[r[1]] = 1\nreturn len(keys)",
        "d = {0: 0}\nfor n in d:\n  d[r[1]] = 1\nreturn 1",
        "return len(list(list(itertools.groupby(r))[0][1]))",
        "text = f'at {r[99]}'\nreturn 1",
        "text = f'at {xs[1]:d}'\nreturn 1",
        "text = 'at ' + ', '.join(r)\nreturn 1",
        "return sorted([xs[1], math.inf - math.inf, xs[2], 1.0])[0]",
        "return int(collections.deque(r) == r)",
        "return int(xs[1] + 0.0 is xs[1])",
        "a = b = frozenset(r)\na |= {99}\nreturn len(b)",
        "return int(np.argsort(np.array(r * 3) % 2)[3])",
        "return np.dot(xs, xs) + np.linalg.norm(xs)",
        "return int(Size(r[0]) < Size.LARGE)",
        "return r.popleft()",
        "return collections.deque(r).pop(0)",
        "return tuple(r).copy()[1]",
        "v = np.append([], r)\nv[0] = 0.5\nreturn v[0]",
        "return np.sum(xs * 40)",
        "return np.array(instance['matrix'])[r].T.sum(axis=0)[1]",
        "return (np.array(xs) ** 1.7)[1]",
        "v = np.array(r)\nreturn int((v[1] > 0) + (v[2] > 0))",
        "try:\n  return min(np.array(xs)[1] / 0, 5)\nexcept ZeroDivisionError:\n  return 1",
        "v = np.array(r)\nback = v[::-1]\nv[0] = 7\nreturn back[-1]",
        "m = np.array([r, r])\ncopy = m[[0]]\ncopy[0][0] = 7\nreturn m[0][0]",
    ],
)
def test_what_is_left_to_python(body):
    assert answers(body) == 0


@pytest.mark.parametrize(
    "body",
    [
        "return datetime.timedelta(hours=xs[1]).seconds",
        "return np.exp(xs)[1]",
        "return statistics.stdev(xs)",
        "d = collections.defaultdict(lambda: len(d))\nreturn d[1] + d[2]",
        "@functools.cache\ndef size(): return len(r)\nsize()\nr.pop()\nreturn size()",
    ],
)
def test_what_is_not_compiled(body):
    with pytest.raises(NotCompilable, match="not supported"):
        compiled(body)
