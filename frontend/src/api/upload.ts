import { bytes, count } from "../ui/format";
import { Failure, failureOf, LOST, send } from "./client";
import type { AppState } from "./types";

export interface Picked {
  /** The file's name, after those of the folders that were dropped. */
  name: string;
  file: File;
}

/** These are hidden files, and the locks that Excel puts beside an open workbook. */
const LITTER = /(^|\/)(\.|~\$)/;

export function picked(files: FileList | null): Picked[] {
  return [...(files ?? [])].map((file) => ({ name: file.webkitRelativePath || file.name, file }));
}

export async function dropped(transfer: DataTransfer): Promise<Picked[]> {
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.length) return picked(transfer.files);
  return (await Promise.all(entries.map(filesIn))).flat();
}

async function filesIn(entry: FileSystemEntry): Promise<Picked[]> {
  const name = entry.fullPath.slice(1);
  if (LITTER.test(name)) return [];
  if (entry.isFile) {
    const file = await new Promise<File>((...end) => (entry as FileSystemFileEntry).file(...end));
    return [{ name, file }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Picked[] = [];
  for (;;) {
    const some = await new Promise<FileSystemEntry[]>((...end) => reader.readEntries(...end));
    if (!some.length) return found;
    found.push(...(await Promise.all(some.map(filesIn))).flat());
  }
}

/** Send the files one after another, and return the name of their batch. */
export async function upload(
  chosen: Picked[],
  limit: AppState["upload"],
  report: (done: number, total: number) => void,
  signal: AbortSignal,
): Promise<string> {
  const files = chosen.filter((one) => !LITTER.test(one.name));
  const total = files.reduce((sum, one) => sum + one.file.size, 0);
  if (!files.length) throw new Failure({ kind: "input", text: "There is no file in that." });
  if (total > limit.bytes || files.length > limit.files) {
    const given = `That is ${bytes(total)} in ${count(files.length, "file")}`;
    const most = `${bytes(limit.bytes)} in ${count(limit.files, "file")}`;
    throw new Failure({ kind: "input", text: `${given}, and an upload can hold ${most}.` });
  }
  const batch = crypto.randomUUID().replaceAll("-", "").slice(-16);
  let done = 0;
  try {
    for (const one of files) {
      await put(batch, one, (sent) => report(done + sent, total), signal);
      done += one.file.size;
    }
  } catch (error) {
    send(`/uploads/${batch}`, {}, "DELETE").catch(() => null);
    throw error;
  }
  return batch;
}

/** Only XMLHttpRequest tells how much of a body has gone out. */
function put(batch: string, one: Picked, report: (sent: number) => void, signal: AbortSignal) {
  return new Promise<void>((resolve, reject) => {
    signal.throwIfAborted();
    const request = new XMLHttpRequest();
    request.open("PUT", `/api/uploads/${batch}?name=${encodeURIComponent(one.name)}`);
    request.upload.onprogress = (event) => report(event.loaded);
    request.onload = () =>
      request.status === 200 ? resolve() : reject(failureOf(request.status, request.responseText));
    request.onerror = request.onabort = () => reject(new Failure(LOST));
    signal.onabort = () => request.abort();
    request.send(one.file);
  });
}
