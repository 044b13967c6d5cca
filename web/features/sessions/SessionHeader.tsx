/** A session's header and menu. Features supply the items in both. */

import { Ellipsis, X } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import { Fragment, type ReactNode, useRef } from "react";
import type { Session } from "../../core/api";
import { bySection, SlotItems, sessionCommands, sessionHeaderItems } from "../../core/registries";
import { IconButton, KeyHint } from "../../core/ui";
import { AgentIcon } from "../agents/AgentIcon";
import { EditableTitle } from "./EditableTitle";
import { SessionFolder } from "./headerItems";
import { renameSession } from "./sessions";

interface Props {
  session: Session;
  /** They come first. */
  children?: ReactNode;
  /** They come before the one that closes. */
  buttons?: ReactNode;
  onClose(): void;
}

export function SessionHeader({ session, children, buttons, onClose }: Props) {
  return (
    <header className="session-header">
      {children}
      <AgentIcon id={session.agent} machine={session.machine} />
      <EditableTitle id={session.id} title={session.title} onRename={renameSession} />
      <div className="about">
        <SessionFolder session={session} hasBranch />
        <SlotItems slot={sessionHeaderItems} session={session} />
      </div>
      <SessionMenu session={session} />
      {buttons}
      <IconButton icon={X} label="Close session" onClick={onClose} />
    </header>
  );
}

export function SessionMenu({ session }: { session: Session }) {
  // A choice may move the keyboard's focus, so it waits until the menu has let go of it.
  const chosen = useRef<(() => void) | null>(null);

  function runChoice(event: Event) {
    if (!chosen.current) return;
    event.preventDefault();
    chosen.current();
    chosen.current = null;
  }

  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>
        <IconButton icon={Ellipsis} label="Session menu" />
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          className="menu popup"
          align="end"
          sideOffset={4}
          collisionPadding={8}
          onCloseAutoFocus={runChoice}
        >
          <MenuItems session={session} onChoose={(action) => (chosen.current = action)} />
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

function MenuItems({ session, onChoose }: { session: Session; onChoose(action: () => void): void }) {
  const offered = bySection(sessionCommands).filter((command) => command.isOffered?.(session) ?? true);
  return offered.map(({ title, icon: Icon, section, hint, keys, obstacle, run }, index) => {
    const why = obstacle?.(session);
    return (
      <Fragment key={title}>
        {index > 0 && section !== offered[index - 1]?.section && <DropdownMenu.Separator />}
        <DropdownMenu.Item disabled={Boolean(why)} onSelect={() => onChoose(() => run(session))}>
          <Icon size={14} /> {title} {why || hint ? <small>{why || hint}</small> : <KeyHint keys={keys} />}
        </DropdownMenu.Item>
      </Fragment>
    );
  });
}
