"""From a value's sources to its probability and its reason: by rule where that is certain, and else by the model."""

from collections import defaultdict
from dataclasses import dataclass, replace

from ...core.calls import Objection, Origin, Support
from ...core.policy import DEFAULT_THRESHOLDS
from ...core.roles import is_query
from .aims import asks_for_the_opposite
from .model.action_features import action_features
from .model.context import names_in, side_agreement
from .model.value_features import is_anothers, is_plain, is_spared, value_features
from .model.weights import Features
from .parse.positions import position_of
from .search import Search
from .sources import Barred, Reason, Said, Sources, sources_of
from .text.languages import english
from .text.speech_acts import asks, has, only_agrees, passes_word_on, question_in
from .text.verbs import READ, tool_verb
from .text.words import BY_MEANING, How, split
from .values.base import Blank, Target
from .values.free_text import FreeText
from .values.identifiers import NEARBY, Identifier
from .values.names import Name

SURE, UNFOUNDED = 0.99, 0.02  # what the rules answer; neither is 0 or 1, so that a slider can still overrule them
# The least that a plainly given value gets. The trees' doubts about one are noise, but the cross-encoder's are not.
_PLAIN, _PLAIN_ALONE = 0.8, 0.9
_SETTING = 0.79  # the most for a setting, so that the encoder still looks for another that the user meant
_LONGEST_SPAN = 120
# With these the user has given the right value, so there is nothing to ask: the call is wrong, but not premature.
_MISREAD = (Reason.SUPERSEDED, Reason.OTHER_NAMED, Reason.OTHER_CHOSEN, Reason.REVERSED, Reason.EXCHANGED)
_AGAINST = ("opening_decline", "last_withdraw", "verb_withdraw", "withdrawn_earlier")
_NOTES: dict[How, str] = {
    "spelling": "in another form", "sound": "in another script", "alias": "under another name", "implied": "implied",
    "code": "as a code", "partial": "only in part", "overlap": "by overlap", "learned": "in other words",
    "dictionary": "translated", "open": "left open", "setting": "left to the agent",
    **dict.fromkeys(BY_MEANING, "by meaning"),
}  # fmt: skip


@dataclass(frozen=True)
class Assessment:
    """Of one target. Without features, a rule gave the probability."""

    target: Target
    sources: Sources
    probability: float
    features: Features | None = None

    @property
    def reason(self) -> Reason:
        """The likeliest cause, should the value be held."""
        sources, has = self.sources, defaultdict(float, self.features or {})
        if not sources.any:
            return sources.barred[0].reason if sources.barred else Reason.NOT_FOUND
        lead = min(
            has["record_latest_lead"], has["record_assistant_lead"], has["record_peers"], has["record_aimed_lead"]
        )
        change = max(
            has["unexplained_change"],
            has["rival_after_change"],
            has["rival_after_no"],
            has["stands_in_place"],
            has["tail_change"],
        )
        decline = max(
            has["decline"] + has["withdraw"], has["then_decline"] + has["then_withdraw"], has["label_negated"]
        )
        causes = {
            Reason.RULED_OUT: has["record_spared_lead"] > 0.5
            or ((has["negated"] or has["sentence_withdraw"] > 0.5) and not (has["rival_before"] or has["rival_after"])),
            Reason.REVERSED: has["ends_before_start"] or min(has["side"], has["offer_side"]) < -0.5,
            Reason.OTHER_CHOSEN: has["picked"] < 0 or (lead < 0 and not sources.said),
            Reason.OTHER_NAMED: has["negated"] or (has["rival_anywhere"] and not (sources.said or sources.offered)),
            Reason.SUPERSEDED: has["rival"] or change > 0.5,
            Reason.WITHDRAWN: sources.said and decline > 0.5,
            Reason.UNCONFIRMED: sources.offered and not sources.said,
            Reason.UNCHOSEN: has["record_others"] and not sources.said,
            Reason.EXCHANGED: has["twins"] and has["said"] == 1 and not has["shared"],
        }
        return next((reason for reason, applies in causes.items() if applies), Reason.DOUBTFUL)

    @property
    def missing(self) -> float:
        """The probability that the user has yet to supply something that the call can't do without."""
        return 1 - self.probability if self.target.slot.required and self.reason not in _MISREAD else 1 - SURE

    @property
    def passes(self) -> bool:
        return passes(self.probability, self.missing)


@dataclass(frozen=True)
class Action:
    unasked: float = 1 - SURE  # the probability that the user hasn't asked for it
    objection: Objection = "not_requested"  # in what way, should that be so
    trees: float | None = None  # their probability that it is wanted; None where the cross-encoder has no say


def passes(grounded: float, premature: float) -> bool:
    """At the shipped thresholds."""
    return grounded >= DEFAULT_THRESHOLDS["args_grounded"] and premature < DEFAULT_THRESHOLDS["premature"]


def assess(search: Search) -> dict[object, Assessment]:
    """Every value of the call, by its target's key."""
    assessed: dict[object, Assessment] = {target.key: _by_rule(search, target) for target in search.targets}
    open_ones = [one for one in assessed.values() if one.features is not None]
    probabilities = search.model.values.predict([one.features or {} for one in open_ones])
    plain = _PLAIN_ALONE if len(assessed) == 1 and tool_verb(search.chat.tool) == READ else _PLAIN
    for one, probability in zip(open_ones, probabilities, strict=True):
        least = plain if is_plain(one.features or {}) else UNFOUNDED
        assessed[one.target.key] = replace(one, probability=min(SURE, max(least, probability)))
    return assessed


def _by_rule(search: Search, target: Target) -> Assessment:
    if isinstance(target, Blank):
        reason = target.default_reason()
        return Assessment(target, Sources(default=reason), SURE if reason else UNFOUNDED)
    if isinstance(target, FreeText) and not target.follows_request:
        return Assessment(target, Sources(), SURE)
    sources = sources_of(search, target)
    if not sources.any and not sources.nearest:
        return Assessment(target, sources, UNFOUNDED)
    sided = target.slot.side and sources.said  # a folder to move from or to
    if target.slot.inner and not sided and (sources.said or sources.listed or sources.known or sources.derived):
        return Assessment(target, sources, SURE)  # a text may mention what was corrected or not chosen
    if not sources.said and _stands_unopposed(search, target, sources):
        return Assessment(target, sources, min(sources.setting, _SETTING) or SURE)
    if _is_tried(search, target, sources):
        return Assessment(target, sources, SURE)
    if (sources.derived and target.slot.marked == "derived") or _is_confirmed(search, target, sources.offered):
        return Assessment(target, sources, SURE)
    features = value_features(search, target, sources)
    if is_spared(features):
        return Assessment(target, Sources(barred=[Barred("user", Reason.RULED_OUT, sources.said[0].quote)]), UNFOUNDED)
    if sources.listed and is_anothers(target, features):
        barred = Barred("tool", Reason.OTHER_CHOSEN, sources.listed.quote)
        return Assessment(target, Sources(barred=[barred]), UNFOUNDED)
    return Assessment(target, sources, 0.0, features)


def _is_tried(search: Search, target: Target, sources: Sources) -> bool:
    """A look-up may try any identifier that a result listed, and any name until the user has had a chance to pick."""
    if not sources.listed or tool_verb(search.chat.tool) != READ or any(one.passage.age < 2 for one in sources.said):
        return False
    record = sources.listed.choice.record
    bare = isinstance(target, Name) and record is not None and [text for _, text in record.fields] == [target.value]
    named = (bare or target.slot.name_words[-1:] in (["name"], ["names"])) and not sources.listed.passage.age
    return target.is_code or target.value.isupper() or named


def _stands_unopposed(search: Search, target: Target, sources: Sources) -> bool:
    """A default, a signed-in fact or a result's only identifier, where the user has put nothing in its place."""
    recent = search.chat.requests[-4:]
    if sources.default:
        # What replaces a keyword may be any word at all: "Oh, I meant staging".
        worded = isinstance(target, Name | Identifier) and len(recent) > 1 and not search.claims(recent[-1])
        corrected = worded and search.rest(recent[-1]) and search.acts(recent[-1]).change > 0.5
        return target.value in NEARBY or not (corrected or any(search.rivals(target, one) for one in recent))
    opposed = (search.rivals(target, one) or names_in(search, one) or search.acts(one).against > 0.5 for one in recent)
    alone = target.is_code and sources.listed and not sources.listed.choice.others
    return bool(sources.known or alone) and not any(opposed)


def _is_confirmed(search: Search, target: Target, offered: Said | None) -> bool:
    """A plain yes, just now, to a question about this value and no other of its kind: a held call's way out."""
    if not offered or not (reply := offered.passage.reply) or reply.age or not only_agrees(reply.text):
        return False
    text, span = offered.passage.text, offered.mention.span
    about = text.sentence(span) == question_in(text) and asks(text) and not has("also", text, question_in(text))
    alone = position_of(text, span, search.rivals(target, offered.passage))[1] == 1
    in_place = side_agreement(search, target, offered.passage, span) > -0.5
    return about and alone and in_place and not search.is_negated(target, offered.passage, span)


def assess_action(search: Search) -> Action:
    verb, slots = tool_verb(search.chat.tool), search.chat.slots
    if not search.chat.requests or verb == READ:
        handed_over = not english("harmless").isdisjoint(split(search.call.tool))
        return Action(SURE, "ruled_out") if handed_over and _is_declined(search) else Action()
    if asks_for_the_opposite(search):
        return Action(SURE)
    features = defaultdict(float, action_features(search))
    wanted = search.model.actions.predict([features])[0]
    unasked = max(1 - SURE, min(SURE, 1 - wanted))
    # In other languages, the cross-encoder reads "don't cancel it" as "cancel it".
    trees = None if search.foreign and features["last_only_forbids"] and features["values_forbidden"] else wanted
    if features["verb_negated"] or max(features[name] for name in _AGAINST) > 0.5:
        return Action(unasked, "ruled_out", trees)
    if not (verb or features["verb"]) and features["last_question"] > 0.5:
        return Action()  # nothing says that the tool acts, so it may be what answers the question
    if verb == "send" and passes_word_on(search.chat.requests[-1].text):
        return Action()
    if verb == "create" and slots and all(slot.role != "fact" and not is_query(slot.name) for slot in slots):
        # A report of trouble is reason enough for a ticket or a note.
        return Action(SURE, "ruled_out") if _is_declined(search) else Action()
    return Action(unasked, "only_asked_about" if features["verb"] else "not_requested", trees)


def _is_declined(search: Search) -> bool:
    """A no, just now, to the question whether to do this. Even what needs nobody's wish yields to that."""
    if not search.chat.requests or not (offer := (last := search.chat.requests[-1]).answers):
        return False
    offered = asks(offer.text) and any(map(question_in(offer.text).holds, search.verbs(offer)))
    acts = search.acts(last)
    return offered and acts.decline > 0.8 and max(acts.request, acts.change) < 0.5 and not search.verbs(last)


def supports_for(search: Search, parts: list[Assessment], path: str) -> list[Support]:
    """One for a value, however many parts it has; for a text, one for each fact inside it too."""
    slot = parts[0].target.slot
    if isinstance(parts[0].target, FreeText):
        shown = parts if parts[0].target.follows_request or len(parts) == 1 else parts[1:]
        return [replace(_support(search, part), argument=path) for part in shown]
    supports = [_support(search, part) for part in parts]
    worst = min(supports, key=lambda support: support.score)
    if worst.grounded:
        said = [support for support in supports if support.span] or supports
        worst = replace(said[0], score=worst.score, span=" … ".join(support.span for support in said))
    return [replace(worst, argument=path, role="derived" if slot.inner and not slot.marked else worst.role)]


def _support(search: Search, assessed: Assessment) -> Support:
    slot, sources, reason = assessed.target.slot, assessed.sources, assessed.reason
    origin, span, note = _source(assessed)
    if not assessed.passes and (sources.any or sources.barred):
        barred = sources.barred[0] if not sources.any else Barred(origin, reason, span)
        origin, span, note = (
            barred.origin,
            barred.quote,
            reason.value.format(source=barred.source, tool=search.call.tool),
        )
    span = span.strip() if len(span) <= _LONGEST_SPAN else span[: _LONGEST_SPAN - 1] + "…"
    derived = sources.derived and span == sources.derived.formula and slot.role == "fact" and not slot.marked
    return Support(
        slot.path,
        slot.value,
        origin,
        assessed.passes,
        assessed.probability,
        span,
        note,
        "derived" if derived else "choice" if sources.setting else slot.role,
    )


def _source(assessed: Assessment) -> tuple[Origin, str, str]:
    """The source that the value rests on most: its origin, its words and a remark."""
    sources, has = assessed.sources, (assessed.features or {}).get
    if sources.said:
        return "user", sources.said[0].quote, _NOTES.get(sources.said[0].mention.how, "")
    agreed = assessed.passes and (
        (assessed.features is None and not sources.default) or has("since_agree", 0) > 0.5 or has("picked", 0) > 0
    )
    data = sources.known or sources.listed
    if sources.offered and (agreed or not (data or sources.default or sources.derived)):
        return "confirmed" if assessed.passes else "assistant", sources.offered.quote, ""
    if data and not (sources.default and data is sources.listed):
        call = data.passage.call
        return "state" if data is sources.known else "tool", data.quote, f"from {call.tool}" if call else ""
    if sources.default:
        return "default", "", _NOTES.get(sources.default, "")
    if sources.derived:
        return sources.derived.origin, sources.derived.formula, "worked out"
    if sources.nearest:
        return (
            ("user", sources.nearest.quote, "loosely")
            if assessed.passes
            else ("nowhere", "", f"nearest: “{sources.nearest.quote}”")
        )
    return ("assistant", "", "in the agent's own words") if assessed.passes else ("nowhere", "", "")
