"""Whether two words are one: inflected, mistyped, abbreviated, or written in another script."""

import re
from functools import cache, lru_cache

from rapidfuzz.distance import OSA, Indel, Prefix

from .languages import table
from .sounds import in_latin, may_pronounce
from .words import Text, unspaced

# Languages in which a name keeps its form, so that Maria is never Mario.
_UNINFLECTED = {"en", "es", "fr", "it", "pt", "nl", "de", "id", "vi", "sv", "da", "no"}
_AGGLUTINATING = {"tr", "fi", "hu", "et", "az", "kk", "lt"}  # whose endings are long
_ENDING = re.compile(r"(?<=...)(?:ies|ied|ing|ers?|ors?|ed|es|ly|(?<!s)s|e|y|ations?|ate[ds]?|ions?|al|able)$")
CLITIC = re.compile("^(?:[وف]?(?:[بکل]?ال|لل|[بل])|و|ו?[בלמה])(?=..)")
_DEFINITE = re.compile("e?[nt]|[aeo]r?n[ae]")  # the Scandinavian article, which is an ending: taklampan
_COMPASS = ("north", "south", "east", "west")
_VOWELS = "aeiouyаеиоуыэюяьіїєαεηιουως"
KATAKANA = {code: code + 0x60 for code in range(0x3041, 0x3097)}
_KANA = KATAKANA | {ord("ー"): None}
_SPELLINGS = [
    (re.compile(old), new)
    for old, new in (
        (r"[^a-z]", ""), ("ph", "f"), ("kh", "h"), ("c(?=[eiy])", "s"), ("t?s?ch|sh|zh|sz|cz", "S"), ("ck|[cq]", "k"),
        ("x", "ks"), ("th", "t"), ("w", "v"), ("[yj]", "i"), ("ou|oo", "o"), ("m(?=[bp])", "n"),
        (r"(.)\1", r"\1"),
    )
]  # fmt: skip
# Other scripts merge consonants that Latin letters tell apart, and add vowels or leave them out.
_MERGED = str.maketrans("lbvfgdzSm", "rpppktssn", "aeiouh")


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """An English word without its ending."""
    return re.sub(r"(.)\1$", r"\1", _ENDING.sub("", word))


@cache
def synonyms() -> dict[str, set[str]]:
    same: dict[str, set[str]] = {}
    for group in table("english")["same"]:
        forms = {form.replace("_", " ") for form in group.split()}
        for form in forms:
            same.setdefault(form, set()).update(forms - {form})
    return same


def same_word(said: str, wanted: str, text: Text, *, name: bool) -> bool:
    """Whether `said`, a word of `text`, is a form of `wanted`. A name is held to more than an ordinary word is."""
    if said == wanted or ((len(said) > 1 or wanted in _COMPASS) and said in synonyms().get(wanted, ())):
        return True
    if "\u3041" <= said[0] <= "\u30fc":
        one, other = said.translate(_KANA), wanted.translate(_KANA)
        return one == other or (len(other) >= 6 and OSA.distance(one, other) == 1)
    if not (said[0] == wanted[0] or said[0] > "\u058f") or any(map(str.isdigit, said + wanted)):
        return False
    if text.is_common(said) or unspaced(said):
        return False
    if (
        said == wanted + "s"
        or _umlauts(said) == _umlauts(wanted)
        or CLITIC.sub("", said) in (wanted, CLITIC.sub("", wanted))
    ):
        return True
    if not name and stem(said) == stem(wanted):
        return True
    ending = said.startswith(wanted) and len(wanted) > 3 and _DEFINITE.fullmatch(said, len(wanted))
    if ending and text.languages[0] in ("sv", "da", "no"):
        return True
    return _mistyped(said, wanted) or (
        (inflects_names(text) if name else text.foreign) and inflected(said, wanted, text)
    )


def inflects_names(text: Text) -> bool:
    return text.languages[0] not in _UNINFLECTED


def _umlauts(word: str) -> str:
    return re.sub("(?<=[aou])e(?=.)", "", word) if len(word) > 4 else word


def _mistyped(said: str, wanted: str) -> bool:
    if min(len(said), len(wanted)) < 4 or max(len(said), len(wanted)) < 5:
        return False
    edits = OSA.distance(said, wanted, score_cutoff=2)
    if edits == 1 and sorted(said) == sorted(wanted):
        return True
    # Another ending makes another name (Daniel, Daniela), and so does another letter in a short one (Jason, Jaxon).
    if said[-1] != wanted[-1]:
        return edits == 1 and len(wanted) >= 6 and wanted.startswith(said) and wanted[-1] not in "aeo"
    if edits == 1:
        return len(said) != len(wanted) or len(wanted) >= 6 or {*said} ^ {*wanted} <= {*"iyck"}
    return edits == 2 and min(len(said), len(wanted)) >= 9


def inflected(said: str, wanted: str, text: Text) -> bool:
    """Whether `said` is `wanted` with another ending, as in Warszawie, Москве and Helsingissä."""
    if len(wanted) == 3 and wanted[-1] in "aа":  # Ewa, Ewie
        return said[:2] == wanted[:2] == said.rstrip(_VOWELS) and 3 <= len(said) <= 4
    wanted = wanted.removesuffix("s") if text.languages[0] in ("lt", "lv") else wanted
    root = wanted.rstrip(_VOWELS) if len(wanted.rstrip(_VOWELS)) >= 3 else wanted
    shared = Prefix.similarity(said, root)
    ending = len(said) - shared
    longest = 6 if text.languages[0] in _AGGLUTINATING else 4 if shared >= 5 else 3
    if shared == len(root):
        return shared >= 3 and ending <= (longest if shared > 3 or text.languages[0] in _AGGLUTINATING else 2)
    if shared >= 4 and len(wanted) >= 9 and len(said) > len(wanted) and Indel.distance(said, wanted) <= 2:
        return True  # both halves of a compound take an ending: Białymstoku
    # The last consonant may change (Praga, Pradze), or the vowel before it (Marek, Marka; Київ, Києві).
    changed = shared == len(root) - 1 and root != wanted and 2 <= ending <= longest
    dropped = shared == len(root) - 2 and root[-2] in _VOWELS and root[-1] in said[shared : shared + 2]
    return (shared >= 3 and changed) or (shared >= 2 and dropped and len(root) >= 4 and 2 <= ending <= 4)


@lru_cache(maxsize=65536)
def romanised(word: str) -> str:
    """A word in Latin letters, with spellings of one sound made alike."""
    latin = in_latin(word)
    for pattern, sound in _SPELLINGS:
        latin = pattern.sub(sound, latin)
    return latin


def sounds_like(said: str, wanted: str, text: Text) -> bool:
    """Whether two words in different scripts are one name."""
    one, other = romanised(said), romanised(wanted)
    if min(len(one), len(other)) < 2:
        return False
    foreign, latin = (wanted, said) if said.isascii() else (said, wanted)
    if one == other or "\u3400" <= foreign[0] <= "\u9fff":
        return one == other
    if latin.isascii() and ((heard := may_pronounce(foreign, latin)) or foreign[0] > "\u3040"):
        return heard  # which is all that kana and Hangul need
    if not unspaced(foreign) and foreign[0] < "\u0590":  # an alphabet that writes its vowels
        return one[0] == other[0] and (_mistyped(one, other) or inflected(one, other, text))
    bones, likeness = _consonants(one), Indel.normalized_similarity(one.replace("l", "r"), other.replace("l", "r"))
    return bones == _consonants(other) and likeness >= (0.45 if len(bones) >= 4 else 0.55 if len(bones) == 3 else 0.72)


def _consonants(latin: str) -> str:
    return re.sub(r"(.)\1", r"\1", re.sub("(?<=[aeiou])r(?![aeiou])", "", latin).translate(_MERGED))
