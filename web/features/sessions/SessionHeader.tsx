/** A session's header: its title, folder, settings and menu, and the items that other features add. */
import { Cpu, Ellipsis, KeyRound, type LucideIcon, Shield, ShieldOff, UserRound, X } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import { Fragment, type ReactNode, useRef } from "react";
import {
  bySection,
  type Session,
  SlotItems,
  sessionCommands,
  sessionHeaderItems,
  shortenPath,
  useFetchedData,
} from "#core";
import { IconButton, KeyHint } from "#core/ui";
import { AgentIcon } from "../agents/AgentIcon";
import { findAgent, useCatalog } from "../agents/catalog";
import { findModel, MODE_LABELS } from "../agents/choices";
import { checkouts } from "../checkouts";
import { LOCAL, useHome } from "../machines";
import { EditableTitle } from "./EditableTitle";
import { renameSession } from "./sessions";

interface Props {
  session: Session;
  /** `children` come before the title, and `buttons` before the close button. */
  children?: ReactNode;
  buttons?: ReactNode;
  onClose(): void;
}

export function SessionHeader({ session, children, buttons, onClose }: Props) {
  return (
    <header className="session-header row">
      {children}
      <AgentIcon id={session.agent} machine={session.machine} />
      <EditableTitle id={session.id} title={session.title} onRename={renameSession} />
      <div className="about row">
        <SessionFolder session={session} hasBranch />
        <SlotItems slot={sessionHeaderItems} session={session} />
      </div>
      <SessionMenu session={session} />
      {buttons}
      <IconButton icon={X} label="Close session" onClick={onClose} />
    </header>
  );
}

function SessionMenu({ session }: { session: Session }) {
  // A command may move the focus, so it waits until the menu has released it.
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
  // What is offered may depend on data that arrives while the menu is open, such as the session's checkout.
  useFetchedData();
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

/** Shows where a session works now. A worktree's long path is cut to its name, or left out beside its branch. */
export function SessionFolder({ session, hasBranch }: { session: Session; hasBranch?: boolean }) {
  const { id, machine } = session;
  const folder = session.folder ?? session.cwd;
  const home = useHome(machine);
  const worktree = checkouts.use(({ [id]: checkout }) =>
    checkout?.is_worktree && `${folder}/`.startsWith(`${checkout.root}/`) ? checkout.root : null,
  );
  // On the canvas, nothing else shows which machine a node is on.
  const where = hasBranch && machine !== LOCAL ? `${machine}:` : "";
  if (hasBranch && folder === worktree && !where) return null;
  return (
    <span className="folder hint truncate" title={folder}>
      {where + (worktree ? folder.slice(worktree.lastIndexOf("/") + 1) : shortenPath(folder, home))}
    </span>
  );
}

/** Shows a session's permission mode, and any model, account or API key that it was started with. */
export function SessionSettings({ session }: { session: Session }) {
  const { machine, agent, model, effort, account, api_key_variable } = session;
  const mode = modeLabel(session);
  const modelLabel = useCatalog(
    (catalog) => findModel(findAgent(catalog, agent)?.models.items ?? [], model)?.label,
    machine,
  );
  const accountLabel = useCatalog(({ accounts }) => accounts.find(({ id }) => id === account)?.label, machine);
  const modelTitle = `Model: ${model}${effort ? `, ${effort} effort` : ""}`;
  const keyTitle = `It inherited the API key in ${api_key_variable}, which may be billed`;
  return (
    <>
      {mode && (
        <Setting
          icon={session.permission_mode === "bypass" ? ShieldOff : Shield}
          text={session.permission_mode_in_doubt ? `${mode}?` : mode}
          title={`Permissions: ${describeMode(session)}`}
          className="mode"
        />
      )}
      {model && <Setting icon={Cpu} text={modelLabel ?? model} title={modelTitle} />}
      {accountLabel && <Setting icon={UserRound} text={accountLabel} title={`Account: ${accountLabel}`} />}
      {api_key_variable && <Setting icon={KeyRound} text="API key" title={keyTitle} className="api-key" />}
    </>
  );
}

interface SettingProps {
  icon: LucideIcon;
  text: string;
  title: string;
  className?: string;
}

function Setting({ icon: Icon, text, title, className = "" }: SettingProps) {
  return (
    <span className={`setting hint ${className}`} role="img" aria-label={title} title={title}>
      <Icon size={13} />
      <span className="truncate">{text}</span>
    </span>
  );
}

/** Names the permission mode in force. A CLI's default has no name until it has been read. */
export function modeLabel({ permission_mode: mode, permission_mode_name: name }: Session): string | undefined {
  return name ?? (mode ? MODE_LABELS[mode] : undefined);
}

export function describeMode(session: Session): string | undefined {
  const label = modeLabel(session);
  return label && session.permission_mode_in_doubt ? `${label}, unless it has been changed in the terminal` : label;
}
