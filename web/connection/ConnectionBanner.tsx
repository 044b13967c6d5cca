import { RefreshCw, WifiOff } from "lucide-react";
import { useConnection } from "./connection";

const pageVersion = document.querySelector<HTMLMetaElement>('meta[name="termyard-version"]')?.content;

export function ConnectionBanner() {
  const { offline, serverVersion } = useConnection();
  if (offline) {
    return (
      <div className="banner offline" role="status">
        <WifiOff size={15} />
        <span>
          <strong>Offline.</strong> Reconnecting… What you type now is not sent.
        </span>
      </div>
    );
  }
  if (serverVersion === null || serverVersion === pageVersion) return null;
  return (
    <div className="banner" role="status">
      <RefreshCw size={15} />
      <span>The server now runs Termyard {serverVersion}.</span>
      <button type="button" className="button" onClick={() => location.reload()}>
        Reload
      </button>
    </div>
  );
}
