import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { isUnset } from "../../src/arm/json.ts";
import { installTerraform } from "./client-tools.ts";
import { sealedShell } from "./sealed-shell.ts";

const MAPS = ["tags", "nodeLabels", "nodePublicIpTags", "metadata"];
/** These parameters have their present names only in a later azurerm than the one that is installed here. */
const EARLIER_NAMES = { containerLogMaxFiles: "container_log_max_line" };

/** Writes a Crossplane kind's parameters as the body of a resource of Terraform's azurerm. */
export function hcl(parameters) {
  const lines = Object.entries(parameters).flatMap(([name, value]) => {
    const key = EARLIER_NAMES[name] ?? name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
    const items = [value].flat();
    const isBlock = typeof items[0] === "object" && (Array.isArray(value) || !MAPS.includes(name));
    return isBlock ? items.map((item) => `${key} {\n${hcl(item)}\n}`) : `${key} = ${JSON.stringify(value)}`;
  });
  return lines.join("\n");
}

/** Leaves out what ARM does not tell from an absent value. An identity's id is a key whose value is empty, and counts. */
export function meaning(value, key = "") {
  if (key === "userAssignedIdentities") return Object.keys(value ?? {});
  if (Array.isArray(value)) return value.map((item) => meaning(item));
  if (typeof value !== "object" || value === null) return value;
  const members = Object.entries(value).map(([name, member]) => [name, meaning(member, name)]);
  return Object.fromEntries(members.filter(([, member]) => !isUnset(member)));
}

/** Returns the id and the body of each PUT of a resource in the provider's debug log, in order. */
export function putsIn(log: string) {
  const puts = log.matchAll(/PUT (\/subscriptions\/\S+\/providers\/[^?\s]+)\?[\s\S]*?(\{".*)/g);
  return [...puts].map(([, id, body]) => [id, JSON.parse(body)]);
}

/** Applies a configuration to a new local Azure. Returns the provider's debug log, which has every request. */
export async function applyWithAzurerm(configurationFor) {
  const shell = await sealedShell([await installTerraform()]);
  onTestFinished(shell.close);
  await shell.up("--no-cluster");
  const subscription = (await shell.run("echo $ARM_SUBSCRIPTION_ID")).trim();
  writeFileSync(join(shell.folder, "main.tf"), configurationFor(subscription));
  await shell.run(
    "terraform init -no-color && TF_LOG_PROVIDER=DEBUG TF_LOG_PATH=log terraform apply -auto-approve -no-color",
  );
  return { subscription, log: readFileSync(join(shell.folder, "log"), "utf8") };
}
