/** The Accounts settings: each agent's logins, and which one is active. */
import { Trash2 } from "lucide-react";
import { useState } from "react";
import { type Account, type Agent, api, useAction, useDraft } from "#core";
import { Button, Form, IconButton, LoadingState, Problem, ServerParagraph, TextInput } from "#core/ui";
import { byIdOn, onMachine } from "../projects/projects";
import { AgentIcon } from "./AgentIcon";
import {
  accountsOf,
  hasCapability,
  isMissing,
  OWN_LOGIN,
  refreshCatalog,
  signInToAgent,
  useAgentWithAccount,
  useCatalog,
  useFreshCatalog,
} from "./catalog";
import { DependantsDialog, forced } from "./Dependants";
import { AuthState, MachineHint } from "./paneParts";

type Login = Pick<Account, "id" | "label">;

export function AccountsPane({ onClose: onLeave }: { onClose(): void }) {
  useFreshCatalog();
  const { agents, accounts } = useCatalog((catalog) => catalog);
  if (!agents) return <LoadingState />;
  const withAccounts = agents.filter((agent) => hasCapability(agent, "accounts") && !isMissing(agent));
  const orphaned = accounts.filter(({ backend }) => !withAccounts.some((agent) => agent.backend === backend));
  return (
    <>
      <MachineHint />
      <p className="hint">
        An account is a separate login of an agent, with its own conversations. A session uses the active one unless you
        choose another. “{OWN_LOGIN.label}” is the one that the agent has outside Termyard.
      </p>
      {withAccounts.length === 0 && <p>None of the installed agents can have accounts.</p>}
      {withAccounts.map((agent) => (
        <section key={agent.id} aria-label={agent.label}>
          <h3 className="line">
            <AgentIcon id={agent.id} />
            {agent.label}
          </h3>
          <ul className="rows boxed-list">
            {[OWN_LOGIN, ...accountsOf(agent, accounts)].map((account) => (
              <AccountRow key={account.id} agent={agent} account={account} onLeave={onLeave} />
            ))}
          </ul>
          <NewAccount agent={agent} />
        </section>
      ))}
      {orphaned.length > 0 && (
        <section>
          <h3>Accounts for unavailable agents</h3>
          <ul className="rows boxed-list">
            {orphaned.map((account) => (
              <li key={account.id} className="line">
                <span className="name">
                  {account.label} <span className="hint">{account.agent}</span>
                </span>
                <DeleteAccount account={account} />
              </li>
            ))}
          </ul>
        </section>
      )}
    </>
  );
}

function AccountRow({ agent, account, onLeave }: { agent: Agent; account: Login; onLeave(): void }) {
  const state = useAgentWithAccount(agent, account.id);
  const { run, isPending, problem } = useAction();
  const isActive = agent.account === account.id;
  const activate = () =>
    api.PUT("/api/agents/{id}/account", { ...byIdOn(agent.id), body: { account: account.id } }).then(refreshCatalog);
  return (
    <li aria-label={account.label} aria-busy={isPending}>
      <div className="line">
        <input
          type="radio"
          name={`account of ${agent.id}`}
          id={`${agent.id}/${account.id}`}
          checked={isActive}
          onChange={() => run(activate)}
        />
        <div className="name">
          <label className="truncate" htmlFor={`${agent.id}/${account.id}`}>
            {account.label}
          </label>
          {isActive && <span className="hint">active</span>}
          <AuthState agent={state} />
        </div>
        {hasCapability(agent, "sign_in") && (
          <Button onClick={() => run(() => signInToAgent(agent, account.id, onLeave), "sign in")}>Sign in</Button>
        )}
        {account === OWN_LOGIN ? <span className="icon-button" inert /> : <DeleteAccount account={account} />}
      </div>
      {state?.api_key_variable && (
        <ServerParagraph className="hint" text={`It inherits the API key in \`${state.api_key_variable}\`.`} />
      )}
      <Problem text={problem} />
    </li>
  );
}

function DeleteAccount({ account }: { account: Login }) {
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      <IconButton icon={Trash2} label={`Delete account ${account.label}`} onClick={() => setAsking(true)} />
      {isAsking && (
        <DependantsDialog
          kind="account"
          id={account.id}
          question={`Delete the account “${account.label}”?`}
          warning="Its login and all of its conversations are lost. This can't be undone."
          consequence="These need it, and can never be started again:"
          verb="Delete account"
          progress="Deleting…"
          onConfirm={() => api.DELETE("/api/accounts/{id}", forced(account.id)).then(refreshCatalog)}
          onClose={() => setAsking(false)}
        />
      )}
    </>
  );
}

function NewAccount({ agent }: { agent: Agent }) {
  const [{ label }, edit, discard] = useDraft(`account.${agent.machine}.${agent.id}`, { label: "" });
  const { run, isPending, problem } = useAction();

  async function add() {
    await api.POST("/api/accounts", { ...onMachine(), body: { agent: agent.id, label } });
    discard();
    await refreshCatalog();
  }

  return (
    <Form onSubmit={() => run(add)}>
      <div className="field-row">
        <div className="field">
          <TextInput
            aria-label="Name of a new account"
            placeholder="A name, such as Work"
            value={label}
            onChange={(label) => edit({ label })}
          />
        </div>
        <Button type="submit" disabled={!label.trim()}>
          {isPending ? "Adding…" : "Add account"}
        </Button>
      </div>
      <Problem text={problem} />
    </Form>
  );
}
