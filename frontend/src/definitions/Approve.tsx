import { useComputed } from "@preact/signals";
import { BadgeCheck, ThumbsUp } from "lucide-preact";
import { send } from "../api/client";
import { here } from "../state/actions";
import { link, route } from "../state/route";
import { attempt, conversation, toast } from "../state/store";

export function Approve({ turn }: { turn: number }) {
  const isApproved = useComputed(() => conversation.value?.definitions?.approved.includes(turn));
  async function approve() {
    if (await attempt(send(here(`/turns/${turn}/approve`)))) {
      toast.value = { text: "Approved. Like questions will be worked out in this way." };
    }
  }
  return isApproved.value ? (
    <a class="button quiet small" href={link(route.peek().id, "definitions")}>
      <BadgeCheck /> Approved
    </a>
  ) : (
    <button type="button" class="button quiet small" onClick={approve}>
      <ThumbsUp /> Approve
    </button>
  );
}
