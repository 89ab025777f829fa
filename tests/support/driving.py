"""Driving the app through Pilot, as a person would."""

import asyncio
import contextlib
import gc

from textual import events
from textual._xterm_parser import XTermParser

from gatechat.gate.config.scenario import Scenario
from gatechat.gate.config.settings import Settings, load_settings
from gatechat.scenarios.loader import load_scenario
from gatechat.tui.app.app import GatechatApp
from gatechat.tui.app.pasting import _PASTE


def make_app(llm, decider_server, scenario="weather-eager", options=(), **opening):
    loaded = load_scenario(scenario)
    settings = load_settings({"llm": llm.url, "decider": decider_server.url, **dict(options)}, loaded)
    return GatechatApp(settings, loaded, **opening)


def replaying(events, theme="textual-dark"):
    app = GatechatApp(Settings(), Scenario("weather-eager"), replay=events)
    app.theme = theme
    return app


def key_event(key):
    """`key` is a character, or a name such as ctrl+t."""
    return next(iter(XTermParser().feed(key))) if len(key) == 1 else events.Key(key, " " if key == "space" else None)


class Person:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app
        self.main = pilot.app.main
        self.chat = self.main.chat

    @property
    def sees(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    def sees_in(self, widget):
        """A pane's lines, without its frame."""
        return [widget.render_line(y).text.rstrip(" ▐") for y in range(widget.size.height)]

    @property
    def calls(self):
        return list(self.chat.timeline.record.calls.values())

    async def settle(self):
        """Let the app handle all that it has been sent. Pilot's own wait watches the CPU, for 20 ms to 1 s a time."""
        loop = asyncio.get_running_loop()
        for _ in range(3):  # handling, laying out, and what follows a refresh
            while loop._ready or getattr(self.app, "waiting_keys", ()):
                await asyncio.sleep(0 if loop._ready else 0.002)
            await self.pilot.pause(0)

    async def press(self, *keys):
        for key in keys:
            self.app.post_message(key_event(key))
            await self.settle()

    async def burst(self, text):
        """Keys all at once, as a terminal without bracketed paste sends them."""
        for event in XTermParser().feed(text):
            self.app.post_message(event)
        await self.settle()
        await asyncio.sleep(_PASTE)  # a key pressed sooner would count as more of the same paste

    async def paste(self, text):
        self.app.post_message(events.Paste(text))
        await self.settle()

    async def say(self, text, wait=True):
        await self.paste(text)
        await self.press("enter")
        if wait:
            await self.wait()

    async def wait(self):
        await asyncio.wait_for(self.chat.finished(), 60)
        await self.settle()

    async def until(self, wanted):
        """Wait for a text on the screen, or for a function to hold."""
        for _ in range(3000):
            if wanted() if callable(wanted) else wanted in self.sees:
                return await self.settle()
            await asyncio.sleep(0.01)
        raise AssertionError(f"Never saw {wanted!r} in:\n{self.sees}")

    async def pick(self, text):
        await self.until("Type to filter")
        await self.paste(text)
        await self.press("enter")

    async def command(self, title):
        next(each for each in self.app.get_system_commands(self.main) if each.title == title).callback()
        await self.settle()


@contextlib.asynccontextmanager
async def driving(app, size=(110, 32)):
    # Drawing makes many short-lived objects, and at the usual threshold a quarter of the time goes on collecting them.
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        async with app.run_test(size=size, notifications=True) as pilot:
            person = Person(pilot)
            await person.until(lambda: person.chat.started or person.chat.recording)
            yield person
    finally:
        gc.set_threshold(*usual)
