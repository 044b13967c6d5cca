import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";

interface Props extends ComponentProps<"button"> {
  icon: LucideIcon;
  label: string;
}

export function IconButton({ icon: Icon, label, ...props }: Props) {
  return (
    <button type="button" className="icon-button nodrag" aria-label={label} title={label} {...props}>
      <Icon size={15} />
    </button>
  );
}
