"""Identifiers, which match only as they are written."""

import re
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath
from urllib.parse import quote

from ....language.folding import fold
from ..parse.measures import find_duration
from ..parse.numbers import in_kanji, numbers_in
from ..records import tokens
from ..slots import Slot
from ..text.dictionary import find_translated
from ..text.opposites import switches
from ..text.phrases import find_phrase
from ..text.speech_acts import spans_of
from ..text.verbs import READ, UNDOING, surely_acts, tool_verb
from ..text.words import How, Mention, Span, Text, occurrences, quotations_in, read, remembered, split
from .base import EmbeddingQuery, Target

NEARBY = (".", "..", "./", "../", "~", "/", "HEAD")  # folders, and the revision, that a look-up may always try
_TOKEN = re.compile(r"[a-z0-9+#][a-z0-9@._/:+#=?&%~-]*[a-z0-9]")
_NUMERAL = r"[\d〇一二三四五六七八九十百千]"
_BLOCK = re.compile(rf"(?<={_NUMERAL})(?:丁目|番地?(?!町)|号室?|[ーの](?={_NUMERAL}))")
_GOES_ON = rf"(?:-|番地?|丁目)?(?:\d|{_NUMERAL}+[番号])|(?<=[一二三四五六七八九十百千])[一二三四五六七八九十百千]"
_SPELLED = re.compile("[一二三四五六七八九十百千]+(?=丁目|番(?!町)|号|階)")
BLOCK_NUMBERS = re.compile(rf"{_NUMERAL}{{1,4}}(?:丁目|番地|[-ー]\d)[\d番地号ー-]*")
_URL = re.compile(r"https?://(?P<own>[^/]+)(?P<rest>/[^?]+).*")
_PREFIXED = re.compile(r"(?P<rest>#?[a-z]{1,5}[-_]?)(?P<own>\d{4,})")
_NATIONAL = re.compile(r"(?<![\d+])(?<!\d[ -])\(?\d[\d ()-]{6,16}\d")
_SUFFIX = re.compile(r"@|\.[a-z]{2,4}\b(?!@)")
_CASE = re.compile(r"-[a-z]{2,4}(?![\w-])")  # a Hungarian ending: "a 5120-as"
_CODED = re.compile(r"[a-z][-_]?\d|\d[a-z]+\d|\d{4}|[@_]|://|[a-z]\.[a-z]{2}")


@remembered
def identifiers_in(text: Text) -> list[Span]:
    """Whatever looks like a code, an address or a file's name."""
    return [Span(*token.span()) for token in _TOKEN.finditer(text.folded) if _CODED.search(token[0])]


class Identifier(Target):
    """An ID, an e-mail address, a URL, a path or an account number: one changed character makes another."""

    is_code = True

    @cached_property
    def _forms(self) -> set[str]:
        wanted = fold(self.value)
        bare = re.sub(r"^(?:https?://(?:www\.)?|www\.|\./|[#@])|(?<=.)/$", "", wanted)
        return {
            wanted,
            bare,
            re.sub(r"^(?=\d+\.\d)", "v", wanted),
            quote(self.value, errors="replace").lower(),
        } - {""}

    @cached_property
    def kind(self) -> tuple[object, ...]:
        shape = _shape(fold(self.value))
        return (*self.key[:3], shape, len(self.value) if shape == "0" else 0)

    @cached_property
    def anchors(self) -> list[list[str]]:
        digits = re.sub(r"\D", "", self.value).lstrip("0")
        return [*map(tokens, self._forms), [digits], tokens(self.value[-4:])]

    def find(self, text: Text, *, loose: bool) -> list[Mention]:
        spans = [span for form in self._forms for span in occurrences(form, text) if _whole_token(text, span)]
        if self.value in NEARBY:  # and no full stop
            spans = [span for span in spans if not text.folded[max(0, span.start - 1) : span.start].strip(" '\"`")]
        if self.slot.inner:  # the folder that another path leads through last
            spans += [span for span in occurrences(f"{fold(self.value)}/", text) if _is_folder_of_a_file(text, span)]
        if self.value.isalpha() and self.slot.name_words[-1:] == ["id"]:
            spans = [span for span in spans if not self._describes(text, span)]
        if spans := spans or self._in_groups(text):
            return [Mention(span, "exact") for span in spans]
        implied = self._in_part(text) or self._respelled(text) or find_duration(self.value, text) if loose else []
        if loose and self.value == "." and "add" in split(self.chat.tool.name):  # "stage everything"
            implied += spans_of("every", text)
        if tool_verb(self.chat.tool) == READ and re.fullmatch(r"[\w-]{3,80}", self.value):
            # A look-up may try a file's name without its extension, or an address without its domain.
            implied += [span for span in occurrences(fold(self.value), text) if _SUFFIX.match(text.folded, span.end)]
        if not implied and loose and self._words in ("turn on", "turn off"):
            return [Mention(span, "alias") for span, on in switches(text) if on == (self._words == "turn on")]
        if not implied and loose and self._words:
            return find_translated(self._words, text)
        return [Mention(span, "implied") for span in implied]

    @cached_property
    def _words(self) -> str:
        """Of a value such as living_room, where the argument's name doesn't ask for an exact one."""
        worded = re.fullmatch(r"[a-z]{2,20}(?:_[a-z]{2,20}){1,3}", self.value) and not self.slot.named("identifier")
        return self.value.replace("_", " ") if worded and split(self.value) != self.slot.name_words else ""

    def embedding_query(self, text: Text) -> EmbeddingQuery | None:
        foreign = self._words and text.foreign and "_" not in text.folded
        return EmbeddingQuery("translation", (self._words,)) if foreign else None

    def _describes(self, text: Text, span: Span) -> bool:
        """As "the kettle" does an order. "The general channel" and "the ID kettle" name one."""
        led = text.lower_case(span) and [word.text for word in text.before(span)] in (["the"], ["my"], ["that"])
        return led and text.folded[span.start - 1] == " " and not self.slot.fits(text.around(span, 1), named=True)

    def _respelled(self, text: Text) -> list[Span]:
        """With other marks between its words, as a pattern, as an address's domain, or without a dialling code."""
        value = fold(self.value)[:200]
        if self.slot.named("secret") or (self.slot.name_words[-1:] == split(value)[-1:] and not self._words):
            return []  # "order_id" is no order's id
        if self._words and (found := find_phrase(self._words, text, loose=True, name=False)):
            return [one.span for one in found if " " in text.folded[slice(*one.span)] and _whole_token(text, one.span)]
        if phone := re.fullmatch(r"\+\d{8,15}", value):
            said = (one for one in _NATIONAL.finditer(text.folded) if 0 < len(value) - len(_digits(one[0])) - 1 <= 3)
            return [Span(*one.span()) for one in said if phone[0].endswith(_digits(one[0]))]
        if {"domain", "host", "hostname"} & {*self.slot.name_words}:
            return [span for span in occurrences(value, text) if text.folded[span.start - 1 : span.start] == "@"]
        words = (
            re.split("[_:-]|(?<=[a-z])@", value.strip("*/.") if "*" in value else value)
            if not value.startswith("http")
            else []
        )
        worded = len(words) > 1 and (":" in value or "@" in value or all(map(str.isalpha, words)))
        pattern = ("[ :-]" if ":" in value else " ").join(map(re.escape, words))
        if "@" in value:  # as it is spoken
            pattern = re.escape(value).replace("@", "(?:@| at )").replace(r"\.", r"(?:\.| dot )")
        plural = "s?" if "*" in value else ""
        said_so = re.finditer(rf"(?<![a-z\d_]){pattern}{plural}(?![a-z\d_])", text.folded)
        spans = [Span(*one.span()) for one in said_so] if worded or ("*" in value and len(pattern) > 1) else []
        return [span for span in spans if "*" in value or _whole_token(text, span)]

    def _in_groups(self, text: Text) -> list[Span]:
        """As phone and account numbers are written."""
        bare = re.sub(r"[ ().-]", "", fold(self.value))
        numbered = len(bare) <= 40 and re.fullmatch(r"\+?[a-z]*\d[a-z\d]{3,}", bare) and self.value.count(".") < 2
        if not numbered or bare not in _squeezed(text):
            return []
        grouped, goes_on = "[ ().ー-]{0,2}".join(map(re.escape, bare)), r"| \d{3}" * (len(bare) > 8)
        spans = (Span(*one.span()) for one in re.finditer(rf"(?<![a-z\d]){grouped}(?![a-z\d]{goes_on})", text.folded))
        return [span for span in spans if _whole_token(text, span)]

    def _in_part(self, text: Text) -> list[Span]:
        """A file's name without its extension; or a URL's host or an ID's number, where the schema has the rest."""
        value = fold(self.value)
        if self.slot.named("file") and (name := re.fullmatch(r"([\w-]{3,})\.[a-z]{2,4}", value)):
            found, looks = occurrences(name[1], text), name[1] == "readme" and tool_verb(self.chat.tool) == READ
            spans = [s for s in found if looks or s in quotations_in(text) or not text.quote(s).isalpha()]
        elif parts := _URL.fullmatch(value) or _PREFIXED.fullmatch(value):
            schema = fold(f"{self.slot.schema} {self.chat.tool.description}")
            spelled = re.search(re.escape(parts["rest"]) + r"\d" * (parts.re is _PREFIXED), schema)
            spans = occurrences(parts["own"], text) if spelled else []
        else:
            return []
        return [span for span in spans if _whole_token(text, span)]

    def default_reason(self) -> How | None:
        working = (
            self.value == "." and self.slot.name in ("repo_path", "cwd") and tool_verb(self.chat.tool) not in UNDOING
        )
        nearby = working or (self.value in NEARBY and not surely_acts(self.chat.tool))
        return super().default_reason() or ("open" if nearby else None)

    def parts(self) -> list[list[Target]]:
        """A path may be a known folder, and below it a known path, or names that were found one by one."""
        uri = re.fullmatch(r"([a-z]+):[a-z]+:(\w{6,})", self.value)  # spotify:track:ID, to a tool of that service
        if uri and uri[1] in (*self.chat.tool_words, *self.slot.name_words):
            return [[Identifier(replace(self.slot, value=uri[2]), self.chat)]]
        inputs = self.chat.slots[:20] if self.slot.name_words[:1] == ["output"] else []
        if source := next(filter(self._is_named_after, inputs), None):
            return [[Identifier(replace(self.slot, name="", value=source.value, inner=True), self.chat)]]
        pieces = re.split(r"(?<=[^/\\:])([/\\]|(?<=\.\w\w)\.|(?<=\.\w{3})\.)(?=.)", self.value[:300])
        pieces = pieces if len(self.value) < 300 and not re.search(r"@|://[^/]*$", self.value) else []
        ways: list[list[Target]] = []
        for cut in range(len(pieces) - 2, 0, -2):
            for below in dict.fromkeys([tuple(pieces[cut + 1 :: 2]), ("".join(pieces[cut + 1 :]),)]):
                *folders, name = "".join(pieces[:cut]), *below
                slots = [replace(self.slot, value=folder, inner=True) for folder in folders]
                ways.append([Identifier(slot, self.chat) for slot in (*slots, replace(self.slot, value=name))])
        return ways

    def _is_named_after(self, source: Slot) -> bool:
        """Whether this new file lies beside the call's own and begins like it, where the user has named no other."""
        old, new = PurePosixPath(str(source.value)), PurePosixPath(self.value)
        said = [request.text for request in self.chat.requests[-3:]]
        files = (text.folded[slice(*span)] for text in said[-1:] for span in self.same_kind_spans(text))
        beside = old.suffix and old != new and old.parent == new.parent and new.stem.startswith(old.stem)
        typed = new.suffix == old.suffix or any(occurrences(fold(new.suffix[1:]), text) for text in said)
        return bool(beside) and typed and all(file in fold(str(old)) for file in files)

    def same_kind_spans(self, text: Text) -> list[Span]:
        shape = _shape(fold(self.value))
        alike = [token for token in _TOKEN.finditer(text.folded) if shape != "a" and _shape(token[0]) == shape]
        return [Span(*token.span()) for token in alike if shape != "0" or abs(len(token[0]) - len(self.value)) <= 1]


class BlockAddress(Target):
    """A Japanese address, in which 2丁目21番1号 is 2-21-1. Only the prefecture and the ward may be added."""

    def find(self, text: Text, *, loose: bool) -> list[Mention]:
        whole = _SPELLED.sub(lambda one: str(numbers_in(read(f"{one[0]}番", ("ja",)))[0].whole), fold(self.value))
        whole = re.sub(r"[\s,、]", "", re.sub(r"(?<=\d)[\s,、]+(?=\d)", "-", re.sub(r"^〒? ?\d{3}-\d{4}", "", whole)))
        local = re.sub(r"^(?:\D{2,3}[都道府県])?(?:\D{1,5}?[市区](?=\D))*", "", whole)
        for form, how in ((whole, "exact"), (local, "implied")):
            pieces = re.findall(r"\d{1,9}|.", re.sub(r"(?<=\d)-(?!\d)", "", _BLOCK.sub("-", form)))
            pattern = "[ ,、の]?".join(_piece(piece) for piece in pieces)
            for found in re.finditer(rf"(?<!\d){pattern}(?!{_GOES_ON})", text.folded):
                # A ward that the text names has to be the value's own.
                lead = re.search(r"[一-鿿][都道府県市区]$", text.folded[: found.start()][-2:])
                if not lead or how == "exact" or lead[0] in whole:
                    return [Mention(Span(*found.span()), "exact" if how == "exact" else "implied")]
        return []

    def same_kind_spans(self, text: Text) -> list[Span]:
        return [Span(*found.span()) for found in BLOCK_NUMBERS.finditer(text.folded)]


def _digits(number: str) -> str:
    return re.sub(r"\D", "", number).removeprefix("0")


def _piece(piece: str) -> str:
    if piece.isdecimal():
        return rf"(?:{'|'.join([piece, *in_kanji(piece)])})(?:号室?|番地?|丁目)?"
    return {"-": f"[-ーの ]? ?(?<!{_NUMERAL})", "階": "[階f]", "f": "[階f]"}.get(piece, re.escape(piece))


@remembered
def _squeezed(text: Text) -> str:
    return re.sub(r"[ ().ー-]", "", text.folded)


def _shape(token: str) -> str:
    if "@" in token or "://" in token:
        return "@" if "@" in token else "://"
    if re.search(r"\w\.[a-z]{2,4}$", token):
        return "."
    return re.sub(r"\d+", "0", re.sub("[a-z]+", "a", token.lstrip("#")))


def _is_folder_of_a_file(text: Text, span: Span) -> bool:
    inside = re.search(r"[\w/.-]$", text.folded[max(0, span.start - 1) : span.start], re.A)
    return not inside and not re.match(r"[\w.-]*/", text.folded[span.end : span.end + 200])


def _whole_token(text: Text, span: Span) -> bool:
    """bob@acme.com is not in jim.bob@acme.com, nor in bob@acme.com.example."""
    lead, tail = text.folded[max(0, span.start - 4) : span.start], text.folded[span.end : span.end + 2]
    in_link = lead[-1:] == "/" and re.search(
        r"(?:://|\w\.[a-z]{2,4}(?=/))\S+$", text.folded[max(0, span.start - 200) : span.start]
    )
    if (in_link or lead[-2:] == "./") and tail[:1] == "/":
        return True  # the start of a relative path, or one step of a link's, such as a repository's owner
    if not text.folded[span.end - 1].isalnum() and tail[:1].isalnum() and tail.isascii():
        return False
    if text.languages[0] == "hu" and text.folded[span.end - 1].isdigit() and _CASE.match(text.folded, span.end):
        tail = ""
    return not (re.search(r"[a-z0-9][._@+-]$", lead.removesuffix("www.")) or re.match(r"[._@/-][a-z0-9]", tail))
