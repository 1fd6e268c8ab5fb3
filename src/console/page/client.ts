const TOKEN_KEY = "token";

export type Query = Record<string, string | number | undefined>;

/** The server answered with this status. Any other error means that it did not answer. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Moves the token from the address to the origin's storage, so that a reload works and a copied address gives nothing away. */
export function keepToken(): void {
  const url = new URL(location.href);
  const token = url.searchParams.get("token");
  if (token === null) return;
  localStorage.setItem(TOKEN_KEY, token);
  url.searchParams.delete("token");
  history.replaceState(null, "", url);
}

export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length > 0 ? `${path}?${new URLSearchParams(given).toString()}` : path;
}

async function send(route: string, init: RequestInit): Promise<Response> {
  const headers = { authorization: `Bearer ${localStorage.getItem(TOKEN_KEY) ?? ""}` };
  const response = await fetch(`/api/${route}`, { ...init, headers });
  if (response.ok) return response;
  throw new Refusal(response.status, ((await response.json()) as { error: string }).error);
}

export async function call<T>(route: string, init: RequestInit = {}): Promise<T> {
  return (await (await send(route, init)).json()) as T;
}

/** Hands over the lines of a stream as they come, until it ends. */
export async function follow(route: string, signal: AbortSignal, onLines: (lines: string[]) => void): Promise<void> {
  const reader = (await send(route, { signal })).body?.pipeThrough(new TextDecoderStream()).getReader();
  onLines([]);
  let begun = "";
  for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
    const lines = (begun + chunk.value).split("\n");
    begun = lines.pop() ?? "";
    onLines(lines);
  }
}

/** Does the work again and again, with a pause after each time, until `signal` aborts. */
export async function repeat(signal: AbortSignal, pauseMs: number, work: () => Promise<void>): Promise<void> {
  while (!signal.aborted) {
    await work();
    await new Promise((resume) => setTimeout(resume, pauseMs));
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Refusal ? error.message : "The console does not answer. This page keeps trying.";
}
