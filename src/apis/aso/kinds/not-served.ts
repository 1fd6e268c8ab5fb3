import { own } from "../../../arm/json.ts";

const user = (database: string): string =>
  `A User is made by SQL statements to the ${database} server, and Slipway calls only ARM. Create it with SQL, or leave this kind to ASO.`;

/** These are ASO's kinds that are not ARM resources, by KIND.GROUP in lower case, each with its cause and its cure. */
const NOT_IN_ARM: Record<string, [plural: string, why: string]> = {
  "user.dbformysql.azure.com": ["users", user("MySQL")],
  "user.dbforpostgresql.azure.com": ["users", user("PostgreSQL")],
  "user.sql.azure.com": ["users", user("Azure SQL")],
  "securitygroup.entra.azure.com": [
    "securitygroups",
    "A SecurityGroup is made through Microsoft Graph, and Slipway calls only ARM. Create it with `az ad group create`, or leave this kind to ASO.",
  ],
};

export function whyNotServed(group: string, kind: string): string | undefined {
  return own(NOT_IN_ARM, `${kind}.${group}`.toLowerCase())?.[1];
}

/** Lists the same kinds for `--apis`, which also takes plurals and patterns. */
export const KINDS_NOT_SERVED = Object.entries(NOT_IN_ARM).map(([name, [plural, why]]) => {
  const [kind = "", ...group] = name.split(".");
  return { definition: { kind, plural, group: group.join(".") }, why };
});
