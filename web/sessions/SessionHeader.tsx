import { RotateCw, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Session } from "../api/types";
import { AgentIcon } from "../launch/AgentIcon";
import { IconButton } from "../ui/IconButton";
import { closeUnlessBusy, restartSession } from "./actions";
import { Detail, Folder } from "./Detail";
import { SessionMenu } from "./SessionMenu";
import { Setup } from "./Setup";
import { StatusBadge } from "./StatusBadge";
import { TitleField } from "./TitleField";

export function SessionHeader({ session, children }: { session: Session; children?: ReactNode }) {
  const [renaming, setRenaming] = useState(false);
  return (
    <header className="session-header">
      {children}
      <AgentIcon id={session.agent} />
      {renaming ? (
        <TitleField session={session} onDone={() => setRenaming(false)} />
      ) : (
        <h2 className="title truncate" title="Double-click to rename" onDoubleClick={() => setRenaming(true)}>
          {session.title}
        </h2>
      )}
      <div className="about">
        <Folder session={session} />
        <Setup session={session} />
        <Detail session={session} />
        <StatusBadge session={session} />
        {session.status.state === "exited" && (
          <button type="button" className="button nodrag" onClick={() => restartSession(session.id)}>
            <RotateCw size={12} />
            Restart
          </button>
        )}
      </div>
      <SessionMenu id={session.id} onRename={() => setRenaming(true)} />
      <IconButton icon={X} label="Close session" onClick={() => closeUnlessBusy(session.id)} />
    </header>
  );
}
