/** A workspace's diff, which has no node on the canvas. */
import { useStore } from "zustand";
import { agentIn, useRecentTabs } from "../workspace/navigation";
import type { Place } from "../workspace/places";
import { checkoutDiffState } from "./DiffState";
import { DiffBody } from "./DiffView";

export function CheckoutDiff({ place, sessions }: { place: Place; sessions: string[] }) {
  const diffState = checkoutDiffState(place.machine, place.folder);
  const against = useStore(diffState.store, (state) => state.against ?? state.diff?.against);
  const agent = useRecentTabs((recent) => agentIn(sessions, recent)?.id);
  return <DiffBody diffState={diffState} against={against} session={agent ?? ""} />;
}
