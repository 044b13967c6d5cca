"""Changes that every open tab, and any feature that cares, hears of."""

from collections.abc import Callable

from termyard.model.base import Output

Listener = Callable[[Output], None]


class Broadcast:
    def __init__(self) -> None:
        self._listeners: list[Listener] = []

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        """Returns the function that ends the subscription. A listener must not wait."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def publish(self, message: Output) -> None:
        for listener in tuple(self._listeners):
            listener(message)
