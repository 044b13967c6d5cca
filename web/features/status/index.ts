/** The status feature: what each session is doing, where that came from, and its token usage. */
import "./status.css";
import { Info } from "lucide-react";
import type { Session } from "../../core/api";
import {
  type Command,
  dynamicSessionCommands,
  type Feature,
  sessionFooterItems,
  sessionHeaderItems,
  sessionRowItems,
} from "../../core/registries";
import { StatusButton } from "./StatusBadge";
import { HeaderSummary, SessionWarning, Subagents } from "./StatusSummary";
import { HeaderUsage } from "./UsageMeter";

export function statusDetailsCommands({ id }: Session): Command[] {
  const badgeIn = (holder: string) => document.querySelector<HTMLElement>(`${holder} .badge-button`);
  // A card has none, and a node may be out of view. Its row is always there.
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
    sessionFooterItems.item(Subagents, 20),
    sessionFooterItems.item(SessionWarning, 30),
    sessionRowItems.item(Subagents, 10),
    sessionRowItems.item(SessionWarning, 20),
    dynamicSessionCommands.entries({ list: statusDetailsCommands, place: "after" }),
  ],
} satisfies Feature;
