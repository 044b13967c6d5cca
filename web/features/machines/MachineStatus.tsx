/** Shows whether another machine is connected, in the session list and as a banner. */
import { Plus, Server, ServerOff } from "lucide-react";
import { api, byId, type Machine, useAction } from "#core";
import { Button, IconButton, Problem, ServerParagraph, useAge } from "#core/ui";
import { useOfflineMachine } from "./index";

export function MachineRow({ machine, onAddProject }: { machine: Machine; onAddProject(machine: string): void }) {
  const { id, state } = machine;
  const age = useAge(machine.since);
  const Icon = state === "offline" ? ServerOff : Server;
  return (
    <section className="machine" aria-label={`Machine ${id}`} data-connection={state}>
      <header className="line">
        <Icon size={13} />
        <h3 className="truncate">{id}</h3>
        {state === "online" ? (
          <IconButton icon={Plus} label={`Add project on ${id}`} onClick={() => onAddProject(id)} />
        ) : (
          <span className="state">{state === "offline" ? `Offline ${age}` : "Connecting…"}</span>
        )}
      </header>
      {state === "offline" && <OfflineDetails machine={machine} />}
    </section>
  );
}

function OfflineDetails({ machine: { id, reason, remedy } }: { machine: Machine }) {
  const { run, isPending, problem } = useAction();
  const connect = () => api.POST("/api/machines/{id}/connect", byId(id));
  return (
    <div className="offline-details">
      <ServerParagraph text={reason} />
      {remedy && <ServerParagraph text={remedy} />}
      <Problem text={problem} />
      <Button onClick={() => run(connect)}>{isPending ? "Trying…" : "Try now"}</Button>
    </div>
  );
}

export function MachineBanner({ id }: { id: string }) {
  const machine = useOfflineMachine(id);
  if (!machine) return null;
  return (
    <div className="banner row offline" role="status">
      <ServerOff size={15} />
      <span>
        <strong>{machine.state === "offline" ? `${machine.id} is offline.` : `Connecting to ${machine.id}…`}</strong>{" "}
        This is its last known state. What you type now is not sent.
      </span>
    </div>
  );
}
