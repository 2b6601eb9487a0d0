/** Text that the user has typed and not yet sent. It outlasts a reload and a failure. */
import { type Signal, signal } from "@preact/signals";

const drafts = new Map<string, Signal<string>>();

export function draftOf(name: string): Signal<string> {
  const known = drafts.get(name);
  if (known) return known;
  const key = `draft:${name}`;
  const draft = signal(localStorage.getItem(key) ?? "");
  draft.subscribe((text) =>
    text ? localStorage.setItem(key, text) : localStorage.removeItem(key),
  );
  drafts.set(name, draft);
  return draft;
}

export function forgetDrafts(conversation: string): void {
  for (const key of Object.keys(localStorage)) {
    if (key.startsWith(`draft:${conversation}`)) localStorage.removeItem(key);
  }
}
