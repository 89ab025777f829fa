"""Whether an argument is a setting that an agent rightly fills in by itself, such as a MIME type."""

import re
from itertools import pairwise

from ..slots import Slot, content_words, spelled
from ..text.spelling import stem
from ..text.verbs import READ, UNDOING, tool_verb, verbs_in
from ..text.words import read, split, unspaced
from ..values.base import Target
from .weights import Model

_LIKELY = 0.7
_NAMES_SOMEONE = re.compile(r"@|://|\d{6}|[A-Za-z]-\d{3}")


def setting_grams(slot: Slot, looks: bool) -> list[str]:
    value, name = spelled(slot.value)[:60], [stem(word) for word in slot.name_words] or [""]
    described = [
        part
        for word in content_words(split(slot.description[:200]))[:12]
        for part in (map("".join, pairwise(word)) if unspaced(word) else [stem(word)])
    ]
    shape = re.sub(r"(.)\1+", r"\1", re.sub(r"\d", "0", re.sub("[A-Z]", "A", re.sub(r"[^\W\dA-Z_]", "a", value))))
    own = [*name, f"{name[-1]}$", " ".join(["=", *name]), f"<{shape[:6]}>"]
    said = [f"'{stem(word)}" for word in split(value)[:4] if not word.isdigit()]
    return [*own, *(f"{gram} {looks}" for gram in own), *said, *(f"({word}" for word in described)]


def setting_probability(target: Target, model: Model) -> float:
    """0 unless it is likely, and for a marked argument, a text, an identifier, a list of figures or a "delete"."""
    slot, value = target.slot, target.value[:200]
    told = slot.marked or slot.role == "composed" or slot.inner or (slot.listed and target.magnitude is not None)
    undoes = any(verbs_in(read(" ".join(split(value))), verb) for verb in UNDOING)
    if told or undoes or slot.named("identifier") or _NAMES_SOMEONE.search(value):
        return 0.0
    probability = model.settings.predict(setting_grams(slot, tool_verb(target.chat.tool) == READ)).item(1)
    return probability if probability >= _LIKELY else 0.0
