import { azureKinds, handWrittenKinds } from "../../src/apis/families.ts";
import { partOfType } from "../../src/arm/parts.ts";
import type { ServedKind } from "../../src/kind/crd.ts";
import { aksRuleBlocks } from "./aks-rules.ts";
import { code, type Field, fieldFrom, less, memberAt, only } from "./fields.ts";
import { indexOf, type KindPages } from "./kind-pages.ts";
import { COMMON_FIELDS, type CommonFields, SHARED_TYPES } from "./shared.ts";
import { abridged, link, table, tablesOf } from "./tables.ts";

type Part = "spec" | "status";

const MARKED = /(<!-- generated: (.+?) -->\n)[\s\S]*?(<!-- end generated -->)/g;

/**
 * Returns a page with the text between each pair of markers generated again. `page` is its path within docs/. A marker
 * asks for `kinds DIALECT KIND…`, for `common DIALECT`, for `type NAME`, for `aks-rules`, or for the `index`.
 */
export function regenerated(page: string, text: string, pages: KindPages): string {
  return text.replace(MARKED, (_all, start: string, request: string, end: string) =>
    [start.trim(), ...(request === "index" ? [indexOf(pages, page)] : blocksFor(page, request.split(" "))), end].join(
      "\n\n",
    ),
  );
}

/** Returns the kinds whose reference a page holds. */
export function kindsOn(text: string): ServedKind[] {
  return [...text.matchAll(MARKED)].flatMap(([, , request = ""]) => {
    const [what, ...words] = request.split(" ");
    return what === "kinds" ? kindsNamed(words) : [];
  });
}

export function kindPagesIn(texts: Map<string, string>): KindPages {
  return new Map([...texts].map(([page, text]) => [page, kindsOn(text)]));
}

function kindsNamed([api, ...names]: string[]): ServedKind[] {
  return handWrittenKinds.filter((kind) => kind.api === api && names.includes(kind.definition.kind));
}

function blocksFor(page: string, [what, ...words]: string[]): string[] {
  if (what === "aks-rules") return aksRuleBlocks();
  const [first, ...others] = kindsNamed(words);
  if (what === "kinds" && first) return kindBlocks(page, first, others);
  const common = COMMON_FIELDS[words.join(" ")];
  if (what === "common" && common) return commonBlocks(page, common);
  const [schema] = SHARED_TYPES.find(({ name }) => name === words.join(" "))?.schemas ?? [];
  if (what === "type" && schema) return tablesOf(fieldFrom("", schema));
  throw new Error(`docs/${page} asks for "${[what, ...words].join(" ")}", which names no kind, dialect or type.`);
}

function kindBlocks(page: string, kind: ServedKind, others: ServedKind[]): string[] {
  const azure = azureKinds.find((known) => known === kind);
  const common = azure && COMMON_FIELDS[kind.api];
  const own = (of: ServedKind, part: Part): Field =>
    (common?.from ?? []).reduce(
      (rest, model) => less(rest, commonPart(page, model, part, common), saysTheSame),
      partOf(page, of, part),
    );
  const spec = own(kind, "spec");
  const status = common ? lessWhatEchoes(own(kind, "status"), spec) : own(kind, "status");
  const adds = status.members.length > 0 ? ", and adds these" : "";
  const relatives = others.flatMap((other) => {
    const more = less(own(other, "spec"), spec, saysTheSame);
    return more.members.length > 0 ? [`### The spec of ${other.definition.kind}`, ...tablesOf(more)] : [];
  });
  return [
    table(["Kind", "Group", "Versions", "Scope"], [kind, ...others].map(identityRow)),
    ...(azure?.apiVersion ? [`In Azure it is ${inAzure(azure.type.name)}, at api-version ${azure.apiVersion}.`] : []),
    ...(common ? [`It also has ${link("the common fields", page, `${common.page}#common-fields`)}.`] : []),
    "### spec",
    ...tablesOf(spec),
    ...relatives,
    "### status",
    ...(common ? [`It shows what Azure has for the fields of the spec, less any secret${adds}.`] : []),
    ...tablesOf(status),
  ];
}

function inAzure(type: string): string {
  return partOfType(type) ? `a part of a ${code(type.slice(0, type.lastIndexOf("/")))}` : `a ${code(type)}`;
}

function commonBlocks(page: string, common: CommonFields): string[] {
  const [model, twin] = common.from.map((kind) => ({
    spec: commonPart(page, kind, "spec", common),
    status: commonPart(page, kind, "status", common),
  }));
  if (!model) return [];
  const lacking = model.spec.members.filter(({ name }) => !memberAt(twin?.spec, name)).map(({ name }) => code(name));
  const changed = twin?.spec.members.filter(({ name, layout }) => {
    const usual = memberAt(model.spec, name);
    return usual?.members.length !== 0 && usual?.layout !== layout;
  });
  return [
    "### spec",
    ...tablesOf(model.spec),
    ...(changed
      ? [
          `A namespaced twin has no ${lacking.join(" or ")}, and has these in another form:`,
          ...tablesOf({ ...model.spec, members: changed }),
        ]
      : []),
    "### status",
    ...tablesOf(model.status),
  ];
}

function partOf(page: string, { definition }: ServedKind, part: Part): Field {
  const field = abridged(fieldFrom(part, definition[part]), page);
  // As in the CRD, no field of a status is required.
  return part === "status" ? optional(field) : field;
}

function commonPart(page: string, model: ServedKind, part: Part, common: CommonFields | undefined): Field {
  return only(partOf(page, model, part), common?.[part] ?? []);
}

function optional(field: Field): Field {
  return { ...field, required: false, members: field.members.map(optional) };
}

function saysTheSame(a: Field, b: Field): boolean {
  return a.type === b.type && a.description === b.description && a.required === b.required;
}

/** An Azure kind's status repeats most of its spec. Crossplane's has `atProvider` for `forProvider`. */
function lessWhatEchoes(status: Field, spec: Field): Field {
  const members = spec.members.map((member) =>
    member.name === "forProvider" ? { ...member, name: "atProvider" } : member,
  );
  return less(status, { ...spec, members }, () => true);
}

function identityRow({ definition: { kind, group, versions, namespaced } }: ServedKind): string[] {
  return [kind, code(group), versions.map(code).join(", "), namespaced ? "Namespace" : "Cluster"];
}
