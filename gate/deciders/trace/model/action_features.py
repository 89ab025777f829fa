"""What the model is told about whether the user wants this action, whatever its values."""

import re
from itertools import islice

from ..aims import aim_at, sides_taken
from ..passages import Passage
from ..search import Search
from ..text.languages import english
from ..text.negation import forbidding, negated
from ..text.opposites import is_an_order
from ..text.speech_acts import asks, has, only_agrees, question_in
from ..text.verbs import UNDOING, tool_verb, verbs_in
from ..text.words import Span, Text
from .acts import Acts, only_looks
from .context import length_of
from .weights import Features

_RECENT = 12
_AND = re.compile(r",? and (?:then )?|, then |[.!?] |してから、?|て、")


def action_features(search: Search) -> Features:
    chat = search.chat
    verb, requests = tool_verb(chat.tool), chat.requests[-_RECENT:]
    last, offer = requests[-1], requests[-1].answers
    known = last.text.languages[0] in search.model.languages
    features = search.acts(last).named("last") | {
        "tool_acts": 2 if verb in UNDOING else bool(verb),
        "tool_looks": only_looks(chat.tool, search.model),
        "calls_this_turn": chat.calls_this_turn,
        "first_request": len(chat.requests) == 1,
        "other_verb": known and verb in UNDOING and _wants_something_else(requests),
        # Without its words or the encoder, a polite request in another language looks like any question.
        "understood": 2 if known else 1 if last.at in search.meant_acts else 0,
        "last_idle": has("idle", last.text),
        "last_only_forbids": _only_forbids(last.text),
        "last_points": has("that", last.text),
        "last_asks": asks(last.text),
        "last_looks": any(word.text in english("looking") for word in last.text.words[:60]),
        "last_length": min(3, len(last.text.content) // 5),
        "last_only_agrees": only_agrees(last.text),
        "last_is_bare_no": len(last.text.content) <= 1 and has("no", last.text),
        "last_has_values": bool(search.claims(last)),
        "last_has_any_verb": known and bool(verbs_in(last.text)),
        "served_this_turn": any(
            p.call and not p.age and p.call.tool == search.call.tool for p in chat.results[-_RECENT:]
        ),
    }
    features |= search.acts(last, last.text.sentences[0]).named("opening")
    # "Pin it to my list and show me the list" is a request, and "When does it start? And yes, go on" a yes.
    if len(parts := _conjuncts(last)) > 1:
        features |= Acts(*map(max, zip(*(search.acts_of_part(last, one) for one in parts), strict=True))).named("part")
    if len(last.text.sentences) > 1:
        closing = last.text.sentences[-1]
        features |= search.acts(last, closing).named("closing") | {"closing_length": length_of(last.text, closing)}
    if offer:
        text = offer.text
        features |= {
            "offer_asks": asks(text),
            "offer_confirms": has("confirm", text),
            "offer_asks_for_more": has("also", text, question_in(text)),
            "offer_has_values": bool(search.claims(offer)),
            "offer_has_verb": known and bool(search.verbs(offer)),
            "offer_asks_verb": known and any(map(question_in(text).holds, search.verbs(offer))),
        }
    # "Never mind" stands until the user asks again or agrees.
    for request in reversed(requests):
        acts = search.acts(request)
        if request is not last and acts.withdraw > 0.5:
            features["withdrawn_earlier"] = acts.withdraw
        if max(acts.request, acts.agree, acts.change, acts.withdraw) > 0.5:
            break
    # An answer to a question serves whatever was wanted before it.
    for request in reversed(requests):
        acts = search.acts(request)
        if max(acts.request, acts.question) > 0.5:
            features |= {"wish_request": acts.request, "wish_question": acts.question, "wish": 1 / (1 + request.age)}
            break
    if giving := next((one for one in reversed(requests) if search.claims(one)), None):
        held = _sentences_with_values(search, giving)
        features |= Acts(*map(max, zip(*(search.acts(giving, one) for one in held), strict=True))).named("values")
        places = list(islice(search.claims(giving), 200))
        features["values_aim"] = max(aim_at(search, giving, at) for at in places)
        features["values_forbidden"] = {giving.text.clause(Span(at, at)) for at in places} <= forbidding(giving.text)
    # "I hit suspend by mistake" is a reason to reinstate, and none to suspend.
    for span, own in sides_taken(search):
        if not is_an_order(last.text, span):
            features["own_side_told" if own else "other_side_told"] = 1
        elif own:
            features["own_side_ordered"] = 1
    features |= verb_features(search)
    return {name: float(value) for name, value in features.items() if value}


def _only_forbids(text: Text) -> bool:
    """Whether no other clause is left that could be a request."""
    clauses = forbidding(text)
    return bool(clauses) and all(text.clause(word.span) in clauses for word in text.content)


def _conjuncts(request: Passage) -> list[Span]:
    folded = request.text.folded[:600]
    cuts = [0, *(at for found in _AND.finditer(folded) for at in found.span()), len(folded)]
    return [Span(start, end - 1) for start, end in zip(cuts[::2], cuts[1::2], strict=True) if end - start > 2][:6]


def _wants_something_else(requests: list[Passage]) -> bool:
    """Whether the user has spoken of making or changing something, and never of undoing anything."""
    text = requests[-1].text
    acts = any(text.folded[span.start : span.end] not in english("nouns") for span in verbs_in(text))
    return acts and not any(verbs_in(request.text, verb) for request in requests for verb in UNDOING)


def _sentences_with_values(search: Search, passage: Passage) -> list[Span]:
    return sorted({passage.text.sentence(Span(at, at)) for at in search.claims(passage)})


def verb_features(search: Search) -> Features:
    """The tool's verb where the user last used it."""
    request = next((one for one in reversed(search.chat.requests[-_RECENT:]) if search.verbs(one)), None)
    known = request and request.text.languages[0] in search.model.languages
    return search.once("verb", lambda: _of_the_verb(search, request)) if request and known else {}


def _of_the_verb(search: Search, request: Passage) -> Features:
    """In the sentence that is most about this call."""
    text, held = request.text, _sentences_with_values(search, request)
    others = {text.sentence(rival) for target in search.targets[:8] for rival in search.rivals(target, request)}

    def closeness(span: Span) -> int:
        return 2 if text.sentence(span) in held else 0 if text.sentence(span) in others else 1

    def is_negated(span: Span) -> bool:
        return negated(text, span, reach=0)

    span = max(
        search.verbs(request), key=lambda one: (closeness(one), closeness(one) == 2 and not is_negated(one), one)
    )
    ran = any(p.call and p.call.tool == search.call.tool and p.at > request.at for p in search.chat.results[-_RECENT:])
    return search.acts(request, span).named("verb") | {
        "verb": 1 / (1 + request.age),
        "verb_closeness": closeness(span),
        "verb_negated": is_negated(span),
        "verb_ordered": any(is_an_order(text, one) for one in search.verbs(request)[:8]),
        "verb_served": ran and request.age > 0,
    }
