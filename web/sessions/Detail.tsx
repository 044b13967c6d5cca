import type { Session } from "../api/types";
import { useCatalog } from "../launch/catalog";
import { shortenPath } from "./format";
import { questionOf } from "./urgency";

export function Folder({ session }: { session: Session }) {
  const home = useCatalog((catalog) => catalog.home);
  return (
    <span className="folder truncate" title={session.cwd}>
      <bdi>{shortenPath(session.cwd, home)}</bdi>
    </span>
  );
}

/** What a session asks, or how it failed or ended. Nothing while all is well. */
export function Detail({ session: { status, exit_code } }: { session: Session }) {
  let text = questionOf(status);
  if (status.state === "error") text = status.reason;
  if (status.state === "exited") text = exit_code === null ? status.reason : `Exit code ${exit_code}`;
  if (!text) return null;
  return (
    <span className={`detail truncate tone-${status.state}`} title={text}>
      {text}
    </span>
  );
}
