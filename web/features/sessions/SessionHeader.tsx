/** A session's header: its title, folder, settings and menu, and the items that other features add. */
import { Cpu, KeyRound, type LucideIcon, Shield, ShieldOff, UserRound, X } from "lucide-react";
import type { ReactNode } from "react";
import { bySection, type Session, SlotItems, sessionCommands, sessionHeaderItems, shortenPath } from "#core";
import { IconButton, MenuButton, type MenuItem } from "#core/ui";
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

export function SessionMenu({ session }: { session: Session }) {
  return <MenuButton label="Session menu" items={() => sessionMenuItems(session)} />;
}

export function sessionMenuItems(session: Session): MenuItem[] {
  const offered = bySection(sessionCommands).filter((command) => command.isOffered?.(session) ?? true);
  return offered.map(({ keys, generalKeys, hint, obstacle, run, ...command }) => {
    const why = obstacle?.(session);
    return {
      ...command,
      keys: keys ?? generalKeys,
      hint: why || hint,
      isDisabled: Boolean(why),
      run: () => run(session),
    };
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
  const isInCheckout = checkouts.use((all) => id in all);
  // On the canvas, nothing else shows which machine a node is on.
  const where = hasBranch && machine !== LOCAL ? `${machine}:` : "";
  if (hasBranch && folder === worktree && !where) return null;
  return (
    <span className={`folder hint truncate ${hasBranch && isInCheckout && !where ? "extra" : ""}`} title={folder}>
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
          className={session.permission_mode === "bypass" ? "mode" : "mode extra"}
        />
      )}
      {model && <Setting icon={Cpu} text={modelLabel ?? model} title={modelTitle} className="extra" />}
      {accountLabel && (
        <Setting icon={UserRound} text={accountLabel} title={`Account: ${accountLabel}`} className="extra" />
      )}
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
