/** The root component. It picks the desktop or the phone shell, and adds banners, dialogs and notices. */
import "./app.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { useLayoutEffect } from "react";
import {
  CANVAS,
  mainViews,
  pageOverlays,
  queryClient,
  SlotItems,
  showView,
  topBanners,
  useConnection,
  useHasSidebar,
  useRegistry,
  useView,
} from "#core";
import { DialogHost, NoticeStack, useIsPhone } from "#core/ui";
import { ConnectionBanner } from "./ConnectionBanner";
import { PhoneShell } from "./PhoneShell";
import { Sidebar } from "./Sidebar";

export function App() {
  return (
    <QueryClientProvider client={queryClient}>
      {useIsPhone() && <NoticeStack />}
      <SlotItems slot={topBanners} />
      <div className="layout">
        <Shell />
      </div>
      <ConnectionBanner />
      <SlotItems slot={pageOverlays} />
      <DialogHost />
    </QueryClientProvider>
  );
}

function Shell() {
  const hasLoaded = useConnection(({ serverVersion }) => serverVersion !== null);
  const isPhone = useIsPhone();
  // The styles read this. A `:has()` above the terminals would be matched again for each row that they draw.
  useLayoutEffect(() => document.documentElement.setAttribute("data-layout", isPhone ? "phone" : "canvas"), [isPhone]);
  if (!hasLoaded) return <p className="connecting muted">Connecting…</p>;
  return isPhone ? <PhoneShell /> : <DesktopShell />;
}

function DesktopShell() {
  const views = useRegistry(mainViews);
  const name = useView();
  const shown = views.find((view) => view.name === name);
  // The view's module may have been disabled.
  useLayoutEffect(() => (shown ? undefined : showView(CANVAS)), [shown]);
  return (
    <>
      {useHasSidebar() ? (
        <Sidebar>
          <NoticeStack />
        </Sidebar>
      ) : (
        <NoticeStack />
      )}
      {shown && <shown.View />}
    </>
  );
}
