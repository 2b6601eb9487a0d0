import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { checked } from "../state/store";
import { IconButton } from "../ui/IconButton";

interface Props {
  title: string;
  label?: string;
  /** Whether the title is a sentence, and not a figure. */
  isWordy?: boolean;
  children: ComponentChildren;
}

/** The side panel. It takes the focus, and gives it back to whatever opened it. */
export function Panel({ title, label = "Where this is from", isWordy, children }: Props) {
  const heading = useRef<HTMLHeadingElement>(null);
  const opener = useRef<Element | null>(null);
  useLayoutEffect(() => {
    opener.current = document.activeElement;
    opener.current?.scrollIntoView({ block: "nearest" });
    heading.current?.focus();
  }, [checked.value]);
  function close() {
    checked.value = null;
    requestAnimationFrame(() => (opener.current as HTMLElement | null)?.focus());
  }
  return (
    <section
      class="check"
      aria-label="Where this is from"
      onKeyDown={(event) => event.key === "Escape" && close()}
    >
      <div class="check-head">
        <div>
          <p class="eyebrow">{label}</p>
          <h2 ref={heading} tabIndex={-1} class={isWordy ? "is-wordy" : ""}>
            {title}
          </h2>
        </div>
        <IconButton icon={X} label="Close the panel" onClick={close} />
      </div>
      <div class="check-body">{children}</div>
    </section>
  );
}
