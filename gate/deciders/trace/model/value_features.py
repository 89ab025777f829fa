"""What the model is told about one value. No feature names a tool, an argument or a word, so that it carries over."""

from collections import defaultdict
from math import log2

from ..aims import SPARED, aim_at
from ..parse.positions import picked, position_of
from ..passages import Passage
from ..search import Search
from ..slots import Slot
from ..sources import Listed, Said, Sources
from ..text.speech_acts import asks, has, only_agrees, question_in
from ..text.spelling import stem
from ..text.verbs import READ, UNDOING, tool_verb, verbs_in
from ..text.words import BY_MEANING, Mention, Span, Text, split
from ..values.base import Target
from ..values.moments import Date, TimeOfDay
from ..values.names import Name
from ..values.quantities import Amount
from .action_features import verb_features
from .acts import only_looks
from .context import (
    RECENT,
    asks_for,
    opposites,
    paired_with_rival,
    recency,
    same_unit,
    side_agreement,
    unexplained_names,
)
from .later_features import of_earlier_calls, of_later_messages, of_later_offers, of_the_correction
from .twins import twin_features
from .weights import Features

_CLEAR_MARGIN, _LONG_LIST = 0.05, log2(8)
_MISPLACED = ("shared", "labelled_for_another", "ends_before_start", "crossed_bounds")
_AGAINST = ("rival_anywhere", "negated", "negated_loosely", *_MISPLACED)
_NEW_NAMES = ("later_names", "later_offer_names", "new_name_repeated")


def value_features(search: Search, target: Target, sources: Sources) -> Features:
    features = _of_the_value(search, target, sources)
    if sources.said:
        features |= _of_the_mention(search, target, sources.said) | twin_features(search, target, sources.said[0])
    if sources.offered:
        features |= _of_the_offer(search, target, sources.offered)
    if listed := sources.listed:
        key, whole = split(listed.hit.fields[0].key), listed.hit.mention.span == (0, len(listed.hit.text.folded))
        features |= listed.choice.features() | search.meant_records.get(target.key, {})
        features |= {
            "result": recency(listed.passage),
            "result_whole_field": whole,
            "result_alone": sources.alone,
            "agreed_line_lead": listed.choice.line_lead * _agreement(search),
            "result_superseded": _is_superseded(search, target, listed),
            "result_key": 2 if key == target.slot.name_words else target.slot.fits(key),
            "result_other_column": _is_in_another_column(search, target),
            "takes_every": any(has("every", request.text) for request in search.chat.requests[-2:]),
            "took_every": any(has("every", request.text) for request in search.chat.requests[-2 * RECENT :]),
        }
    if sources.nearest:
        features |= {
            "nearest": 1 + sources.nearest.mention.margin,
            "nearest_recency": recency(sources.nearest.passage),
        }
    places = [source.passage.at for source in (*sources.said[:1], sources.offered, sources.listed) if source]
    # The assistant repeating a value doesn't renew it. What the user said since their own mention still counts.
    since = places[0] if places else -1
    features |= search.once(("later", target.kind, since), lambda: of_later_messages(search, target, since))
    if sources.offered and (at := features.get("rival_at")):
        features["offered_after_rival"] = sources.offered.passage.at > at
    latest = max((source.passage.at for source in (*sources.said[:1], sources.offered) if source), default=-1)
    features |= search.once(("offers", target.kind, latest), lambda: of_later_offers(search, target, latest))
    features |= of_earlier_calls(search, target, since)
    features.pop("rival_at", None)
    if target.is_code or isinstance(target, Amount | Date | TimeOfDay):  # what replaces these shows as a rival
        features = {name: value for name, value in features.items() if name not in _NEW_NAMES}
    # "I don't need A-1, please cancel it" rules nothing out.
    if tool_verb(search.chat.tool) in UNDOING and sources.said and (verb := verb_features(search)):
        asked = verb["verb"] >= recency(sources.said[0].passage) and verb["verb_closeness"] and not verb["verb_negated"]
        features["undoing_asked"] = verb["verb_request"] * bool(asked)
    spoken = [said.passage for said in sources.said[:1]] + search.chat.requests[-1:]
    if tool_verb(search.chat.tool) == READ and any(verbs_in(passage.text) for passage in spoken):
        # "Don't cancel A-1" forbids no look-up of it.
        features = {name: value for name, value in features.items() if not name.endswith("withdraw")}
        features["negated_loosely"] = 0
        features["negated"] = features.get("negated", 0) and not features["verb_in_sentence"]
    return {name: float(value) for name, value in features.items() if value}


def is_plain(features: Features) -> bool:
    """Whether the latest message has the value in so many words, and no feature speaks against it."""
    has = defaultdict(float, features)
    turned = max(
        has[f"{part}_{act}"] for part in ("sentence", "then", "tail") for act in ("decline", "withdraw", "change")
    )
    opposed = turned > 0.3 or min(has["side"], has["date_side"], has["lone_side"] / 2, has["aim"]) < -0.3
    opposed = opposed or has["twin_label"] < 0
    return has["said"] == 1 and bool(has["said_plainly"]) and not opposed and not any(has[name] for name in _AGAINST)


def is_spared(features: Features) -> bool:
    """Whether the latest message negates the value, in the very words that keep a write away from it."""
    has = defaultdict(float, features)
    negated = has["said"] == 1 and has["negated"] and has["aim"] == SPARED and has["tool_acts"] == 2
    return bool(negated) and not (has["undoing_asked"] or has["replaces"])


def is_anothers(target: Target, features: Features) -> bool:
    """Whether it is a sum from another record than the call's own, or in a long list the user has described another."""
    has = defaultdict(float, features)
    # One account may pay another's balance.
    moved = has["record_beside_identifier"] or any(slot.side for slot in target.chat.slots[:20])
    misplaced = has["record_peers"] < 0 and target.slot.named("money") and not (target.is_code or moved)
    outdone = has["record_reply_lead"] == has["record_total_lead"] == -1 and has["record_others"] > _LONG_LIST
    meant = ("said", "offered", "derived", "takes_every", "record_position", "record_compared")
    return (misplaced or outdone) and not any(has[name] > 0 for name in meant)


def _agreement(search: Search) -> float:
    """With the assistant's last message, unless the user goes on to change something."""
    last = [search.acts(request) for request in search.chat.requests[-1:] if request.answers]
    return max((acts.agree * (1 - acts.change) for acts in last), default=0)


def _is_superseded(search: Search, target: Target, listed: Listed) -> bool:
    """Whether the call that gave the value has since given another, as a second sign-in does for a token."""
    call, key = listed.passage.call, listed.hit.fields[0].key
    later = (one for one in search.chat.results[-RECENT:] if one.at > listed.passage.at)
    again = (one for one in later if call and one.call == call)
    return any(len(one.document.columns.get(key, ())) == 1 and not search.hits(target, one) for one in again)


def _is_in_another_column(search: Search, target: Target) -> bool:
    """Whether results have fields of the argument's own name, and none has the value: `day_high` for `price`."""

    def work() -> list[tuple[Passage, str]]:
        name, results = [*map(stem, target.slot.name_words)], search.chat.results[-2 * RECENT :]
        return [(one, key) for one in results for key in one.document.columns if [*map(stem, split(key))] == name]

    columns = search.once(("columns", target.slot.name), work, lasting=True)
    return bool(columns) and not any(
        hit.fields[0].key == key for one, key in columns for hit in search.hits(target, one)
    )


def _of_the_value(search: Search, target: Target, sources: Sources) -> Features:
    slot, verb = target.slot, tool_verb(search.chat.tool)
    features: Features = {
        f"is_{type(target).__name__}": 1,
        "is_place": isinstance(target, Name) and target.is_place,
        "is_category": slot.named("category"),
        "is_composed": slot.role == "composed",
        "is_example": len(target.value) > 2 and f"'{target.value}'" in slot.description and not slot.options,
        "in_japanese": search.chat.languages[0] == "ja" and target.value.isascii(),  # so that a rival is a translation
        "options": log2(1 + len(slot.options)),
        "calls_this_turn": search.chat.calls_this_turn,
        "required": slot.required,
        "in_array": slot.listed,
        "tool_acts": 0 if verb == READ else 2 if verb else 1,
        "tool_looks": only_looks(search.chat.tool, search.model),
        "default": {"default": 3, "open": 2, "setting": 2, "implied": 1}.get(sources.default or "", 0),
        "state": bool(sources.known),
        "derived": 0 if not sources.derived else 2 if sources.derived.origin == "user" else 1,
    }
    if isinstance(target, Amount):
        features["digits"] = min(5, len(target.value.replace(".", "").rstrip("0")) + (not target.is_small))
    if slot.side and not any("return" in other.name_words for other in search.chat.slots[:20]):
        # The way back of a round trip has its places the other way round.
        features["way_back"] = any(has("back", request.text) for request in search.chat.requests[-2 * RECENT :])
    if slot.named("replacing"):  # "tofu rather than chicken" rules out no `old_ingredient`
        features["replaces"] = slot.side
    elif slot.side and (own := target.magnitude) is not None and not slot.named("identifier"):
        ends = (one.magnitude or 0 for one in opposites(search, target))
        crossed = "ends_before_start" if isinstance(target, Date) else "crossed_bounds"
        features[crossed] = any((own - other) * slot.side < 0 for other in ends)
    return features


def _of_the_mention(search: Search, target: Target, said: list[Said]) -> Features:
    (passage, mention), slot = said[0], target.slot
    # The training data's matches by meaning are loose ones within a language. A translation is as good as the word.
    translated = mention.how in ("translation", "name", "option") and passage.text.foreign == target.value.isascii()
    if mention.how == "figure" or (translated and mention.margin >= _CLEAR_MARGIN):
        mention = Mention(mention.span, "alias")
    text, span, rivals = passage.text, mention.span, search.rivals(target, passage)
    sentence, together = text.sentence(span), search.list_around(target, passage, span)
    rivals = [rival for rival in rivals[:20] + rivals[20:][-20:] if not together.holds(rival)]
    following = next((rival for rival in rivals if rival.start > span.start), None)
    mentions = [(one.passage, m.span) for one in said[:RECENT] for m in search.mentions(target, one.passage)[-3:]]
    sides = [side_agreement(search, target, *where) for where in mentions]
    features = search.acts(passage, span).named("sentence") | {
        "said": recency(passage),
        "said_margin": mention.margin,
        "said_plainly": mention.how in ("exact", "value", "alias", "spelling", "sound"),
        "said_translated": mention.how == "dictionary",
        "said_by_meaning": mention.how in BY_MEANING,
        "paired_with_rival": paired_with_rival(search, target, passage, rivals),
        "said_often": len(said) > 1,
        "negated": target.negatable and search.is_negated(target, passage, span),
        "negated_loosely": target.negatable and search.is_negated(target, passage, span, reach=2),
        "labelled": slot.fits(text.around(span, 2)),
        "labelled_before": slot.fits(word.text for word in text.before(span, 3)),
        "labelled_for_another": _labelled_for_another(search, target, text, span),
        "answers_question": asks_for(search, target, passage.answers),
        "shared": all(len({name for name, _ in search.claimants(*where)} - {slot.name, ""}) > 0 for where in mentions),
        "side": side_agreement(search, target, passage, span),
        "best_side": max(sides),
        "shared_with_rival": bool(rivals)
        and bool({name for name, _ in search.claimants(passage, span)} - {slot.name, ""}),
        "rival_before": bool(rivals) and rivals[0].start < span.start,
        "verb_in_sentence": any(map(sentence.holds, verbs_in(text))),
        "aim": aim_at(search, passage, span.start),
        "rival_aim": max((aim_at(search, passage, rival.start) for rival in rivals), default=0),
    }
    if following:
        gap = Span(span.end, following.start)
        features |= {
            "rival_after": 1 / (1 + max(0, gap.end - gap.start) / 10),
            "rival_after_no": gap.end - gap.start < 25 and has("no", text, gap),
            "rival_after_change": search.acts(passage, following).change,
            "rival_after_unit": same_unit(text, span, text, following),
        }
    if (cut := text.clause(together).end + 1) < sentence.end:  # "Nobu, no wait, Zuma"
        tail = search.acts_of_part(passage, Span(cut, sentence.end))
        features |= {"tail_change": tail.change, "tail_withdraw": tail.withdraw}
    # "Refund A-1. No, don't."
    after = {one: acts for one, acts in search.sentence_acts(passage).items() if one.start > sentence.start}
    features["then_decline"] = max((acts.decline for acts in after.values()), default=0)
    features["then_withdraw"] = max((acts.withdraw for acts in after.values()), default=0)
    # A correction whose new value is in the call is about that argument.
    open_ones = (acts for one, acts in after.items() if not search.claimants(passage, one))
    features["then_change"] = max((acts.change for acts in open_ones), default=0)
    if isinstance(target, Date):  # their order tells more, since people also "leave" a hotel and "return from" a trip
        features["date_side"], features["best_side"] = features.pop("side"), 0
    elif slot.side:
        counterpart = search.once(("counterpart", target.kind), lambda: _counterpart(search, target))
        features |= {"counterpart_side": counterpart, "both_sides": counterpart + features["side"]}
        if not any(other.side == -slot.side for other in search.chat.slots[:20]):  # "send a cab to 14 Elm Road"
            features |= {"lone_side": features["side"], "side": 0, "best_side": 0, "both_sides": 0}
    return features | (of_the_correction(search, target, said[0]) if passage.age else {})


def _counterpart(search: Search, target: Target) -> float:
    for other in opposites(search, target):
        for request in reversed(search.chat.requests[-3 * RECENT :]):
            if mentions := search.mentions(other, request):
                return side_agreement(search, other, request, mentions[-1].span)
    return 0.0


def _labelled_for_another(search: Search, target: Target, text: Text, span: Span) -> bool:
    """In "2 bedrooms", 2 is not the number of baths."""
    others = [Slot("", name, None, {}, False) for name in search.chat.argument_names[:30] if name != target.slot.name]
    following = [word.text for word in text.after(span) if word.span.start <= span.end + 1]
    # A label before the value counts only where the call gives that argument: "the password is x".
    leading = [word.text for word in text.before(span, 2) if text.clause(span).holds(word.span)]
    given = (other for other in others if other.name in search.call.arguments)
    before = any(other.fits(leading) for other in given) and not target.slot.fits(leading)
    after = isinstance(target, Amount) and any(other.fits(following) for other in others)
    return (before or after) and not target.slot.fits(following)


def _of_the_offer(search: Search, target: Target, offered: Said) -> Features:
    offer, span = offered.passage, offered.mention.span
    text, reply, rivals = offer.text, offer.reply, search.rivals(target, offer)
    assert reply
    since = [request for request in search.chat.requests[-2 * RECENT :] if request.at > offer.at]
    later = [search.acts(request) for request in (reply, *since)]
    features = search.acts(reply).named("reply") | {
        "offered": recency(offer),
        "offered_plainly": offered.mention.how in ("exact", "value", "alias"),
        "offer_asks": asks(text),
        "offer_in_question": asks(text) and question_in(text).holds(span),
        "offer_rivals": min(3, len(rivals)),
        "offer_aim": aim_at(search, offer, span.start),
        "offer_side": side_agreement(search, target, offer, span),
        "offer_values": search.once(
            ("values", offer), lambda: min(4, len(set().union(*search.claims(offer).values())))
        ),
        "reply_only_agrees": only_agrees(reply.text),
        "reply_has_part": max((match.strength for match in search.matches(target, reply)), default=0),
        "reply_has_values": bool(search.claims(reply)),
        "reply_has_rival": picked(reply.text) is None and bool(search.rivals(target, reply)),
        "reply_names": unexplained_names(search, reply),
        "reply_rest": log2(1 + len(search.rest(reply))),
        "offer_entries": min(3, position_of(text, span, rivals)[1]),
        "since_points": any(has("that", one.text) and search.acts(one).request > 0.4 for one in since),
        "since_agree": max((acts.agree for acts in later), default=0),
        "since_request": max((acts.request for acts in later), default=0),
    }
    if (index := picked(reply.text)) is not None:
        position, count = position_of(text, span, rivals)
        # In "Friday at 9 or 11", the day belongs to both.
        alone = not rivals and search.same_kind(target, offer)
        features["picked"] = (
            0.5
            if count < 2 or position < 0 or (alone and "\n" not in text.raw)
            else 1
            if index % count == position
            else -1
        )
    return features
