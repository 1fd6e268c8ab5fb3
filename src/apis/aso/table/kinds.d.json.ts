import type { KindEntry } from "./format.ts";

declare const kinds: KindEntry[];
export default kinds;
