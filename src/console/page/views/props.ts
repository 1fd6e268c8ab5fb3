import type { Resource, Source } from "../../api.ts";

/** Each tab of a resource's view is given these. */
export interface ResourceProps {
  resource: Resource;
  resources: Map<string, Resource>;
  source: Source;
}
