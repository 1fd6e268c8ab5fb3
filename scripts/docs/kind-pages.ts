import { handWrittenKinds } from "../../src/apis/families.ts";
import type { ServedKind } from "../../src/kind/crd.ts";
import { code } from "./fields.ts";
import { link, table } from "./tables.ts";

/** The keys are paths within docs/, and the values are the kinds whose reference each page holds. */
export type KindPages = Map<string, ServedKind[]>;

/** Returns a first draft of the page of each kind that has none. Its example still has to be completed. */
export function missingPages(pages: KindPages): Map<string, string> {
  const documented = [...pages.values()].flat();
  const drafts = handWrittenKinds
    .filter((kind) => !documented.includes(kind))
    .map(({ api, definition: { group, versions, kind, description } }): [string, string] => [
      `kinds/${api}-${kind.replace(/(?<=[a-z])(?=[A-Z])/g, "-").toLowerCase()}.md`,
      [
        `# ${kind}`,
        description,
        `\`\`\`yaml\napiVersion: ${group}/${versions[0]}\nkind: ${kind}\nmetadata: { name: example }\nspec: {}\n\`\`\``,
        "## Fields",
        `<!-- generated: kinds ${api} ${kind} -->\n<!-- end generated -->\n`,
      ].join("\n\n"),
    ]);
  return new Map(drafts);
}

/** Returns the table of all kinds, with one row for each page, for the page `from`. */
export function indexOf(pages: KindPages, from: string): string {
  const rows = handWrittenKinds.flatMap((kind) => {
    const [page, kinds = []] = [...pages].find(([, [first]]) => first === kind) ?? [];
    const names = [...new Set(kinds.map(({ definition }) => definition.kind))];
    return page ? [[code(kind.api), link(names.join(", "), from, page), kind.definition.description]] : [];
  });
  return table(["Family", "Kind", "Description"], rows);
}
