/** Shows a session's folder, permission mode, model and account. */

import { Cpu, KeyRound, type LucideIcon, Shield, ShieldOff, UserRound } from "lucide-react";
import type { Session } from "../../core/api";
import { shortenPath } from "../../core/format";
import { findAgent, useCatalog } from "../agents/catalog";
import { findModel, MODE_LABELS } from "../agents/choices";
import { checkouts } from "../checkouts";
import { LOCAL, useHome } from "../machines/machines";

/** A worktree goes by its own name, since its path is long. That mostly repeats its branch. */
export function SessionFolder({
  session: { id, machine, cwd },
  hasBranch = false,
}: {
  session: Session;
  hasBranch?: boolean;
}) {
  const home = useHome(machine);
  const worktree = checkouts.use(({ [id]: checkout }) =>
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

/** A session's permission mode, and what it was started with where that is not simply the CLI's own way. */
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
    <span className={`setting ${className}`} role="img" aria-label={title} title={title}>
      <Icon size={13} />
      <span className="truncate">{text}</span>
    </span>
  );
}

/** The permission mode in force. A CLI's default has no name until it has been read. */
export function modeLabel({ permission_mode: mode, permission_mode_name: name }: Session): string | undefined {
  return name ?? (mode ? MODE_LABELS[mode] : undefined);
}

export function describeMode(session: Session): string | undefined {
  const label = modeLabel(session);
  return label && session.permission_mode_in_doubt ? `${label}, unless it has been changed in the terminal` : label;
}
