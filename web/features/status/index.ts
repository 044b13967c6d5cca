/** The status feature: what each session is doing, where that came from, and its token usage. */
import "./status.css";
import { Info } from "lucide-react";
import {
  type Command,
  dynamicSessionCommands,
  type Feature,
  type Session,
  sessionFooterItems,
  sessionHeaderItems,
  sessionRowItems,
} from "#core";
import { HeaderSummary, SessionWarning, SideWork, StatusButton } from "./StatusBadge";
import { HeaderUsage } from "./UsageMeter";

function statusDetailsCommands({ id }: Session): Command[] {
  const badgeIn = (holder: string) => document.querySelector<HTMLElement>(`${holder} .badge-button`);
  // A card has no badge, and a node may be out of view. The session's row is always there.
  const badge = badgeIn(`[data-session-id="${id}"]:not([data-detail="frame"])`) ?? badgeIn(`[data-entry="${id}"]`);
  function run() {
    if (badge?.closest("[data-entry]")) badge.scrollIntoView({ block: "nearest" });
    badge?.click();
  }
  return badge ? [{ title: "Status details", icon: Info, section: "Session", run }] : [];
}

export default {
  registers: [
    sessionHeaderItems.item(HeaderSummary, 20),
    sessionHeaderItems.item(HeaderUsage, 50),
    sessionHeaderItems.item(StatusButton, 60),
    sessionFooterItems.item(SideWork, 20),
    sessionFooterItems.item(SessionWarning, 30),
    sessionRowItems.item(SideWork, 10),
    sessionRowItems.item(SessionWarning, 20),
    dynamicSessionCommands.entries({ list: statusDetailsCommands, place: "after" }),
  ],
} satisfies Feature;
