"""Whether a mention is negated where it stands: "not Paris", "Parisじゃなくて", "forget the coupon"."""

import re
from collections.abc import Collection

from .languages import NO_DENIAL, cue, english
from .speech_acts import spans_of
from .spelling import stem
from .words import Span, Text, cover, remembered, unspaced

_TURN = re.compile(r"\b(?:but|and|sondern|und|mais|et|sino|pero|ma|mas|maar|tylko|ale|lecz|а|но|use|make|just)\b")
# "No more than 10" asks for 10, and "not before 9" for 9.
_LIMIT = re.compile(
    r"\b(?:than|over|above|below|under|exceed\w*|als|plus|mas|mais|piu|meer|wiecej|более|больше|qua|hon|lebih"
    r"|before|after|until|vor|avant|apres|antes|despues|depois|prima|dopo|przed|раньше|позже|sebelum)\b"
)
# "Why not Paris?" and "not only Paris" ask for Paris.
_NOT_AFTER = re.compile(r"(?:why|warum|pourquoi|por que|if) $|忘れ$")
_NOT_BEFORE = re.compile(
    r" (?:wait\b(?! [a-z])|only|just|nur|seulement|solo|tylko|только"
    r"|(?:let \w+ )?forget|vergess\w+|oublie\w*|olvide\w*|zapomnij|забудь\w*)\b"
)
_LISTED = re.compile(
    r"(?:['\"`」]|さん|様)?(?:,? (?:or|nor|and|oder|und|ou|et|ni|o|y|ani|i|или|и) |, | ?[、・とやも]、? ?)['\"`「]?"
)
_NEGATING_LAST = ("ja", "ko", "tr", "hi", "de", "nl")
# Not wanting something any more is a reason to undo it.
_NO_LONGER = re.compile(r"\b(?:any ?more|ya no|ja nao|nicht mehr|niet meer|piu|juz nie|(?:больше|уже) не)\b|不要了")
# A Japanese predicate, up to its end: a word that turns something down, or the て or particle that leads to the next.
_PREDICATE = re.compile(
    rf"{NO_DENIAL}"
    r"(?P<no>な(?:い(?!ですか|でしょう|[?と])|く(?!し|なっ)|し)|無[しい効]|ません(?!か|でしょう)|(?<![まきしみ])(?<!忘れ)ず(?![っつ])|不[要可]"
    r"|オフ|解除|抜[きい]|除[いく]|外[しす]|切っ|止め|やめ|閉じ|スキップ|飛ばし|省[いき略]|遠慮|[はも](?:結構|いい(?!です?か)))"
    r"|[てで](?![はもいおほくあ欲下])|ので|から|けど|ます|[付つ]き|入り|[有あ]り(?!ま)|忘れ"
)
_CANCEL = re.compile("キャンセル|取り消|中止|止め|外して|取消|취소")


def _leading(kind: str, text: Text) -> list[Span]:
    folded, leading, reached = text.folded, [], -9
    for found in cue(kind, text.languages).finditer(folded):
        lead = folded[max(0, found.start() - 10) : found.start()]
        doubled = found.start() - reached <= 1 and _NOT_BEFORE.match(f" {found[0]}")  # "don't forget"
        asks = found[0][0] == "不" and lead[-1:] == folded[found.start() + 1 : found.start() + 2]  # 要不要
        if not (_NOT_AFTER.search(lead) or _NOT_BEFORE.match(folded, found.end()) or doubled or asks):
            leading.append(Span(*found.span()))
        reached = found.end()
    return leading


@remembered
def _negations(text: Text) -> tuple[list[Span], list[Span]]:
    return _leading("not", text), spans_of("not_after", text)


@remembered
def forbidding(text: Text) -> set[Span]:
    """The clauses that are worded as a prohibition. In many languages, a plain denial is worded alike."""

    def is_main(span: Span, clause: Span) -> bool:
        """Rather than in a reason or a message: "cancel it because it didn't come"."""
        ends = text.languages[0] in _NEGATING_LAST and not any(clause.holds(w.span) for w in text.after(span, 2)[1:])
        lead = [word for word in text.before(span, 4) if clause.holds(word.span)]
        return ends or (len(lead) < 4 and sum(not text.is_common(word.text) for word in lead) < 2)

    found = ((span, text.clause(span)) for span in _leading("dont", text))
    return {clause for span, clause in found if is_main(span, clause) and not _NO_LONGER.search(text.folded, *clause)}


def turned_down(text: Text, span: Span) -> bool:
    """Whether the predicate that follows a Japanese noun says no to it: カードは添えないで, 通知はオフ."""
    found = "ja" in text.languages and _PREDICATE.search(text.folded, span.end, text.clause(span).end + 1)
    return bool(found and found["no"]) or text.folded[max(0, span.start - 1) : span.start] in ("非", "無", "不", "未")


def _asks_to_cancel(text: Text, negation: Span, trailing: list[Span]) -> bool:
    """To a tool that cancels, "A-1はキャンセルで" asks for A-1, and only "A-1はキャンセルしないで" rules it out."""
    denied = any(0 <= other.start - negation.end <= 2 for other in trailing)
    return not denied and bool(_CANCEL.search(text.folded, *negation))


def listings(text: Text, spans: list[Span]) -> list[Span]:
    """Where several of these values form one list, as in "a, b or c". A negation governs all of it."""
    runs: list[list[Span]] = []
    for span in sorted(spans):
        if runs and _LISTED.fullmatch(text.folded, runs[-1][-1].end, span.start):
            runs[-1].append(span)
        else:
            runs.append([span])
    # "Not Paris, Rome" is no list.
    joined = (run for run in runs if len(run) > 2 or text.folded[run[0].end : run[-1].start].strip(", "))
    return [cover(run) for run in joined]


def negated(text: Text, span: Span, harmless: Collection[str] = (), *, reach: int = 0) -> bool:
    """Only small words, `harmless` ones (the tool's own) and `reach` others may stand between negation and span."""
    leading, trailing = _negations(text)
    if trailing and not english("undoing").isdisjoint(harmless):
        trailing = [negation for negation in trailing if not _asks_to_cancel(text, negation, trailing)]
    if not leading and not trailing:
        return False
    clause, stems = text.clause(span), {stem(word) for word in harmless}
    for negation in leading:
        gap = Span(negation.end, span.start)
        bounded = _TURN.search(text.folded, *gap) or _LIMIT.search(text.folded, *gap)
        if clause.start <= negation.start and gap.start <= gap.end and not bounded:
            words = [word for word in text.words if word.span.overlaps(gap)]
            others = [word for word in text.content if word.span.overlaps(gap) and stem(word.text) not in stems]
            bare_no = text.folded[negation.start : negation.end] in ("no", "ne", "nie") and negation.start == 0
            if bare_no and text.languages[0] == "en" and (words or not text.lower_case(span)):
                continue  # "no I mean Paris", typed without its comma
            if (
                len(others) <= reach
                and len(words) <= 5
                and not (others and unspaced(others[0].text) and gap.end - gap.start > 4)
            ):
                return True
    for negation in trailing:
        gap = Span(span.end, negation.start)
        if gap.start <= gap.end and negation.start < clause.end:
            between = [word for word in text.content if word.span.overlaps(gap) and not word.span.overlaps(span)]
            counter = len(between) == 1 and between[0].span.start <= span.end + 1 and text.folded[span.start].isdigit()
            if gap.end - gap.start <= (5 if unspaced(text.folded[negation.start]) else 12) and (
                len(between) <= reach or counter
            ):
                return True
    return False
