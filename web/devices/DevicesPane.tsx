import "./devices.css";
import { useCallback, useEffect, useState } from "react";
import { api, bodyOf, byId } from "../api/client";
import { messageOf } from "../api/failure";
import { leaveSignedOut } from "../api/signIn";
import type { Device, Schemas } from "../api/types";
import { useAge } from "../sessions/useAge";
import { Confirm } from "../ui/Confirm";
import { Problem } from "../ui/Message";
import { useAction } from "../ui/useAction";
import { Invitation } from "./Invitation";

/** So that a phone appears in the list soon after it has scanned the code. */
const REFRESH_MS = 2000;

export function DevicesPane() {
  const [listing, setListing] = useState<Schemas["Devices"] | null>(null);
  const [problem, setProblem] = useState<string | null>(null);
  const refresh = useCallback(() => bodyOf(api.GET("/api/devices")).then(setListing), []);
  useEffect(() => {
    const load = () => refresh().catch((error) => setProblem(messageOf(error)));
    const timer = setInterval(load, REFRESH_MS);
    load();
    return () => clearInterval(timer);
  }, [refresh]);

  if (!listing) return problem ? <Problem text={problem} /> : <p className="muted">Loading…</p>;
  const { devices } = listing;
  return (
    <>
      <p className="hint">Each of these browsers can open a shell as you. Signing one out deletes its unsent drafts.</p>
      <ul className="rows devices" aria-label="Signed-in devices">
        {devices.map((device) => (
          <DeviceRow key={device.id} device={device} refresh={refresh} />
        ))}
      </ul>
      {/* A link works once, so it goes when the newest device changes. */}
      <Invitation key={devices.at(-1)?.id} />
      <Rotation isPossible={listing.can_rotate_token} refresh={refresh} />
    </>
  );
}

function DeviceRow({ device, refresh }: { device: Device; refresh(): Promise<void> }) {
  const { run, isPending, problem } = useAction();
  const age = useAge(device.seen_at);
  const seen = device.is_connected ? "connected" : age === "now" ? "seen just now" : `seen ${age} ago`;
  const since = new Date(device.signed_in_at).toLocaleDateString(undefined, { dateStyle: "medium" });
  const revoke = () =>
    api.DELETE("/api/devices/{id}", byId(device.id)).then(() => (device.is_caller ? leaveSignedOut() : refresh()));
  return (
    <li aria-label={device.name} aria-busy={isPending}>
      <div className="line">
        <div className="name">
          <span className="truncate">{device.name}</span>
          <span className="hint">
            {device.is_caller ? "this browser" : device.must_sign_in ? "must sign in again" : seen}
          </span>
          <span className="hint origin">
            {device.address}, signed in on {since}
          </span>
        </div>
        <button type="button" className="button" onClick={() => run(revoke)}>
          Sign out
        </button>
      </div>
      <Problem text={problem} />
    </li>
  );
}

function Rotation({ isPossible, refresh }: { isPossible: boolean; refresh(): Promise<void> }) {
  const [isDone, setDone] = useState(false);
  const rotate = async () => {
    await api.POST("/api/access/rotate-token");
    setDone(true);
    await refresh();
  };
  return (
    <section className="device-action">
      <h3>Access token</h3>
      {isPossible ? (
        <>
          <p className="hint" aria-live="polite">
            {isDone ? "It has been replaced." : "Replace it if anyone else may have seen it."}{" "}
            <code>termyard token</code> prints it.
          </p>
          <Confirm
            question="Replace the access token?"
            warning="Every other browser is signed out and loses its unsent drafts. Scripts need the new token. Sessions go on running."
            verb="Replace token"
            progress="Replacing…"
            onConfirm={rotate}
          >
            <button type="button" className="button">
              Replace…
            </button>
          </Confirm>
        </>
      ) : (
        <p className="hint">
          It comes from <code>TERMYARD_TOKEN</code>. Changing that signs every browser out.
        </p>
      )}
    </section>
  );
}
