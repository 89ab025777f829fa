"""Rebuild trace's Japanese dictionaries: `python -m bench.fit_trace_dictionary [FOLDER]`.

FOLDER holds `edict` and `enamdict` from the Electronic Dictionary Research and Development Group, as Debian's packages
of those names install them. Of a word, the extract keeps the short glosses of its first senses, and lists the stems
that endings follow. Of a surname, a place or a station, it keeps the usual readings.
"""

import gzip
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from pathlib import Path

from gatechat.gate.deciders.trace.text.dictionary import NAMES, WORDS
from gatechat.gate.language.folding import fold

FOLDER = Path("/usr/share/edict")
LONGEST_WORD = 9
MOST_SENSES, MOST_PER_SENSE, SHORT_GLOSS, LONGEST_GLOSS = 4, 5, 3, 6  # the last two in words
Row = tuple[str, str, str]  # a spelling, its reading and its senses
_ENTRY = re.compile(r"(\S+) (?:\[(\S+)\] )?/(.*)/")
_SENSE = re.compile(r"/(?=(?:\([\w,-]+\) )*\(\d+\) )")
_UNUSUAL = re.compile(r"\((?:arch|obsc?|vulg|derog|poet|mahj|shogi|sumo|hanaf|Buddh|Shinto|ling|yoji|proverb|o[kK])\)")
_GRAMMAR = re.compile(r"\((?:[\w-]+,)*(?:prt|aux[\w-]*|cop[\w-]*|conj|int|pn|num|adj-pn)[,)]")
_HIRAGANA = re.compile("[ぁ-ゟー]+")
# What a verb's or an adjective's last kana turns into, by its class.
_STEMS = {
    "v5u": "いわっえ", "v5k": "きかいけ", "v5g": "ぎがいげ", "v5s": "しさせ", "v5t": "ちたって", "v5n": "になんね",
    "v5b": "びばんべ", "v5m": "みまんめ", "v5r": "りらっれ", "v1": [""], "adj-i": ["く", "め", "かっ", "すぎ", "過ぎ"],
}  # fmt: skip


def glosses_of(senses: str) -> list[str]:
    """A long one is kept only for a sense that has no other."""
    usual = [one for one in _SENSE.split(senses) if not _UNUSUAL.search(one) and not _GRAMMAR.match(one)]
    found = []
    for sense in usual[:MOST_SENSES]:
        bare = (" ".join(one.split()).rstrip("!") for one in re.sub(r"\((?:[^()]|\([^()]*\))*\)", "", sense).split("/"))
        glosses = (re.sub(r"^(?:to be|to|an?|the|counter for) ", "", one) for one in bare)
        plain = [
            one for one in glosses if re.fullmatch(r"[A-Za-z][A-Za-z' -]+", one) and one.count(" ") < LONGEST_GLOSS
        ]
        found += [one for one in plain if one.count(" ") < SHORT_GLOSS][:MOST_PER_SENSE] or plain[:1]
    return found


def forms_of(word: str, reading: str, senses: str, *, shared: bool) -> Iterator[str]:
    """As it is written, and in kana if that leaves no doubt. Two hiragana are more often an ending than a word."""
    in_kana = reading and "(P)" in senses and ("(uk)" in _SENSE.split(senses)[0] or not shared)
    endings = next((some for kind, some in _STEMS.items() if re.match(rf"\((?:[\w-]+,)*{kind}[,)]", senses)), ())
    for spelling in (word, *[reading] * bool(in_kana)):
        forms = (spelling, *(spelling[:-1] + ending for ending in endings))
        yield from (fold(one) for one in forms if len(one) > 2 or not _HIRAGANA.fullmatch(one))


def words_of(rows: list[Row]) -> dict[str, Iterable[str]]:
    """(P) marks a common word. Where a spelling has common readings, its rare ones are left out."""
    entries = defaultdict[str, dict[bool, list[list[str]]]](dict)
    readings = Counter(reading for reading, _ in {(reading, senses) for _, reading, senses in rows if "(P)" in senses})
    for word, reading, senses in rows:
        glosses, common = glosses_of(senses), "(P)" in senses
        named = all(gloss[0].isupper() for gloss in glosses)
        for form in forms_of(word, reading, senses, shared=readings[reading] > 1):
            if common or (len(form) < 7 and not named) or re.fullmatch("[ァ-ー]+", form):
                entries[form].setdefault(common, []).append(glosses)
    kept = (item for item in entries.items() if len(item[0]) <= LONGEST_WORD and not item[0].isascii())
    return {form: chain(*zip_longest(*some[max(some)], fillvalue="")) for form, some in kept}


def names_of(rows: list[Row], words: list[Row]) -> dict[str, Iterable[str]]:
    """Nothing marks a name's usual reading, but it is the one that serves the most kinds of name."""
    kinds = defaultdict[str, dict[str, set[str]]](dict)
    # Someone is called 明日, but that is not what the word says. An everyday word counts only in its own reading.
    everyday = {word for word, _, senses in words if "(P)" in senses}
    usual = {(word, reading) for word, reading, senses in words if "(P)" in senses}
    for word, _, senses in (row for row in rows if row[0] not in everyday or row[:2] in usual):
        for tags, name in re.findall(r"\(([a-z,]+)\) ([^\s/]+)(?=/|$| \(| Station)", senses):
            spelling = word.removesuffix("駅") if tags == "st" else word
            reading = re.sub("o[ou](?!e)", "o", re.sub("[^a-z]", "", fold(name))).replace("uu", "u")
            if re.fullmatch("[々一-鿿]{2,4}" if tags == "st" else "[々一-鿿]{1,2}(?!町)[々一-鿿]", spelling):
                kinds[spelling].setdefault(reading, set()).update(tags.split(","))
    return {
        spelling: [
            one for one, tags in some.items() if len(tags) == max(map(len, some.values())) and tags & {"s", "p", "st"}
        ]
        for spelling, some in kinds.items()
    }


def rows_in(path: Path) -> list[Row]:
    if not path.is_file():
        sys.exit(f"{path} is not there. Install Debian's {path.name} package, or give the folder that has it.")
    lines = path.read_text(encoding="euc_jis_2004").splitlines()[1:]
    return [(entry[1], entry[2] or "", entry[3]) for line in lines if (entry := _ENTRY.fullmatch(line))]


def main(folder: Path = FOLDER) -> None:
    words, names = rows_in(folder / "edict"), rows_in(folder / "enamdict")
    for path, entries in ((WORDS, words_of(words)), (NAMES, names_of(names, words))):
        listed = {form: "|".join(dict.fromkeys(filter(None, some))) for form, some in entries.items()}
        lines = sorted(f"{form}\t{some}" for form, some in listed.items() if some)
        credit = "# From EDICT and ENAMDICT. EDICT-LICENCE.md names their owners and their licence."
        path.write_bytes(gzip.compress("\n".join([credit, *lines, ""]).encode("utf-8"), mtime=0))
        print(f"{len(lines)} entries, {path.stat().st_size / 1e6:.1f} MB, in {path}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:2]))
