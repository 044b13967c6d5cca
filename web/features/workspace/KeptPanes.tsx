/**
 * Keeps the panes of the latest workspaces alive outside the document. So going back to one needs no new emulator
 * or editor, and a quiet terminal needs no screen from the server.
 */
import { useLayoutEffect, useRef, useState } from "react";
import { createPortal } from "react-dom";
import { IsShownContext } from "#core/ui";
import { Panes } from "./Panes";
import { keyOf, type Place } from "./places";

/** One for each of the ten agents that a user may run. */
const MAX_KEPT = 10;

interface Content {
  place: Place;
  sessions: string[];
}

export function KeptPanes({ place, sessions }: Content) {
  const kept = useRef(new Map<string, Content>()).current;
  const shown = keyOf(place);
  kept.delete(shown);
  for (const [key, each] of kept) {
    // A session that has moved here must not stay open there too.
    if (kept.size >= MAX_KEPT || each.sessions.some((id) => sessions.includes(id))) kept.delete(key);
  }
  kept.set(shown, { place, sessions });
  // A fixed order keeps React from moving anything in the document.
  return [...kept]
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([key, content]) => <Detachable key={key} isShown={key === shown} {...content} />);
}

function Detachable({ isShown, ...content }: Content & { isShown: boolean }) {
  const [element] = useState(() => Object.assign(document.createElement("div"), { className: "panes-frame column" }));
  return (
    <IsShownContext value={isShown}>
      {/* It comes first, so that the panes are in the document when their effects run. */}
      {isShown && <Mount element={element} />}
      {createPortal(<Panes {...content} />, element)}
    </IsShownContext>
  );
}

function Mount({ element }: { element: HTMLElement }) {
  const frame = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    frame.current?.append(element);
    return () => {
      // An element that is removed with the focus is not told that it has lost it.
      element.querySelector<HTMLElement>(":focus")?.blur();
      element.remove();
    };
  }, [element]);
  return <div ref={frame} className="panes-frame column" />;
}
