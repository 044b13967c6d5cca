/** Restarts a session with another model or permission mode. */
import { Dialog } from "radix-ui";
import { useState } from "react";
import { flushSync } from "react-dom";
import { type Agent, api, byId, focusContent, type RestartRequest, type Session, useAction } from "#core";
import { Button, Callout, closeDialog, Form, Modal, Problem, startNode } from "#core/ui";
import { ChoiceFields, LaunchWarnings, ModelField } from "../agents/ChoiceFields";
import { findAgent, useCatalog } from "../agents/catalog";
import { findModel, MODEL_TRAITS, type Preferences, useAgentPicker } from "../agents/choices";
import { closeCompletionsFirst } from "../machines/FolderField";
import { modeLabel } from "../sessions/SessionHeader";
import { isInTurn, useSession } from "../sessions/sessions";
import { isConversationLost, isFolderMissing } from "./actions";
import { useNewFolder } from "./FolderDialog";

export function SwitchModelDialog({ id }: { id: string }) {
  const session = useSession(id);
  const agent = useCatalog((catalog) => session && findAgent(catalog, session.agent), session?.machine);
  if (!session || !agent) return null;

  function close() {
    closeDialog();
    focusContent(id);
  }

  return (
    <Modal
      title={`Switch the model of “${session.title}”`}
      description={
        session.can_resume
          ? `${agent.label} restarts, and goes on with the same conversation.`
          : `${agent.label} restarts with a new conversation, as this one cannot be resumed.`
      }
      isTall
      onClose={close}
      onEscapeKeyDown={closeCompletionsFirst}
    >
      <SwitchModelForm session={session} agent={agent} />
    </Modal>
  );
}

function preferencesOf(session: Session, agent: Agent): Preferences {
  const { model, account } = session;
  const id = findModel(agent.models.items, model)?.id ?? model ?? "";
  const traits = Object.fromEntries(MODEL_TRAITS.map(({ name }) => [name, session[name] ?? ""]));
  return { model: id, account, traits: { [id]: traits } };
}

function keptModeLabel(session: Session): string {
  if (session.permission_mode_in_doubt) return "Unknown, so it will ask first";
  return `As now (${modeLabel(session) ?? "Default"})`;
}

function SwitchModelForm({ session, agent }: { session: Session; agent: Agent }) {
  const [edited, edit] = useState<Preferences>();
  const picker = useAgentPicker(agent, edited ?? preferencesOf(session, agent), edit, session.model);
  const { run, isPending, problem } = useAction();
  const [isLost, setLost] = useState(false);
  const [isAskingFolder, setAskingFolder] = useState(false);
  const newFolder = useNewFolder(session);
  const isBusy = isInTurn(session.status);
  const { permission_mode: mode } = session;
  const isUnchosen = picker.preferences.permission_mode === undefined;
  const refusedMode = mode && picker.model.refused_permission_modes.includes(mode) ? mode : undefined;

  async function send(fresh: boolean) {
    const { choices } = await picker.confirm();
    const body: RestartRequest = { fresh, model: choices.model ?? null };
    if (isAskingFolder) body.cwd = newFolder.folder;
    // The server keeps the mode in force, which may have changed since this tab last heard.
    if (!isUnchosen || refusedMode) body.permission_mode = choices.permission_mode ?? null;
    for (const { name } of MODEL_TRAITS) body[name] = choices[name] ?? null;
    try {
      await api.POST("/api/sessions/{id}/restart", { ...byId(session.id), body });
    } catch (error) {
      if (isConversationLost(error)) setLost(true);
      if (!isFolderMissing(error)) throw error;
      setAskingFolder(true);
      return null;
    }
    if (isAskingFolder) newFolder.accept();
    flushSync(closeDialog);
    return session.id;
  }

  const restart = (fresh: boolean) => startNode(() => send(fresh), focusContent);

  return (
    <Form onSubmit={() => run(() => restart(false))}>
      <ModelField picker={picker} />
      {/* A conversation belongs to its account. */}
      <ChoiceFields picker={{ ...picker, accounts: [] }} keptMode={refusedMode ? undefined : keptModeLabel(session)} />
      <LaunchWarnings
        picker={{ ...picker, dropped: [...picker.dropped, ...(isUnchosen && refusedMode ? [refusedMode] : [])] }}
      />
      {isBusy && <Callout text="The agent is in the middle of a turn. Switching now interrupts it." />}
      {session.background.length > 0 && (
        <Callout
          text={`Switching ends what it runs in the background: ${session.background.map(({ title }) => title).join(", ")}.`}
        />
      )}
      {isAskingFolder && <Callout text={newFolder.question} />}
      {isAskingFolder && newFolder.field}
      <footer>
        <Problem text={problem} />
        {isLost && <Button onClick={() => run(() => restart(true))}>Start a new conversation</Button>}
        <Dialog.Close className="button">Cancel</Dialog.Close>
        <Button type="submit" variant={isBusy || session.background.length > 0 ? "destructive" : "primary"}>
          {isPending ? "Switching…" : isBusy ? "Interrupt and switch" : "Switch"}
        </Button>
      </footer>
    </Form>
  );
}
