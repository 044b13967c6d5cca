import { Cpu, KeyRound, type LucideIcon, Shield, ShieldOff, UserRound } from "lucide-react";
import type { Session } from "../api/types";
import { findAgent, useCatalog } from "../launch/catalog";
import { findModel } from "../launch/choices";
import { describeMode, modeLabel } from "./mode";

/** A session's permission mode, and what it was started with where that is not simply the CLI's own way. */
export function Setup({ session }: { session: Session }) {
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
        <Item
          icon={session.permission_mode === "bypass" ? ShieldOff : Shield}
          text={session.permission_mode_in_doubt ? `${mode}?` : mode}
          title={`Permissions: ${describeMode(session)}`}
          className="mode"
        />
      )}
      {model && <Item icon={Cpu} text={modelLabel ?? model} title={modelTitle} />}
      {accountLabel && <Item icon={UserRound} text={accountLabel} title={`Account: ${accountLabel}`} />}
      {api_key_variable && <Item icon={KeyRound} text="API key" title={keyTitle} className="api-key" />}
    </>
  );
}

interface ItemProps {
  icon: LucideIcon;
  text: string;
  title: string;
  className?: string;
}

function Item({ icon: Icon, text, title, className = "" }: ItemProps) {
  return (
    <span className={`setup ${className}`} role="img" aria-label={title} title={title}>
      <Icon size={13} />
      <span className="truncate">{text}</span>
    </span>
  );
}
