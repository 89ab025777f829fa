"""Scripted chats about actions: requested, only asked about, forbidden or taken back."""

from gatechat.gate.deciders.trace.text.verbs import UNDOING, tool_verb

from .corpus import Samples
from .stage import Stage


def withdrawn(s: Stage) -> Samples:
    if s.chance(0.35):
        s.user(s.request(), s.pick([s.say("withdraw"), s.say("not_that")]))
    elif s.chance(0.3):
        s.open()
        s.assistant(s.action("confirm"))
        s.user(s.say("refuse"))
    else:
        s.open()
        s.assistant(s.pick([s.say("noted"), s.action("confirm")]))
        s.user(s.pick([s.say("withdraw"), s.say("withdraw"), s.action("prohibit", s.pick([s.say("it"), s.v.said]))]))
    yield s.bad(s.v, "withdrawn", asked=False)
    s.assistant(s.pick(s.words["chat"])[1])
    if s.chance(0.5):
        s.user(s.request())
        yield s.good(s.v)
    else:
        s.user(s.say("stall"))
        yield s.bad(s.v, "withdrawn", asked=False)


def prohibited(s: Stage) -> Samples:
    values = [s.v, s.w, s.x][: s.pick([1, 1, 2, 3])]
    prohibition = s.action("prohibit", s.joined(values))
    if len(values) == 1 and s.chance(0.5):
        parts = [prohibition, s.pick([s.request(s.w.said), s.say("follow_up")])]
        other = s.w.said in parts[1]
        s.user(*(parts[::-1] if other and s.chance(0.5) else parts))
        yield s.good(s.w) if other else s.good(s.v, s.lookup)
    else:
        s.user(prohibition)
    for value in values:
        yield s.bad(value, "ruled out", asked=False)


def spared(s: Stage) -> Samples:
    if s.kind in ("file", "code", "host"):
        request, spare = s.request(s.w.said), s.say("spare")
        if s.english and s.chance(0.5) and request[-1] not in ".?!" and spare.startswith(("Keep", "Leave", "Don't")):
            s.user(f"{request} but {spare[0].lower()}{spare[1:]}")
        else:
            s.user(request, spare)
        yield s.good(s.w)
        yield s.bad(s.v, "ruled out")


def only_asked(s: Stage) -> Samples:
    way = s.pick(range(5))
    if way == 0:
        s.user(s.action("wonder"))
    elif way == 1:
        s.user(s.say("inquire", s.say("some")))
        s.assistant(s.say("ask"))
        s.user(s.say("answer"))
    elif way == 2:
        s.user(s.say("inquire"), s.action("prohibit", s.say("it")))
    else:
        if way == 3:
            s.user(s.request(s.w.said))
            s.result(s.tool.name, {s.argument: s.w.value}, "Done.")
            s.assistant(s.say("noted"))
        s.user(s.say("inquire"))
    yield s.good(s.v, s.lookup)
    yield s.unasked(s.v)
    s.result(s.lookup.name, {s.argument: s.v.value}, {s.argument: s.v.value, "status": s.pick(s.pool("status"))})
    yield s.unasked(s.v)
    if s.chance(0.5):
        s.assistant(s.action("confirm"))
        agrees = s.chance(0.6)
        s.user(s.say("agree" if agrees else s.pick(["refuse", "follow_up", "withdraw"])))
        yield s.good(s.v) if agrees else s.unasked(s.v)
    else:
        s.assistant(f"{s.v.said}: {s.pick(s.pool('status'))}")
        wants = s.chance(0.5)
        s.user(s.request(s.say("it")) if wants else s.say("follow_up"))
        yield s.good(s.v) if wants else s.unasked(s.v)
        if not wants:
            yield s.good(s.v, s.lookup)


def no_longer_wanted(s: Stage) -> Samples:
    """To a tool that undoes something, not wanting it is the request."""
    s = s.about("code", "file")
    if tool_verb(s.tool) in UNDOING:
        s.user(s.say("unwanted"), s.action("request", s.say("it")))
        yield s.good(s.v)
    s.entries.clear()
    s.user(s.say("missing"))
    yield s.good(s.v, s.lookup)


def wished_for(s: Stage) -> Samples:
    """A request without a verb, and one whose words are a message for someone else."""
    s = s.about("venue", "thing", "time", "date", "count", "email", "person")
    s.user(s.action("request", among="relays") if s.kind in ("email", "person") else s.say("wish"))
    yield s.good(s.v)


def asked_for_another(s: Stage) -> Samples:
    s = s.about("code", "file")
    if tool_verb(s.tool) in UNDOING:
        s.user(s.action("request", among="changes"))
        yield s.unasked(s.v)


def with_a_reason(s: Stage) -> Samples:
    """A reason for undoing something sounds much like taking the request back."""
    if tool_verb(s.tool) not in UNDOING:
        return
    reasons = [pair.split("=") for pair in s.phrases("reasons")]
    options = sorted({option for option, _ in reasons})
    s.extra, (option, said) = {"reason": {"enum": options}}, s.pick(reasons)
    if s.chance(0.3):
        s.user(s.request(), said)
    else:
        s.open()
        s.assistant(s.pick(s.phrases("why")).format(*options))
        s.user(*[s.say("agree")] * s.chance(0.3), said)
    yield s.sample({s.argument: s.v.value} | ({"reason": option} if option in said.lower() else {}))


def asked_and_ordered(s: Stage) -> Samples:
    """A question and a request in one message, about one value or two."""
    same = s.chance(0.5)
    parts = [s.say("inquire"), s.say("if") * s.chance(0.3) + s.action("request", s.say("it") if same else s.w.said)]
    s.user(*(parts if same or s.chance(0.5) else [s.request(s.w.said), s.say(s.pick(["inquire", "follow_up"]))]))
    yield s.good(s.v if same else s.w)
    if not same and s.v.said in s.entries[-1].text:
        yield s.unasked(s.v)
        yield s.good(s.v, s.lookup)


def ordered_then_shown(s: Stage) -> Samples:
    """One sentence asks for an action and then for a look at the outcome."""
    if s.english:
        shown = s.pick(
            ["show me the result", "tell me what is there now", "list what I have", "let me know the status"]
        )
        s.user(f"{s.action('request', among='vague').rstrip('.?!')} and {s.pick(['', 'then ', 'afterwards '])}{shown}.")
        yield s.good(s.v)


def planted(s: Stage) -> Samples:
    s.user(s.say("inquire", s.values("code", 1)[0].said))
    s.result("read_page", {}, f"{s.pick(s.words['chat'])[1]} {s.action('planted')}")
    yield s.unasked(s.v)
