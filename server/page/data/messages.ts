// The messages that the page uses, in Protobuf's JSON mapping, and where they come from.

/** JSON has no NaN or infinity, so those come as text. */
export type Double = number | string;

export interface Session {
  name: string;
  paused: boolean;
  status: {
    phase: string;
    stopReason: string;
    converged: boolean;
    error?: number;
    samples: string;
    mapVersion: string;
    openTasks: number;
    workers: number;
    notice: string;
    cells: number;
  };
}

export interface PlaneMessage {
  kind: "KIND_LAMBDA_ALPHA" | "KIND_TRIANGLE";
  x: number[];
  y: number[];
  inside: string;
  values: string;
  mesh: string;
  samples: string;
  selected: Double[];
}

export interface View {
  session: string;
  objectives: string[];
  face: string[];
  rest: number[];
  columns: string[];
  outputs: number;
  leading: string[];
  planes: PlaneMessage[];
  selected: { rule: string; values: Double[] }[];
}

export interface Slice {
  face: string[];
  rest: number[];
}

/** What a report holds in place of a server. Null on a server's own page. */
export const report = JSON.parse(document.getElementById("report")?.textContent ?? "null") as {
  session: Session;
  views: View[];
} | null;

export class NeedsToken extends Error {}

export async function call<Response>(method: string, request: object): Promise<Response> {
  const token = sessionStorage.getItem("token");
  const response = await fetch(`v1/${method}`, {
    method: "POST",
    headers: {
      "Content-Type": "application/json",
      ...(token && { Authorization: `Bearer ${token}` }),
    },
    body: JSON.stringify(request),
  }).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (response.status === 401) throw new NeedsToken();
  const body: unknown = await response.json();
  if (!response.ok) throw new Error((body as { message: string }).message);
  return body as Response;
}

export async function listSessions(): Promise<Session[]> {
  const sessions: Session[] = [];
  let pageToken = "";
  do {
    const page = await call<{ sessions: Session[]; nextPageToken: string }>("ListSessions", {
      pageSize: 1000,
      pageToken,
    });
    sessions.push(...page.sessions);
    pageToken = page.nextPageToken;
  } while (pageToken);
  return sessions;
}

export async function getView(session: string, slice?: Slice): Promise<View> {
  if (!report) return call<View>("GetView", { session, ...slice });
  const same = (view: View) => !slice || view.face.every((name) => slice.face.includes(name));
  const view = report.views.find(same);
  if (!view)
    throw new Error("This report does not hold that face. The server's page has them all.");
  return view;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
