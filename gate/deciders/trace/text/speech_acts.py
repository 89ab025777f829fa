"""The marks that a message carries of what it does: a yes, a question, a word from cues.toml."""

import re
from functools import lru_cache

from ....language.agreement import is_yes, phrases
from ....language.folding import any_of
from .languages import Languages, cue, has_cues
from .words import Span, Text, remembered

_QUESTION = re.compile(r"[?؟]|か(?:。|$)|[吗嗎]|까요|나요|ไหม|(?<=[α-ω]);")
_WORD_FOR_ANOTHER = re.compile(
    r"(?:(?:please|and|just|can you|could you) )*"
    r"(?:tell|ask|remind|thank|let(?=(?: \S+){1,3} know)) (?!(?:me|us|you)\b)"
)


@lru_cache(maxsize=64)
def _yes(languages: Languages) -> re.Pattern[str]:
    known = phrases("yes", (*languages, "en")) if has_cues(languages) else phrases("yes")
    return any_of(known - {"y"})


def opens_with_yes(text: Text, sentence: Span) -> bool:
    return bool(_yes(text.languages).match(text.folded, sentence.start))


@remembered
def only_agrees(text: Text) -> bool:
    return is_yes(text.raw)


def asks(text: Text, span: Span | None = None) -> bool:
    return bool(_QUESTION.search(text.folded, *(span or ())))


def passes_word_on(text: Text) -> bool:
    """Whether it asks for a message to someone else, without a verb of sending: "Let Kim know"."""
    return any(_WORD_FOR_ANOTHER.match(text.folded, sentence.start) for sentence in text.sentences)


def has(kind: str, text: Text, span: Span | None = None) -> bool:
    return bool(cue(kind, text.languages).search(text.folded, *(span or ())))


def spans_of(kind: str, text: Text) -> list[Span]:
    return [Span(*found.span()) for found in cue(kind, text.languages).finditer(text.folded)]


@remembered
def question_in(text: Text) -> Span:
    """The last sentence that asks something, or else the last of all."""
    return next((sentence for sentence in reversed(text.sentences) if asks(text, sentence)), text.sentences[-1])
