"""Which texts a sentence is about, judged by the words that they share."""

import re
from collections import Counter
from collections.abc import Sequence

_STEM = 5  # letters: enough to tell words apart, and "arrive" still meets "arrival"
_FILLER = re.compile(
    r"an?|the|of|at|on|to|by|in|is|it|its|if|or|and|for|no|not|may|must|that|this|each|any|are|be"
    r"|has|been|so|chosen|while|who|whose|customers?|nodes?|routes?|vehicles?|true|false"
)


def relevance(sentence: str, texts: Sequence[str]) -> list[float]:
    """A score for each text. A word counts for less the more texts have it."""
    wanted = _stems(sentence).keys()
    stems = [_stems(text) for text in texts]
    spread = Counter(stem for counts in stems for stem in counts)
    return [
        sum(counts[stem] / spread[stem] ** 0.5 for stem in sorted(wanted & counts.keys()))
        for counts in stems
    ]


def _stems(text: str) -> Counter[str]:
    words = (word for word in re.findall(r"[^\W\d_]+", text.lower()) if not _FILLER.fullmatch(word))
    return Counter(word.removesuffix("s")[:_STEM] for word in words)
