/** Measures the part of a phone's window that the soft keyboard leaves visible. */
import { useLayoutEffect, useState } from "react";
import { checkForMoves } from "../../core/ui";

/** A browser's own bars take less than this as they come and go. */
const KEYBOARD_PIXELS = 150;

export interface VisibleArea {
  width: number;
  /** As it is without a keyboard. */
  fullHeight: number;
  hasKeyboard: boolean;
}

/** Android shrinks the window for its keyboard, and only the window's greatest height tells of that. */
let tallest = { width: 0, height: 0 };

/** It is multiplied out, since a pinch on the page shrinks the visual viewport too. */
export function visibleHeight(): number {
  return visualViewport ? Math.round(visualViewport.height * visualViewport.scale) : innerHeight;
}

function measure(): VisibleArea {
  const { clientWidth: width, clientHeight: height } = document.documentElement;
  if (width !== tallest.width || height > tallest.height) tallest = { width, height };
  const isTyping = document.activeElement?.matches("input, textarea:not([inputmode=none])") ?? false;
  const hasKeyboard = isTyping && tallest.height - visibleHeight() > KEYBOARD_PIXELS;
  return { width, fullHeight: tallest.height, hasKeyboard };
}

/** Keeps the page to what the keyboard leaves. iOS lays its keyboard over the window, and slides the page under it. */
export function useVisibleArea(): VisibleArea {
  const [area, setArea] = useState(measure);
  useLayoutEffect(() => {
    const { style, dataset } = document.documentElement;
    function follow() {
      const isPinched = (visualViewport?.scale ?? 1) > 1.01;
      style.setProperty("--visible-height", `${visibleHeight()}px`);
      style.setProperty("--visible-top", `${isPinched ? 0 : (visualViewport?.offsetTop ?? 0)}px`);
      const now = measure();
      dataset.visible = now.hasKeyboard ? "part" : "all";
      setArea(now);
      checkForMoves();
    }
    const listeners = new AbortController();
    const { signal } = listeners;
    for (const event of ["resize", "scroll"]) visualViewport?.addEventListener(event, follow, { signal });
    window.addEventListener("resize", follow, { signal });
    follow();
    return () => {
      listeners.abort();
      style.removeProperty("--visible-height");
      style.removeProperty("--visible-top");
      delete dataset.visible;
    };
  }, []);
  return area;
}
