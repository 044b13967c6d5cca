/** Tracks the nodes that this tab has visited. */
import { useFocus } from "#core";

const MAX_VISITS = 20;
let recent: string[] = [];

export function trackRecentNodes(): void {
  useFocus.subscribe(({ active }, before) => {
    if (active && active !== before.active)
      recent = [active, ...recent.filter((id) => id !== active)].slice(0, MAX_VISITS);
  });
}

/** Returns the visited nodes, latest first. */
export const recentNodes = () => recent;
