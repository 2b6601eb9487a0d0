import type { LucideIcon } from "lucide-preact";

interface Props {
  icon: LucideIcon;
  label: string;
  onClick: () => void;
  class?: string;
}

export function IconButton({ icon: Icon, label, onClick, class: more = "" }: Props) {
  return (
    <button
      type="button"
      class={`button quiet icon ${more}`}
      aria-label={label}
      title={label}
      onClick={onClick}
    >
      <Icon />
    </button>
  );
}
