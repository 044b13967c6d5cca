"""Events reach every listener, whatever the others do."""

import asyncio
from dataclasses import dataclass

from termyard.core import events as module
from termyard.core.events import Event, Events, on
from tests.support.loop import run_async


@dataclass(frozen=True)
class Tick(Event):
    number: int


class Failing:
    @on(Tick)
    def fail_at_once(self, event):
        raise ValueError("at once")

    @on(Tick)
    async def fail_later(self, event):
        raise ValueError("later")


class Recorder:
    def __init__(self):
        self.at_once, self.later = [], []

    @on(Tick)
    def record_at_once(self, event):
        self.at_once.append(event.number)

    @on(Tick)
    async def record_later(self, event):
        for _ in range(3 - event.number):  # Earlier events take longer, and must still finish first.
            await asyncio.sleep(0)
        self.later.append(event.number)


def publish(numbers, *services):
    async def run():
        events = Events()
        async with events.subscribed(services[0]), events.subscribed(services[1]):
            for number in numbers:
                events.publish(Tick(number))
        events.publish(Tick(-1))

    run_async(run())


def test_a_listener_that_fails_is_logged_and_stops_no_other(caplog):
    publish(range(3), Failing(), recorder := Recorder())

    assert recorder.at_once == recorder.later == [0, 1, 2]
    assert sorted(str(record.exc_info[1]) for record in caplog.records) == ["at once"] * 3 + ["later"] * 3


def test_the_queue_of_a_slow_listener_is_bounded(monkeypatch, caplog):
    monkeypatch.setattr(module, "MAX_QUEUED_EVENTS", 2)
    publish(range(3), object(), recorder := Recorder())

    assert (recorder.at_once, recorder.later) == ([0, 1, 2], [0, 1])
    assert "Recorder.record_later is too slow" in caplog.text


class Repeater:
    """Answers each tick with the next."""

    def __init__(self, events):
        self._events = events

    @on(Tick)
    def repeat(self, event):
        self._events.publish(Tick(event.number + 1))


def test_all_listeners_get_nested_events_in_order_and_an_endless_chain_is_cut(monkeypatch, caplog):
    async def run():
        events, recorder = Events(), Recorder()
        events.subscribe(Repeater(events))
        async with events.subscribed(recorder):
            events.publish(Tick(0))
        return recorder.at_once

    monkeypatch.setattr(module, "MAX_QUEUED_EVENTS", 3)
    assert run_async(run()) == [0, 1, 2]
    assert "keep publishing in reply to a Tick" in caplog.text


def test_a_listener_of_a_base_class_gets_the_events_of_its_subclasses():
    class LoudTick(Tick):
        pass

    events, recorder = Events(), Recorder()
    events.subscribe(recorder)
    run_async(events.publish_and_wait(LoudTick(7)))
    assert recorder.at_once == [7]


def test_publish_and_wait_returns_once_every_listener_has_finished():
    async def run():
        events, recorder = Events(), Recorder()
        events.subscribe(Failing())
        events.subscribe(recorder)
        await events.publish_and_wait(Tick(0))
        return recorder.at_once, list(recorder.later)

    assert run_async(run()) == ([0], [0])
