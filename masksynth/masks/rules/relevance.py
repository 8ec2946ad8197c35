"""Which texts a sentence is about, judged by the words that they share."""

import re
from collections import Counter
from collections.abc import Sequence

_STEM = 5  # letters: enough to tell words apart, and "arrive" still meets "arrival"
_FILLER = re.compile(
    r"an?|the|of|at|on|to|by|in|is|it|its|if|or|and|for|no|not|may|must|that|this|each|any|are|be"
    r"|has|been|s|so|from|after|while|who|whose|customers?|nodes?|routes?|vehicles?|true|false"
)


def relevance(sentence: str, texts: Sequence[str], without: Sequence[str] = ()) -> list[float]:
    """A score for each text, leaving out the words of `without`. Rarer words count for more."""
    wanted = _stems(sentence).keys() - _stems(" ".join(without)).keys()
    stems = [_stems(text) for text in texts]
    spread = Counter(stem for counts in stems for stem in counts)
    return [
        sum(counts[stem] / spread[stem] ** 0.5 for stem in sorted(wanted & counts.keys()))
        for counts in stems
    ]


def most_relevant(sentence: str, texts: Sequence[str], extra: int = 0) -> list[int]:
    """The places of a few texts that between them have the sentence's words, and `extra` more."""
    overall = relevance(sentence, texts)
    rest = sorted(range(len(texts)), key=lambda place: -overall[place])
    chosen: list[int] = []
    while any(scores := relevance(sentence, texts, [texts[place] for place in chosen])):
        chosen.append(max((place for place in rest if scores[place]), key=overall.__getitem__))
        rest.remove(chosen[-1])
    if len(chosen) == 1 and rest and overall[rest[0]]:  # most rules relate two things
        chosen.append(rest.pop(0))
    return chosen + rest[:extra]


def _stems(text: str) -> Counter[str]:
    words = (word for word in re.findall(r"[^\W\d_]+", text.lower()) if not _FILLER.fullmatch(word))
    return Counter(word.removesuffix("s")[:_STEM] for word in words)
