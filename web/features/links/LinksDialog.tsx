/** Edits a session's links without dragging, so it works by keyboard, on a phone and across projects. */
import "./dialog.css";
import { Unlink } from "lucide-react";
import { Dialog } from "radix-ui";
import { useEffect, useRef, useState } from "react";
import { type CanvasNode, type Link, type Session, useAction } from "#core";
import { Button, closeDialog, Form, IconButton, Modal, Options, Problem, SelectField, ServerText } from "#core/ui";
import { AgentIcon } from "../agents/AgentIcon";
import { nodeIcon, nodeTitle } from "../canvas/registries";
import { useNodeStore } from "../canvas/store";
import { machineOf, useProjectStore } from "../projects/projects";
import { useSession, useSessionStore } from "../sessions/sessions";
import { addLink, canBeLinked, removeLink, toggleWriting, useLinkStore, verbFor } from "./links";
import { TOOL_CONNECTIONS } from "./ToolConnection";

type Run = ReturnType<typeof useAction>["run"];

export function LinksDialog({ id }: { id: string }) {
  const session = useSession(id);
  const { links } = useLinkStore();
  const dialog = useRef<HTMLDivElement>(null);
  const { run, problem } = useAction();
  useEffect(() => (session ? undefined : closeDialog()), [session]);
  if (!session) return null;

  function onOpenAutoFocus(event: Event) {
    // Not the first checkbox, where a stray space would grant a right.
    event.preventDefault();
    dialog.current?.focus();
  }

  const outgoing = links.filter(({ source }) => source === id);
  const incoming = links.filter(({ target }) => target === id);
  return (
    <Modal
      title={`Links and tools of ${session.title}`}
      description="A link lets this session read another session or a note. Nothing is sent by itself, so ask the agent to read it."
      isTall
      className="links"
      ref={dialog}
      onOpenAutoFocus={onOpenAutoFocus}
    >
      <ToolStatus session={session} />
      <LinkRows heading="It may read" links={outgoing} end="target" run={run} />
      <AddLinkForm id={id} linked={outgoing} run={run} />
      <LinkRows heading="It may be read by" links={incoming} end="source" run={run} />
      <footer>
        <Problem text={problem} />
        <Dialog.Close className="button">Done</Dialog.Close>
      </footer>
    </Modal>
  );
}

function ToolStatus({ session: { integration } }: { session: Session }) {
  if (!integration) return null;
  const { icon: Icon, word, meaning } = TOOL_CONNECTIONS[integration.state];
  return (
    <div className="tools-state">
      <Icon size={15} />
      <p>
        <strong>{word}.</strong> {meaning} {integration.remedy && <ServerText text={integration.remedy} />}
      </p>
    </div>
  );
}

type LinkRowsProps = { heading: string; links: Link[]; end: "source" | "target"; run: Run };

function LinkRows({ heading, links, end, run }: LinkRowsProps) {
  const { nodesById } = useNodeStore();
  const { sessions } = useSessionStore();
  const rows = links.flatMap((link) => {
    const [node, target] = [nodesById[link[end]], nodesById[link.target]];
    return node && target && canBeLinked(target) ? [{ link, node, target }] : [];
  });
  if (rows.length === 0) return null;
  return (
    <section aria-label={heading}>
      <h3 className="hint">{heading}</h3>
      <ul className="node-list boxed-list">
        {rows.map(({ link, node, target }) => (
          <li key={link.id} className="row">
            <NodeIcon node={node} agent={sessions[node.id]?.agent} />
            <span className="about">
              <span className="truncate">{nodeTitle(node)}</span>
              {link.opened && <span className="hint">{end === "target" ? "It opened this" : "This opened it"}</span>}
            </span>
            <label className="row">
              <input
                type="checkbox"
                checked={link.may_write}
                onChange={() => run(() => toggleWriting(link), `write ${link.id}`)}
              />
              May {verbFor(target)}
            </label>
            <IconButton
              icon={Unlink}
              label={`Unlink ${nodeTitle(node)}`}
              onClick={() => run(() => removeLink(link), link.id)}
            />
          </li>
        ))}
      </ul>
    </section>
  );
}

function NodeIcon({ node, agent }: { node: CanvasNode; agent: string | undefined }) {
  const Icon = nodeIcon(node.kind);
  return agent ? <AgentIcon id={agent} /> : <Icon size={15} className="muted" />;
}

function AddLinkForm({ id, linked, run }: { id: string; linked: Link[]; run: Run }) {
  const { nodesById } = useNodeStore();
  const { projects } = useProjectStore();
  const [chosen, choose] = useState("");
  const near = Object.values(nodesById).filter((node) => machineOf(node) === machineOf(nodesById[id]));
  const free = near.filter(
    (node) => canBeLinked(node) && node.id !== id && !linked.some(({ target }) => target === node.id),
  );
  const target = free.some((node) => node.id === chosen) ? chosen : "";
  const optionsIn = (project: string) =>
    free.filter((node) => node.project === project).map((node) => ({ id: node.id, label: nodeTitle(node) }));

  return (
    <Form onSubmit={() => run(() => addLink(id, target))}>
      <div className="field-row">
        <SelectField label="Link it to" required value={target} onChange={choose}>
          <option value="">{free.length > 0 ? "Choose a session or a note" : "Nothing is left to link"}</option>
          {projects.map((project) => (
            <Options key={project.id} group={project.name} items={optionsIn(project.id)} />
          ))}
        </SelectField>
        <Button type="submit">Link</Button>
      </div>
    </Form>
  );
}
