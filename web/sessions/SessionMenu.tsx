import { Ellipsis, Pencil, Search } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import { useRef } from "react";
import { isMac } from "../ui/environment";
import { IconButton } from "../ui/IconButton";
import { findIn } from "./focus";

export function SessionMenu({ id, onRename }: { id: string; onRename(): void }) {
  // Each choice moves the keyboard's focus, so it waits until the menu has let go of it.
  const chosen = useRef<(() => void) | null>(null);
  const choose = (action: () => void) => () => {
    chosen.current = action;
  };

  function runChoice(event: Event) {
    if (!chosen.current) return;
    event.preventDefault();
    chosen.current();
    chosen.current = null;
  }

  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>
        <IconButton icon={Ellipsis} label="Session menu" />
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content className="menu popup" align="end" sideOffset={4} onCloseAutoFocus={runChoice}>
          <DropdownMenu.Item onSelect={choose(onRename)}>
            <Pencil size={14} /> Rename
          </DropdownMenu.Item>
          <DropdownMenu.Item onSelect={choose(() => findIn(id))}>
            <Search size={14} /> Find <kbd>{isMac ? "⌘F" : "Ctrl+Shift+F"}</kbd>
          </DropdownMenu.Item>
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}
