import { Database } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Server } from "../api/types";
import { app } from "../state/store";
import { submitted, useAction } from "../ui/hooks";
import { Failed } from "../ui/Notice";
import { Waiting } from "../ui/Waiting";

const USUAL_PORTS: Record<string, string> = { postgresql: "5432", mysql: "3306" };

interface Props {
  take: (source: object) => Promise<unknown>;
  /** The database to log in to again. Only the user and the password are then asked for. */
  server?: Server;
  /** Further buttons. */
  children?: ComponentChildren;
}

export function DatabaseForm({ take, server, children }: Props) {
  const { isBusy, problem, run } = useAction();
  const named = server ? [] : (app.value?.databases ?? []);
  const connect = submitted(({ port, ...fields }) =>
    run(() => take({ login: { port: Number(port) || null, ...fields, ...server } })),
  );
  return (
    <form class="database" onSubmit={connect}>
      <fieldset class="form" disabled={isBusy} aria-label="Database">
        {named.length > 0 && (
          <div class="actions">
            <span class="aside">From your settings</span>
            {named.map((name) => (
              <button
                type="button"
                class="button"
                key={name}
                onClick={() => run(() => take({ named: name }))}
              >
                <Database /> {name}
              </button>
            ))}
          </div>
        )}
        {!server && <ServerFields />}
        <div class="form-row">
          <label>
            User
            <input name="user" autocomplete="off" spellcheck={false} />
          </label>
          <label>
            Password
            <input name="password" type="password" autocomplete="off" />
          </label>
        </div>
        <p class="aside">codeact only reads, and forgets the password when it stops.</p>
        {problem && <Failed problem={problem} />}
        <div class="actions end">
          {isBusy && <Waiting text="Looking at its tables" />}
          {children}
          <button type="submit" class="button primary">
            Connect
          </button>
        </div>
      </fieldset>
    </form>
  );
}

function ServerFields() {
  const [engine, setEngine] = useState("postgresql");
  const host = useRef<HTMLInputElement>(null);
  useEffect(() => host.current?.focus(), []);
  return (
    <>
      <div class="form-row">
        <label>
          Server
          <input
            name="host"
            required
            spellcheck={false}
            placeholder="db.example.com, or a whole address"
            ref={host}
          />
        </label>
        <label class="short">
          Port
          <input name="port" type="number" min={1} max={65535} placeholder={USUAL_PORTS[engine]} />
        </label>
      </div>
      <div class="form-row">
        <label>
          Kind
          <select name="engine" onChange={(event) => setEngine(event.currentTarget.value)}>
            <option value="postgresql">PostgreSQL</option>
            <option value="mysql">MySQL or MariaDB</option>
          </select>
        </label>
        <label>
          Database name
          <input name="database" spellcheck={false} />
        </label>
      </div>
    </>
  );
}
