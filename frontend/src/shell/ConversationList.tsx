import { get } from "../api/client";
import type { Listed } from "../api/types";
import { link, route } from "../state/route";
import { app } from "../state/store";
import { useLoaded, useSettled } from "../ui/hooks";
import { ShellRuns, useShellRuns } from "./ShellRuns";

const DAY = 86_400_000;

function ageOf(seconds: number): string {
  const days = Math.ceil((new Date().setHours(0, 0, 0, 0) - seconds * 1000) / DAY);
  if (days < 2) return days < 1 ? "Today" : "Yesterday";
  if (days <= 7) return "Past week";
  return new Date(seconds * 1000).toLocaleDateString("en", { month: "long", year: "numeric" });
}

export function ConversationList({ search }: { search: string }) {
  const wanted = useSettled(search.trim(), 120);
  const { latest } = useLoaded(`${app.value?.version} ${wanted}`, () =>
    get<Listed[]>(`/conversations?${new URLSearchParams({ search: wanted })}`),
  );
  const runs = useShellRuns(wanted);
  const ages = [...new Set(latest?.map((one) => ageOf(one.changed)))];
  return (
    <div class="conversations">
      {latest?.length === 0 && !runs.length && (
        <p class="none">{wanted ? "Nothing matches." : "Your conversations will be kept here."}</p>
      )}
      {ages.map((age) => (
        <div key={age}>
          <p class="eyebrow">{age}</p>
          <ul aria-label={age}>
            {latest
              ?.filter((one) => ageOf(one.changed) === age)
              .map((one) => (
                <li key={one.id}>
                  <a href={link(one.id)} aria-current={one.id === route.value.id && "page"}>
                    <span>{one.title || "Reading…"}</span>
                    {one.sources !== one.title && <small>{one.sources}</small>}
                  </a>
                </li>
              ))}
          </ul>
        </div>
      ))}
      <ShellRuns runs={runs} />
    </div>
  );
}
