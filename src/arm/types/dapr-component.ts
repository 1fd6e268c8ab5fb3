import * as z from "zod";
import { defineType } from "../resource-type.ts";
import { closed, fields, withTraits } from "../shape.ts";
import { secrets } from "./container-app/body.ts";
import { secretsListedAt } from "./container-app/listed-secrets.ts";
import { APP_API_VERSIONS } from "./managed-environment.ts";
import { flag, keyedList, removable, text, textSet } from "./traits.ts";

const body = z.object({
  properties: closed({
    componentType: text,
    version: text,
    ignoreErrors: withTraits(flag, { fallback: false }),
    initTimeout: text,
    secrets,
    secretStoreComponent: text,
    metadata: keyedList(fields({ name: text }, { value: removable(text), secretRef: removable(text) }), "name"),
    scopes: textSet,
  }),
});

export type DaprComponentBody = z.infer<typeof body>;

export const daprComponentType = defineType({
  name: "Microsoft.App/managedEnvironments/daprComponents",
  apiVersions: APP_API_VERSIONS,
  body,
  filledByAzure: ["deploymentErrors"],
  listedSecrets: secretsListedAt("properties", "secrets"),
});
