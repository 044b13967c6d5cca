/** Tracks the nodes that this tab has visited. */
import { useFocus } from "../../core/store";

const KEPT = 20;
let recent: string[] = [];

export function trackRecentNodes(): void {
  useFocus.subscribe(({ active }, before) => {
    if (active && active !== before.active) recent = [active, ...recent.filter((id) => id !== active)].slice(0, KEPT);
  });
}

/** The nodes that this tab has been on, latest first. */
export const recentNodes = () => recent;
