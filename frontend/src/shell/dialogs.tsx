/** The dialogs of a conversation's header. */
import { RefreshCw } from "lucide-preact";
import { send } from "../api/client";
import type { Conversation } from "../api/types";
import { Bring } from "../start/Bring";
import { here } from "../state/actions";
import { forgetDrafts } from "../state/drafts";
import { go, goWhenMade, START } from "../state/route";
import { toast } from "../state/store";
import { Listing } from "../ui/Code";
import { Dialog } from "../ui/Dialog";
import { submitted, useAction } from "../ui/hooks";
import { Failed } from "../ui/Notice";

interface Props {
  open: Conversation;
  onClose: () => void;
}

function Add({ onClose }: Props) {
  async function add(source: object) {
    await send(here("/sources"), source);
    toast.value = { text: "The data is added." };
    onClose();
  }
  return (
    <Dialog title="Add data" onClose={onClose}>
      <p class="aside">Later questions can use the new tables beside those that are here.</p>
      <Bring take={add} />
    </Dialog>
  );
}

function Replay({ open, onClose }: Props) {
  async function replay(source: object) {
    await goWhenMade(send(here("/replay"), source));
  }
  return (
    <Dialog title="Run on new data" onClose={onClose}>
      <p class="aside">
        The same code runs on newer files, with no model, and each answer is shown beside the last
        one. This conversation stays as it is.
      </p>
      <Bring
        take={replay}
        more={(bring) =>
          open.hasServer && (
            <button type="button" class="button" onClick={() => bring({})}>
              <RefreshCw /> Use the database as it is now
            </button>
          )
        }
      />
    </Dialog>
  );
}

function Rename({ open, onClose }: Props) {
  const { problem, run } = useAction();
  const rename = submitted((fields) => run(() => send(here(""), fields, "PATCH").then(onClose)));
  return (
    <Dialog title="Rename" onClose={onClose}>
      <form class="form" onSubmit={rename}>
        <label>
          Name
          <input
            name="title"
            defaultValue={open.title}
            maxLength={200}
            data-first
            onFocus={(event) => event.currentTarget.select()}
          />
        </label>
        {problem && <Failed problem={problem} />}
        <div class="actions end">
          <button type="submit" class="button primary">
            Save
          </button>
        </div>
      </form>
    </Dialog>
  );
}

function Terminal({ open, onClose }: Props) {
  return (
    <Dialog title="Go on in a terminal" onClose={onClose}>
      <p class="aside">Once it has a question, this conversation is a run like any other.</p>
      <Listing kind="code wraps">
        codeact chat --resume '{open.run.replaceAll("'", "'\\''")}'
      </Listing>
    </Dialog>
  );
}

function Delete({ open, onClose }: Props) {
  const { problem, isBusy, run } = useAction();
  async function remove() {
    await send(here(""), {}, "DELETE");
    forgetDrafts(open.id);
    go(START);
  }
  return (
    <Dialog title="Delete this conversation?" onClose={onClose}>
      <p class="aside">
        Its answers, its reports and the copies of your files go for good. Your own files are not
        touched.
      </p>
      {problem && <Failed problem={problem} />}
      <div class="actions end">
        <button type="button" class="button" data-first onClick={onClose}>
          Keep it
        </button>
        <button
          type="button"
          class="button destructive"
          disabled={isBusy}
          onClick={() => run(remove)}
        >
          Delete
        </button>
      </div>
    </Dialog>
  );
}

export const DIALOGS = {
  add: Add,
  replay: Replay,
  rename: Rename,
  terminal: Terminal,
  delete: Delete,
};
