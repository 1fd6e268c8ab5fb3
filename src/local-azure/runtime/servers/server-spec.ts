import { createHash, createHmac } from "node:crypto";
import { idKey } from "../../../arm/id.ts";
import { canonical } from "../../../arm/json.ts";
import type { Manifest, ObjectName } from "../../../kube/api/object.ts";
import type { KeyPair } from "../ingress/virtual-host.ts";
import type { PodRuntime, Program } from "../pod-runtime.ts";
import {
  base64,
  commonPodSpec,
  escapeVariables,
  ownedMetadata,
  registryData,
  secretManifest,
} from "../pods/manifest.ts";

/** Describes the one pod that runs the real program behind a resource, such as a database. */
export interface ServerSpec {
  program: Program;
  /** A shell runs this, with the server's own folder at /data. */
  script: string;
  /** These are kept in a Secret, and a change to one replaces the pod. TLS_CERTIFICATE and TLS_KEY are added. */
  variables: Record<string, string>;
  /** The server has started once it listens on all of these. */
  ports: number[];
  /** This tells the resource from an earlier one of the same id, whose data it must not see. */
  createdAt: string;
  /** Unless this is set, the server starts with the first request to it. */
  eager: boolean;
  /** This maps the name of each thing that ARM has in the server, such as a database, to when it was created. */
  children?: Record<string, string>;
  /** Runs after each start and each change to the resource or its children, before any request is let through. */
  configure?: (server: RunningServer) => Promise<void>;
}

export interface RunningServer {
  address: string;
  pod: ObjectName;
  /** These `children` have been deleted since the last time, and some may have been created again. */
  removed: string[];
}

export const SERVER_CONTAINER = "server";
export const FOLDER_ANNOTATION = "slipway.dev/folder";

function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 12);
}

export function labelOf(program: Program["name"]): string {
  return `slipway.dev/${program}`;
}

export function serverFolder(id: string, { program, createdAt }: Pick<ServerSpec, "program" | "createdAt">): string {
  return `${program.name}/${digest(idKey(id))}/${digest(createdAt)}`;
}

/** The pod and its Secret have this name, which changes with the spec. The hash is keyed, as it covers passwords. */
export function serverName(id: string, { program, script, variables, createdAt }: ServerSpec, key: string): string {
  const hash = createHmac("sha256", key).update(canonical([program, script, variables, createdAt]));
  return `${program.name}-${digest(idKey(id))}-${hash.digest("hex").slice(0, 8)}`;
}

interface PodInputs {
  name: string;
  image: string;
  tls: KeyPair;
  runtime: PodRuntime;
}

export function serverObjects(
  id: string,
  spec: ServerSpec,
  { name, image, tls, runtime }: PodInputs,
): { pod: Manifest; secret: Manifest } {
  const folder = serverFolder(id, spec);
  const metadata = ownedMetadata(labelOf(spec.program.name), id, {
    name,
    annotations: { [FOLDER_ANNOTATION]: folder },
  });
  const variables = Object.entries({ ...spec.variables, TLS_CERTIFICATE: tls.cert, TLS_KEY: tls.key });
  const container = {
    name: SERVER_CONTAINER,
    image,
    command: ["bash", "-ec", escapeVariables(spec.script)],
    env: variables.map(([key]) => ({ name: key, valueFrom: { secretKeyRef: { name, key } } })),
    volumeMounts: [{ name: "data", mountPath: "/data" }],
  };
  const volumes = [{ name: "data", ...runtime.folders.source(folder) }];
  return {
    pod: {
      apiVersion: "v1",
      kind: "Pod",
      metadata,
      spec: { ...commonPodSpec(runtime, name), containers: [container], volumes },
    },
    secret: secretManifest(metadata, {
      ...Object.fromEntries(variables.map(([key, value]) => [key, base64(value)])),
      ...registryData([]),
    }),
  };
}
