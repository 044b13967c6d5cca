import { useEffect } from "react";
import type { Session } from "../api/types";
import { useIsTabVisible } from "../ui/environment";
import { markSeen } from "./actions";

/** Clears a session's unread mark, on every device, while the user is looking at its terminal. */
export function useMarkSeen({ id, status }: Session, isLooking: boolean): void {
  const isTabVisible = useIsTabVisible();
  // The time tells one piece of news from the next, should both arrive between two renders.
  const news = status.unread ? status.since : null;
  useEffect(() => {
    if (news && isLooking && isTabVisible) markSeen(id);
  }, [id, news, isLooking, isTabVisible]);
}
