/** Tells the user about the connection: offline, a new server version, or plain HTTP. */
import "./app.css";
import { Info, RefreshCw, WifiOff, X } from "lucide-react";
import { useEffect, useState } from "react";
import { connectionBanners, readStored, SlotItems, useConnection, writeStored } from "#core";
import { Button, IconButton, isPhone, ServerText } from "#core/ui";

const pageVersion = document.querySelector<HTMLMetaElement>('meta[name="termyard-version"]')?.content;

export function ConnectionBanner() {
  useEffect(registerOfflinePage, []);
  return (
    <>
      <SocketBanner />
      <PlainHttpBanner />
    </>
  );
}

function SocketBanner() {
  const { offline, offlineReason, serverVersion } = useConnection();
  if (offline) {
    return (
      <div className="banner row offline" role="status">
        <WifiOff size={15} />
        <span>
          <strong>Offline.</strong>{" "}
          <ServerText text={offlineReason ?? "Reconnecting… What you type now is not sent."} />
        </span>
      </div>
    );
  }
  if (serverVersion === null || serverVersion === pageVersion) return <SlotItems slot={connectionBanners} />;
  return (
    <div className="banner row" role="status">
      <RefreshCw size={15} />
      <span>The server now runs Termyard {serverVersion}.</span>
      <Button onClick={() => location.reload()}>Reload</Button>
    </div>
  );
}

const DISMISSED = "plain-http-dismissed";

/** Warns that browsers withhold some features from plain HTTP, except on localhost. */
function PlainHttpBanner() {
  const [isShown, setShown] = useState(() => !isSecureContext && !readStored(DISMISSED, (value) => value === true));
  if (!isShown) return null;

  function dismiss() {
    writeStored(DISMISSED, true);
    setShown(false);
  }

  return (
    <aside className="plain-http row" aria-label="Plain HTTP">
      <Info size={16} />
      <p>
        <strong>This address is plain HTTP.</strong> Notifications, push, installing the app and reading the clipboard
        need HTTPS. Everything else works.
      </p>
      <IconButton icon={X} label="Dismiss" onClick={dismiss} />
    </aside>
  );
}

const installed = matchMedia("(display-mode: standalone)");

function register(): void {
  // A desktop tab has a Reload button, and its address may be a port that serves something else tomorrow.
  if (!isPhone() && !installed.matches) return;
  // Plain HTTP has no service workers. Without this one, the browser shows its own error page.
  navigator.serviceWorker?.register("static/offline-worker.js", { scope: "./" }).catch(() => {});
}

/** Registers the page that shows when the app is opened while the server is unreachable. */
function registerOfflinePage(): () => void {
  register();
  installed.addEventListener("change", register);
  return () => installed.removeEventListener("change", register);
}
