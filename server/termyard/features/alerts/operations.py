"""Operations that choose where alerts go, show and retry those that have failed, and send a test alert."""

import asyncio
from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from termyard.core.address import Address
from termyard.core.module import Module
from termyard.core.permissions import Caller
from termyard.core.routing import THIS_MACHINE
from termyard.features.access.sign_ins import SignIns
from termyard.features.alerts.alerter import Alerter
from termyard.features.alerts.http_sender import Url, origin_of
from termyard.features.alerts.incidents import KINDS, Alert, AlertMessage, IncidentHistory, IncidentKind, sample_alert
from termyard.features.alerts.outbox import WEBHOOK, DeliveriesMessage, DeliveryRow, Outbox
from termyard.features.alerts.preferences import Preferences, PreferencesRow, WebhookRow
from termyard.features.alerts.push import Push, Subscription, SubscriptionRow, Subscriptions
from termyard.model.base import Input, Output
from termyard.model.errors import Conflict, Invalid
from termyard.model.redaction import MASK

module = Module(
    services=[Alerter],
    tables={
        "incidents": IncidentHistory,
        "alert_preferences": PreferencesRow,
        "push_subscriptions": SubscriptionRow,
        "alert_deliveries": DeliveryRow,
    },
    messages=[AlertMessage, DeliveriesMessage],
    relays_messages=False,  # A hub raises the alerts for its machines itself.
)


Channel = Literal["webhook", "push"]


class WebhookView(Output):
    url: str
    """The address, with `***` in place of its secret path."""
    has_token: bool
    include_text: bool
    problem: str | None
    """Why the last post failed, if it did."""


class UndeliveredAlert(Output):
    session: str
    title: str
    channel: Channel
    device: str | None
    """For a push, the name of the browser."""
    state: Literal["retrying", "failed"]
    """A failed one was refused. It is tried again once its receiver is changed or takes a post, or by `alert.retry`."""
    problem: str


class AlertSettings(Output):
    kinds: list[IncidentKind]
    webhook: WebhookView | None
    is_subscribed: bool
    """The calling browser gets pushes."""
    push_problem: str | None
    """Why the last push to the calling browser failed, if it did."""
    undelivered: list[UndeliveredAlert]
    """The alerts that have not arrived, and are not yet out of date."""
    link_url: str
    """The base address of the links in alerts."""


class Alerts(Output):
    alerts: list[Alert]


class KindsRequest(Input):
    kinds: list[IncidentKind] = Field(max_length=len(KINDS))


class WebhookRequest(Input):
    url: Url
    """Send the masked address from `alert.settings` to keep the stored one."""
    include_text: bool | None = None
    """Also post the agent's command or last message. Null keeps the setting if the address is the same."""
    token: str | None = Field(default=None, max_length=2000)
    """Sent as a bearer token. Null keeps the stored one while the server is the same, and "" removes it."""

    @field_validator("token")
    @classmethod
    def _fits_a_header(cls, token: str | None) -> str | None:
        if token and not all("!" <= character <= "~" for character in token):
            raise ValueError("must be ASCII, without spaces")
        return token


class ReceivedRequest(Input):
    session: str = Field(max_length=100)
    alert: str = Field(max_length=300)
    """The alert's id."""


class PushKey(Output):
    key: str


class PushKeys(Input):
    p256dh: str = Field(max_length=200)
    auth: str = Field(max_length=200)


class SubscribeRequest(Input):
    endpoint: Url
    keys: PushKeys

    @field_validator("endpoint")
    @classmethod
    def _is_private(cls, endpoint: str) -> str:
        url = urlsplit(endpoint)
        if url.scheme != "https" and url.hostname not in ("127.0.0.1", "localhost"):
            raise ValueError("must be https://, unless it is on loopback")
        return endpoint


class AlertDelivery(Output):
    channel: Channel
    ok: bool
    detail: str


class Deliveries(Output):
    deliveries: list[AlertDelivery]


@module.operation("alert.settings", route="GET /api/alerts", for_agents=False, machine=THIS_MACHINE)
async def get_settings(
    preferences: Preferences,
    outbox: Outbox,
    subscriptions: Subscriptions,
    sign_ins: SignIns,
    address: Address,
    caller: Caller,
) -> AlertSettings:
    """Get the kinds of incident that cause an alert, where alerts go, and those that have not arrived."""
    outbox.drop_unwanted()
    view = None
    if target := preferences.saved.webhook:
        view = WebhookView(
            url=target.shown_url,
            has_token=bool(target.token),
            include_text=target.include_text,
            problem=outbox.problem_of(WEBHOOK),
        )
    return AlertSettings(
        kinds=list(preferences.saved.kinds),
        webhook=view,
        is_subscribed=caller.device in subscriptions.current(),
        push_problem=outbox.problem_of(caller.device) if caller.device else None,
        undelivered=[
            UndeliveredAlert(
                session=each.row.session,
                title=each.alert.whole.title,
                channel=_channel_of(each.row.receiver),
                device=None if each.row.receiver == WEBHOOK else sign_ins.devices[each.row.receiver].name,
                state="failed" if each.due_at is None else "retrying",
                problem=each.row.problem,
            )
            for each in outbox.failed
            if each.alert and each.row.problem
        ],
        link_url=address.preferred_url,
    )


@module.operation("alert.list", route="GET /api/alerts/current", for_agents=False, machine=THIS_MACHINE)
async def list_alerts(alerter: Alerter) -> Alerts:
    """List the alerts that are not yet out of date, for a client that may have missed them."""
    return Alerts(alerts=alerter.current())


@module.operation("alert.set_kinds", route="PUT /api/alerts/kinds", for_agents=False, machine=THIS_MACHINE)
async def set_kinds(preferences: Preferences, outbox: Outbox, request: KindsRequest) -> None:
    """Choose the kinds of incident that cause an alert, on every channel."""
    await preferences.change(kinds=tuple(kind for kind in KINDS if kind in request.kinds))
    outbox.drop_unwanted()


@module.operation("alert.set_webhook", route="PUT /api/alerts/webhook", for_agents=False, machine=THIS_MACHINE)
async def set_webhook(preferences: Preferences, outbox: Outbox, request: WebhookRequest) -> None:
    """Post each alert to an address, such as an ntfy topic."""
    old, token, include_text = preferences.saved.webhook, request.token, request.include_text
    url = old.url if old and request.url == old.shown_url else request.url
    if MASK in url:
        raise Invalid(f"The address has {MASK} in place of its secret part. To change it, type it in full.")
    if token is None and old and origin_of(old.url) == origin_of(url):
        token = old.token
    if include_text is None and old and old.url == url:
        include_text = old.include_text
    await preferences.change(webhook=WebhookRow(url=url, token=token or None, include_text=bool(include_text)))
    if not old or (old.url, old.token) != (url, token or None):
        outbox.retry(WEBHOOK)


@module.operation("alert.remove_webhook", route="DELETE /api/alerts/webhook", for_agents=False, machine=THIS_MACHINE)
async def remove_webhook(preferences: Preferences, outbox: Outbox) -> None:
    """Forget the webhook and its token."""
    await preferences.change(webhook=None)
    outbox.drop_unwanted()


@module.operation("alert.push_key", route="GET /api/alerts/push-key", for_agents=False, machine=THIS_MACHINE)
async def get_push_key(push: Push) -> PushKey:
    """Get the public key with which a browser subscribes to Web Push."""
    return PushKey(key=await push.public_key())


@module.operation("alert.subscribe", route="PUT /api/alerts/push", for_agents=False, machine=THIS_MACHINE)
async def subscribe(
    push: Push, subscriptions: Subscriptions, outbox: Outbox, caller: Caller, request: SubscribeRequest
) -> None:
    """Push alerts to the calling browser, until it signs out."""
    if not caller.device:
        raise Conflict("Only a browser that has signed in can subscribe, since its sign-out ends the subscription.")
    subscription = Subscription(endpoint=request.endpoint, **request.keys.model_dump())
    is_new = subscriptions.current().get(caller.device) != subscription
    await push.subscribe(caller.device, subscription)
    if is_new:
        outbox.retry(caller.device)


@module.operation("alert.unsubscribe", route="DELETE /api/alerts/push", for_agents=False, machine=THIS_MACHINE)
async def unsubscribe(subscriptions: Subscriptions, outbox: Outbox, caller: Caller) -> None:
    """Stop pushing alerts to the calling browser."""
    if caller.device:
        await subscriptions.remove(caller.device)
        outbox.drop_unwanted()


@module.operation("alert.test", route="POST /api/alerts/test", for_agents=False, machine=THIS_MACHINE)
async def send_test(outbox: Outbox, subscriptions: Subscriptions, address: Address, caller: Caller) -> Deliveries:
    """Send a test alert by webhook and push, and return each result. A calling browser gets the only push."""

    async def send(receiver: str) -> AlertDelivery | None:
        channel = _channel_of(receiver)
        result = await outbox.test(receiver, sample_alert(channel, address.preferred_url))
        return AlertDelivery(channel=channel, ok=result.ok, detail=result.detail) if result else None

    devices = [caller.device] if caller.device else subscriptions.current()
    return Deliveries(deliveries=list(filter(None, await asyncio.gather(*map(send, [*devices, WEBHOOK])))))


@module.operation("alert.retry", route="POST /api/alerts/retry", for_agents=False, machine=THIS_MACHINE)
async def retry_deliveries(outbox: Outbox) -> None:
    """Try every undelivered alert again now."""
    outbox.retry()


@module.operation("alert.received", route="POST /api/alerts/received", for_agents=False, machine=THIS_MACHINE)
async def note_received(outbox: Outbox, caller: Caller, request: ReceivedRequest) -> None:
    """Say that a tab has shown an alert, so that a push of it to the calling browser is not retried."""
    if caller.device:
        outbox.drop(request.session, receiver=caller.device, alert=request.alert)


def _channel_of(receiver: str) -> Channel:
    return "webhook" if receiver == WEBHOOK else "push"
