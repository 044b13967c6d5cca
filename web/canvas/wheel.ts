/** A ref for a node's body. The wheel scrolls a terminal that has the keyboard, and otherwise moves the canvas. */
export function routeWheel(body: HTMLElement | null): (() => void) | undefined {
  if (!body) return;
  const onWheel = (event: WheelEvent) => {
    // Ctrl means zoom, and is also how a trackpad reports a pinch.
    if (body.contains(document.activeElement) && !event.ctrlKey) return;
    event.preventDefault();
    event.stopPropagation();
    body.parentElement?.dispatchEvent(new WheelEvent(event.type, event));
  };
  body.addEventListener("wheel", onWheel, { capture: true, passive: false });
  return () => body.removeEventListener("wheel", onWheel, { capture: true });
}
