/** The Alerts settings: which events raise an alert, and how this browser shows it. */
import "./alerts.css";
import { useQuery } from "@tanstack/react-query";
import { CircleCheck, CircleX } from "lucide-react";
import { useEffect, useId, useRef, useState } from "react";
import { type AlertSettings, api, bodyOf, refetch, useAction } from "../../core/api";
import { Callout, LoadingState, Problem } from "../../core/ui";
import { type AlertChannel, isChannelOn, setChannelOn } from "./channels";
import { askPermission, canNotify, startWorker, whyNoNotifications } from "./notifications";
import { subscribeToPush, unsubscribeFromPush } from "./push";
import { chime } from "./sound";
import { sendTestAlerts, type TestResult } from "./testAlert";
import { WebhookForm } from "./WebhookForm";

type Kind = AlertSettings["kinds"][number];

const KINDS: [Kind, string][] = [
  ["blocked", "Is blocked"],
  ["waiting", "Has a question"],
  ["done", "Finishes"],
  ["error", "Fails"],
  ["exited", "Exits unexpectedly"],
];

export function AlertsPane() {
  const { data: settings, error } = useQuery({ queryKey: ["alerts"], queryFn: () => bodyOf(api.GET("/api/alerts")) });
  const refresh = () => refetch("alerts");
  if (!settings) return <LoadingState error={error} />;
  return (
    <>
      <p className="hint">You get one alert when a session needs you, unless you are looking at its terminal.</p>
      <Kinds kinds={settings.kinds} refresh={refresh} />
      <BrowserChannels isSubscribed={settings.is_subscribed} refresh={refresh} />
      <WebhookForm key={settings.webhook?.url} settings={settings} refresh={refresh} />
      <TestAlertButton refresh={refresh} />
    </>
  );
}

function Kinds({ kinds, refresh }: { kinds: Kind[]; refresh(): Promise<void> }) {
  const { run, isPending, problem } = useAction();
  const toggle = (kind: Kind) => {
    const chosen = kinds.includes(kind) ? kinds.filter((other) => other !== kind) : [...kinds, kind];
    return api.PUT("/api/alerts/kinds", { body: { kinds: chosen } }).then(refresh);
  };
  return (
    <section aria-busy={isPending}>
      <h3>Alert when a session</h3>
      <div className="alert-kinds">
        {KINDS.map(([kind, label]) => (
          <label key={kind} className="line">
            <input type="checkbox" checked={kinds.includes(kind)} onChange={() => run(() => toggle(kind))} />
            {label}
          </label>
        ))}
      </div>
      <Problem text={problem} />
    </section>
  );
}

function TestAlertButton({ refresh }: { refresh(): Promise<void> }) {
  const [results, setResults] = useState<TestResult[] | null>(null);
  const { run, isPending, problem } = useAction();

  const list = useRef<HTMLUListElement>(null);
  useEffect(() => {
    if (results) list.current?.scrollIntoView({ block: "nearest" });
  }, [results]);

  async function test() {
    setResults(null);
    setResults(await sendTestAlerts());
    await refresh();
  }

  return (
    <section className="alert-test">
      <button type="button" className="button" onClick={() => run(test)}>
        {isPending ? "Sending…" : "Send a test"}
      </button>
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

export function BrowserChannels({ isSubscribed, refresh }: { isSubscribed: boolean; refresh(): Promise<void> }) {
  const why = whyNoNotifications();
  return (
    <section>
      <h3>In this browser</h3>
      {why && <Callout text={why} />}
      <ul className="rows alert-channels">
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
          toggle={(on) =>
            (on ? askPermission().then(() => subscribeToPush({ afresh: true })) : unsubscribeFromPush()).then(refresh)
          }
        />
        <Switch
          channel="sound"
          label="Sound"
          hint="Plays in a tab that you have clicked in"
          isOn={() => isChannelOn("sound")}
          toggle={async (on) => on && chime()}
        />
      </ul>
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
          checked={isPending ? wanted : isOn()}
          onChange={({ target }) => run(() => change(target.checked))}
        />
      </div>
      <Problem text={problem} />
    </li>
  );
}
