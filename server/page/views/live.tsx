// Follows the server: its list of sessions, or the one in the address.
import { useRef, useState } from "preact/hooks";
import type { Session } from "../data/messages";
import { Code, Refusal, getSession, listSessions, readToken, saveToken } from "../data/server";
import { type Choices, type Choose, useAddress } from "../state/address";
import { useLoaded } from "../state/loading";
import { SessionPage } from "./session";
import { SessionList } from "./sessions";

function TokenForm({ label, onEnter }: { label: string; onEnter: (token: string) => void }) {
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    onEnter((new FormData(event.target as HTMLFormElement).get("token") as string).trim());
  };
  return (
    <form class="controls" onSubmit={submit}>
      <label>
        {label}
        <input type="password" name="token" pattern="[ -~]*" ref={focus} />
      </label>
      <button>Open</button>
    </form>
  );
}

function focus(input: HTMLElement | null): void {
  input?.focus();
}

interface Props {
  /** Empty for the list. */
  name: string;
  choices: Choices;
  choose: Choose;
  onToken: (token: string) => void;
}

function Follower({ name, onToken, ...rest }: Props) {
  const last = useRef<Session>(undefined);
  const { value, error } = useLoaded<Session | Session[]>(
    name,
    async (signal) =>
      name ? (last.current = await getSession(name, last.current, signal)) : listSessions(signal),
    true,
  );
  const code = error instanceof Refusal ? error.code : undefined;
  if (code === Code.unauthenticated) {
    return (
      <main>
        {readToken() && (
          <p class="trouble" role="alert">
            That token is not one of the server's.
          </p>
        )}
        <TokenForm label="This server needs a token" onEnter={onToken} />
      </main>
    );
  }
  const shown = code === Code.notFound || code === Code.denied ? undefined : value;
  return (
    <>
      {error && (
        <p class="trouble banner" role="alert">
          {error.message} {shown && "What is below may be out of date."}
        </p>
      )}
      <main>
        {Array.isArray(shown) ? (
          <SessionList sessions={shown} />
        ) : (
          // Nothing of one session outlives it, even under the same name.
          shown && (
            <SessionPage key={shown.uid} {...rest} session={shown} isCutOff={Boolean(error)} />
          )
        )}
      </main>
    </>
  );
}

export function Live() {
  const { session, choices, choose } = useAddress();
  const [logins, setLogins] = useState(0);
  const [isAsking, setAsking] = useState(false);
  const onToken = (token: string) => {
    saveToken(token);
    setLogins(logins + 1);
    setAsking(false);
  };
  return (
    <>
      <header>
        <a href="#">bezmap</a>
        {isAsking ? (
          <TokenForm label="Another token" onEnter={onToken} />
        ) : (
          readToken() && (
            <button
              onClick={() => {
                setAsking(true);
              }}
            >
              Change the token
            </button>
          )
        )}
      </header>
      <Follower
        key={`${String(logins)} ${session}`}
        name={session}
        {...{ choices, choose, onToken }}
      />
    </>
  );
}
