/** The Alerts settings: which events raise an alert, how this browser shows it, and a test. */
import "./alerts.css";
import { useQuery } from "@tanstack/react-query";
import { CircleCheck, CircleX } from "lucide-react";
import { useEffect, useId, useRef, useState } from "react";
import { type AlertSettings, api, bodyOf, messageOf, toggled, useAction } from "#core";
import { Button, Callout, LoadingState, Problem } from "#core/ui";
import { type AlertChannel, isChannelOn, setChannelOn } from "./channels";
import { subscribeToPush, unsubscribeFromPush } from "./delivery";
import {
  askPermission,
  canNotify,
  listNotifications,
  showNotification,
  startWorker,
  whyNoNotifications,
} from "./notifications";
import { chime } from "./sound";
import { Undelivered } from "./Undelivered";
import { latestSettings, refreshAlerts, WebhookForm } from "./WebhookForm";

type Kind = AlertSettings["kinds"][number];

const KINDS: [Kind, string][] = [
  ["blocked", "Needs approval"],
  ["waiting", "Has a question"],
  ["done", "Finishes"],
  ["error", "Fails"],
  ["exited", "Exits unexpectedly"],
];

const PUSH_ENDED = "This browser’s subscription has ended: turn push on again.";

export function AlertsPane() {
  const { data: settings, error } = useQuery({ queryKey: ["alerts"], queryFn: () => bodyOf(api.GET("/api/alerts")) });
  if (!settings) return <LoadingState error={error} />;
  return (
    <>
      <p className="hint">You get one alert when a session needs you, unless you are looking at its terminal.</p>
      <Problem text={error?.message} />
      <Undelivered alerts={settings.undelivered} />
      <Kinds kinds={settings.kinds} />
      <BrowserChannels settings={settings} />
      <WebhookForm key={settings.webhook?.url} settings={settings} />
      <TestAlertButton />
    </>
  );
}

function Kinds({ kinds }: { kinds: Kind[] }) {
  const { run, isPending, problem } = useAction();
  const toggle = (kind: Kind) =>
    api
      .PUT("/api/alerts/kinds", { body: { kinds: toggled(latestSettings()?.kinds ?? kinds, kind) } })
      .then(refreshAlerts);
  return (
    <section aria-busy={isPending}>
      <h3>Alert when a session</h3>
      <div className="alert-kinds">
        {KINDS.map(([kind, label]) => (
          <label key={kind} className="line">
            <input type="checkbox" checked={kinds.includes(kind)} onChange={() => run(() => toggle(kind), kind)} />
            {label}
          </label>
        ))}
      </div>
      <Problem text={problem} />
    </section>
  );
}

function TestAlertButton() {
  const [results, setResults] = useState<TestResult[] | null>(null);
  const { run, isPending, problem } = useAction();

  const list = useRef<HTMLUListElement>(null);
  useEffect(() => {
    if (results) list.current?.scrollIntoView({ block: "nearest" });
  }, [results]);

  async function test() {
    setResults(null);
    setResults(await sendTestAlerts());
    await refreshAlerts();
  }

  return (
    <section className="alert-test">
      <Button onClick={() => run(test)}>{isPending ? "Sending…" : "Send a test"}</Button>
      <ul ref={list} aria-label="Test results" aria-live="polite">
        {results?.length === 0 && <li className="muted">Nothing is turned on, so nothing was sent.</li>}
        {results?.map(({ channel, ok, detail }) => (
          <li key={channel} data-ok={ok}>
            {ok ? <CircleCheck size={14} /> : <CircleX size={14} />}
            <p>
              <strong>{ok ? channel : `${channel} failed`}.</strong> {detail}
            </p>
          </li>
        ))}
      </ul>
      <Problem text={problem} />
    </section>
  );
}

function BrowserChannels({ settings }: { settings: AlertSettings }) {
  const { is_subscribed: isSubscribed, push_problem, undelivered } = settings;
  const why = whyNoNotifications();
  const hasEnded = isChannelOn("push") && !isSubscribed && !why;

  async function togglePush(on: boolean) {
    await (on ? askPermission().then(() => subscribeToPush({ renew: true })) : unsubscribeFromPush());
    setChannelOn("push", on);
    await refreshAlerts();
  }

  return (
    <section>
      <h3>In this browser</h3>
      {why && <Callout text={why} />}
      <ul className="rows boxed-list alert-channels">
        <Switch
          channel="notifications"
          label="Notifications"
          hint="While a tab is open"
          disabled={why !== null}
          isOn={() => isChannelOn("notifications") && canNotify()}
          toggle={async (on) => on && askPermission().then(startWorker)}
        />
        <Switch
          channel="push"
          label="Push"
          hint="Also with no tab open"
          disabled={why !== null}
          isOn={() => isSubscribed && canNotify()}
          toggle={togglePush}
        />
        <Switch
          channel="sound"
          label="Sound"
          hint="Plays in a tab that you have clicked in"
          isOn={() => isChannelOn("sound")}
          toggle={async (on) => on && chime()}
        />
      </ul>
      {push_problem && !undelivered.some(({ problem }) => problem === push_problem) && (
        <Callout text={`The last push failed. ${push_problem}`} />
      )}
      {hasEnded && <Callout text={PUSH_ENDED} />}
    </section>
  );
}

interface SwitchProps {
  channel: AlertChannel;
  label: string;
  hint: string;
  disabled?: boolean;
  isOn(): boolean;
  toggle(on: boolean): Promise<unknown>;
}

function Switch({ channel, label, hint, disabled, isOn, toggle }: SwitchProps) {
  const id = useId();
  const { run, isPending, problem } = useAction();
  const [wanted, setWanted] = useState(false);

  async function change(on: boolean) {
    setWanted(on);
    await toggle(on);
    setChannelOn(channel, on);
  }

  return (
    <li aria-busy={isPending}>
      <div className="line">
        <div className="name">
          <label htmlFor={id}>{label}</label>
          <span className="hint">{isPending ? "Waiting for the browser…" : hint}</span>
        </div>
        <input
          id={id}
          type="checkbox"
          className="switch"
          disabled={disabled}
          aria-disabled={isPending}
          checked={isPending ? wanted : isOn()}
          onChange={({ target }) => run(() => change(target.checked))}
        />
      </div>
      <Problem text={problem} />
    </li>
  );
}

interface TestResult {
  channel: string;
  ok: boolean;
  detail: string;
}

/** Tests every channel that is on, and returns each result. Call it directly from a click. */
async function sendTestAlerts(): Promise<TestResult[]> {
  const attempts = [
    isChannelOn("notifications") && !whyNoNotifications() && attempt("Notification", tryNotification),
    isChannelOn("sound") && attempt("Sound", trySound),
    tryServer(),
  ];
  return (await Promise.all(attempts)).flatMap((results) => results || []);
}

function attempt(channel: string, action: () => Promise<string>): Promise<TestResult> {
  return action().then(
    (detail) => ({ channel, ok: true, detail }),
    (error) => ({ channel, ok: false, detail: messageOf(error) }),
  );
}

async function tryNotification(): Promise<string> {
  await askPermission();
  const id = `test ${Math.random()}`;
  const body = "Alerts reach you by notification.";
  await showNotification({ id, session: null, kind: null, title: "Termyard test", body, url: location.href });
  if (!(await listNotifications()).some(({ tag }) => tag === id)) throw new Error("The browser dropped it.");
  return "The browser has shown it. If you saw nothing, your system is holding it back.";
}

async function trySound(): Promise<string> {
  if (!(await chime())) throw new Error("The browser did not let it play.");
  return "It has played.";
}

async function tryServer(): Promise<TestResult[]> {
  const { deliveries } = await bodyOf(api.POST("/api/alerts/test"));
  const results = deliveries.map(({ channel, ...rest }) => ({
    channel: channel === "push" ? "Push" : "Webhook",
    ...rest,
  }));
  if (isChannelOn("push") && !deliveries.some(({ channel }) => channel === "push"))
    results.unshift({
      channel: "Push",
      ok: false,
      detail: PUSH_ENDED,
    });
  return results;
}
