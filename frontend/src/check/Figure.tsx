import { useComputed } from "@preact/signals";
import type { Place } from "../api/types";
import { checked } from "../state/store";

interface Props {
  place: Place;
  text: string;
  /** What the figure is, where its table says so. */
  label?: string;
  isUnsupported?: boolean;
  isTabStop?: boolean;
}

/** A figure that opens to its rows. */
export function Figure({ place, text, label, isUnsupported, isTabStop = true }: Props) {
  const key = JSON.stringify(place);
  const isOpen = useComputed(() => JSON.stringify(checked.value?.place) === key);
  return (
    <button
      type="button"
      class={isUnsupported ? "figure is-unsupported" : "figure"}
      aria-expanded={isOpen}
      title={isUnsupported ? "Nothing in your data supports this" : "See the rows behind this"}
      tabIndex={isTabStop ? undefined : -1}
      onClick={() => (checked.value = { place, title: text, label })}
    >
      {text}
    </button>
  );
}
