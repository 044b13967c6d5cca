"""Operations that choose where alerts go, and send a test alert."""

import asyncio
from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from termyard.core.address import Address
from termyard.core.module import Module
from termyard.core.permissions import Caller
from termyard.core.routing import THIS_MACHINE
from termyard.features.alerts.alerter import Alerter
from termyard.features.alerts.http_sender import PostResult, Url, origin_of
from termyard.features.alerts.incidents import KINDS, AlertMessage, IncidentHistory, IncidentKind, sample_alert
from termyard.features.alerts.preferences import Preferences, PreferencesRow, WebhookRow
from termyard.features.alerts.push import Push, Subscription, SubscriptionRow, Subscriptions
from termyard.features.alerts.webhook import Webhook
from termyard.model.base import Input, Output
from termyard.model.errors import Conflict, Invalid
from termyard.model.redaction import MASK

module = Module(
    services=[Alerter],
    tables={"incidents": IncidentHistory, "alert_preferences": PreferencesRow, "push_subscriptions": SubscriptionRow},
    messages=[AlertMessage],
    relays_messages=False,  # A hub raises the alerts for its machines itself.
)


class WebhookView(Output):
    url: str
    """The address, with `***` in place of its secret path."""
    has_token: bool
    include_text: bool
    problem: str | None
    """Why the last post failed, if it did."""


class AlertSettings(Output):
    kinds: list[IncidentKind]
    webhook: WebhookView | None
    is_subscribed: bool
    """The calling browser gets pushes."""
    link_url: str
    """The base address of the links in alerts."""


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
    channel: Literal["webhook", "push"]
    ok: bool
    detail: str


class Deliveries(Output):
    deliveries: list[AlertDelivery]


@module.operation("alert.settings", route="GET /api/alerts", for_agents=False, machine=THIS_MACHINE)
async def get_settings(
    preferences: Preferences, webhook: Webhook, subscriptions: Subscriptions, address: Address, caller: Caller
) -> AlertSettings:
    """Get the kinds of incident that cause an alert, and where alerts go."""
    view = None
    if target := preferences.saved.webhook:
        view = WebhookView(
            url=target.shown_url,
            has_token=bool(target.token),
            include_text=target.include_text,
            problem=webhook.problem,
        )
    return AlertSettings(
        kinds=list(preferences.saved.kinds),
        webhook=view,
        is_subscribed=caller.device in await subscriptions.current(),
        link_url=address.preferred_url,
    )


@module.operation("alert.set_kinds", route="PUT /api/alerts/kinds", for_agents=False, machine=THIS_MACHINE)
async def set_kinds(preferences: Preferences, request: KindsRequest) -> None:
    """Choose the kinds of incident that cause an alert, on every channel."""
    await preferences.change(kinds=tuple(kind for kind in KINDS if kind in request.kinds))


@module.operation("alert.set_webhook", route="PUT /api/alerts/webhook", for_agents=False, machine=THIS_MACHINE)
async def set_webhook(preferences: Preferences, webhook: Webhook, request: WebhookRequest) -> None:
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
    webhook.problem = None


@module.operation("alert.remove_webhook", route="DELETE /api/alerts/webhook", for_agents=False, machine=THIS_MACHINE)
async def remove_webhook(preferences: Preferences) -> None:
    """Forget the webhook and its token."""
    await preferences.change(webhook=None)


@module.operation("alert.push_key", route="GET /api/alerts/push-key", for_agents=False, machine=THIS_MACHINE)
async def get_push_key(push: Push) -> PushKey:
    """Get the public key with which a browser subscribes to Web Push."""
    return PushKey(key=await push.public_key())


@module.operation("alert.subscribe", route="PUT /api/alerts/push", for_agents=False, machine=THIS_MACHINE)
async def subscribe(push: Push, caller: Caller, request: SubscribeRequest) -> None:
    """Push alerts to the calling browser, until it signs out."""
    if not caller.device:
        raise Conflict("Only a browser that has signed in can subscribe, since its sign-out ends the subscription.")
    await push.subscribe(caller.device, Subscription(endpoint=request.endpoint, **request.keys.model_dump()))


@module.operation("alert.unsubscribe", route="DELETE /api/alerts/push", for_agents=False, machine=THIS_MACHINE)
async def unsubscribe(subscriptions: Subscriptions, caller: Caller) -> None:
    """Stop pushing alerts to the calling browser."""
    if caller.device:
        await subscriptions.remove(caller.device)


@module.operation("alert.test", route="POST /api/alerts/test", for_agents=False, machine=THIS_MACHINE)
async def send_test(webhook: Webhook, push: Push, address: Address, caller: Caller) -> Deliveries:
    """Send a test alert by webhook and push, and return each result. A calling browser gets the only push."""
    alert = sample_alert("webhook", address.preferred_url)
    pushing = push.send(sample_alert("push", address.preferred_url), only_to=caller.device)
    posted, pushed = await asyncio.gather(webhook.send(alert, alert), pushing)
    deliveries = [_delivery("push", result) for result in pushed]
    return Deliveries(deliveries=[*deliveries, _delivery("webhook", posted)] if posted else deliveries)


def _delivery(channel: Literal["webhook", "push"], result: PostResult) -> AlertDelivery:
    return AlertDelivery(channel=channel, ok=result.ok, detail=result.detail)
