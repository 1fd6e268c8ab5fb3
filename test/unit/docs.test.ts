import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { kindPagesIn, kindsOn, regenerated } from "../../scripts/docs/reference.ts";
import { handWrittenKinds } from "../../src/apis/families.ts";
import { check } from "../../src/manifests/check.ts";

const pages = readdirSync("docs", { recursive: true }).filter((name) => name.endsWith(".md"));
const kindPages = pages.filter((page) => page.startsWith("kinds/") && page !== "kinds/README.md");
const read = (page) => readFileSync(join("docs", page), "utf8");
const fullName = ({ definition }) => `${definition.plural}.${definition.group}`;

/** The formatter pads tables, which the generator does not. */
const unpadded = (text) => text.replace(/ +/g, " ").replace(/-{3,}/g, "---");
const withoutBlocks = (text) => text.replace(/^ *```[\s\S]*?^ *```/gm, "");

function linksIn(path) {
  const prose = withoutBlocks(readFileSync(path, "utf8")).replace(/`[^`\n]*`/g, "");
  return [...prose.matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, file, anchor]) => ({
    target: file ? join(dirname(path), file) : path,
    anchor,
  }));
}

/** As GitHub makes them from headings. */
function anchorsIn(path) {
  return [...withoutBlocks(readFileSync(path, "utf8")).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\d _-]/gu, "")
      .replaceAll(" ", "-"),
  );
}

test.for(pages.filter((page) => read(page).includes("<!-- generated:")))(
  "%s is as `npm run docs` leaves it",
  (page) => {
    const text = read(page);
    expect(text.split("<!-- end generated -->")).toHaveLength(text.split("<!-- generated:").length);
    expect(unpadded(text)).toBe(
      unpadded(regenerated(page, text, kindPagesIn(new Map(kindPages.map((name) => [name, read(name)]))))),
    );
  },
);

test("every kind is on exactly one page", () => {
  expect(kindPages.flatMap((page) => kindsOn(read(page)).map(fullName)).sort()).toEqual(
    handWrittenKinds.map(fullName).sort(),
  );
});

test.for(kindPages)("the example of %s has its kind, and passes check", async (page) => {
  const [, example] = /```yaml\n([\s\S]*?)```/.exec(read(page));
  const { findings, entries } = await check([{ file: page, bytes: Buffer.from(example) }]);
  expect(findings.filter(({ severity }) => severity === "error")).toEqual([]);
  // Cluster API's kinds are shown one at a time, so what they refer to is on another page.
  const [kind] = kindsOn(read(page));
  // Upstream's field for a certificate's file takes no Secret, so the warning about it cannot be avoided.
  const avoidable = findings.filter(({ line }) => !example.split("\n")[line - 1].includes("certificateBlobBase64"));
  if (kind.api !== "capz") expect(avoidable).toEqual([]);
  expect(entries.map((entry) => entry.kind)).toContain(kind);
});

test.for(["README.md", "docs/aso.md", "docs/crossplane.md", "docs/arm-resource.md"])(
  "the first manifest of %s passes check",
  async (page) => {
    const [, example] = /```yaml.*\n([\s\S]*?)```/.exec(readFileSync(page, "utf8"));
    const { findings, entries } = await check([{ file: page, bytes: Buffer.from(example) }]);
    expect(findings).toEqual([]);
    expect(entries).not.toEqual([]);
  },
);

test.for(["README.md", "CONTRIBUTING.md", ...pages.map((page) => join("docs", page))])(
  "the links of %s lead somewhere",
  (path) => {
    const broken = linksIn(path).filter(
      ({ target, anchor }) => !existsSync(target) || (anchor && !anchorsIn(target).includes(anchor)),
    );
    expect(broken).toEqual([]);
  },
);

test("an index leads to every kind's page", () => {
  const listed = linksIn("docs/kinds/README.md").map(({ target }) => target);
  expect(kindPages.filter((page) => !listed.includes(join("docs", page)))).toEqual([]);
});

test.for(["docs/architecture.md", "CONTRIBUTING.md"])("the files and folders that %s names exist", (page) => {
  const everything = readdirSync("src", { recursive: true }).map((path) => `/${path}`);
  const named = [...withoutBlocks(readFileSync(page, "utf8")).matchAll(/`([\w./-]+(?:\/|\.ts))`/g)].map(
    ([, path]) => path,
  );
  const exists = (path) =>
    existsSync(path) || everything.some((known) => known.endsWith(`/${path.replace(/\/$/, "")}`));
  expect(named.length).toBeGreaterThan(3);
  expect(named.filter((path) => !exists(path))).toEqual([]);
});
