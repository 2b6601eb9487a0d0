/** What the server last said, and the little that only this page knows. */
import { effect, signal } from "@preact/signals";
import { problemOf } from "../api/client";
import type { AppState, Conversation, Finding, Place, Problem } from "../api/types";
import { route } from "./route";

export const app = signal<AppState | null>(null);
export const conversation = signal<Conversation | null>(null);
export const isGone = signal(false);
export const connection = signal<Problem | null>(null);

/** The figure that the side panel is open on, or the finding of a report. */
export const checked = signal<
  { place: Place; title: string; label?: string } | { place?: undefined; finding: Finding } | null
>(null);
export const isChoosingModel = signal(false);
export const isListOpen = signal(false);

/** A line at the foot of the page, which goes by itself unless it is a failure. */
export const toast = signal<{ text: string; isFailure?: boolean } | null>(null);
/** What a screen reader is told when it has a moment. */
export const announcement = signal("");

effect(() => {
  route.value;
  checked.value = null;
  isListOpen.value = false;
});

/** Run an action whose failure needs no place of its own on the page. */
export async function attempt(action: Promise<unknown>): Promise<boolean> {
  try {
    await action;
    return true;
  } catch (error) {
    toast.value = { text: problemOf(error).text, isFailure: true };
    return false;
  }
}
