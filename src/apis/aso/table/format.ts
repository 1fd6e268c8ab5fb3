/**
 * These types describe `kinds.json` and `groups.json`, which `scripts/aso-table/` writes. The table holds only facts
 * about ASO's kinds: names, types, limits, and where each field is in ARM's body.
 */

/** This is what is needed to name a kind, before any object of it is read. */
export interface KindEntry {
  group: string;
  kind: string;
  plural: string;
  /** This is the ARM type. */
  type: string;
  /** The first version is the one that a CRD stores. */
  versions: [string, ...string[]];
  /** This is the owner's kind as GROUP/KIND, or `any` for an extension resource. A kind with no owner has none. */
  owner?: string;
}

/** A group's types are shared by all its kinds and versions. */
export interface GroupEntry {
  kinds: Record<string, Record<string, VersionEntry>>;
  types: TableType[];
}

export interface VersionEntry<Ref = TypeRef> {
  apiVersion: string;
  /** The spec's type leaves out `azureName`, `owner` and `operatorSpec`. */
  spec: Ref;
  status: Ref;
  /** This is the type of `azureName`, unless the resource always has `fixedName`. */
  azureName?: Ref;
  fixedName?: string;
  /** The spec may have `azureNameFromConfig` in place of `azureName`. */
  nameFromConfig?: true;
  /** Azure has no DELETE for the resource, which goes only with its owner. */
  undeletable?: true;
  /** These are the names in `operatorSpec.secrets`. */
  secrets?: string[];
  /** These are the names in `operatorSpec.configMaps`, each with its path in the status, or "" if it has none. */
  configMaps?: Record<string, string>;
}

export type Scalar = "string" | "integer" | "number" | "boolean" | "any";

/**
 * A field of one of these types names something whose value is sent. `secretMap` stands for all the keys of a Secret,
 * and `identities` for a list of references, which ARM takes as the keys of a map.
 */
export type Indirect = "reference" | "wellKnownReference" | "secret" | "secretMap" | "config" | "identities";

/** A number is an index into the group's `types`. */
export type TypeRef = Scalar | Indirect | number;

export type TableType<Ref = TypeRef> = LimitedType | ListType<Ref> | MapType<Ref> | ObjectType<Ref>;

/** This is a type as it is used, with each index replaced by the type itself. */
export type FieldType =
  Scalar | Indirect | LimitedType | ListType<FieldType> | MapType<FieldType> | ObjectType<FieldType>;

export interface LimitedType {
  scalar: Scalar;
  enum?: (string | number)[];
  /** The pattern is in the syntax of RE2. */
  pattern?: string;
  minLength?: number;
  maxLength?: number;
  minimum?: number;
  maximum?: number;
  multipleOf?: number;
}

export interface ListType<Ref = TypeRef> {
  items: Ref;
  minItems?: number;
  maxItems?: number;
}

export interface MapType<Ref = TypeRef> {
  values: Ref;
}

export interface ObjectType<Ref = TypeRef> {
  fields: Record<string, Ref>;
  required?: string[];
  /** In ARM, the fields are inside this member, except those that have a path in `paths`. */
  wrapper?: string;
  /** These fields have another dotted path in ARM. */
  paths?: Record<string, string>;
  /** Only one field is set, and in ARM its value stands in this object's place. There, `key` tells which one it is. */
  oneOf?: { key: string; values: Record<string, string> };
}
