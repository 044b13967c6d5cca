/** Ignores clicks on buttons that just appeared, moved or changed meaning, as they were aimed at something else. */
import { type RefObject, useEffect, useLayoutEffect, useState } from "react";

/** Longer than a double click, and than it takes to see a change and stop one's finger. */
const GUARD_MS = 700;

/** Returns true for a moment after `meaning` changes. Ignore clicks meanwhile. */
export function useClickGuard(meaning: string): boolean {
  const [settled, setSettled] = useState<string | null>(null);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(meaning), GUARD_MS);
    return () => {
      clearTimeout(timer);
      setSettled(null);
    };
  }, [meaning]);
  return settled !== meaning;
}

const watchers = new Set<() => void>();

/** Call this after changing the layout. No browser event tells an element that it has moved. */
export function checkForMoves(): void {
  for (const check of watchers) check();
}

const resizes = new ResizeObserver(checkForMoves);

/** A ref for an element whose size can move guarded buttons. */
export function watchForMoves(element: HTMLElement | null) {
  if (!element) return;
  resizes.observe(element);
  return () => resizes.unobserve(element);
}

/** Counts the times that an element has moved on the screen, other than by scrolling. */
export function useMoveCount(element: RefObject<HTMLElement | null>): number {
  const [moves, setMoves] = useState(0);
  useLayoutEffect(() => {
    const measure = () => {
      const box = element.current?.getBoundingClientRect();
      return box && `${Math.round(box.top)} ${Math.round(box.bottom)}`;
    };
    let place = measure();
    function check() {
      const before = place;
      place = measure();
      if (place !== before) setMoves((count) => count + 1);
    }
    function followScroll({ target }: Event) {
      if (target instanceof Node && target.contains(element.current)) place = measure();
    }
    watchers.add(check);
    document.addEventListener("scroll", followScroll, true);
    return () => {
      watchers.delete(check);
      document.removeEventListener("scroll", followScroll, true);
    };
  }, [element]);
  return moves;
}
