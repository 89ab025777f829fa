"""Finding a phrase in a text: as written, under another name, or in another script."""

import re
from itertools import accumulate

from anyascii import anyascii

from ....language.folding import fold
from ..parse.codes import other_names
from ..parse.measures import find_duration, unit_named
from ..parse.numbers import ordinals_spelled
from .dictionary import find_translated, readings_in
from .spelling import CLITIC, romanised, same_word, sounds_like, synonyms
from .words import Mention, Span, Text, Word, cover, occurrences, split, unspaced

_PARTICLE = re.compile("から|まで|です|さん|[のでにはへをがとも]")


def find_phrase(phrase: str, text: Text, *, loose: bool, name: bool) -> list[Mention]:
    """Where the words of a phrase stand together."""
    if spans := occurrences(fold(phrase), text):
        return [Mention(span, "exact") for span in spans]
    wanted, found = split(phrase), []
    if not wanted:
        return []
    joined = "".join(wanted)
    for at, word in enumerate(text.words):
        if word.text[0] != joined[0] and not (loose and (len(wanted) == 1 or word.text[0] > "\u058f")):
            continue
        run = text.words[at : at + len(wanted) + 1]
        glued = list(accumulate(one.text for one in run))
        if joined in glued:  # "wi-fi" and "wifi"
            found.append(Mention(Span(word.span.start, run[glued.index(joined)].span.end), "exact"))
        elif (
            loose
            and len(run) >= len(wanted)
            and all(same_word(s.text, w, text, name=name) for s, w in zip(run, wanted, strict=False))
        ):
            found.append(Mention(Span(word.span.start, run[len(wanted) - 1].span.end), "spelling"))
    spelled = ordinals_spelled(phrase) if loose and not found else phrase
    return found if spelled == phrase else find_phrase(spelled, text, loose=True, name=name)


def find_alias(value: str, about: str, text: Text) -> list[Mention]:
    """A currency, language, unit or time zone under another of its names."""
    found = []
    for name in (
        *other_names(value, about, text.languages),
        *([value] if unit_named(value) else []),  # for "150g"
        *(s for s in synonyms().get(" ".join(split(value)), ()) if len(s) > 2),
    ):
        folded = fold(name)
        if not folded[0].isalpha() or unspaced(folded):
            spans = [Span(*one.span()) for one in re.finditer(re.escape(folded), text.folded)]
        else:
            spans = [mention.span for mention in find_phrase(name, text, loose=True, name=False)]
            spans += [Span(*one.span()) for one in re.finditer(rf"(?<=\d){re.escape(folded)}\b", text.folded)]
        found += [
            Mention(span, "alias")
            for span in spans
            if not (text.lower_case(span) and (name.lower() in ("try", "est", "ist") or text.is_common(folded)))
            and (len(folded) > 1 or unspaced(folded) or text.quote(span) == name)
        ]
    return found + [Mention(span, "value") for span in find_duration(value, text)]


def find_sound(wanted: list[str], text: Text) -> list[Mention]:
    """A name in another script: Мюллер, ミュラー, 뮐러 and Müller, or 张伟 and Zhang Wei."""
    whole = {"".join(wanted), "".join(reversed(wanted))}
    latin = wanted[0].isascii()
    names = readings_in(text) if latin else []
    spans = [one.span for one in names if {*map(romanised, whole)} & {*map(romanised, one.glosses)}]
    for at, word in enumerate(text.words):
        if word.text.isascii() == latin or text.is_common(word.text):
            continue
        run = text.words[at : at + len(wanted)]
        if unspaced(word.text):
            spans += [span for span in _stretches(word) if _reads(text, span, whole)][:1]
        if len(run) == len(wanted) and not "\u3041" <= word.text[0] <= "\u309f":
            for order in (wanted, wanted[::-1]):
                if all(_sounds_like(said.text, one, text) for said, one in zip(run, order, strict=True)):
                    spans.append(cover([said.span for said in run]))
        elif not latin and any(
            romanised("".join(said.text for said in text.words[at : at + 2])) == romanised(one) for one in whole
        ):
            spans.append(word.span)
    return [Mention(span, "sound") for span in dict.fromkeys(spans)]


def find_piecemeal(wanted: list[str], text: Text) -> list[Mention]:
    """A name in Japanese whose words are each read out or translated, one after the other: 上野公園 for Ueno Park."""
    runs: list[Span] | None = None
    for word in wanted:
        spans = [one.span for one in (*find_sound([word], text), *find_translated(word, text))]
        spans += occurrences(word, text)
        runs = spans if runs is None else [cover([a, b]) for a in runs for b in spans if 0 <= b.start - a.end <= 1]
    return [Mention(span, "sound") for span in dict.fromkeys(runs or ())]


def _sounds_like(said: str, wanted: str, text: Text) -> bool:
    return any(sounds_like(form, wanted, text) for form in {said, CLITIC.sub("", said)})


def _stretches(word: Word) -> list[Span]:
    start, end = word.span
    if "\u3400" <= word.text[0] <= "\u9fff":
        return [Span(a, b) for a in range(start, end) for b in range(a + 2, min(end, a + 4) + 1)]
    if "\u3041" <= word.text[0] <= "\u309f":  # a name in hiragana ends where a particle begins
        edges = [edge + start for found in _PARTICLE.finditer(word.text[:40]) for edge in found.span()]
        return [Span(a, b) for a in (start, *edges[1::2]) for b in (*edges[::2], end) if a < b <= a + 10]
    if word.text[0] >= "\uac00":  # particles may follow
        return [Span(start, stop) for stop in range(end, max(start + 1, end - 4), -1)]
    return [word.span]


def _reads(text: Text, span: Span, whole: set[str]) -> bool:
    said = text.folded[span.start : span.end]
    if "\u3041" <= said[0] <= "\u309f":
        return len(said) > 2 and romanised(said) in map(romanised, whole)
    if "\u3400" <= said[0] <= "\u9fff":
        return anyascii(said).lower() in whole
    return any(sounds_like(said, one, text) for one in whole)


def translates(value: str, text: Text) -> bool:
    """Whether a value may be in another language than this text."""
    if fold(value).isascii():
        return text.foreign
    script = max(map(ord, value)) >> 8
    return not any(ord(letter) >> 8 == script or min(ord(letter) >> 8, script) >= 0x30 for letter in text.folded)
