import { checkEnvelope } from "../arm/envelope.ts";
import { ArmError } from "../arm/errors.ts";
import { idKey, isInside, parseId } from "../arm/id.ts";
import { at, type Json, type JsonObject, objectOrEmpty } from "../arm/json.ts";
import { readBody } from "../arm/read-body.ts";
import { scrub, splitSecrets } from "../arm/secrets.ts";
import type { KnownResource, KnownResources } from "../arm/validation-context.ts";
import type { DesiredResource } from "./desired.ts";
import { pathOfError } from "./field-path.ts";
import { errorAt, type Finding } from "./manifest.ts";
import { UNKNOWN } from "./manifest-set.ts";

/** The PUT that would create a manifest's resource. */
export interface PlannedRequest {
  desired: DesiredResource;
  body: JsonObject;
  /** A manifest that may only update can omit fields, since Azure already has them. */
  creates: boolean;
  /** The names of a resource's secrets may come from a Secret that the files lack, so errors about them are dropped. */
  lacksSecret: boolean;
}

export interface Refusal {
  entry: DesiredResource["entry"];
  finding: Finding;
  /** A resource that already has these settings may keep them, as a cluster may keep a retired load balancer. */
  onlyIfNew?: boolean;
}

/** Finds what Azure's services would refuse. `secrets` are masked where a rule's message quotes them. */
export function serviceRefusals(requests: PlannedRequest[], secrets: string[]): Refusal[] {
  const read = requests.map((request) => ({ request, body: readRequest(request) }));
  const resources = knownResources(
    read.flatMap(({ request: { desired, creates }, body }) =>
      creates && !(body instanceof ArmError) ? [{ id: desired.id, type: desired.kind.type.name, body }] : [],
    ),
  );
  return read.flatMap(({ request, body }): Refusal[] => {
    const { entry, kind, id: path } = request.desired;
    if (body instanceof ArmError)
      return request.creates && !isAboutUnknown(request, body)
        ? [{ entry, finding: findingOf(request, body, secrets) }]
        : [];
    const id = parseId(path);
    const errorsAfter = (previous?: JsonObject): ArmError[] =>
      id ? kind.type.validate(body, id, { previous, resources, fromFiles: true }) : [];
    const errors = errorsAfter().filter(({ code }) => !(request.lacksSecret && /Secret/.test(code)));
    const lasting = errors.length > 0 ? errorsAfter(body).map(({ message }) => message) : [];
    return errors.map((error) => ({
      entry,
      finding: findingOf(request, error, secrets),
      onlyIfNew: !lasting.includes(error.message),
    }));
  });
}

function readRequest({ desired: { kind }, body }: PlannedRequest): JsonObject | ArmError {
  try {
    const read = objectOrEmpty(readBody(kind.type, body).body);
    checkEnvelope(kind.type, read);
    return read;
  } catch (error) {
    if (!(error instanceof ArmError)) throw error;
    return error;
  }
}

/** A value from a ConfigMap that the files lack stands in as text, whatever the type of its field. */
function isAboutUnknown({ body }: PlannedRequest, { details }: ArmError): boolean {
  const step = (value: Json | undefined, key: string): Json | undefined =>
    Array.isArray(value) ? value[Number(key)] : at(value, key);
  return details.target?.split(".").reduce(step, body) === UNKNOWN;
}

function knownResources(all: (KnownResource & { type: string })[]): KnownResources {
  const bodies = new Map(all.map(({ id, body }) => [idKey(id), body]));
  const byType = new Map<string, KnownResource[]>(all.map(({ type }) => [type.toLowerCase(), []]));
  for (const resource of all) byType.get(resource.type.toLowerCase())?.push(resource);
  return {
    get: (id) => bodies.get(idKey(id)),
    list: (scope, type) => (byType.get(type.toLowerCase()) ?? []).filter(({ id }) => isInside(id, scope)),
  };
}

function findingOf({ desired: { entry, kind }, body }: PlannedRequest, error: ArmError, secrets: string[]): Finding {
  const path = pathOfError(entry.manifest.object, {
    target: error.details.target,
    message: error.message.replace(/^The body could not be read\. /, ""),
  });
  const hidden = [...secrets, ...splitSecrets(kind.type.shape, body).secrets.values()].filter(
    (each) => each !== UNKNOWN,
  );
  return errorAt(entry.manifest, path, `${scrub(error.message, hidden)} (${error.code})`);
}
