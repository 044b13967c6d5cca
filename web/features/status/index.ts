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
import { HeaderSummary, SessionWarning, SideWork, StatusButton, showDetails } from "./StatusBadge";
import { HeaderUsage } from "./UsageMeter";

function statusDetailsCommands({ id }: Session): Command[] {
  const badgeIn = (holder: string) => document.querySelector<HTMLElement>(`${holder} .badge-button`);
  // A card has no badge, and a node may be out of view.
  const holders = [`.node[data-session-id="${id}"][data-detail="live"]`, `.pane:has([data-session-id="${id}"])`];
  const badge = [...holders, `.phone-session`, `[data-entry="${id}"]`].map(badgeIn).find(Boolean);
  const anchor = badge ?? document.querySelector<HTMLElement>(`[data-row="${id}"] .badge, .view-bar`);
  return anchor
    ? [{ title: "Status details", icon: Info, section: "Session", run: () => showDetails(id, anchor) }]
    : [];
}

export default {
  registers: [
    sessionHeaderItems.item(HeaderSummary, 20),
    sessionHeaderItems.item(HeaderUsage, 50),
    sessionHeaderItems.item(StatusButton, 60),
    sessionFooterItems.item(SideWork, 20),
    sessionFooterItems.item(SessionWarning, 30),
    sessionRowItems.item(SessionWarning, 20),
    dynamicSessionCommands.entries({ list: statusDetailsCommands, place: "after" }),
  ],
} satisfies Feature;
