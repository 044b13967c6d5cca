import { Tooltip } from "radix-ui";
import { useEffect } from "react";
import { Canvas } from "../canvas/Canvas";
import { ConnectionBanner } from "../connection/ConnectionBanner";
import { useConnection } from "../connection/connection";
import { LaunchDialog } from "../launch/LaunchDialog";
import { PresetList } from "../launch/PresetList";
import { Phone } from "../phone/Phone";
import { CloseDialog } from "../sessions/CloseDialog";
import { SessionList } from "../sessions/SessionList";
import { ConfigBanner } from "../settings/ConfigBanner";
import { Settings } from "../settings/Settings";
import { useIsPhone } from "../ui/environment";
import { NoticeStack } from "../ui/NoticeStack";
import { Sidebar } from "./Sidebar";
import { listenForShortcuts } from "./shortcuts";

const TOOLTIP_DELAY_MS = 300;

export function App() {
  useEffect(listenForShortcuts, []);

  return (
    <Tooltip.Provider delayDuration={TOOLTIP_DELAY_MS} disableHoverableContent>
      <ConfigBanner />
      <div className="layout">
        <Layout />
      </div>
      <ConnectionBanner />
      <LaunchDialog />
      <Settings />
      <CloseDialog />
      <NoticeStack />
    </Tooltip.Provider>
  );
}

function Layout() {
  const hasLoaded = useConnection(({ serverVersion }) => serverVersion !== null);
  const isPhone = useIsPhone();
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
