import type { Session } from "../api/types";
import { useCheckouts } from "../git/store";
import { useCatalog } from "../launch/catalog";
import { LOCAL } from "../machines/machines";
import { newsOf } from "../status/wording";
import { shortenPath } from "./format";

/** A worktree goes by its own name, since its path is long. That mostly repeats its branch. */
export function Folder({
  session: { id, machine, cwd },
  hasBranch = false,
}: {
  session: Session;
  hasBranch?: boolean;
}) {
  const home = useCatalog((catalog) => catalog.home, machine);
  const worktree = useCheckouts(({ [id]: checkout }) =>
    checkout?.is_worktree && `${cwd}/`.startsWith(`${checkout.root}/`) ? checkout.root : null,
  );
  // Beside the branch it is in a node, which nothing else tells from one of another machine.
  const where = hasBranch && machine !== LOCAL ? `${machine}:` : "";
  if (hasBranch && cwd === worktree && !where) return null;
  return (
    <span className="folder truncate" title={cwd}>
      {where + (worktree ? cwd.slice(worktree.lastIndexOf("/") + 1) : shortenPath(cwd, home))}
    </span>
  );
}

export function Detail({ session }: { session: Session }) {
  const text = newsOf(session);
  const { state, request } = session.status;
  if (!text) return null;
  return (
    <span className={`detail truncate ${request || state === "error" ? `tone-${state}` : "said"}`} title={text}>
      {text}
    </span>
  );
}
