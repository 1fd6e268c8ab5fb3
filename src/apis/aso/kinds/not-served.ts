import { own } from "../../../arm/json.ts";

const user = (database: string): string =>
  `It is made by SQL statements to the ${database} server, not through ARM. Create it with SQL, or leave this kind to ASO.`;

/** These are ASO's kinds that are not ARM resources, by KIND.GROUP in lower case, each with its cause and its cure. */
const NOT_IN_ARM: Record<string, [plural: string, why: string]> = {
  "user.dbformysql.azure.com": ["users", user("MySQL")],
  "user.dbforpostgresql.azure.com": ["users", user("PostgreSQL")],
  "user.sql.azure.com": ["users", user("Azure SQL")],
  "securitygroup.entra.azure.com": [
    "securitygroups",
    "It is made through Microsoft Graph, not through ARM. Create it with `az ad group create`, or leave this kind to ASO.",
  ],
};

export function whyNotServed(group: string, kind: string): string | undefined {
  const [, why] = own(NOT_IN_ARM, `${kind}.${group}`.toLowerCase()) ?? [];
  return why && `Slipway does not serve ${kind}.${group}. ${why}`;
}

/** Lists the same kinds for `--apis`, which also takes plurals and patterns. */
export const KINDS_NOT_SERVED = Object.entries(NOT_IN_ARM).map(([name, [plural, why]]) => {
  const [kind = "", ...group] = name.split(".");
  return { definition: { kind, plural, group: group.join(".") }, why };
});
