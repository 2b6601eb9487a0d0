import { Database, FileSpreadsheet, FolderOpen } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Job, Way } from "../api/types";
import { dropped, type Picked, picked, upload } from "../api/upload";
import { app } from "../state/store";
import { bytes } from "../ui/format";
import { useAction } from "../ui/hooks";
import { Failed } from "../ui/Notice";
import { Waiting } from "../ui/Waiting";
import { DatabaseForm } from "./DatabaseForm";

type Chosen = Picked[] | Promise<Picked[]>;

interface Props {
  /** Hands the server a source: an upload, a database or the sample. */
  take: (source: object) => Promise<void>;
  /** Further ways to bring data. */
  more?: (bring: (source: object) => void) => ComponentChildren;
}

/** The place to drop files, with the upload's progress and the reason for a refusal. */
export function Bring({ take, more }: Props) {
  const { isBusy, problem, run } = useAction();
  const [progress, setProgress] = useState<Job["progress"]>(null);
  const [isOver, setOver] = useState(false);
  const [isDatabase, setDatabase] = useState(false);
  const files = useRef<HTMLInputElement>(null);
  const folder = useRef<HTMLInputElement>(null);
  const sending = useRef<AbortController | null>(null);
  const last = useRef({ ways: [] as Way[], again: (_: Way[]) => {} });
  const limit = app.value?.upload ?? { bytes: 0, files: 0 };
  useEffect(() => {
    folder.current?.setAttribute("webkitdirectory", "");
    return () => sending.current?.abort();
  }, []);

  function send(chosen: Chosen, ways: Way[] = []) {
    last.current = { ways, again: (more) => send(chosen, more) };
    sending.current = new AbortController();
    const { signal } = sending.current;
    const report = (done: number, total: number) => setProgress({ task: "Copying", done, total });
    run(async () => {
      const batch = await upload(await chosen, limit, report, signal)
        .catch((error) => (signal.aborted ? null : Promise.reject(error)))
        .finally(() => setProgress(null));
      if (batch) await take({ upload: batch, ways });
    });
  }

  function bring(source: object, ways: Way[] = []) {
    last.current = { ways, again: (more) => bring(source, more) };
    run(() => take({ ...source, ways }));
  }

  function choose(event: Event) {
    const input = event.currentTarget as HTMLInputElement;
    send(picked(input.files));
    input.value = "";
  }

  function drop(event: DragEvent) {
    setOver(false);
    if (event.dataTransfer && !isBusy) send(dropped(event.dataTransfer));
  }

  if (isDatabase) {
    return (
      <DatabaseForm take={take}>
        <button type="button" class="button quiet" onClick={() => setDatabase(false)}>
          Back to files
        </button>
      </DatabaseForm>
    );
  }
  return (
    <div class="bring">
      {/* biome-ignore lint/a11y/noStaticElementInteractions: The buttons inside do the same. */}
      <div
        class={isOver ? "drop is-over" : "drop"}
        onDragOver={() => setOver(true)}
        onDragLeave={() => setOver(false)}
        onDrop={drop}
      >
        {isBusy ? (
          <>
            <Waiting text="Reading the data" progress={progress} />
            {progress && (
              <button type="button" class="button" onClick={() => sending.current?.abort()}>
                Cancel
              </button>
            )}
          </>
        ) : (
          <>
            <FileSpreadsheet class="drop-icon" />
            <p class="drop-title">Drop files, a folder or a zip here</p>
            <p class="aside">
              Excel, CSV, JSON, Parquet, SQLite and more, up to {bytes(limit.bytes)}
            </p>
            <button
              type="button"
              class="button primary"
              data-first
              onClick={() => files.current?.click()}
            >
              Choose files
            </button>
          </>
        )}
      </div>
      <input ref={files} type="file" multiple hidden onChange={choose} />
      <input ref={folder} type="file" hidden onChange={choose} />
      <fieldset class="actions centre" disabled={isBusy} aria-label="Other sources">
        <button type="button" class="button quiet" onClick={() => folder.current?.click()}>
          <FolderOpen /> Choose a folder
        </button>
        <button type="button" class="button quiet" onClick={() => setDatabase(true)}>
          <Database /> Connect a database
        </button>
        {more?.(bring)}
      </fieldset>
      {problem && (
        <Failed
          problem={problem}
          onWay={(way) => last.current.again([...last.current.ways, way])}
        />
      )}
    </div>
  );
}
