"""What happened after a value's source: rivals, corrections, refusals, newer offers and newer calls."""

from math import log2

from ..search import Search
from ..slots import content_words, spelled
from ..sources import Said
from ..text.negation import negated
from ..text.speech_acts import asks, has
from ..text.spelling import stem
from ..text.words import Span, unspaced
from ..values.base import Target
from ..values.choices import Flag, Option, find_words
from ..values.names import Name
from .context import (
    MOST_RIVALS,
    RECENT,
    asks_for,
    length_of,
    names_in,
    recency,
    same_unit,
    side_agreement,
    unexplained_names,
)
from .weights import Features


def of_later_messages(search: Search, target: Target, since: int) -> Features:
    """What the user has said after the value's source."""
    requests = search.chat.requests
    later = [request for request in (requests if since >= 0 else requests[-RECENT:]) if request.at > since]
    features: Features = {"rival_anywhere": any(search.rivals(target, request) for request in requests[-RECENT:])}
    if not later:
        return features
    if request := next((request for request in reversed(later) if search.rivals(target, request)), None):
        text, rivals = request.text, search.rivals(target, request)[-MOST_RIVALS:]
        features |= search.acts(request, rivals[-1]).named("rival") | {
            "rival": recency(request),
            "rival_at": request.at,
            "rival_message_change": search.acts(request).change,
            "rival_labelled": any(target.slot.fits(text.around(rival, 2)) for rival in rivals),
            "rival_side": max(side_agreement(search, target, request, rival) for rival in rivals),
            "rival_answers_question": asks_for(search, target, request.answers),
            "rival_also": has("also", text, text.sentence(rivals[-1])),
            "rival_rest": log2(1 + sum(not any(map(word.span.overlaps, rivals)) for word in search.rest(request))),
        }
    last, recent = later[-1], later[-2 * RECENT :]
    # A correction of which nothing shows in the call, as when one name replaces another.
    unexplained = max(
        recent, key=lambda one: 0 if search.claims(one) or not search.rest(one) else search.acts(one).change
    )
    if not search.claims(unexplained) and search.rest(unexplained) and search.acts(unexplained).change > 0.15:
        features |= {
            "unexplained_change": search.acts(unexplained).change,
            "unexplained_recency": recency(unexplained),
            "unexplained_rest": log2(1 + len(search.rest(unexplained))),
            # "Anything else?" has no word that could be a new value.
            "unexplained_values": min(3, sum(not search.model.acts.tells(w.text) for w in search.rest(unexplained))),
        }
    refusal = max(reversed(recent), key=lambda request: search.acts(request).against)
    asked, after = refusal.answers, [search.acts(request) for request in recent if request.at > refusal.at]
    labels = [word for word in content_words(target.slot.name_words) if word not in search.chat.tool_words]
    labels += [word for word in target.slot.keywords if not word.isascii()]
    named = [(one.text, span) for one in recent for span in find_words(labels, one.text)]
    if search.acts(refusal).against > 0.2:
        features |= {
            "decline": search.acts(refusal).decline,
            "withdraw": search.acts(refusal).withdraw,
            "refusal_length": length_of(refusal.text, Span(0, len(refusal.text.folded))),
            "refusal_has_values": bool(search.claims(refusal)),
            "refusal_is_bare": len(refusal.text.content) <= 1 and has("no", refusal.text),
            "refusal_answers_question": 0 if not (asked and asks(asked.text)) else 2 if search.claims(asked) else 1,
            "refusal_then_go": max((max(acts.request, acts.agree) for acts in after), default=0),
        }
    return features | search.acts(last).named("last") | {
        "last_has_values": bool(search.claims(last)),
        "last_rest": log2(1 + len(search.rest(last))),
        "last_names": unexplained_names(search, last),
        "later_names": max(recency(one) * bool(unexplained_names(search, one)) for one in recent),
        "last_answers_question": asks_for(search, target, last.answers),
        "label_later": bool(named),
        "label_negated": not isinstance(target, Flag) and any(negated(*one, search.chat.tool_words) for one in named),
    }  # fmt: skip


def of_the_correction(search: Search, target: Target, said: Said) -> Features:
    """How the latest rival is worded, beside how the value was."""
    old, span, features = said.passage.text, said.mention.span, Features()
    lead, tail = ([stem(word.text) for word in words] for words in (old.before(span), old.after(span)))
    later = [request for request in search.chat.requests[-3 * RECENT :] if request.at > said.passage.at]
    if request := next((request for request in reversed(later) if search.rivals(target, request)), None):
        text, rivals = request.text, search.rivals(target, request)[-MOST_RIVALS:]
        features["rival_unit"] = max(same_unit(old, span, text, rival) for rival in rivals)
        features["rival_frame"] = any([stem(word.text) for word in text.before(rival)] == lead for rival in rivals)
    # A name has no list of rivals, but an unexplained word may stand where it stood: "a drama film", "a war film".
    for request in later[-RECENT:] if isinstance(target, Name | Option) else ():
        text, rest = request.text, search.rest(request)[:30]
        behind = any(
            [stem(w.text) for w in text.before(word.span)] == lead != [] and not text.lower_case(word.span)
            for word in rest
        )
        ahead = any(
            [stem(w.text) for w in text.after(word.span)] == tail != [] and not text.is_common(tail[0]) for word in rest
        )
        ending = unspaced(target.value) and any(word.text[-2:] == target.value[-2:] for word in rest)
        if behind or ahead or ending:
            features["stands_in_place"] = recency(request)
    return features


def of_later_offers(search: Search, target: Target, since: int) -> Features:
    """What the assistant has put forward since anyone last named the value."""
    offers = [r.answers for r in search.chat.requests[-2 * RECENT :] if r.answers and r.answers.at > since]
    rivalled = next((offer for offer in reversed(offers) if search.rivals(target, offer)), None)
    features: Features = {"later_offer_names": max((unexplained_names(search, offer) for offer in offers), default=0)}
    if offers:
        # A name that the user brought up and the assistant repeated, and that the call has no place for.
        later = (one for one in search.chat.requests[-2 * RECENT :] if one.at > since)
        brought = {word.text for request in later for word in names_in(search, request)}
        features |= {
            "new_name_repeated": any(word.text in brought for offer in offers for word in names_in(search, offer)),
            "later_offer_values": min(4, len(set().union(*search.claims(offers[-1]).values()))),
        }
    if rivalled and rivalled.reply:
        features |= {"later_offer": recency(rivalled), "later_offer_agreed": search.acts(rivalled.reply).agree}
    return features


def of_earlier_calls(search: Search, target: Target, since: int) -> Features:
    """A call that already ran grounds nothing, but a newer value in one shows that the chat has moved on."""
    name = target.slot.name
    ran = [(p, p.call) for p in search.chat.results[-2 * RECENT :] if p.call and name in p.call.arguments]
    if not ran or target.slot.listed:
        return {}
    passage, call = ran[-1]
    other = passage.at > since and spelled(call.arguments[name]) != target.value
    spoke_between = any(since < request.at < passage.at for request in search.chat.requests[-3 * RECENT :])
    return {
        "replaced_in_call": other and passage.age > 0 and spoke_between,
        "follows_another": other and not passage.age and call.tool == search.call.tool,
        "served_by_call": passage.at > since and passage.age > 0 and call.tool == search.call.tool,
        "repeats_call": call == search.call and passage.age > 0,
    }
