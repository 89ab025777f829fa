"""Actions that come in opposite pairs, such as on and off, and which side of a pair a message takes."""

import re
from functools import lru_cache
from itertools import permutations

from .dictionary import find_translated
from .languages import english, table
from .negation import negated
from .speech_acts import spans_of
from .words import Span, Text, occurrences, remembered, split, unspaced

Sides = tuple[tuple[str, ...], tuple[str, ...]]  # the words for something, and those for its opposite
Taken = list[tuple[Span, bool]]  # True where it is the first of the two
_MOST = 24  # words of a message that are looked at
_VERBLESS = re.compile(
    r"(?!.*\b(?:i|is|are|it|still|left|leave|forgot|keep|hold|hang|carry|come|go|so|later) )"
    r"(?:[a-z]+ ){1,3}(on|off|up|down)\W*$"
)
_SWITCH = re.compile(
    r"\b(?:turn|switch|power|shut(?!.{0,30} up)) (?:[\w'-]+ ){0,4}?(on|off|up|down)\b"
    r"|(?:^|(?<=lights )|(?<=light ))(on|off)(?!\s*\w)"
)
_ENABLE = re.compile(r"\b(?:enable|disable|activate|deactivate)d?\b")
_LEAD = re.compile(
    r"(?:^|[,.;:!?-] |\b(?:please|pls|kindly|you|and|then|just|now|ok|so|also|let's|(?:want|like|need|time) to) )$"
)
# What follows a Japanese verb when it asks for something. 開けてある and 追加してしまった only tell.
_ASKS = re.compile(
    r"(?:[をに]?し)?(?:[てで](?![あいしるたまはか]|も[^ら]|ず)|たい|と[いこ])|[をで]?お?願い|(?:で|る|[をに]?する)?(?:$|[。!\s])"
)
_COMPARATIVE = re.compile(r"(?!lower \w)[a-z]+er\b(?! than)|(?:up|down) (?:by )?\d")
_UNDONE = re.compile("[をは]?(?:解除|外|やめ|取り消)")


@lru_cache(maxsize=1024)
def sides_of(name: str) -> Sides:
    """Of a tool or an option. Both are empty if it has no opposite."""
    words, own, other = set(split(name)), set[str](), set[str]()
    if "not" in words:  # enable_do_not_disturb
        return (), ()
    if len(words) > 1 and "volume" not in words:  # sign_up
        words -= {"up", "down"}
    if words & {"timer", "return"}:  # which one starts in order to stop something
        words -= {"start"}
    for pair in (*table("english")["opposites"], *(f"{verb} / un{verb}" for verb in english("reversible"))):
        for mine, theirs in permutations(half.split() for half in pair.split(" / ")):
            if words.intersection(mine):
                own, other = own.union(mine), other.union(theirs)
    return tuple(sorted(own - other)), tuple(sorted(other - own))


@remembered
def _particles(text: Text) -> list[tuple[Span, str]]:
    """Where "on", "off", "up" or "down" is what is to be done: "turn it off", "lamp on", "enable"."""
    found = [(Span(*one.span()), one[1] or one[2]) for one in _SWITCH.finditer(text.folded)]
    found += [(Span(*one.span()), "off" if one[0][0] == "d" else "on") for one in _ENABLE.finditer(text.folded)]
    if not found and (terse := _VERBLESS.match(text.folded)):
        found = [(Span(*terse.span(1)), terse[1])]
    return sorted(found + [(span, kind) for kind in ("on", "off") for span in spans_of(kind, text)])


def switches(text: Text) -> Taken:
    """Where something is switched on or off."""
    return [(span, word == "on") for span, word in _particles(text) if word in ("on", "off")]


def taken(sides: Sides, text: Text) -> Taken:
    """Where the text has a word of either side. フォロー解除 is on the other side from フォロー."""
    found = {}
    for words, side in zip(sides, (True, False), strict=True):
        spans = [span for word in words if word not in ("on", "off") for span in occurrences(word, text)]
        undone = english("reversible").intersection(words)
        spans += [one.span for word in undone for one in find_translated(word, text) if one.strength >= 0.7]
        for span in spans + [span for span, word in _particles(text) if word in words]:
            turned = _UNDONE.match(text.folded, span.end)
            found[Span(span.start, turned.end()) if turned else span] = side != bool(turned)
    first = sorted(found.items())[:_MOST]
    return [one for one in first if not any(span.holds(one[0]) and span != one[0] for span, _ in first)]


def is_an_order(text: Text, span: Span) -> bool:
    """As in "please lock it", but not in "I hit lock by mistake"."""
    if unspaced(text.folded[span.start]):
        asks = _ASKS.match(text.folded, span.end - (text.folded[span.end - 1] in "てし"))
    else:
        asks = _LEAD.search(text.folded, max(0, span.start - 12), span.start) or _VERBLESS.match(text.folded)
    return bool(asks) and not negated(text, span)


def asked(sides: Sides, text: Text) -> Taken:
    """Where a side is ordered, or wished for by a comparative: "a bit quieter"."""
    found = taken(sides, text)
    wished = {span for span, _ in found if _COMPARATIVE.match(text.folded, span.start) and not negated(text, span)}
    return [(span, side) for span, side in found if span in wished or is_an_order(text, span)]


@remembered
def direction(text: Text) -> Taken:
    """Where the text asks for more, or for less."""
    return asked(sides_of("increase"), text)
