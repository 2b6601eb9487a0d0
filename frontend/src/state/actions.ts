/** What the user can ask of the open conversation, from more than one place on the page. */
import { download, send } from "../api/client";
import { route } from "./route";
import { app, attempt, isChoosingModel, toast } from "./store";

export function here(path: string): string {
  return `/conversations/${route.peek().id}${path}`;
}

/** Return whether a model is set up, and offer the choice if none is. */
export function needModel(): boolean {
  const model = app.peek()?.model;
  const isThere = Boolean(model?.current || model?.job.isRunning);
  if (!isThere) isChoosingModel.value = true;
  return isThere;
}

export async function ask(text: string): Promise<boolean> {
  return needModel() && attempt(send(here("/ask"), { text }));
}

export function runCode(text: string): Promise<boolean> {
  return attempt(send(here("/run"), { text }));
}

/** Download a file that takes a moment to make. */
export async function save(address: string): Promise<void> {
  toast.value = { text: "Getting the file ready…" };
  if (await attempt(download(address))) toast.value = null;
}

export function stop(): Promise<boolean> {
  return attempt(send(here("/stop")));
}

export function reply(text: string | null): Promise<boolean> {
  return attempt(send(here("/reply"), { text }));
}
