/** Resizes a terminal temporarily, for a maximised node or a phone. */

import { useEffect } from "react";
import type { Grid } from "../../core/api";
import { useConnection } from "../../core/socket";
import { useIsTabVisible } from "../../core/ui";

/** A program redraws at every resize, and a window that is being dragged would cause dozens. */
const SETTLE_MS = 120;

/** Borrows a terminal's size while `grid` is given and this tab is in sight. The server gives it back if the tab dies. */
export function useSizeOverride(session: string, grid: Grid | null): void {
  const socket = useConnection((connection) => connection.socket);
  const isWanted = useIsTabVisible() && grid !== null;
  const { cols, rows } = grid ?? {};

  useEffect(() => {
    if (!isWanted || !cols || !rows) return;
    const timer = setTimeout(() => socket?.send({ type: "fit", session, grid: { cols, rows } }), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [socket, session, isWanted, cols, rows]);

  useEffect(() => {
    if (isWanted) return () => socket?.send({ type: "fit", session, grid: null });
  }, [socket, session, isWanted]);
}
