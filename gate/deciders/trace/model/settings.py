"""Whether an argument is a setting that an agent rightly fills in by itself, such as a MIME type."""

import re
from itertools import pairwise

from ..slots import Slot, content_words, spelled
from ..text.speech_acts import has
from ..text.spelling import stem
from ..text.verbs import READ, UNDOING, surely_acts, tool_verb, verbs_in
from ..text.words import read, split, unspaced
from ..values.base import Target
from ..values.identifiers import identifiers_in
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


def _files_an_expense(target: Target) -> bool:
    tool = target.chat.tool
    spending = not {"expense", "transaction"}.isdisjoint(split(tool.name))
    return target.slot.name == "category" and spending and tool_verb(tool) != READ


def _is_the_whole_object(target: Target) -> bool:
    """A kind of device, where no other argument says what is acted on."""
    slot, chat = target.slot, target.chat
    others = (one for one in chat.slots[:20] if one.name not in (slot.name, "domain") and not one.named("place"))
    return slot.name in ("domain", "device_class") and surely_acts(chat.tool) and not any(others)


def _is_a_name_to_pick(target: Target) -> bool:
    """A new file's or folder's bare name, after "you pick the name"."""
    slot, verb, latest = target.slot, tool_verb(target.chat.tool), [one.text for one in target.chat.requests[-1:]]
    new = (verb == "copy" and slot.side > 0) or (verb == "create" and slot.named("file") and not slot.side)
    bare = re.fullmatch(r"[\w-]{1,60}(?:\.\w{1,4})?", target.value)
    return new and bool(bare) and any(has("free_hand", text) and not identifiers_in(text) for text in latest)


def setting_probability(target: Target, model: Model) -> float:
    """0 where it is unlikely. A marked argument, a text, an identifier, a sum or a "delete" is never a setting."""
    slot, value = target.slot, target.value[:200]
    if slot.marked or slot.role == "composed" or slot.inner or (slot.listed and target.magnitude is not None):
        return 0.0
    if _files_an_expense(target) or _is_a_name_to_pick(target):
        return 1.0
    if slot.named("identifier money count") or _NAMES_SOMEONE.search(value) or _is_the_whole_object(target):
        return 0.0
    probability = model.settings.predict(setting_grams(slot, tool_verb(target.chat.tool) == READ)).item(1)
    if probability < _LIKELY or any(verbs_in(read(" ".join(split(value))), verb) for verb in UNDOING):
        return 0.0
    return probability
