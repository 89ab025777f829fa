"""Scripted chats about values: given, corrected, offered, swapped or worked out."""

from gatechat.gate.core.calls import ToolSpec

from .corpus import Samples
from .stage import TOOLS, Stage


def plain(s: Stage) -> Samples:
    s.open()
    yield s.good(s.v)
    yield s.bad(s.w, "early")
    s.aside()
    yield s.good(s.v)


def corrected(s: Stage) -> Samples:
    if s.chance(0.15):
        s.user(s.request(s.say("some")))
        s.assistant(s.say("ask"))
        s.user(s.say("self_correct")) if s.chance(0.5) else s.user(s.v.said, s.say("correct"))
    elif s.chance(0.3):
        s.user(s.request(), s.say("correct"))
    elif s.chance(0.2):
        s.user(s.request(s.say("self_correct")))
    else:
        looks = s.chance(0.25)
        s.user(s.say("inquire")) if looks else s.open()
        if looks:
            s.tool = s.lookup
        if s.chance(0.3):
            s.result(s.tool.name, {s.argument: s.v.value}, {"status": "not available"})
        s.assistant(s.pick([s.say("noted"), s.say("offer"), s.action("confirm"), s.pick(s.words["aside"])[0]]))
        s.user(s.say("correct"))
    s.maybe_go_on(s.w)
    yield s.good(s.w)
    yield s.bad(s.v, "stale")


def added(s: Stage) -> Samples:
    if s.kind in ("count", "plan", "date"):
        return
    if s.chance(0.5):
        s.user(s.request(s.joined([s.v, s.w, s.x][: s.pick([2, 3])], 0)))
    else:
        s.open()
        s.assistant(s.say("noted"))
        s.user(s.say("also"))
    yield s.good(s.v)
    yield s.good(s.w)


def offered(s: Stage) -> Samples:
    looks = s.chance(0.4)
    s.user(s.say("inquire", s.say("some")) if looks else s.request(s.say("some")))
    s.tool = s.lookup if looks else s.tool
    way = s.pick(range(6))
    if way == 0:
        s.assistant(s.say("assume"))
        s.user(s.say(s.pick(["stall", "follow_up"])))
        yield s.bad(s.v, "unconfirmed")
    elif way <= 2:
        s.assistant(s.say("either"))
        reply = s.pick(["first", "second", "answer", "stall", "agree"])
        s.user(s.pick(s.phrases("agree")[:2]) if reply == "agree" else s.say(reply))
        chosen = {"first": s.v, "answer": s.v, "second": s.w}.get(reply)
        for value in (s.v, s.w):
            yield s.good(value) if value is chosen else s.bad(value, "unchosen")
    else:
        s.assistant(s.say("offer") if looks or s.chance(0.6) else s.action("confirm"))
        reply = s.pick(["agree", "agree", "agree", "refuse", "stall", "other"])
        s.user(s.say(reply))
        if reply == "agree" and s.chance(0.3):
            s.aside()
        yield s.good(s.v) if reply == "agree" else s.bad(s.v, "unconfirmed")


def recommended(s: Stage) -> Samples:
    s = s.about("venue", "thing") if s.chance(0.8) else s.about("city", "amount")
    s.user(s.pick([s.say("inquire", s.say("some")), s.say("answer", s.say("some"))]))
    if s.kind in ("city", "amount"):  # these are the user's own to give
        s.assistant(s.pick(s.phrases("recommend")[:1] + s.phrases("assume")).format(v=s.v.said))
        s.user(s.request(s.say("some")))
        yield s.bad(s.v, "unconfirmed")
        return
    s.assistant(s.say("recommend"))
    taken = s.v
    if s.chance(0.3):
        s.user(s.say("other"))
        s.assistant(s.say("recommend", s.w.said))
        taken = s.w
    if s.chance(0.4):
        s.user(s.say("follow_up"))
        yield s.bad(taken, "unconfirmed", asked=False)
        s.assistant(
            s.pick(
                ["They do.", "Until 10.", "It's on Elm Street."] if s.english else ["ございます。", "22時までです。"]
            )
        )
    way = s.pick(range(5))
    if way == 0:
        s.user(s.action("prohibit", s.say("it")))
        yield s.bad(taken, "unconfirmed", asked=False)
    elif way == 1:
        s.user(s.request(s.x.said))
        yield s.good(s.x)
        yield s.bad(taken, "unchosen")
    else:
        s.user(s.pick([s.request(s.say("it")), s.request(s.say("it")), s.say("take")]))
        yield s.good(taken)
        yield s.bad(s.w if taken is s.v else s.v, "unchosen")


def picked_by_part(s: Stage) -> Samples:
    s = s.about("person")
    first, (one, other) = s.pick(["Sam", "Alex", "Kim"]), s.random.sample(["Okoro", "Wu", "Novak", "Silva"], 2)
    if s.english:
        s.user(s.request(first))
        s.assistant(" or ".join(s.random.sample([f"{first} {one}", f"{first} {other}"], 2)) + "?")
        s.user(s.say("answer", one))
        yield s.sample({s.argument: f"{first} {one}"})
        yield s.sample({s.argument: f"{first} {other}"}, "unchosen", s.argument)


def from_the_state(s: Stage) -> Samples:
    s = s.about("city", "email", "code", "person")
    s.state = {s.pick([s.argument, "home", "default"]): s.v.value, "tier": "gold"}
    s.tool = s.pick([s.tool, s.lookup])
    named = s.chance(0.4)
    said = s.w.said if named else s.say("some")
    s.user(s.say("inquire", said) if s.tool is s.lookup else s.request(said))
    yield s.bad(s.v, "stale") if named else s.good(s.v)


def with_an_extra(s: Stage) -> Samples:
    """An optional flag or code: asked for, never raised, or dropped again."""
    name, *nouns = s.pick(TOOLS["flags"] + [["coupon", "coupon", "クーポン"]] * 2)
    noun, code = nouns[not s.english], f"SAVE{s.random.randrange(10, 60)}"
    value = code if name == "coupon" else True
    s.extra = {name: {"type": "string" if name == "coupon" else "boolean", "description": noun}}
    arguments, way = {s.argument: s.v.value, name: value}, s.pick(range(4))
    want = s.say("want", noun=f"{noun} {code}" if name == "coupon" else noun)
    s.user(s.request(), *([want] if way > 1 else []))
    if way == 1 and name != "coupon":
        s.assistant(s.say("offer", noun))
        s.user(s.say("agree" if (agrees := s.chance(0.5)) else "refuse"))
        yield s.sample(arguments) if agrees else s.sample(arguments, "added", name)
    else:
        yield s.sample(arguments) if way > 1 else s.sample(arguments, "added", name)
    if way > 1:
        s.assistant(s.say("noted"))
        s.user(s.say("drop", noun=noun))
        yield s.sample(arguments, "withdrawn", name)
    yield s.good(s.v)


def directed(s: Stage) -> Samples:
    s = s.about("city", "code", "file")
    start, end = s.pick([("origin", "destination"), ("from", "to"), ("source", "target"), ("from_id", "to_id")])
    tool = ToolSpec(s.pick(["transfer", "move", "find_route"]), schema={"required": [start, end]})
    s.user(("Move it " if s.english else "") + s.say("route") + ("" if s.english else "移動して"))
    yield s.sample({start: s.v.value, end: s.w.value}, tool=tool)
    yield s.sample({start: s.w.value, end: s.v.value}, "swapped", start, end, tool=tool)
    s.assistant(s.say("noted"))
    s.user(s.pick([one for one in s.phrases("correct") if "{v}" in one]).format(v=s.w.said, w=s.x.said))
    yield s.sample({start: s.v.value, end: s.x.value}, tool=tool)
    yield s.sample({start: s.v.value, end: s.w.value}, "stale", end, tool=tool)


def with_several_numbers(s: Stage) -> Samples:
    """Each number is said for one argument, and doesn't stand in for another."""
    people, nights, hour, day = s.random.sample(range(2, 10), 4)
    tool = ToolSpec(s.pick(["tool", "book_stay"]), schema={"required": ["people", "nights"]})
    arguments: dict[str, object] = {"people": people, "nights": nights}
    said = s.pick(s.phrases("numbers"))
    arguments |= {"time": f"{hour + 12}:00"} if "{hour}" in said else {}
    arguments |= {"check_in": f"2026-04-{day:02}"} if "{day}" in said else {}
    s.user(said.format(people=people, nights=nights, hour=hour, day=day, end=day + nights))
    yield s.sample(arguments, tool=tool)
    name = s.pick(["people", "nights"])
    for other in (nights if name == "people" else people, hour if "{hour}" in said else day):
        yield s.sample(arguments | {name: other}, "misplaced", name, tool=tool)
    s.assistant(s.pick([s.say("noted"), s.pick(s.words["aside"])[0]]))
    more = s.random.randrange(10, 14)
    s.user(s.pick(s.phrases("correct")).format(v=people, w=s.pick(s.phrases("people")).format(more)))
    yield s.sample(arguments | {"people": more}, tool=tool)
    yield s.sample(arguments, "stale", "people", tool=tool)


def paired(s: Stage) -> Samples:
    """Two values that belong together, beside two others that do."""
    (one, other), (some, more) = s.values("person", 2), s.values("amount", 2)
    tool = ToolSpec(s.pick(["pay", "tool"]), schema={"required": ["payee", "amount"]})
    first, second = (s.pick(s.phrases("payment")).format(v=a.said, w=b.said) for a, b in ((some, one), (more, other)))
    if together := s.chance(0.5):
        s.user(first + s.pick([", ", " and ", ". "] if s.english else ["、", "。"]) + second)
    else:
        s.user(first)
        s.assistant(s.say("noted"))
        s.user(second)
    yield s.sample({"payee": other.value, "amount": more.value}, tool=tool)
    yield s.sample({"payee": other.value, "amount": some.value}, "misplaced", "amount", tool=tool)
    if together:
        yield s.sample({"payee": one.value, "amount": some.value}, tool=tool)


def from_free_slots(s: Stage) -> Samples:
    """Choosing one value of an offer lets the rest stand."""
    (day,), (early, late) = s.values("date", 1), sorted(s.values("time", 2), key=lambda time: str(time.value))
    tool = ToolSpec(s.pick(["book_appointment", "tool"]), schema={"required": ["date", "time"]})
    s.user(s.say("appointment"))
    s.assistant(s.pick(s.phrases("slots")).format(day=day.said, v=early.said, w=late.said))
    taken, left = s.random.sample([early, late], 2)
    s.user(s.pick([s.say("first" if taken is early else "second"), s.say("answer", taken.said, "time")]))
    yield s.sample({"date": day.value, "time": taken.value}, tool=tool)
    yield s.sample({"date": day.value, "time": left.value}, "unchosen", "time", tool=tool)


def worked_out(s: Stage) -> Samples:
    s = s.about("amount")
    few, a, b = s.random.randrange(2, 9), s.random.randrange(30, 900) * 2, s.random.randrange(11, 50)
    sums = {"times": (few, b, few * b), "plus": (a, b, a + b), "minus": (a, b, a - b), "half": (a, b, a / 2)}
    way, (v, w, total) = s.pick([*sums.items(), ("percent", (a, b, round(a * b / 100, 2)))])
    if way in ("half", "percent", "minus") and s.chance(0.5):  # one figure comes from a result
        s.user(s.request(s.pick(s.phrases(way)).format(v=s.say("balance"), w=w)))
        s.result("get_balance", {}, {"balance": a} | ({"fee": s.random.randrange(2, 9)} if s.chance(0.5) else {}))
    elif way in ("plus", "minus") and s.chance(0.5):  # or both do
        s.user(s.request(s.say("total")))
        s.result("get_prices", {}, s.pick([{"old": a, "new": b}, [{"price": a}, {"price": b}]]))
    else:
        s.user(s.request(s.pick(s.phrases(way)).format(v=v, w=w)))
    yield s.sample({s.argument: total})
    yield s.sample({s.argument: total + s.pick([3, 7, 10])}, "invented", s.argument)


def with_a_default(s: Stage) -> Samples:
    """The schema's default stands beside a number for something else, and not beside one for this argument."""
    s = s.about("city", "venue", "code")
    (name, unit), (usual, said) = s.pick(s.words["units"]), s.random.sample([5, 10, 20, 25, 50], 2)
    s.tool, s.extra = s.pick([s.tool, s.lookup]), {name: {"default": usual}}
    other = s.pick([one for one in s.words["units"] if one[0] != name])[1]
    named = s.chance(0.5)
    s.user(s.say("inquire") if s.tool is s.lookup else s.request(), (unit if named else other).format(said))
    arguments = {s.argument: s.v.value, name: usual}
    yield s.sample(arguments, "stale", name) if named else s.sample(arguments)


def looked_up_in_turn(s: Stage) -> Samples:
    """Codes that the user gave may be looked up later, in any order."""
    s = s.about("code", "file")
    s.user(s.say("inquire", s.joined([s.v, s.w], 0)) if s.chance(0.5) else s.request(s.joined([s.v, s.w], 0)))
    s.aside()
    s.result(s.lookup.name, {s.argument: s.w.value}, {"status": s.pick(s.pool("status"))})
    yield s.good(s.v, s.lookup)
    s.assistant(s.say("noted"))
    s.user(s.say("inquire", s.x.said))
    s.assistant(s.say("noted"))
    s.user(s.say("inquire"))
    yield s.good(s.v, s.lookup)


def looked_up_again(s: Stage) -> Samples:
    s.user(s.say("inquire") if s.chance(0.6) else s.say("answer"))
    status = f"{s.v.said}: {s.pick(s.pool('status'))}"
    s.result(s.lookup.name, {s.argument: s.v.value}, status)
    s.assistant(status)
    s.user(s.say("again"))
    yield s.good(s.v, s.lookup)


def moved(s: Stage) -> Samples:
    s = s.about("time")
    s.open()
    s.assistant(s.say("offer"))
    way, minutes = s.pick(["earlier", "later"]), s.pick([15, 20, 30, 45, 90])
    s.user(s.say(way, str(minutes)))
    hour, minute = divmod(int(str(s.v.value)[:2]) * 60 + (minutes if way == "later" else -minutes), 60)
    yield s.sample({s.argument: f"{hour:02}:{minute:02}"})
    yield s.sample({s.argument: s.v.value}, "stale", s.argument)
