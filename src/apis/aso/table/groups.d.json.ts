import type { GroupEntry } from "./format.ts";

declare const groups: Record<string, GroupEntry>;
export default groups;
