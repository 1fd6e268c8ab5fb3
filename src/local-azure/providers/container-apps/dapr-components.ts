import { type DaprComponentBody, daprComponentType } from "../../../arm/types/dapr-component.ts";
import type { ResourceHandler } from "../../arm/handler.ts";
import { nextTimestamps, systemData, type Timestamps } from "../../arm/system-data.ts";
import { withOlderRecords } from "../shared/records.ts";
import type { HandlerDependencies } from "./actions.ts";
import { listSecrets, presentSecrets } from "./present.ts";

/** Handles an environment's Dapr components, which are records with secrets. */
export function daprComponents({ directory }: HandlerDependencies): ResourceHandler<DaprComponentBody, Timestamps> {
  return withOlderRecords(directory, {
    type: daprComponentType,
    putStatus: 200,
    accept: (_id, _body, previous) => ({ provisioningState: "Succeeded", state: nextTimestamps(previous?.state) }),
    present: ({ body: { properties }, state }) => ({
      systemData: systemData(state, directory.clientId),
      properties: { ignoreErrors: false, ...properties, secrets: presentSecrets(properties) },
    }),
    action: ({ body }, path, request) => listSecrets(body.properties, path, request),
    report: () => ({ warnings: ["It is only a record: there is no Dapr."] }),
  });
}
