/** The Devices settings: signed-in browsers, sign-in links and the access token. */
import "./devices.css";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, bodyOf, byId, type Device, handleSignedOut, refetch, type SignInLink, useAction } from "#core";
import { Button, Confirm, copyText, LoadingState, Problem, useAge } from "#core/ui";

/** So that a phone appears in the list soon after it has scanned the code. */
const REFRESH_MS = 2000;

const refresh = () => refetch("devices");

export function DevicesPane() {
  const { data: listing, error } = useQuery({
    queryKey: ["devices"],
    queryFn: () => bodyOf(api.GET("/api/devices")),
    refetchInterval: REFRESH_MS,
  });
  if (!listing) return <LoadingState error={error} />;
  const { devices } = listing;
  return (
    <>
      <p className="hint">Each of these browsers can open a shell as you. Signing one out deletes its unsent drafts.</p>
      <ul className="rows boxed-list devices" aria-label="Signed-in devices">
        {devices.map((device) => (
          <DeviceRow key={device.id} device={device} />
        ))}
      </ul>
      {/* A link works once, so it is hidden when a new device signs in. */}
      <SignInLinkPanel key={devices.at(-1)?.id} />
      <TokenRotation isPossible={listing.can_rotate_token} />
    </>
  );
}

function DeviceRow({ device }: { device: Device }) {
  const { run, isPending, problem } = useAction();
  const age = useAge(device.seen_at);
  const seen = device.is_connected ? "connected" : age === "now" ? "seen just now" : `seen ${age} ago`;
  const since = new Date(device.signed_in_at).toLocaleDateString(undefined, { dateStyle: "medium" });
  const revoke = () =>
    api.DELETE("/api/devices/{id}", byId(device.id)).then(() => (device.is_caller ? handleSignedOut() : refresh()));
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
        <Button onClick={() => run(revoke)}>Sign out</Button>
      </div>
      <Problem text={problem} />
    </li>
  );
}

function TokenRotation({ isPossible }: { isPossible: boolean }) {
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
            <Button>Replace…</Button>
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

/** Shows a sign-in link for another device. It is made only on request, since it is as good as a password. */
function SignInLinkPanel() {
  const [link, setLink] = useState<SignInLink | null>(null);
  const [isCopied, setCopied] = useState(false);
  const { run, problem } = useAction();
  const create = () => bodyOf(api.POST("/api/sign-in-links")).then(setLink);
  return (
    <section className="device-action">
      <h3>Sign in another device</h3>
      {link ? (
        <div className="sign-in-link">
          {!link.is_local && <img src={link.qr_code} alt="The sign-in link as a QR code" />}
          <div className="device-action">
            <p>This link works once, within an hour.</p>
            <p className="path hint">{link.url}</p>
            {link.is_local && (
              <p className="hint">
                A phone can't open a loopback address. Start the server with a reachable <code>--public-url</code>.
              </p>
            )}
            <Button onClick={() => run(() => copyText(link.url).then(() => setCopied(true)))}>
              {isCopied ? "Copied" : "Copy link"}
            </Button>
          </div>
        </div>
      ) : (
        <Button onClick={() => run(create)}>Show a sign-in link</Button>
      )}
      <Problem text={problem} />
    </section>
  );
}
