import { at, type Json, type JsonObject, mergePatch, objectOrEmpty } from "../../json.ts";
import type { ResourceType } from "../../resource-type.ts";

const itemsOf = (list: Json | undefined): JsonObject[] => [list ?? []].flat().map(objectOrEmpty);

/** Apps, jobs and Dapr components each have a list of secrets at some path, whose values only `listSecrets` shows. */
export function secretsListedAt(...path: string[]): ResourceType["listedSecrets"] {
  return {
    action: "listSecrets",
    fillIn(body, answer) {
      const filled = itemsOf(at(body, ...path)).map((secret) =>
        secret.keyVaultUrl || secret.value !== undefined
          ? secret
          : { ...secret, value: itemsOf(answer.value).find(({ name }) => name === secret.name)?.value },
      );
      return mergePatch(body, objectOrEmpty(path.reduceRight<Json>((inner, key) => ({ [key]: inner }), filled)));
    },
  };
}
