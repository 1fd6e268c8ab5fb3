import * as z from "zod";
import type { JsonObject } from "../../../arm/json.ts";
import { briefMessage } from "../kinds/job-message.ts";
import type { RayReport } from "../kinds/job-observed.ts";
import { KEPT_OUTPUT_BYTES, outputIn } from "../kinds/job-output.ts";
import { callPod, NoAnswerError, readReply } from "./dashboard.ts";
import type { ReadSecrets } from "./read-secrets.ts";

export interface Head {
  address: string;
  port: number;
  token?: string;
  /** This changes whenever the head restarts. It stands for the session where Ray is too old to name one. */
  incarnation: string;
}

/** Ray's times are in milliseconds, and this is the last that Kubernetes' format can hold. */
const time = z.number().min(0).max(Date.UTC(9999, 0)).nullish();
const jobDetails = z.object({
  status: z.enum(["PENDING", "RUNNING", "STOPPED", "SUCCEEDED", "FAILED"]),
  message: z.string().nullish(),
  start_time: time,
  end_time: time,
});
const version = z.object({ session_name: z.string().max(200).nullish() });

/** The first submission waits for the head's agent to start. */
const SLOW_CALL_MS = 30_000;

/** A client of Ray's Jobs API for one job on one head. Whatever text it returns is free of secrets. */
export class JobsApi {
  readonly #path: string;

  constructor(
    private readonly head: Head,
    id: string,
    private readonly readSecrets: ReadSecrets,
  ) {
    this.#path = `/api/jobs/${encodeURIComponent(id)}`;
  }

  report(): Promise<RayReport> {
    return this.#orSilence(async () => {
      const reply = await this.#call(this.#path);
      if (reply.status === 404) {
        // The session is read second, so that a restart between the two calls cannot pass for the old session.
        const { session_name: session } = await this.#read(version, await this.#call("/api/version"));
        return { answer: "absent", session: session ?? this.head.incarnation };
      }
      const { status, message, start_time, end_time } = await this.#read(jobDetails, reply);
      // Only a failure's message quotes the driver or its runtime env.
      const secrets = status === "FAILED" ? await this.readSecrets() : [];
      const brief = message ? briefMessage(message, secrets) : undefined;
      return {
        answer: "found",
        status,
        message: brief,
        startTime: start_time ?? undefined,
        endTime: end_time ?? undefined,
      };
    });
  }

  /** Returns `undefined` if Ray has the job now, whether from this request or an earlier one. */
  submit(body: JsonObject): Promise<RayReport | undefined> {
    return this.#orSilence(async () => {
      const { status, text } = await callPod(this.head.address, {
        ...this.head,
        method: "POST",
        path: "/api/jobs/",
        body,
        timeoutMs: SLOW_CALL_MS,
      });
      if (status === 200 || text.includes("use a different submission_id")) return undefined;
      const message =
        briefMessage(text, await this.readSecrets())
          .split("\n")
          .findLast((line) => /\w/.test(line)) ?? "";
      // The head passes on its agent's refusal as an error of its own.
      if (status === 400 || text.includes("status code 400")) return { answer: "refused", message };
      return { answer: "none", message: `The dashboard answered ${status} to the submission: ${message}` };
    });
  }

  /** Returns whether the job is stopping, has ended or does not exist. */
  async stop(): Promise<boolean> {
    const reply = await this.#orSilence(() => this.#call(`${this.#path}/stop`, "POST"));
    return "status" in reply && (reply.status === 200 || reply.status === 404);
  }

  /** Returns the end of the driver's output, which is not free of secrets, or `undefined` if Ray does not give it. */
  async output(): Promise<string | undefined> {
    // JSON takes at most six bytes for one, so this is always more than is kept.
    const call = {
      ...this.head,
      path: `${this.#path}/logs`,
      timeoutMs: SLOW_CALL_MS,
      lastBytes: 7 * KEPT_OUTPUT_BYTES,
    };
    const reply = await this.#orSilence(() => callPod(this.head.address, call));
    return "text" in reply && reply.status === 200 ? outputIn(reply.text, reply.isCut ?? false) : undefined;
  }

  #call(path: string, method?: "POST"): Promise<{ status: number; text: string }> {
    return callPod(this.head.address, { ...this.head, path, method });
  }

  async #read<T>(schema: z.ZodType<T>, { status, text }: { status: number; text: string }): Promise<T> {
    // An error may quote the request, and with it the runtime env.
    return readReply(schema, { status, text: status === 200 ? text : briefMessage(text, await this.readSecrets()) });
  }

  async #orSilence<T>(call: () => Promise<T>): Promise<T | { answer: "none"; message: string }> {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof NoAnswerError)) throw error;
      return { answer: "none", message: error.message };
    }
  }
}
