import { type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Message } from "./Message";

/** A caution that stops nothing, with any button that deals with it. */
export function Note({
  text,
  icon: Icon = TriangleAlert,
  children,
}: {
  text: string;
  icon?: LucideIcon;
  children?: ReactNode;
}) {
  return (
    <div className="note">
      <Icon size={14} />
      <p>
        <Message text={text} />
      </p>
      {children}
    </div>
  );
}
