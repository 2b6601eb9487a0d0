import { get, send } from "../api/client";
import type { Listed } from "../api/types";
import { go, link } from "../state/route";
import { app, attempt } from "../state/store";
import { useLoaded } from "../ui/hooks";

async function goOnWith(id: string): Promise<void> {
  go(link((await send<{ id: string }>(`/runs/${id}`)).id));
}

/** The latest runs from a terminal or a notebook. A click goes on with one here. */
export function useShellRuns(search: string) {
  const { latest = [] } = useLoaded(`${app.value?.version} ${search}`, () =>
    get<Listed[]>(`/runs?${new URLSearchParams({ search })}`),
  );
  return latest;
}

export function ShellRuns({ runs }: { runs: Listed[] }) {
  if (!runs.length) return null;
  return (
    <div>
      <p class="eyebrow">Begun outside this app</p>
      <ul aria-label="Begun outside this app">
        {runs.map((run) => (
          <li key={run.id}>
            <button type="button" onClick={() => attempt(goOnWith(run.id))}>
              <span>{run.title}</span>
              <small>{run.sources}</small>
            </button>
          </li>
        ))}
      </ul>
    </div>
  );
}
