import { expect, test } from "vitest";
import { ArmError } from "../../src/arm/errors.ts";
import { formatId, parentId, parseId } from "../../src/arm/id.ts";
import { asReconcileError } from "../../src/lifecycle/retry.ts";
import { localAzure } from "../support/local-azure.ts";
import { recordings } from "../support/recordings.ts";

const azure = await localAzure();

const pathOf = ({ url }) => new URL(url).pathname;

/** Returns the path of each member, with the items of a list taken as one. */
function members(value, path = "") {
  if (typeof value !== "object" || value === null) return [path];
  return Object.entries(value).flatMap(([key, it]) => members(it, Array.isArray(value) ? path : `${path}.${key}`));
}

test("each write that real Azure refused and then accepted is tried again soon", (context) => {
  const classes = recordings(context).flatMap(({ exchanges }) =>
    exchanges
      .filter(({ method, status }) => method === "PUT" && status >= 400)
      .filter(({ url }) => exchanges.some((other) => other.url === url && other.method === "PUT" && other.status < 300))
      .map((exchange) => {
        const error = ArmError.fromReply(exchange.status, exchange.body);
        return `${asReconcileError(error, parseId(pathOf(exchange)).type).classification} ${error.code}`;
      }),
  );
  expect(classes.length).toBeGreaterThan(50);
  expect(classes.filter((text) => !/^(retryable|passing) /.test(text))).toEqual([]);
});

test("a plain record lists its keys with the members that real Azure does", async (context) => {
  const create = async (id) => {
    if (parentId(id)) await create(parentId(id));
    await azure.put(formatId(id), { location: "westeurope" });
  };
  const listings = recordings(context)
    .flatMap(({ exchanges }) => exchanges)
    .filter((exchange) => exchange.method === "POST" && /\/list\w*keys$/i.test(pathOf(exchange)))
    .filter(({ url, status }) => status === 200 && !url.includes("/Microsoft.Storage/"));
  for (const exchange of listings) {
    // Azure makes the rules of these names by itself.
    const holder = pathOf(exchange).replace(/(\/authorizationRules\/(RootManage|DefaultFull)\w+)?\/\w+$/i, "");
    await create(parseId(holder));
    const { body } = await azure.arm("POST", pathOf(exchange));
    expect.soft(new Set(members(body)), holder).toEqual(new Set(members(exchange.body)));
  }
  expect(listings.length).toBeGreaterThan(15);
});
