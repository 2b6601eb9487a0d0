import type { LucideIcon } from "lucide-preact";
import { useId, useRef } from "preact/hooks";

export interface MenuItem {
  label: string;
  hint?: string;
  icon?: LucideIcon;
  isDanger?: boolean;
  action: () => void;
}

interface Props {
  icon: LucideIcon;
  label: string;
  items: MenuItem[];
  isIconOnly?: boolean;
}

/** A button that opens a list of actions. The browser closes it on Escape or a click outside. */
export function Menu({ icon: Icon, label, items, isIconOnly }: Props) {
  const id = useId();
  const list = useRef<HTMLDivElement>(null);

  function place(event: MouseEvent) {
    const button = (event.currentTarget as HTMLElement).getBoundingClientRect();
    list.current?.style.setProperty("top", `${button.bottom + 6}px`);
    list.current?.style.setProperty("right", `${Math.max(8, innerWidth - button.right)}px`);
  }

  return (
    <>
      <button
        type="button"
        class={isIconOnly ? "button quiet icon" : "button collapses"}
        popovertarget={id}
        title={label}
        onClick={place}
      >
        <Icon />
        <span class={isIconOnly ? "unseen" : ""}>{label}</span>
      </button>
      <div id={id} ref={list} popover="auto" class="menu">
        {items.map((item) => (
          <button
            type="button"
            key={item.label}
            class={item.isDanger ? "danger" : ""}
            onClick={() => {
              list.current?.hidePopover();
              item.action();
            }}
          >
            {item.icon && <item.icon />}
            <span>
              {item.label}
              {item.hint && <small>{item.hint}</small>}
            </span>
          </button>
        ))}
      </div>
    </>
  );
}
