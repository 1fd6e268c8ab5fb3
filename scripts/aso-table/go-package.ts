import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** These are the `+kubebuilder:validation` markers of a declaration, by name. A marker with no value has "". */
export type Markers = Record<string, string>;

export interface GoField {
  name: string;
  /** The type is given without the `*` of a pointer. */
  type: string;
  tags: Record<string, string>;
  markers: Markers;
}

/** The declarations in one folder of the Go that ASO generates, whose layout is regular enough to read by pattern. */
export class GoPackage {
  readonly structs = new Map<string, GoField[]>();
  /** These types give another name to a string, a number or a list. */
  readonly named = new Map<string, { type: string; markers: Markers }>();
  readonly #methods = new Map<string, string>();

  constructor(folder: string) {
    for (const file of readdirSync(folder).filter((name) => name.endsWith("_types_gen.go"))) {
      const source = readFileSync(join(folder, file), "utf8");
      for (const [, name = "", body = ""] of source.matchAll(/^type (\w+) struct \{\n([\s\S]*?)^\}/gm))
        this.structs.set(name, fieldsIn(body));
      for (const [, comments = "", name = "", type = ""] of source.matchAll(/^((?:\/\/.*\n)*)type (\w+) (\S+)$/gm))
        this.named.set(name, { type, markers: markersIn(comments) });
      for (const [, on, name, body = ""] of source.matchAll(/^func \(\w+ \*?(\w+)\) (\w+)\(.*\{\n([\s\S]*?)^\}/gm))
        this.#methods.set(`${on}.${name}`, body);
    }
  }

  /** Returns the body of a method, or "" if the type has no such method. */
  method(type: string, name: string): string {
    return this.#methods.get(`${type}.${name}`) ?? "";
  }

  /** Returns the text that a method returns, if that is a constant. */
  constant(type: string, method: string): string | undefined {
    return /^\treturn "(.*)"$/m.exec(this.method(type, method))?.[1];
  }
}

export function jsonName({ tags }: GoField): string {
  return tags.json?.split(",")[0] ?? "";
}

function fieldsIn(body: string): GoField[] {
  const declarations = body.matchAll(/^((?:\t\/\/.*\n)*)\t(\w+) +(\S+) +`(.*)`$/gm);
  return [...declarations].map(([, comments = "", name = "", type = "", tags = ""]) => ({
    name,
    type: type.replaceAll("*", ""),
    tags: Object.fromEntries([...tags.matchAll(/(\w+):"([^"]*)"/g)].map(([, key = "", value = ""]) => [key, value])),
    markers: markersIn(comments),
  }));
}

function markersIn(comments: string): Markers {
  const markers = comments.matchAll(/\+kubebuilder:validation:(\w+)(?:=(.*))?$/gm);
  return Object.fromEntries([...markers].map(([, name = "", value = ""]) => [name, value]));
}
