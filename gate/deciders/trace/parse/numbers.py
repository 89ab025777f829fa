"""The numbers in a text, in digits or words of any language that CLDR spells out."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from babel.numbers import get_decimal_symbol
from rapidfuzz.distance import Prefix
from unicode_rbnf import RbnfEngine
from unicode_rbnf.engine import RbnfError

from ....language.folding import LETTER, any_of, fold
from ..text.languages import Languages, cue, listed, locales, valued
from ..text.spelling import inflects_names
from ..text.words import Span, Text, remembered, unspaced

_DIGITS = re.compile(r"\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?(?!\d)|\d+(?:[.,]\d+)*|(?<![\w.])\.\d+")
_START = re.compile(rf"(?<![\d])(?<!{LETTER})[\w.]|[^\W\x00-\u0dff]")
_JOINER = re.compile(r"[ -]?(?:(?:and|und|et|y|e|en|og|och|i|и|si|na|dhe|و|ו|le|linh|零|〇) ?)?")
_LETTERS = re.compile(f"{LETTER}+")
_TURKISH_CASE = re.compile(r"(?:[dt][ae]n?|y[ae])\b")
_FRACTION = re.compile(r" (?:(and a half)|(?:point|komma|virgule|coma|przecinek) )")
_SCALES = (10**2, 10**3, 10**4, 10**5, 10**6, 10**7, 10**8, 10**9)
_LONGEST = 40  # digits; more than that is no quantity


_engine = lru_cache(maxsize=4)(RbnfEngine.for_language)


@dataclass(frozen=True)
class Number:
    span: Span
    values: tuple[float, ...]
    spelled: bool = False
    ordinal: bool = False

    @property
    def whole(self) -> int:
        """The first reading if it is a whole number, else -1."""
        return int(self.values[0]) if self.values[0] == int(self.values[0]) else -1


@lru_cache(maxsize=64)
def _spellings(language: str) -> tuple[dict[str, float], dict[str, float]]:
    """A language's cardinal and ordinal words. Larger numbers are sums and products of these."""
    cardinals: dict[str, float] = {}
    ordinals: dict[str, float] = {}
    if language not in RbnfEngine.get_supported_languages():
        return cardinals, ordinals
    engine = _engine(language)
    public = [name for name, rules in engine.rulesets.items() if not rules.is_private]

    def spell(number: int, kinds: str) -> Iterator[str]:
        for name in public:
            if re.match(f"spellout-(?:{kinds})", name) and not re.search("year|financial|verbose|days", name):
                with suppress(RbnfError, RecursionError):
                    yield fold("".join(engine.iter_format_number(number, ruleset_name=name))).replace("-", " ").strip()

    for number in (*range(101), *range(200, 1000, 100)):
        cardinals |= {word: number for word in spell(number, "cardinal|numbering") if word not in cardinals}
    for phrase in spell(101, "cardinal"):  # cem, but cento e um
        if " " in phrase and len(first := phrase.split()[0]) > 3:
            cardinals.setdefault(first, 100)
    for scale in _SCALES:
        for times in (1, 2, 5):
            prefixes = sorted((word for word, value in cardinals.items() if value == times), key=len, reverse=True)
            for phrase in spell(times * scale, "cardinal|numbering"):
                word = next((phrase[len(p) :].strip() for p in prefixes if phrase.startswith(p)), phrase * (times == 1))
                if word and " " not in word and not _is_compound(word, cardinals):
                    cardinals.setdefault(word, scale)
    for number in range(1, 32):
        ordinals |= {word: number for word in spell(number, "ordinal") if word not in cardinals}
    if language == "zh":
        cardinals = {word: value for word, value in cardinals.items() if len(word) == 1}
    return cardinals, ordinals


@lru_cache(maxsize=4096)
def in_english(number: float) -> str:
    whole = _engine("en").format_number(int(number)).text
    return whole if number % 1 == 0 else f"{whole} and a half" if number > 1 else "half"


def ordinals_spelled(phrase: str) -> str:
    """With "fifth" for "5th"."""

    def spelled(found: re.Match[str]) -> str:
        return _engine("en").format_number(int(found[1]), ruleset_names=["spellout-ordinal"]).text

    return re.sub(r"\b(\d{1,3})(?:st|nd|rd|th)\b", spelled, phrase)


def in_kanji(digits: str) -> list[str]:
    """As it is read, and digit by digit."""
    return [_engine("ja").format_number(int(digits)).text, "".join("〇一二三四五六七八九"[int(one)] for one in digits)]


def _is_compound(word: str, known: dict[str, float]) -> bool:
    return any(word[:at] in known and word[at:] in known for at in range(1, len(word)))


@lru_cache(maxsize=64)
def _vocabulary(languages: Languages) -> tuple[re.Pattern[str], dict[str, tuple[float, bool]]]:
    words: dict[str, tuple[float, bool]] = {}
    for language in reversed(languages):
        cardinals, ordinals = _spellings(language)
        words |= {word: (value, True) for word, value in ordinals.items()}
        words |= {word: (value, False) for word, value in (cardinals | valued("numbers", (language,))).items()}
    longest_first = sorted(filter(None, words), key=len, reverse=True)
    pattern = "|".join("[ -]?".join(map(re.escape, word.split())) for word in longest_first)
    return re.compile(pattern or "(?!)"), {word.replace(" ", ""): meaning for word, meaning in words.items()}


def _readings(digits: str, languages: Languages) -> tuple[float, ...]:
    """What a run of digits, points and commas is worth; nothing if it is a version, a date or a list."""
    bare = re.sub("[ ']", "", digits)
    decimal = get_decimal_symbol(locales(languages[:1])[-1])
    readings = []
    for point, group in sorted(((".", ","), (",", ".")), key=lambda marks: marks[0] != decimal):
        grouped = rf"[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}}"
        if len(bare) < _LONGEST and re.fullmatch(rf"(?:{grouped}|\d*)(?:[{point}]\d+)?", bare):
            plain = bare.replace(group, "").replace(point, ".")
            readings.append(float(plain) if "." in plain else int(plain))
    return tuple(dict.fromkeys(readings))[:1]


def _total(parts: list[float]) -> float:
    """Two, hundred, five, thousand, ten: 205,010."""
    stack: list[float] = []
    for part in parts:
        if part in _SCALES or (part == 10 and stack and stack[-1] < 10):
            smaller = 0.0
            while stack and stack[-1] < part:
                smaller += stack.pop()
            stack.append((smaller or 1) * part)
        else:
            stack.append(part)
    return sum(stack)


@remembered
def numbers_in(text: Text) -> list[Number]:
    found: list[Number] = []
    folded, reached = text.folded, 0
    for start in _START.finditer(folded):
        if start.start() >= reached and (number := _number_at(text, start.start())):
            number = _with_fraction(text, number)
            found.append(number)
            reached = number.span.end
            if digits := _DIGITS.fullmatch(folded, *number.span):
                # "2,3" may be a list, and "room 5 100" two numbers.
                listy = " " in digits[0] or (text.languages[0] == "en" and re.fullmatch(r"\d+,\d\d?", digits[0]))
                found += _pieces(text, number.span) if listy else []
        elif start.start() >= reached and (digits := _DIGITS.match(folded, start.start())):
            reached = digits.end()
            found += _pieces(text, Span(*digits.span())) if "." not in digits[0] else []
    for value, phrase in enumerate(listed("ordinals", text.languages[:1]), 1):
        for word in _ordinal(phrase).finditer(folded):
            if not any(number.span.overlaps(Span(*word.span())) for number in found):
                found.append(Number(Span(*word.span()), (value,), spelled=True, ordinal=True))
    return sorted(found, key=lambda number: number.span)


@lru_cache(maxsize=256)
def _ordinal(phrase: str) -> re.Pattern[str]:
    return any_of([phrase])


def _pieces(text: Text, span: Span) -> list[Number]:
    pieces = re.compile(rf"(?<!\d)\d{{1,{_LONGEST}}}(?!\d)").finditer(text.folded, *span)
    return [Number(Span(*piece.span()), (int(piece[0]),)) for piece in pieces]


def _word_at(text: Text, at: int) -> tuple[str, int] | None:
    """A number's word as the vocabulary has it, and where it ends in the text."""
    words = _vocabulary(text.languages)[0]
    found, whole = words.match(text.folded, at), _LETTERS.match(text.folded, at)
    if whole and inflects_names(text) and len(whole[0]) >= 7:  # shorter words resemble too many others
        complete = found and (found.end() >= whole.end() or words.fullmatch(text.folded, found.end(), whole.end()))
        if not complete and (base := _uninflected(whole[0], text.languages)):
            return base, whole.end()
    return (re.sub("[ -]", "", found[0]), found.end()) if found else None


@lru_cache(maxsize=16384)
def _uninflected(said: str, languages: Languages) -> str:
    """The number's word that this one is, but for its ending: penki for "penktai"."""
    shared = {word: Prefix.similarity(said, word) for word in _vocabulary(languages)[1] if word[:3] == said[:3]}
    near = (
        word
        for word, count in shared.items()
        if count >= 3 and len(word) - count <= min(3, count - 2) and len(said) - count <= min(6, 2 * count - 3)
    )
    return max(near, key=lambda word: (shared[word], -len(word)), default="")


def _number_at(text: Text, start: int) -> Number | None:
    folded, meanings = text.folded, _vocabulary(text.languages)[1]
    parts: list[float] = []
    best, at = None, start
    while len(parts) < 12:
        if digits := _DIGITS.match(folded, at):
            if not (values := _readings(digits[0], text.languages)):
                break
            end, ordinal = digits.end(), False
        elif word := _word_at(text, at):
            (value, ordinal), end = meanings[word[0]], word[1]
            values = (value,)
            if text.languages[0] == "tr" and (case := _TURKISH_CASE.match(folded, end)):
                return Number(Span(start, case.start()), (_total([*parts, value]),), spelled=True)
        else:
            break
        if parts and not _continues(parts[-1], values[0], digits=bool(digits), joined=unspaced(folded[at - 1])):
            break
        parts.append(values[0])
        if digits and len(parts) == 1:
            best = _signed(text, Span(start, end), values)
        elif not _LETTERS.match(folded, end) and not _is_syllable(text, Span(start, end), ordinal):
            # In Chinese, 一千五 is 1500; 1005 takes a 零.
            clipped = text.languages[0] == "zh" and len(parts) > 1 and parts[-2] in _SCALES and parts[-1] < 10
            total = _total(
                [*parts[:-1], parts[-1] * parts[-2] / 10] if clipped and folded[at - 1] not in "零〇" else parts
            )
            best = Number(Span(start, end), (total,), spelled=True, ordinal=ordinal)
        if ordinal:
            break
        at = joiner.end() if (joiner := _JOINER.match(folded, end)) else end
        if not (_word_at(text, at) or _DIGITS.match(folded, at)) or (digits and folded[end:at].strip()):
            at = end + (folded[end : end + 1] in (" ", "-"))
    return best


def _with_fraction(text: Text, number: Number) -> Number:
    """Extends a number over "point five", "and a half million" or the M of "$1.5M"."""
    folded, (start, end), value = text.folded, number.span, number.values[0]
    if folded[start - 1 : start] in ("$", "€", "£") and re.match(r"m\b", folded[end : end + 2]):
        return Number(Span(start, end + 1), (value * 10**6,))
    if not (fraction := _FRACTION.match(folded, end)):
        return number
    if fraction[1]:
        value, end = value + 0.5, fraction.end()
    elif (digits := _number_at(text, fraction.end())) and 0 <= digits.whole < 100:
        value, end = float(f"{number.whole}.{digits.whole}"), digits.span.end
    if (scale := _number_at(text, end + 1)) and scale.spelled and scale.whole in _SCALES:
        value, end = value * scale.whole, scale.span.end
    return Number(Span(start, end), (value,), spelled=True)


def _continues(last: float, following: float, *, digits: bool, joined: bool) -> bool:
    if digits:
        return joined and last in _SCALES and following < last
    if following in _SCALES or (joined and following == 10 and last < 10):
        return following != last
    return last >= 10 and last % 10 == 0 and following < (last if last >= 100 else 10)


def _is_syllable(text: Text, span: Span, ordinal: bool) -> bool:
    """千葉 is a city and 이 means "this": such numerals count only before a counter."""
    said, folded = text.folded[span.start : span.end], text.folded
    if not "\u3400" <= said[0] <= "\ud7af" or ordinal or said in valued("numbers", ("ko",)):
        return False
    hangul = said[0] >= "\uac00"
    if hangul and span.start and "\uac00" <= folded[span.start - 1] <= "\ud7af":
        return True
    counted = cue("counters", text.languages).match(folded, span.end + (folded[span.end : span.end + 1] == " "))
    alone = not unspaced(folded[span.end : span.end + 1])
    return not (counted or (len(said) > 1 and (alone or not hangul)) or (alone and not hangul))


def _signed(text: Text, span: Span, values: tuple[float, ...]) -> Number:
    folded = text.folded
    lead = folded[max(0, span.start - 12) : span.start]
    if sign := re.search(
        r"(?:(?<![\w)/.-])-[$€£¥]?|\b(?:minus|negative|moins|menos|минус|eksi) |マイナス|零下|영하 ?)$", lead
    ):
        return Number(Span(span.start - len(sign[0]), span.end), tuple(-value for value in values))
    ordinal = re.compile(r"(?:st|nd|rd|th|er|eme|e|o|-?го|-?е|-?й)\b|番目|つ目|번째").match(folded, span.end)
    return Number(
        Span(span.start, ordinal.end() if ordinal else span.end), values, ordinal=bool(ordinal) or lead[-1:] == "第"
    )


def stands_alone(text: Text, number: Number) -> bool:
    """False for the digits inside an identifier, such as A-1042, 555-0100 or 12B7."""
    lead, tail = text.folded[max(0, number.span.start - 2) : number.span.start], text.folded[number.span.end :][:12]
    inside = re.search(r"(?:\d[/:]|[a-z][-_])$", lead) or re.match(r"[a-z]+\d|[/:_]\d|-\d{3}", tail)
    return number.spelled or not inside
