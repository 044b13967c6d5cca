/** Makes URLs and OSC 8 links in a terminal clickable. xterm.js offers only http and https ones. */
import { WebLinksAddon } from "@xterm/addon-web-links";
import type { Terminal } from "@xterm/xterm";

export function handleLinks(terminal: Terminal): void {
  function activate(event: MouseEvent, address: string) {
    // A drag along a link is for selecting it.
    if (event.button === 0 && !terminal.hasSelection()) window.open(address, "_blank", "noopener,noreferrer");
  }
  // The text of an OSC 8 link may hide where it leads.
  const hover = (_: MouseEvent, address: string) => terminal.element?.setAttribute("title", address);
  const leave = () => terminal.element?.removeAttribute("title");

  terminal.options.linkHandler = { activate, hover, leave };
  terminal.loadAddon(new WebLinksAddon(activate, { hover, leave }));
}
