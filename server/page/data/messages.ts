// The messages that the page reads, in Protobuf's JSON mapping.

/** JSON has no NaN or infinity, so those come as text. */
export type Double = number | string;

export interface Answer {
  weight: number[];
  lambda?: Double;
  alpha?: Double;
  intercept?: Double;
  intercepts: Double[];
  solution: Double[];
  objectives: Double[];
  cvMean?: Double;
  cvSe?: Double;
  aicc?: Double;
  nonzero: number;
  error: Double;
  exact: boolean;
  far: boolean;
}

export interface Builtin {
  family: string;
  measure: string;
  classes: string[];
  staysWithWorkers: boolean;
  recipe?: { target: string; targets: string[]; eventColumn: string; positive: string };
  summary?: { rows: string; scales: number[]; foldSizes: number[]; nullCvMean?: Double };
}

export interface Session {
  name: string;
  uid: string;
  etag: string;
  paused: boolean;
  objectives: string[];
  outputs: string[];
  spec?: {
    tolerance?: number;
    alpha?: number;
    skipMap: boolean;
    builtin?: Builtin;
    custom?: { penalties?: object };
  };
  status: {
    phase: string;
    stopReason: string;
    converged: boolean;
    error?: Double;
    samples: string;
    mapVersion: string;
    openTasks: number;
    workers: number;
    notice: string;
    cells: number;
    selected?: { min?: Answer; oneSe?: Answer; aicc?: Answer };
  };
}

export interface Cross {
  weight: number[];
  alongX: string;
  alongY: string;
}

export interface Plane {
  kind: "KIND_LAMBDA_ALPHA" | "KIND_TRIANGLE";
  x: number[];
  y: number[];
  inside: string;
  values: string;
  mesh: string;
  samples: string;
  crosses: Cross[];
}

export interface View {
  objectives: string[];
  face: string[];
  rest: number[];
  columns: string[];
  leading: string[];
  planes: Plane[];
  lambdaUnit: number;
  sampleValues: string;
}

/** What is inside the page: a report, or how to reach the gRPC port of the server that it came from. */
export const { report, server, tls } = JSON.parse(
  document.getElementById("data")?.textContent ?? "{}",
) as { report?: { session: Session; views: View[] }; server?: string; tls?: boolean };

export function bytesOf(base64: string): Uint8Array<ArrayBuffer> {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}
