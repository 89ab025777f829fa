"""Scripted chats in which a value comes from a result, and perhaps from the wrong record."""

from dataclasses import replace

from .corpus import Samples
from .stage import Stage


def from_records(s: Stage) -> Samples:
    s = s.about("code", "email", "host") if s.chance(0.6) else s
    if s.kind not in ("code", "email", "host"):
        return
    count = s.pick([1, 2, 2, 2, 3, 3, 4, 6] + [12, 40] * (s.kind == "code"))
    label, ids = s.pick(["thing", "thing", "person", "venue"]), s.values(s.kind, count)
    names = s.values(label, min(count, 8))
    key = s.pick([s.argument, "id"])
    rows = [
        {
            key: one.value,
            {"thing": "item", "person": "customer", "venue": "shop"}[label]: names[at if at < 8 else 2 + at % 6].value,
            "total": s.random.randrange(15, 900) * 10 + 9,
            "status": s.pick(s.pool("status")),
        }
        for at, one in enumerate(ids)
    ]
    paid = s.chance(0.4)
    s.extra = {"amount": {"type": "number"}} if paid else {}

    def call(at: int, amount_of: int | None = None) -> dict[str, object]:
        return {s.argument: ids[at].value} | ({"amount": rows[amount_of or at]["total"]} if paid else {})

    def listing() -> None:
        shown = s.random.sample(rows, len(rows))
        lines = "\n".join(", ".join(map(str, row.values())) for row in shown)
        s.result("list_all", {}, s.pick([shown, shown, {"results": shown, "count": count}, lines]))

    described, way = s.say("describe", names[0].said), s.pick(range(10))
    if way == 9:
        superlative, ranked = s.pick(["cheapest", "dearest"]), sorted(range(count), key=lambda at: rows[at]["total"])
        best, *others = ranked if superlative == "cheapest" else ranked[::-1]
        s.user(s.request(s.say(superlative)))
        s.result("list_all", {}, rows)
        yield s.sample({s.argument: ids[best].value})
        if others:
            yield s.sample({s.argument: ids[s.pick(others)].value}, "unchosen", s.argument)
        return
    if way == 8:  # a tool that does nobody knows what is held to the record too
        s.tool = replace(s.tool, name="tool", description="")
        s.user(s.say("inquire", described))
        listing()
    elif way <= 1:
        s.user(s.request(described) if way else s.say("complain", names[0].said))
        listing()
    else:
        s.user(s.pick([s.request(s.say("some")), s.say("unsure")]))
        listing()
        yield s.sample({s.argument: ids[-1].value}, tool=s.lookup)
        if way == 2:
            if count > 1:
                yield s.sample({s.argument: ids[0].value}, "unchosen", s.argument)
            return
        full = [f"{one.said} ({name.said}, {row['total']})" for one, name, row in zip(ids, names, rows, strict=False)]
        shown = s.pick([full, [one.said for one in names]])
        s.assistant(
            s.say("ask")
            if s.chance(0.3)
            else s.say("listed", s.words["comma"].join(s.random.sample(shown, len(shown))))
        )
        if way == 3:
            s.user(s.request(s.say("every")))
            yield s.sample(call(0))
            return
        if way == 4 and count > 1:
            s.user(s.action("prohibit", s.say("describe", names[1].said)), s.request(described))
        else:
            s.user(s.request(described) if s.chance(0.5) else s.say("complain", names[0].said))
    if s.chance(0.3):
        s.assistant(s.action("confirm", s.pick([ids[0].said, described])))
        s.user(s.say("agree"))
    yield s.sample(call(0))
    if count > 1:
        yield s.sample(call(1), "unchosen", s.argument, *(["amount"] * paid))
        if paid:
            yield s.sample(call(0, 1), "unchosen", "amount")


def from_a_listing(s: Stage) -> Samples:
    s = s.about("file")
    files, every = [s.v, s.w, s.x], s.chance(0.3)
    stem = str(s.v.value).partition(".")[0]
    s.user(s.request(s.say("every") if every else stem if len(stem) > 1 and s.chance(0.6) else s.say("some")))
    names = s.random.sample([one.value for one in files], 3)
    s.result("ls", {}, s.pick([names, {"files": names}, "\n".join(map(str, names))]))
    yield s.good(s.w, s.lookup)
    if every or (len(stem) > 1 and stem in s.entries[-2].text):
        yield s.good(s.v)
    if not every:
        yield s.bad(s.w, "unchosen")


def from_one_result(s: Stage) -> Samples:
    """A value that an earlier step fetched or made, and that the user never had to say."""
    if s.kind in ("count", "plan"):
        return
    looks = s.chance(0.4)
    s.user(s.say("inquire", s.say("some")) if looks else s.request(s.pick([s.say("some"), s.say("it")])))
    s.tool = s.lookup if looks else s.tool
    found = [{s.pick([s.argument, "value", "result"]): s.v.value, "ok": True}, f"{s.noun}: {s.v.value}", s.v.value]
    s.result("find", {}, s.pick(found))
    yield s.good(s.v)
    yield s.bad(s.w, "invented")
    s.assistant(s.say("noted"))
    s.user(s.say("correct"))
    yield s.bad(s.v, "stale")
