import { own, textAt } from "../../../arm/json.ts";
import { fatalError } from "../../../kind/reconcile-error.ts";
import type { KindEntry } from "../table/format.ts";
import type { AsoSpec } from "./fields.ts";

/** For these kinds, a field of the spec may decide the one name that Azure takes. */
const REQUIRED_NAMES: Record<string, [field: string, nameFor: (value: string) => string | undefined]> = {
  "communication.azure.com/Domain": [
    "domainManagement",
    (value) => (value === "AzureManaged" ? "AzureManagedDomain" : undefined),
  ],
  "communication.azure.com/SenderUsername": ["username", (value) => value],
};

/** Throws what ASO's webhook would refuse a resource's name for. */
export function requireFittingName({ group, kind }: KindEntry, spec: AsoSpec, name: string): void {
  const [field = "", nameFor] = own(REQUIRED_NAMES, `${group}/${kind}`) ?? [];
  const value = textAt(spec, field);
  const required = value && nameFor?.(value);
  if (required && required.toLowerCase() !== name.toLowerCase())
    throw fatalError(`spec.${field} is ${value}, so Azure takes only the name ${required}. Set spec.azureName to it.`);
}
