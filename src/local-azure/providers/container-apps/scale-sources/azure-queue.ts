import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import { isIP, type LookupFunction } from "node:net";
import type { QueueClient } from "@azure/storage-queue";
import { type ScaleSource, type Trigger, throwUnusable } from "./trigger.ts";

/** Scales by the messages in an Azure Storage queue, those being worked on included. */
export function azureQueue(trigger: Trigger): ScaleSource {
  const name = trigger.required("queueName");
  const connection =
    trigger.text("connection") ??
    trigger.accountConnection() ??
    throwUnusable(
      "it has no connection string, and its accountName is not a local account's. Add auth for the parameter connection.",
    );
  const replicasFor = trigger.replicasFor("queueLength", "activationQueueLength");
  return {
    async demand(abortSignal) {
      const queue = await open(connection, name, clusterLookup(trigger));
      const { approximateMessagesCount = 0 } = await queue.getProperties({ abortSignal }).catch((error: unknown) => {
        // The SDK's own error carries the request, signature and all.
        const { code, name: kind } = error as NodeJS.ErrnoException;
        throw new Error(
          `Could not read the queue ${name} (${code ?? kind}). Check that it exists, and the connection string.`,
        );
      });
      return replicasFor(approximateMessagesCount);
    },
  };
}

async function open(connection: string, name: string, lookup: LookupFunction): Promise<QueueClient> {
  const { QueueClient, newPipeline } = await import("@azure/storage-queue");
  try {
    const { url, credential } = new QueueClient(connection, name) as unknown as Parsed;
    const agent = new (new URL(url).protocol === "https:" ? HttpsAgent : HttpAgent)({ lookup });
    // The SDK need not retry, because the next poll does.
    const pipeline = newPipeline(credential, { retryOptions: { maxTries: 1 } });
    pipeline.factories.push({
      create: (next) => ({ sendRequest: (request) => next.sendRequest(Object.assign(request, { agent })) }),
    });
    return new QueueClient(url, pipeline);
  } catch {
    throw new Error(
      `The connection string for the queue ${name} is malformed. Copy it from the storage account again.`,
    );
  }
}

/** The SDK cannot take both a connection string and an agent, so these fields are read from a first client. */
interface Parsed {
  url: string;
  credential: Parameters<typeof import("@azure/storage-queue").newPipeline>[0];
}

function clusterLookup(trigger: Trigger): LookupFunction {
  return (host, { all }, done) =>
    void trigger.resolve(host).then(
      (address) => done(null, all ? [{ address, family: isIP(address) }] : address, isIP(address)),
      (error: unknown) => done(error as Error, ""),
    );
}
