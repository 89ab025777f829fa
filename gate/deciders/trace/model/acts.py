"""The models that read words: what a sentence does, which way a mention points, and whether a tool only looks."""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from ....core.calls import ToolSpec
from ..slots import side_of
from ..text.languages import cue
from ..text.speech_acts import asks, only_agrees, opens_with_yes, question_in, spans_of
from ..text.spelling import stem
from ..text.verbs import READ, own_description, tool_verb, verbs_in
from ..text.words import Span, Text, read, split, unspaced
from .weights import Model

MOST_SENTENCES = 24


class Acts(NamedTuple):
    """Probabilities."""

    agree: float
    request: float  # to do something
    question: float  # or a request to look something up
    decline: float  # a no to what was just asked
    withdraw: float  # a prohibition, or taking a request back
    change: float  # a correction, or a wish for another
    inform: float

    @property
    def against(self) -> float:
        return min(1.0, self.decline + self.withdraw)

    def named(self, prefix: str) -> dict[str, float]:
        return {f"{prefix}_{name}": value for name, value in self._asdict().items()}


def read_sentences(text: Text) -> list[Span]:
    half = MOST_SENTENCES // 2
    return list(dict.fromkeys(text.sentences[:half] + text.sentences[-half:]))


def acts_in(text: Text, model: Model) -> dict[Span, Acts]:
    if model not in text.memo:
        known = text.languages[0] in model.languages
        grams = {span: sentence_grams(text, span, known) for span in read_sentences(text)}
        text.memo[model] = {span: Acts(*model.acts.predict(some).tolist()) for span, some in grams.items()}
    acts: dict[Span, Acts] = text.memo[model]
    return acts


def sentence_grams(text: Text, sentence: Span, known: bool) -> list[str]:
    """In a language whose words the model doesn't know, only the marks that every language has."""
    units = _units(text, Span(sentence.start, min(sentence.end, sentence.start + 400)))
    verbs = [span for span in verbs_in(text) if sentence.holds(span)]
    no = cue("no", text.languages).match(text.folded, sentence.start)
    explained = [*verbs, *([Span(*no.span())] if no else [])]
    marks = {
        "asks": asks(text, sentence),
        "yes": opens_with_yes(text, sentence),
        "only yes": only_agrees(text),
        "no": bool(no),
        "not": any(
            sentence.holds(span) and not any(map(span.overlaps, explained)) for span in spans_of("not not_after", text)
        ),
    }
    # A run of unspaced characters is several words.
    words = (word.text for word in text.content if sentence.holds(word.span))
    content = sum(len(word) // 2 or 1 if unspaced(word) else 1 for word in words)
    shape = [f"<{mark}>" for mark, found in marks.items() if found]
    shape.append(f"<{' '.join(shape)} {min(content, 3)}>")
    if not known:
        return [f"<any {mark}" for mark in ("", *shape)]
    around = [f"<verb> {unit}" for span in verbs for unit in _leads(text, span, sentence)]
    return [*shape, *(["<verb>"] if verbs else []), *around, *_grams(["^", *units, "$"])]


def _units(text: Text, span: Span) -> list[str]:
    """Words, or in unspaced scripts characters. All numbers are alike."""
    units: list[str] = []
    for word in text.after(Span(span.start, span.start), span.end - span.start):
        if word.span.start >= span.end:
            break
        units += word.text if unspaced(word.text) else ["0" if word.text[0].isdigit() else word.text]
    return units


def _grams(units: list[str]) -> list[str]:
    triples = (" ".join(units[at : at + 3]) for at in range(len(units) - 2))
    return [*units, *map(" ".join, pairwise(units)), *triples]


def _leads(text: Text, span: Span, sentence: Span) -> list[str]:
    """The few units on either side of a span, with their distance and side."""
    before = [u for word in text.before(span, 3) if word.span.start >= sentence.start for u in _units(text, word.span)]
    rest = text.folded[span.end : min(sentence.end, span.end + 5)]
    words = [word.text for word in text.after(span, 2) if word.span.end <= sentence.end]
    after = list(rest) if unspaced(rest) else words
    return [
        *(f"{' '.join(before[-count:])} _" for count in (1, 2, 3)),
        *(f"_ {' '.join(after[:count])}" for count in (1, 2, 3, 5)),
        *(f"{unit} … _" for unit in before[-4:]),
    ]


def only_looks(tool: ToolSpec, model: Model) -> float:
    """The probability that a tool has no side effect."""
    return 1.0 if tool_verb(tool) == READ else model.effects.predict(tool_grams(tool.name, tool.description)).item(1)


@lru_cache(maxsize=1024)
def tool_grams(name: str, description: str) -> list[str]:
    named, sentence = split(name[:80]), read(own_description(description))
    units = [stem(unit) for unit in _units(sentence, sentence.sentences[0])][:30]
    ends = [f"^{stem(word)}" for word in (*named[:1], *units[:1])] + [f"{stem(word)}$" for word in named[-1:]]
    return [*ends, *map(stem, named), *(gram for gram in _grams(units) if " " not in gram or not gram.isascii())]


def side_grams(text: Text, span: Span, asked: Text | None) -> list[str]:
    """`asked` is the question that the mention answers."""
    grams = _leads(text, span, text.sentence(span))
    grams += [f"{word.text} …… _" for word in text.before(span, 7) if word.span.start >= text.clause(span).start]
    for side in ("from", "to"):
        leads = cue(side, text.languages).finditer(text.folded, max(0, span.start - 24), span.start)
        follows = cue(f"{side}_after", text.languages).match(text.folded, span.end)
        grams += [f"<{side}>"] * bool(follows or any(span.start - lead.end() <= 2 for lead in leads))
    if asked and (len(text.content) <= 5 or not any(gram[0] == "<" for gram in grams)):
        question = question_in(asked)
        grams.append(f"<asked {side_of(split(asked.folded[question.start : question.end]))}>")
        grams += [
            f"? {gram}" for gram in _grams(_units(asked, Span(max(question.start, question.end - 120), question.end)))
        ]
    return grams
