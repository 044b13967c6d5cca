/** Menus that open from a button or with a right click. */
import { Ellipsis, type LucideIcon } from "lucide-react";
import { ContextMenu, DropdownMenu } from "radix-ui";
import { Fragment, type ReactElement, useRef } from "react";
import { useFetchedData } from "../api/query";
import { IconButton, KeyHint } from "./controls";

export interface MenuItem {
  title: string;
  icon: LucideIcon;
  /** A rule is drawn between sections. */
  section: string;
  keys?: string;
  hint?: string | null;
  isDisabled?: boolean;
  /** Those that end or remove something come last. */
  isDestructive?: boolean;
  run(): void;
}

/** It is called only while the menu is open. */
type ListItems = () => MenuItem[];

export function MenuButton({ label, items, tabIndex }: { label: string; items: ListItems; tabIndex?: number }) {
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>
        <IconButton icon={Ellipsis} label={label} tabIndex={tabIndex} />
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <MenuContent parts={DropdownMenu} items={items} align="end" sideOffset={4} />
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

/** Gives its child a menu, for a right click, a long press, the Menu key or Shift+F10. */
export function WithContextMenu({ items, children }: { items: ListItems; children: ReactElement }) {
  return (
    <ContextMenu.Root modal={false}>
      <ContextMenu.Trigger asChild>{children}</ContextMenu.Trigger>
      <ContextMenu.Portal>
        <MenuContent parts={ContextMenu} items={items} />
      </ContextMenu.Portal>
    </ContextMenu.Root>
  );
}

interface Props {
  parts: Pick<typeof DropdownMenu, "Content" | "Item" | "Separator">;
  items: ListItems;
}

function MenuContent({ parts, items, ...props }: Props & DropdownMenu.DropdownMenuContentProps) {
  // An item may move the focus, so it waits until the menu has released it.
  const chosen = useRef<MenuItem | null>(null);

  function runChoice(event: Event) {
    if (!chosen.current) return;
    event.preventDefault();
    chosen.current.run();
    chosen.current = null;
  }

  return (
    <parts.Content
      {...props}
      className="menu popup"
      collisionPadding={8}
      onCloseAutoFocus={runChoice}
      // React would pass it on to the row that owns the menu.
      onClick={(event) => event.stopPropagation()}
    >
      <MenuItems parts={parts} items={items} onChoose={(item) => (chosen.current = item)} />
    </parts.Content>
  );
}

function MenuItems({ parts: { Item, Separator }, items, onChoose }: Props & { onChoose(item: MenuItem): void }) {
  // What is offered may depend on data that arrives while the menu is open, such as a session's checkout.
  useFetchedData();
  const listed = items().toSorted((a, b) => Number(a.isDestructive ?? false) - Number(b.isDestructive ?? false));
  const groups = listed.map(({ section, isDestructive }) => isDestructive || section);
  return listed.map((item, index) => (
    <Fragment key={item.title}>
      {index > 0 && groups[index] !== groups[index - 1] && <Separator />}
      <Item disabled={item.isDisabled} onSelect={() => onChoose(item)}>
        <item.icon size={14} /> {item.title} {item.hint ? <small>{item.hint}</small> : <KeyHint keys={item.keys} />}
      </Item>
    </Fragment>
  ));
}
