import { idKey, lastName } from "../../../arm/id.ts";
import { type Json, type JsonObject, textAt } from "../../../arm/json.ts";
import type { Resources } from "../../store/resources.ts";

/** Terraform asks this before it creates a registry. In Azure the name must be free everywhere, and here in the subscription. */
export function registryNameAvailability(
  resources: Resources,
  subscription: string,
  body: Json | undefined,
): JsonObject {
  const name = textAt(body, "name") ?? "";
  const registries = resources.list(`/subscriptions/${subscription}`, "Microsoft.ContainerRegistry/registries");
  return registries.some(({ id }) => idKey(lastName(id)) === idKey(name))
    ? { nameAvailable: false, reason: "AlreadyExists", message: `The registry ${name} is already in use.` }
    : { nameAvailable: true };
}
