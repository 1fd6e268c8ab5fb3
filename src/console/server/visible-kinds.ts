import { allKinds } from "../../apis/families.ts";
import { crdName, resourceOf, type ServedKind } from "../../kind/crd.ts";
import { apiPath, pathOf } from "../../kube/api/object.ts";
import { type KubeClient, KubeError } from "../../kube/client.ts";

type Visibility = "visible" | "forbidden" | "unreadable";

/** Finds which of Slipway's kinds a cluster has and its user may list. It needs no right to read CRDs. */
export class VisibleKinds {
  #found: { groups: string; kinds: ServedKind[]; notes: string[] } | undefined;

  constructor(
    private readonly kube: KubeClient,
    private readonly namespace: string | undefined,
  ) {}

  /** The kinds are tried again only when the cluster's API groups have changed. */
  async find(): Promise<{ kinds: ServedKind[]; notes: string[] }> {
    const answer = await this.kube.json<{ groups: { versions: { groupVersion: string }[] }[] }>("GET", "/apis");
    const served = answer.groups.flatMap(({ versions }) => versions.map(({ groupVersion }) => groupVersion));
    if (this.#found?.groups === served.join()) return this.#found;
    const installed = await this.#installed(served);
    const visibility = await Promise.all(installed.map((kind) => this.#try(kind)));
    const those = (wanted: Visibility): ServedKind[] => installed.filter((_, index) => visibility[index] === wanted);
    const cure = this.namespace ? "" : " If your rights are in one namespace, give --namespace.";
    const notes = [
      ...noteOn(those("forbidden"), `You may not list these kinds, so they are left out.${cure}`),
      ...noteOn(those("unreadable"), "These kinds cannot be read, so they are left out."),
    ];
    this.#found = { groups: served.join(), kinds: those("visible"), notes };
    return this.#found;
  }

  async #installed(served: string[]): Promise<ServedKind[]> {
    const apiVersionOf = ({ definition }: ServedKind): string => resourceOf(definition).apiVersion;
    const lists = [...new Set(allKinds.map(apiVersionOf))]
      .filter((apiVersion) => served.includes(apiVersion))
      .map(async (apiVersion) => {
        const { resources } = await this.kube.json<{ resources: { name: string }[] }>("GET", apiPath(apiVersion));
        return resources.map(({ name }) => `${apiVersion}/${name}`);
      });
    const names = new Set((await Promise.all(lists)).flat());
    return allKinds.filter((kind) => names.has(`${apiVersionOf(kind)}/${kind.definition.plural}`));
  }

  async #try({ definition }: ServedKind): Promise<Visibility> {
    const path = pathOf(resourceOf(definition), { namespace: definition.namespaced ? this.namespace : undefined });
    try {
      await this.kube.json("GET", path, { query: { limit: 1 } });
      return "visible";
    } catch (error) {
      if (!(error instanceof KubeError)) throw error;
      return error.status === 403 ? "forbidden" : "unreadable";
    }
  }
}

const NAMED_KINDS = 4;

function noteOn(kinds: ServedKind[], text: string): string[] {
  const names = kinds.slice(0, NAMED_KINDS).map(({ definition }) => crdName(definition));
  const more = kinds.length > NAMED_KINDS ? ` and ${kinds.length - NAMED_KINDS} more` : "";
  return kinds.length > 0 ? [`${text} They are ${names.join(", ")}${more}.`] : [];
}
