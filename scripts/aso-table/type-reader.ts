import type { Indirect, ObjectType, Scalar, TableType, TypeRef } from "../../src/apis/aso/table/format.ts";
import { type GoField, type GoPackage, jsonName, type Markers } from "./go-package.ts";

const SCALARS: Record<string, Scalar> = {
  string: "string",
  int: "integer",
  uint32: "integer",
  float64: "number",
  bool: "boolean",
  "v1.JSON": "any",
};

const INDIRECT: Record<string, Indirect> = {
  "genruntime.ResourceReference": "reference",
  "genruntime.WellKnownResourceReference": "wellKnownReference",
  "genruntime.SecretReference": "secret",
  "genruntime.SecretMapReference": "secretMap",
  "genruntime.ConfigMapReference": "config",
  "[]UserAssignedIdentityDetails": "identities",
};

/** The operator reads or writes these fields itself, so they have no place in ARM's body. */
const NOT_FOR_ARM = /^genruntime\.(KnownResource|ArbitraryOwner)Reference$|OperatorSpec$|^\[\]conditions\.Condition$/;

const SCALAR_LIMITS = ["minLength", "maxLength", "minimum", "maximum", "multipleOf"];

/** Gives each distinct type of a group one index. */
export class TypeList {
  readonly types: TableType[] = [];
  readonly #indexes = new Map<string, number>();

  add(type: TableType): number {
    const key = JSON.stringify(type);
    const index = this.#indexes.get(key) ?? this.types.push(type) - 1;
    this.#indexes.set(key, index);
    return index;
  }
}

interface Placed {
  field: GoField;
  path: string;
}

/** Reads a manifest's Go types, and finds each field in the type of the same name that ASO exchanges with ARM. */
export class TypeReader {
  constructor(
    private readonly go: { manifest: GoPackage; arm: GoPackage },
    private readonly list: TypeList,
    /** A status holds whatever Azure answers, so only its structure is read. */
    private readonly part: "spec" | "status",
  ) {}

  read(type: string, markers: Markers = {}): TypeRef {
    const indirect = INDIRECT[type];
    if (indirect) return indirect;
    if (this.go.manifest.structs.has(type)) return this.list.add(this.#object(type));
    const named = this.go.manifest.named.get(type);
    if (named) return this.read(named.type, { ...named.markers, ...markers });
    const [, container, inner = ""] = /^(\[\]|map\[string\])(.+)$/.exec(type) ?? [];
    return container ? this.#collection(container, this.read(inner), markers) : this.#scalar(type, markers);
  }

  #collection(container: string, member: TypeRef, markers: Markers): TypeRef {
    if (this.part === "status" && member === "any") return "any";
    return this.list.add(
      container === "[]" ? { items: member, ...numbers(markers, ["minItems", "maxItems"]) } : { values: member },
    );
  }

  #scalar(type: string, markers: Markers): TypeRef {
    const scalar = SCALARS[type];
    if (!scalar) throw new Error(`The Go type ${type} is not known.`);
    if (this.part === "status") return "any";
    const limits = {
      ...(markers.Enum && { enum: JSON.parse(`[${markers.Enum.slice(1, -1)}]`) as string[] }),
      ...(markers.Pattern && { pattern: JSON.parse(markers.Pattern) as string }),
      ...numbers(markers, SCALAR_LIMITS),
    };
    return Object.keys(limits).length > 0 ? this.list.add({ scalar, ...limits }) : scalar;
  }

  #object(name: string): ObjectType {
    const all = this.go.manifest.structs.get(name) ?? [];
    const isOneOf = this.go.arm.method(name, "MarshalJSON") !== "";
    const own = all.filter((field) => !field.name.startsWith("AzureName") && !NOT_FOR_ARM.test(field.type));
    const placed = own.map((field): Placed => ({ field, path: this.#pathOf(field, name, own) }));
    const fields = Object.fromEntries(own.map((field) => [jsonName(field), this.read(field.type, field.markers)]));
    const required = own.filter(({ markers }) => "Required" in markers).map(jsonName);
    return {
      fields,
      ...(this.part === "spec" && required.length > 0 && { required }),
      ...(isOneOf ? { oneOf: this.#discriminator(name, own) } : compactPaths(placed)),
    };
  }

  #discriminator(name: string, fields: GoField[]): ObjectType["oneOf"] {
    const source = this.go.arm.method(name, "UnmarshalJSON");
    const branches = [...source.matchAll(/discriminator == "(.*)" \{\n\t\t\w+\.(\w+) = /g)];
    const values = fields.flatMap((field) => {
      const value = branches.find(([, , member]) => member === field.name)?.[1];
      return value === undefined ? [] : [[jsonName(field), value] as const];
    });
    return { key: /rawJson\["(.*)"\]/.exec(source)?.[1] ?? "", values: Object.fromEntries(values) };
  }

  #pathOf(field: GoField, struct: string, siblings: GoField[]): string {
    const path = this.#copiedFrom(field, struct) ?? this.#find(armNameOf(field), struct, siblings);
    if (path === undefined) throw new Error(`${struct}.${field.name} has no place in ARM's type.`);
    return path;
  }

  /** Returns the path from which ASO fills the field. It fills no reference and no secret. */
  #copiedFrom({ name }: GoField, struct: string): string | undefined {
    const step = this.go.manifest.method(struct, "PopulateFromARM").split(`// Set property "${name}":`)[1] ?? "";
    const reads = [...(step.split("\n\n")[0] ?? "").matchAll(/typedInput\.([\w.]+)/g)];
    const [longest] = reads.map(([, names = ""]) => names.split(".")).sort((a, b) => b.length - a.length);
    let type = struct;
    const path = longest?.map((member) => {
      const field = this.go.arm.structs.get(type)?.find((each) => each.name === member);
      type = field?.type ?? "";
      return field && jsonName(field);
    });
    return path?.every(Boolean) ? path.join(".") : undefined;
  }

  /** ASO lifts the members of some objects into their parent, and puts the object's name before one that collides. */
  #find(name: string, struct: string, siblings: GoField[]): string | undefined {
    const { structs } = this.go.arm;
    const members = structs.get(struct) ?? [];
    const lifted = members.filter(({ type }) => structs.has(type) && !siblings.some((field) => field.type === type));
    const direct = members.find((member) => member.name === name && !lifted.includes(member));
    if (direct) return jsonName(direct);
    for (const wrapper of lifted) {
      const unprefixed = name.startsWith(wrapper.name) ? [name.slice(wrapper.name.length)] : [];
      const inner = [name, ...unprefixed].map((each) => this.#find(each, wrapper.type, siblings)).find(Boolean);
      if (inner) return `${jsonName(wrapper)}.${inner}`;
    }
    return undefined;
  }
}

function armNameOf({ name, tags }: GoField): string {
  return tags.armReference ?? tags.optionalConfigMapPair ?? tags.optionalSecretPair ?? name;
}

function compactPaths(placed: Placed[]): Pick<ObjectType, "wrapper" | "paths"> {
  const wrapper = placed.some(({ path }) => path.startsWith("properties.")) ? "properties" : undefined;
  const others = placed.filter(({ field, path }) => path !== [wrapper, jsonName(field)].filter(Boolean).join("."));
  return {
    wrapper,
    paths: others.length > 0 ? Object.fromEntries(others.map(({ field, path }) => [jsonName(field), path])) : undefined,
  };
}

function numbers(markers: Markers, limits: string[]): Record<string, number> {
  const given = Object.entries(markers).map(([name, value]) => [name[0]?.toLowerCase() + name.slice(1), value]);
  return Object.fromEntries(
    given.filter(([name]) => limits.includes(name ?? "")).map(([name = "", value]) => [name, Number(value)]),
  );
}
