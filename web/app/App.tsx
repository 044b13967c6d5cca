import { Tooltip } from "radix-ui";
import { useEffect } from "react";
import { Canvas } from "../canvas/Canvas";
import { ConnectionBanner } from "../connection/ConnectionBanner";
import { useConnection } from "../connection/connection";
import { loadCatalog } from "../launch/catalog";
import { LaunchDialog } from "../launch/LaunchDialog";
import { Phone } from "../phone/Phone";
import { CloseDialog } from "../sessions/CloseDialog";
import { SessionList } from "../sessions/SessionList";
import { useIsPhone } from "../ui/environment";
import { NoticeStack } from "../ui/NoticeStack";
import { showError } from "../ui/notices";
import { Sidebar } from "./Sidebar";
import { listenForShortcuts } from "./shortcuts";

const TOOLTIP_DELAY_MS = 300;

export function App() {
  const link = useConnection((connection) => connection.link);
  useEffect(listenForShortcuts, []);
  useEffect(() => {
    if (link) loadCatalog().catch(showError);
  }, [link]);

  return (
    <Tooltip.Provider delayDuration={TOOLTIP_DELAY_MS} disableHoverableContent>
      <Layout />
      <ConnectionBanner />
      <LaunchDialog />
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
      </Sidebar>
      <Canvas />
    </>
  );
}
