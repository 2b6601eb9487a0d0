import { useEffect, useState } from "preact/hooks";
import { problemOf } from "../api/client";
import type { Problem } from "../api/types";

interface Loaded<T> {
  key: string;
  value?: T;
  problem?: Problem;
}

/** Fetch a value each time that `key` changes. `latest` stays while the next is on its way. */
export function useLoaded<T>(key: string, load: () => Promise<T>) {
  const [loaded, setLoaded] = useState<Loaded<T>>({ key: "" });
  const [tries, setTries] = useState(0);
  const wanted = `${tries} ${key}`;
  useEffect(() => {
    let isCurrent = true;
    load().then(
      (value) => isCurrent && setLoaded({ key: wanted, value }),
      (error) => isCurrent && setLoaded({ key: wanted, problem: problemOf(error) }),
    );
    return () => {
      isCurrent = false;
    };
  }, [wanted]);
  const { value, problem } = loaded.key === wanted ? loaded : ({} as Loaded<T>);
  return { value, problem, latest: loaded.value, retry: () => setTries(tries + 1) };
}

/** Run an action for a form, and keep whether it is under way and how it failed. */
export function useAction() {
  const [isBusy, setBusy] = useState(false);
  const [problem, setProblem] = useState<Problem | null>(null);
  async function run(action: () => Promise<unknown>): Promise<void> {
    setBusy(true);
    setProblem(null);
    try {
      await action();
    } catch (error) {
      setProblem(problemOf(error));
    }
    setBusy(false);
  }
  return { isBusy, problem, run };
}

/** Return a value once it has stayed the same for a moment, as typing does when it pauses. */
export function useSettled<T>(value: T, milliseconds = 200): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value, milliseconds]);
  return settled;
}

/** Return a form's submit handler, which gets the fields by name. */
export function submitted(handle: (fields: Record<string, string>) => unknown) {
  return (event: SubmitEvent) => {
    event.preventDefault();
    const fields = new FormData(event.currentTarget as HTMLFormElement);
    handle(Object.fromEntries([...fields].map(([name, value]) => [name, String(value)])));
  };
}
