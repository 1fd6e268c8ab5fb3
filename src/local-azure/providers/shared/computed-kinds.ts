/** These are the dotted paths of one type's fields, as ASO's table gives them. */
export interface RecordFacts {
  writeOnly?: string[];
  computed?: string[];
}

const KINDS = [
  ["url", /(?<!private)(endpoint|url|uri)$/i],
  ["host", /(hostname|fqdn|domainname)$/i],
  ["guid", /(guid|uid|(account|database|frontDoor|immutable|instance|internal|principal|unique|workspace)Id)$/i],
] as const;

/** Tells from a read-only field's name what Azure puts in it, if that is a value which a record can make up. */
export function computedKindOf(path: string): (typeof KINDS)[number][0] | undefined {
  return KINDS.find(([, ending]) => ending.test(path))?.[0];
}
