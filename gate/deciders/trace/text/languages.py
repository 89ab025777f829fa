"""Which languages a message is in, and their small words."""

import importlib
import re
import tomllib
import unicodedata
from collections import Counter
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from babel import Locale, UnknownLocaleError

from ....language.agreement import phrases
from ....language.folding import UNSPACED, any_of, fold

Languages = tuple[str, ...]

_SCRIPTS = {
    "HIRAGANA": "ja", "KATAKANA": "ja", "CJK": "zh", "HANGUL": "ko", "THAI": "th", "ARABIC": "ar", "HEBREW": "he",
    "DEVANAGARI": "hi", "GREEK": "el", "CYRILLIC": "ru", "BENGALI": "bn", "TAMIL": "ta", "GEORGIAN": "ka",
    "ARMENIAN": "hy",
}  # fmt: skip
_LETTERS = {
    "de": "äöüß", "fr": "èêçœù", "es": "ñ¿¡", "pt": "ãõç", "pl": "ąęłńśźż", "cs": "ěřůčš", "tr": "ğışİ", "sv": "åäö",
    "da": "æøå", "no": "æøå", "hu": "őű", "ro": "ășț", "vi": "ơưđạảếệịọộờớ", "uk": "іїєґ", "ru": "ыэё", "fi": "ä",
}  # fmt: skip
_SPACED_WORD = re.compile(rf"[^\W\d_{UNSPACED}]+")
NO_DENIAL = "(?!(?<=つ)ない[でだど])"  # つないで is "connect"
_SAMPLE = 600
# CLDR gives these their numbers, months and places.
_WITHOUT_CUES = (
    "af", "am", "az", "be", "bg", "bn", "ca", "cy", "et", "eu", "fa", "gl", "gu", "hr", "hy", "is", "ka", "kk", "km",
    "kn", "lt", "lv", "mk", "ml", "mn", "mr", "ms", "my", "ne", "pa", "si", "sk", "sl", "sq", "sr", "sw", "ta", "te",
    "tl", "ur", "uz",
)  # fmt: skip
# Other tables that serve a language: under another name, in its other script, or of one that it is easily taken for.
_RELATED = {
    "sr": ("sr_Latn", "hr", "mk", "bg"), "hr": ("sr_Latn", "sr", "sl"), "sl": ("hr", "sr"), "tl": ("fil", "es"),
    "ms": ("id",), "mk": ("bg", "sr"), "bg": ("mk", "sr"), "af": ("nl",), "sk": ("cs",), "gl": ("pt", "es"),
}  # fmt: skip


def has_cues(languages: Languages) -> bool:
    """Without them, numbers and dates are known only in CLDR's forms, so that other endings must be guessed."""
    return languages[0] in table("cues")


@cache
def table(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).parents[1].joinpath("data", f"{name}.toml").read_text(encoding="utf-8"))


@lru_cache(maxsize=256)
def locales(languages: Languages) -> tuple[Locale, ...]:
    """English and these languages, with both ways of writing Chinese."""
    found = []
    for language in dict.fromkeys(("en", *languages, *(["zh_Hant"] if "zh" in languages else []))):
        try:
            found.append(Locale.parse(language))
        except (UnknownLocaleError, ValueError):
            continue
    return tuple(found)


@cache
def english(kind: str) -> frozenset[str]:
    return frozenset(table("english")[kind].split())


@lru_cache(maxsize=2048)
def listed(kind: str, languages: Languages) -> tuple[str, ...]:
    """The phrases of one kind in cues.toml, folded."""
    lists = (table("cues").get(language, {}).get(kind, "") for language in languages)
    return tuple(fold(phrase) for words in lists for phrase in words.split("|") if phrase)


@lru_cache(maxsize=2048)
def cue(kind: str, languages: Languages) -> re.Pattern[str]:
    """A pattern for the phrases of one kind, or of several kinds separated by spaces."""
    found = any_of(phrase.partition("=")[0] for one in kind.split() for phrase in listed(one, languages))
    return re.compile(f"{NO_DENIAL}(?:{found.pattern})", found.flags) if "ja" in languages else found


def valued(kind: str, languages: Languages) -> dict[str, float]:
    """The PHRASE=VALUE pairs of one kind."""
    return {phrase: float(value) for phrase, value in (pair.split("=") for pair in listed(kind, languages))}


@lru_cache(maxsize=256)
def common(languages: Languages) -> frozenset[str]:
    return frozenset(listed("common", languages))


@lru_cache(maxsize=256)
def small_talk(languages: Languages) -> re.Pattern[str]:
    """Everything in a message that is no value: what remains is its content."""
    kinds = ("common", "not", "not_after", "no", "also")
    own = [phrase for kind in kinds for phrase in listed(kind, languages)]
    return any_of([*own, *(phrase for kind in ("yes", "polite") for phrase in phrases(kind, languages))])


@cache
def _speakers() -> dict[str, list[str]]:
    speakers: dict[str, list[str]] = {}
    for language in table("cues"):
        cues = (phrase for kind in ("common", "no", "not") for phrase in listed(kind, (language,)))
        for word in {*cues, *phrases("yes", (language,))}:
            speakers.setdefault(word, []).append(language)
    return speakers


def votes(text: str) -> Counter[str]:
    """How much each language is suggested by the start of this text."""
    return _votes(text[:_SAMPLE])


@lru_cache(maxsize=8192)
def _votes(sample: str) -> Counter[str]:
    tally: Counter[str] = Counter()
    for word in _SPACED_WORD.findall(fold(sample)):
        for language in _speakers().get(word, ()):
            tally[language] += 2 if len(word) > 2 else 1
    if not sample.isascii():
        letters = Counter(letter for letter in sample if not letter.isascii())
        for language, own in _LETTERS.items():
            tally[language] += min(2, sum(letters[letter] for letter in own))
        for letter, count in letters.items():
            if script := _SCRIPTS.get(unicodedata.name(letter, " ").split(" ")[0]):
                tally[script] += count if script != "ru" else 0
        if any("а" <= letter <= "я" for letter in letters):
            tally.update(ru=3, uk=2)
        if tally["ja"]:
            tally["ja"] += tally.pop("zh", 0)
    return +tally


def _likeliest(tally: Counter[str]) -> str:
    return max(tally, key=lambda language: (tally[language], language == "en"), default="en")


def languages_of(text: str, chat: str) -> Languages:
    """The language of a message, given that of its chat; then any other that much of it is in."""
    tally = votes(text).copy()
    if chat == "ja" and tally["zh"] and len(text) < 20:
        return ("ja",)  # a short reply in kanji alone
    if chat not in table("cues") and tally["en"] < max(3, len(text.split()) * 0.6):
        neighbour = [_likeliest(tally)] * (_likeliest(tally) in ("ru", "uk", "ar", "hi", "tr"))
        return (chat, *_RELATED.get(chat, ()), *neighbour)  # a neighbour's cues are better than none
    tally[chat] += 5
    best = _likeliest(tally)
    others = [language for language in dict.fromkeys(_SCRIPTS.values()) if tally[language] > 2]
    return tuple(dict.fromkeys((best, *others, *(["en"] if tally["en"] >= 4 else []))))


def language_of_chat(texts: list[str]) -> str:
    """By their small words; where those don't settle it, by a statistical model, which takes a second to load."""
    tally: Counter[str] = Counter()
    for text in texts:
        tally.update(votes(text))
    sample, best = " ".join(text[:_SAMPLE] for text in texts)[: 2 * _SAMPLE], _likeliest(tally)
    if best == "zh" and _may_be_japanese(sample):
        return "ja"
    words = len(_SPACED_WORD.findall(sample))
    runner_up = max((count for language, count in tally.items() if language != best), default=0)
    plain = best == "en" and sample.isascii()
    # "A", "in" and "am" are words of many languages, so beside accents they don't make a message English.
    in_english = plain or (best == "en" and any(len(word) > 2 for word in common(("en",)) & {*fold(sample).split()}))
    enough = max(words / 4, 3 * (words > 5)) if in_english else words / 0.9
    clear = tally[best] >= enough and tally[best] >= runner_up + 3 * (not in_english)
    if clear and best not in ("ru", "ar", "hi"):  # other languages share their scripts
        return best
    if words >= 2:
        guess, probability = _identify(sample)
        least = 0.4 if not plain else 0.7 if tally else 0.45
        plausible = probability >= least and (tally[best] < words * 1.2 or best == "hi")
        if guess not in table("cues") and (plausible or (probability >= 0.85 and best != "en")):
            return guess
        tally[guess] += round(8 * probability) * (guess in table("cues"))
    tally["en"] += 2 * sample.isascii()  # one stray word proves nothing
    return _likeliest(tally)


def _may_be_japanese(sample: str) -> bool:
    """Of a few kanji, such as 冷房26度: all are in the first level of JIS, and none is a small word of Chinese."""
    usual = all(b"\xb0" <= one.encode("euc_jp", "replace") < b"\xd0" for one in re.findall("[一-鿿]", sample))
    chinese = cue("common not am pm", ("zh",)).search(sample) or re.search("[今明昨]天|小時|[個点]半", sample)
    return usual and len(sample) < 20 and not chinese


@lru_cache(maxsize=1024)
def _identify(sample: str) -> tuple[str, float]:
    """Close relatives share the probability, and their tables too, so it counts for all of them together."""
    ranked = dict(_identifier().rank(sample.encode(errors="replace")))
    best = max(ranked, key=ranked.__getitem__)
    return best, float(sum(ranked.get(language, 0) for language in (best, *_RELATED.get(best, ()))))


@cache
def _identifier() -> Any:
    langid = importlib.import_module("py3langid.langid")
    identifier = langid.LanguageIdentifier.from_model_file(langid.MODEL_FILE, norm_probs=True)
    identifier.set_languages([*table("cues"), *_WITHOUT_CUES])
    return identifier
