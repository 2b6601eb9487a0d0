import { send } from "../api/client";
import type { Conversation } from "../api/types";
import { here } from "../state/actions";
import { attempt } from "../state/store";
import { Failed } from "../ui/Notice";

/** Why the conversation's tables cannot be opened, if they cannot. */
export function DataProblem({ open }: { open: Conversation }) {
  const { problem } = open.opening;
  return problem && <Failed problem={problem} onRetry={() => attempt(send(here("/open")))} />;
}
