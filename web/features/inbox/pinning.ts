/** Keeps what is under the pointer from moving while requests come and go. */
import { type PointerEvent, useEffect, useRef, useState } from "react";

/** A pointer that has rested this long, and not on a request, is not about to click. */
const REST_MS = 1500;

/** Holds what `measure` returns for as long as the pointer may be about to click in an element. */
export function usePinned<Value>(measure: (event: PointerEvent<HTMLElement>, pinned: Value | null) => Value | null) {
  const [pinned, setPinned] = useState<Value | null>(null);
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);

  function releaseLater(element: HTMLElement, isMouse: boolean) {
    clearTimeout(timer.current);
    timer.current = setTimeout(() => {
      if (isMouse && element.querySelector(".request:hover")) releaseLater(element, isMouse);
      else setPinned(null);
    }, REST_MS);
  }

  function pin(event: PointerEvent<HTMLElement>) {
    releaseLater(event.currentTarget, event.pointerType === "mouse");
    setPinned(measure(event, pinned));
  }

  // A finger leaves after every tap, and may be about to tap again.
  const onPointerLeave = ({ pointerType }: PointerEvent) => pointerType === "mouse" && setPinned(null);
  return { pinned, handlers: { onPointerMove: pin, onPointerDown: pin, onPointerLeave } };
}

/** Entries from the top of the list down to the one under the pointer, with their heights. */
type PinnedRows = ReadonlyMap<string, number>;
const NO_ROWS: PinnedRows = new Map();

/** Pins a list's entries, which carry their ids in `data-entry`. */
export function usePinnedRows() {
  const { pinned, handlers } = usePinned<PinnedRows>(({ target, currentTarget: list }, before) => {
    const entries = [...list.querySelectorAll<HTMLElement>("[data-entry]")];
    const count = entries.findIndex((entry) => entry.contains(target as Node)) + 1;
    if (count === 0 || count === before?.size) return before;
    return new Map(
      entries.slice(0, count).map((each) => [each.dataset.entry ?? "", each.getBoundingClientRect().height]),
    );
  });
  return { pinned: pinned ?? NO_ROWS, handlers };
}
