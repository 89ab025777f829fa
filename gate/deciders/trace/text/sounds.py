"""Whether a word in another script sounds like a Latin spelling: ジャービス, 자비스 or Джарвис for Jarvis."""

import re
from functools import lru_cache

from anyascii import anyascii

from ....language.folding import fold

_LONGEST = 24  # letters
_SMALL_KANA = str.maketrans(
    {"ッ": "", "っ": ""}
    | {small: f"^{sound}" for small, sound in zip("ァィゥェォぁぃぅぇぉ", "aiueo" * 2, strict=True)}
    | {small: f"^y{sound}" for small, sound in zip("ャュョゃゅょ", "auo" * 2, strict=True)}
)
_HEARD = [
    (re.compile(old), new)
    for old, new in (
        ("[^a-z]", ""), ("t?[sc]hy?", "S"), ("(?:d?zh|j)y?", "j"), ("ph", "f"), ("kh", "h"), (r"([^aeiou])\1", r"\1"),
    )
]  # fmt: skip
# Each way of spelling a sound, and what other scripts write for it. The first that fits is taken.
_SOUNDS = {
    "(?<=.)(?:ss?|[tc])i(?=[aou])": "(?:[Sj]|[stz]|ts)i?", "s?ch|tch|cz": "(?:S|k|h|suk)", "sh|sz": "S",
    "ph|ff?": "[fhp]", "th": "[stzSd]", "ts|tz|zz?": "(?:ts|[zjSs])", "tt?": "(?:ts?|S)", "dd?(?!g)": "[djtz]",
    "[mn](?=[bpf](?!$))": "[mn]", "mb$|mm?": "m", "ng(?![aeiouylr])": "n(?:u?g)?", "^kn|gn$|nn?": "n",
    "cc(?=[eiy])": "(?:ku?)?[sS]", "s?c(?=[eiy])": "(?:[sSk]|ts)", "ss?": "[szSj]", "qu": "k(?:u?[wv])?",
    "c?k|cc?|q": "[kg]", "x": "(?:[kg](?:e?u|i)?[szS]|z)", "(?<=[iu])gh": "[fg]?", "g(?=[eiy])|dg": "[gj]",
    "gg?h?": "[gk]", "j": "[jyihz]", "h": "[hf]?", "pp?": "p", "bb?": "b", "v": "[bvwf]",
    "(?<=[aeiouy])(?:r(?![aeiouyr])|r(?=es?$))|(?<=[ao])l(?=[kmf])": "[rl]?", "ll?|rr?h?|^wr": "[rl]",
    "wh": "(?:h[ou])?[wv]?", "w": "[wvbu]?",
    # The last vowel is held to more, since it tells Maria from Mario.
    "(?<=[^aeiouy])e(?=s?$)": "y?[ei]{0,2}", "[ie]?a$": "[aeiy]{0,2}a", "[ie]?o$": "[eiy]{0,2}o[ou]?",
    "[iy]$": "a?[iy]{1,2}", "a[iy](?![aeiour])": "y?(?:[ae][iye]|e|i)",
    "[aeiouy]{2,}|[aeiouy](?=[wr])": "[aeiouy]{1,4}", "a": "y?(?:a|a?e[iy]?|o)", "e": "y?(?:e|i|a|eo)?",
    "[iy]": "(?:i|y|a[iy]?)", "o": "y?(?:e?o|a|u|ou)", "u": "[yi]?(?:u|a|eo)",
}  # fmt: skip
_SPELLING = re.compile("|".join(f"({spelling})" for spelling in _SOUNDS))
_ADDED_VOWEL = "(?:e?u|[oi])?"  # kana and Hangul have few syllables without one


def in_latin(word: str) -> str:
    """A small kana changes the syllable before it, which letter by letter is lost: ティ is "ti"."""
    return fold(re.sub(r"[aeiou]?\^", "", anyascii(word.translate(_SMALL_KANA))))


@lru_cache(maxsize=4096)
def _pronunciations(spelling: str) -> re.Pattern[str]:
    parts = []
    for one in _SPELLING.finditer(spelling):
        closed = one[0][0] not in "aeiouy" and not spelling.startswith(tuple("aiouy"), one.end())
        parts.append([*_SOUNDS.values()][(one.lastindex or 0) - 1] + _ADDED_VOWEL * closed)
    return re.compile("".join(parts))


def may_pronounce(said: str, spelling: str) -> bool:
    """English spelling leaves much open, so this allows any of a letter's usual sounds."""
    if not (3 <= len(spelling) <= _LONGEST and spelling.isalpha() and len(said) <= _LONGEST):
        return False
    heard = in_latin(said)
    for pattern, sound in _HEARD:
        heard = pattern.sub(sound, heard)
    return bool(_pronunciations(spelling).fullmatch(heard))
