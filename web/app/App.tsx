import { useEffect, useLayoutEffect } from "react";
import { followAlerts } from "../alerts/follow";
import { Canvas } from "../canvas/Canvas";
import { listenForShortcuts } from "../commands/shortcuts";
import { ConnectionBanner } from "../connection/ConnectionBanner";
import { useConnection } from "../connection/connection";
import { LaunchDialog } from "../launch/LaunchDialog";
import { PresetList } from "../launch/PresetList";
import { Phone } from "../phone/Phone";
import { SessionList } from "../sessions/SessionList";
import { ConfigBanner } from "../settings/ConfigBanner";
import { Settings } from "../settings/Settings";
import { useIsPhone } from "../ui/environment";
import { NoticeStack } from "../ui/NoticeStack";
import { OnDemand } from "../ui/OnDemand";
import { spareInputMethodKeys } from "./inputMethod";
import { catchLostFocus } from "./lostFocus";
import { Sidebar } from "./Sidebar";

export function App() {
  useEffect(spareInputMethodKeys, []);
  useEffect(listenForShortcuts, []);
  useEffect(catchLostFocus, []);
  useEffect(followAlerts, []);

  return (
    <>
      <ConfigBanner />
      <div className="layout">
        <Layout />
      </div>
      <ConnectionBanner />
      <LaunchDialog />
      <Settings />
      <OnDemand />
      <NoticeStack />
    </>
  );
}

function Layout() {
  const hasLoaded = useConnection(({ serverVersion }) => serverVersion !== null);
  const isPhone = useIsPhone();
  // For the styles. A `:has()` above the terminals would be matched again for each row that they draw.
  useLayoutEffect(() => document.documentElement.setAttribute("data-layout", isPhone ? "phone" : "canvas"), [isPhone]);
  if (!hasLoaded) return <p className="connecting muted">Connecting…</p>;
  if (isPhone) return <Phone />;
  return (
    <>
      <Sidebar>
        <SessionList />
        <PresetList />
      </Sidebar>
      <Canvas />
    </>
  );
}
