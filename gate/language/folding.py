"""Comparing text without regard to case, width or accents, in scripts with and without spaces."""

import re
import unicodedata
from collections.abc import Iterable

# Scripts whose words aren't set apart by spaces, or (Hangul) take their particles without one.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# Python doesn't count the vowel signs of Indic scripts as letters.
LETTER = rf"(?:[^\W\d_{UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])"
_ENDING = r"[\w\u0900-\u0963\u0970-\u0dff]*"
_IS_LETTER = re.compile(LETTER).match
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u0655\u200b\u00ad]")
# Every script's digits are the same digits.
_DIGITS = {code: str(unicodedata.decimal(chr(code))) for code in range(0x660, 0x1820) if chr(code).isdecimal()}
_PLAIN = str.maketrans(_DIGITS) | str.maketrans("łøđıħ’‘ʼ‐‑–−يك\u200c", "lodih'''----یک ")


def fold(text: str) -> str:
    """Text without case, width or accents."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_PLAIN)


def any_of(phrases: Iterable[str]) -> re.Pattern[str]:
    """A pattern for these phrases as whole words of folded text, the longest first. A final * allows any ending."""
    groups: dict[tuple[str, str], list[str]] = {}
    for phrase in sorted({fold(phrase) for phrase in phrases if phrase}, key=lambda phrase: (-len(phrase), phrase)):
        start = f"(?<!{LETTER})" if _IS_LETTER(phrase[0]) else ""
        end = f"(?!{LETTER})" if _IS_LETTER(phrase.rstrip("*")[-1:]) else ""
        # Wide character classes are slow to compile, so the phrases share their edges.
        groups.setdefault((start, end), []).append(re.escape(phrase).replace(r"\*", _ENDING))
    ordered = sorted(groups.items(), key=lambda group: bool(group[0][1]))
    return re.compile("|".join(f"{start}(?:{'|'.join(some)}){end}" for (start, end), some in ordered) or "(?!)")
