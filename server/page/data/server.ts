// Calls to the server that the page came from.
import { type Session, server, tls } from "./messages";

/** The page's own folder, which a proxy may have put under a prefix. */
const BASE = location.pathname.replace(/\/?$/, "/");
// Servers under different prefixes share one storage.
const TOKEN_KEY = `token ${BASE}`;

export const readToken = (): string => sessionStorage.getItem(TOKEN_KEY) ?? "";

export function saveToken(token: string): void {
  sessionStorage.setItem(TOKEN_KEY, token);
}

/** The codes of google.rpc.Status that the page acts on. */
export const Code = { notFound: 5, denied: 7, unauthenticated: 16 };

/** The server's own refusal, as opposed to a failure to reach it. */
export class Refusal extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

export async function call<Reply>(
  method: string,
  request: object,
  signal: AbortSignal,
): Promise<Reply> {
  const token = readToken();
  const response = await fetch(`${location.origin}${BASE}v1/${method}`, {
    method: "POST",
    headers: {
      "Content-Type": "application/json",
      ...(token && { Authorization: `Bearer ${token}` }),
    },
    body: JSON.stringify(request),
    signal,
  }).catch(() => {
    throw new Error("The server does not answer.");
  });
  const body = (await response.json().catch(() => null)) as {
    code?: number;
    message?: string;
  } | null;
  if (response.ok && body) return body as Reply;
  if (body?.code && body.message) throw new Refusal(body.code, body.message);
  const status = `${String(response.status)} ${response.statusText}`.trim();
  throw new Error(`The server's answer did not come through: a proxy sent “${status}”.`);
}

/** The parts that grow with the features are sent only if they are not those of `last`. */
export async function getSession(
  name: string,
  last: Session | undefined,
  signal: AbortSignal,
): Promise<Session> {
  const now = await call<Session>("GetSession", { name, etag: last?.etag }, signal);
  if (now.etag !== last?.etag) return now;
  const { spec, objectives, outputs, status } = last;
  return {
    ...now,
    spec,
    objectives,
    outputs,
    status: { ...now.status, selected: status.selected },
  };
}

export async function listSessions(signal: AbortSignal): Promise<Session[]> {
  const sessions: Session[] = [];
  let pageToken = "";
  do {
    const page = await call<{ sessions: Session[]; nextPageToken: string }>(
      "ListSessions",
      { pageSize: 1000, pageToken },
      signal,
    );
    sessions.push(...page.sessions);
    pageToken = page.nextPageToken;
  } while (pageToken);
  return sessions;
}

/** What to give as --server. A server on every interface is where its page is. */
function grpcAddress(): string {
  return (server ?? "").replace(/^(0\.0\.0\.0|\[::\])(?=:)/, location.hostname);
}

/** A `bezmap` command that reaches this server. */
export function command(words: string): string {
  const secret = readToken() && "BEZMAP_TOKEN=TOKEN ";
  return `${secret}bezmap ${words} --server ${grpcAddress()}${tls ? " --tls" : ""}`;
}

/** A Python client of this server. */
export function pythonClient(): string {
  return `bezmap.Client("${grpcAddress()}"${tls ? ", tls=True" : ""})`;
}
