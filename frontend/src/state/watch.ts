/** Keeps the store current: each request waits on the server until there is something new. */
import { batch, computed, effect, signal } from "@preact/signals";
import { get, problemOf } from "../api/client";
import type { Conversation, News } from "../api/types";
import { draftOf } from "./drafts";
import { link, route } from "./route";
import { announcement, app, connection, conversation, isGone } from "./store";

const RETRY_MILLISECONDS = 1500;

const openId = computed(() => route.value.id);
// A browser has six connections to a server, so a tab that nobody sees must not hold one.
const isSeen = signal(!document.hidden);
let version = 0;

export function startWatching(): void {
  document.addEventListener("visibilitychange", () => {
    isSeen.value = !document.hidden;
  });
  effect(() => {
    const id = openId.value;
    if (conversation.peek()?.id !== id) {
      conversation.value = null;
      isGone.value = false;
      version = 0;
    }
    if (!isSeen.value && app.peek()) return;
    const leaving = new AbortController();
    watch(id, leaving.signal);
    return () => leaving.abort();
  });
}

async function watch(id: string, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    try {
      const query = new URLSearchParams({ conversation: id, after: String(version) });
      const news = await get<News>(`/watch?${query}`, signal);
      if (!signal.aborted) batch(() => take(news));
    } catch (error) {
      if (signal.aborted) return;
      keepWhatWasTyped();
      connection.value = problemOf(error);
      version = 0;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
    }
  }
}

function take(news: News): void {
  version = news.version;
  connection.value = null;
  isGone.value = Boolean(news.isGone);
  if (news.app) {
    app.value = news.app;
    if (!location.hash && news.app.first) location.replace(link(news.app.first));
  }
  if (news.conversation) conversation.value = merged(conversation.value, news.conversation);
}

function merged(known: Conversation | null, news: Conversation): Conversation {
  const turns = known?.turns.slice(0, news.count) ?? [];
  for (const turn of news.turns) {
    if (known && turn.answer && !turns[turn.number - 1]?.answer) {
      const ending = turn.answer.status === "answered" ? "is answered" : "needs your attention";
      announcement.value = `Question ${turn.number} ${ending}.`;
    }
    turns[turn.number - 1] = turn;
  }
  return { ...known, ...news, turns };
}

/** A question that the server had not yet written down goes back into the box. */
function keepWhatWasTyped(): void {
  const open = conversation.peek();
  if (connection.peek() || !open || open.job.kind !== "ask" || open.job.hasTurn) return;
  const draft = draftOf(open.id);
  if (open.job.isRunning && !draft.peek()) draft.value = open.job.text;
}
