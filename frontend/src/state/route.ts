/** Where the user is. It lives in the address's hash, so a reload and the Back button work. */
import { computed, signal } from "@preact/signals";

export type View = "ask" | "data" | "reading" | "definitions" | "reports";

const hash = signal(location.hash);
addEventListener("hashchange", () => {
  hash.value = location.hash;
});

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return "";
  }
}

export const route = computed(() => {
  const [, kind, id = "", view = "ask", item = ""] = hash.value.split("/").map(decoded);
  return { id: kind === "c" ? id : "", view: view as View, item };
});

export const START = "#/new";

export function link(id: string, view: View = "ask", item: string | number = ""): string {
  const parts = view === "ask" ? [id] : [id, view, String(item)];
  return `#/c/${parts.filter(Boolean).map(encodeURIComponent).join("/")}`;
}

/** Open the conversation that a slow request makes, unless the user has gone elsewhere since. */
export async function goWhenMade(request: Promise<{ id: string }>): Promise<void> {
  const from = location.hash;
  const { id } = await request;
  if (location.hash === from) go(link(id));
}

export function go(address: string): void {
  location.hash = address;
}
