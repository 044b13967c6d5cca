import { Sidebar } from "../app/Sidebar";
import { EmptyState } from "../launch/EmptyState";
import { PresetList } from "../launch/PresetList";
import { useFocus } from "../sessions/focus";
import { SessionList } from "../sessions/SessionList";
import { useHasSessions, useSession } from "../sessions/store";
import { PhoneSession } from "./PhoneSession";

/** A list by urgency, or one terminal. */
export function Phone() {
  const session = useSession(useFocus(({ active }) => active));
  const hasSessions = useHasSessions();
  return (
    <main className="phone">
      {session ? (
        <PhoneSession key={session.id} session={session} />
      ) : (
        <Sidebar>
          {hasSessions ? (
            <>
              <SessionList identified />
              <PresetList />
            </>
          ) : (
            <EmptyState />
          )}
        </Sidebar>
      )}
    </main>
  );
}
