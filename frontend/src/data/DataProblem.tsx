import { send } from "../api/client";
import type { Conversation, Way } from "../api/types";
import { DatabaseForm } from "../start/DatabaseForm";
import { here } from "../state/actions";
import { attempt } from "../state/store";
import { Failed, Notice } from "../ui/Notice";

/** Why the conversation's tables cannot be opened, if they cannot. */
export function DataProblem({ open }: { open: Conversation }) {
  const { problem } = open.opening;
  if (!problem?.login) {
    const retry = (...ways: Way[]) => attempt(send(here("/open"), { ways }));
    return problem && <Failed problem={problem} onRetry={() => retry()} onWay={retry} />;
  }
  const { database, host } = problem.login;
  return (
    <Notice tone="info" title={`Log in to ${database} at ${host} again`}>
      <DatabaseForm server={problem.login} take={(source) => send(here("/login"), source)} />
    </Notice>
  );
}
