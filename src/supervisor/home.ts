import { randomBytes, randomInt, randomUUID } from "node:crypto";
import { once } from "node:events";
import { constants, existsSync, statSync } from "node:fs";
import { copyFile, link, mkdir, readFile } from "node:fs/promises";
import { createServer } from "node:net";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import * as z from "zod";
import { diskFullOr, writeFileAtomic } from "../local-cluster/atomic-file.ts";

const FORMAT = 1;

const settingsSchema = z.object({
  format: z.literal(FORMAT),
  ports: z.object({ control: z.int(), api: z.int(), arm: z.int(), ingress: z.int() }),
  controlToken: z.string(),
  directory: z.object({
    tenant: z.string(),
    subscription: z.string(),
    clientId: z.string(),
    clientSecret: z.string(),
    tokenKey: z.string(),
  }),
});

/** These settings are chosen on the home's first start, and never change by themselves. */
export type HomeSettings = z.infer<typeof settingsSchema>;

/** The folder in which one stack keeps its state. Only the entries named here are Slipway's. */
export class Home {
  readonly root: string;
  readonly cache: string;
  readonly settingsFile: string;
  /** This is for the user. Tools such as `az aks get-credentials` repoint it, so Slipway reads `adminKubeconfig`. */
  readonly kubeconfig: string;
  readonly adminKubeconfig: string;
  readonly cluster: string;
  /** This file says where the rest of the home is, if its stack runs in a container. */
  readonly containerFile: string;
  /** The main node sees this folder as /var/log/pods. */
  readonly podLogs: string;
  readonly azure: string;
  readonly azProfile: string;
  readonly trustBundle: string;
  readonly logs: string;

  constructor(env: NodeJS.ProcessEnv) {
    this.root = resolve(env.SLIPWAY_HOME || join(env.XDG_STATE_HOME || join(homedir(), ".local/state"), "slipway"));
    this.cache = resolve(env.SLIPWAY_CACHE || join(env.XDG_CACHE_HOME || join(homedir(), ".cache"), "slipway"));
    this.settingsFile = join(this.root, "slipway.json");
    this.cluster = join(this.root, "cluster");
    this.containerFile = join(this.cluster, "container.json");
    this.podLogs = join(this.cluster, "var/log/pods");
    this.azure = join(this.root, "azure");
    this.azProfile = join(this.azure, "az-profile");
    this.trustBundle = join(this.azure, "ca-bundle.pem");
    this.logs = join(this.root, "logs");
    this.kubeconfig = join(this.cluster, "kubeconfig");
    this.adminKubeconfig = join(this.cluster, "slipway.kubeconfig");
  }

  logFile(process: string): string {
    return join(this.logs, `${process}.log`);
  }

  /** The identity tells this folder from a copy of it, and is the same by whichever path or link it is reached. */
  identity(): string {
    const found = statSync(this.root, { bigint: true, throwIfNoEntry: false });
    return found ? `${String(found.dev)}:${String(found.ino)}` : "";
  }

  /** Returns `undefined` if this home has never been started. */
  async settings(): Promise<HomeSettings | undefined> {
    if (!existsSync(this.settingsFile)) return undefined;
    const text = await readFile(this.settingsFile, "utf8");
    let format = FORMAT;
    try {
      const stored: unknown = JSON.parse(text);
      ({ format } = z.object({ format: z.int() }).parse(stored));
      return settingsSchema.parse(stored);
    } catch {
      const problem =
        format > FORMAT
          ? `has format ${format}, and this Slipway reads format ${FORMAT}. Upgrade Slipway`
          : "is damaged. Repair it";
      throw new Error(`${this.settingsFile} ${problem}, or set SLIPWAY_HOME to another folder.`);
    }
  }

  async requireSettings(): Promise<HomeSettings> {
    const settings = await this.settings();
    if (settings) return settings;
    throw new NotRunningError(this);
  }

  async ensureSettings(): Promise<HomeSettings> {
    const folders = [this.cluster, this.azure, this.logs];
    if (!existsSync(this.settingsFile)) {
      const taken = folders.find((folder) => existsSync(folder));
      // `down --purge` deletes these folders, so they must never be someone else's.
      if (taken && !existsSync(this.settingsFile))
        throw new Error(`${taken} exists and is not Slipway's. Set SLIPWAY_HOME to a folder of its own.`);
      await makeFolder(this.root);
      await createOnce(this.settingsFile, JSON.stringify(await newSettings(), null, 2));
    }
    for (const folder of folders) await makeFolder(folder);
    return this.requireSettings();
  }
}

export function armEndpoint({ ports }: HomeSettings): string {
  return `https://127.0.0.1:${ports.arm}`;
}

export class NotRunningError extends Error {
  constructor(home: Home) {
    super(`Slipway is not running in ${home.root}. Start it with: slipway up`);
  }
}

export function portInUseError(home: Home, port: number): Error {
  return new Error(
    `Port ${port} is in use by another program. End that program, or choose another port in ${home.settingsFile}.`,
  );
}

/** Creates the file atomically unless it exists. If two first starts race, both use the winner's file. */
function createOnce(file: string, content: string): Promise<void> {
  const publish = (draft: string): Promise<void> =>
    link(draft, file)
      // FAT and some network drives have no hard links.
      .catch(() => copyFile(draft, file, constants.COPYFILE_EXCL))
      .catch((error: unknown) => {
        if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
      });
  return writeFileAtomic(file, `${content}\n`, { publish });
}

async function makeFolder(folder: string): Promise<void> {
  await mkdir(folder, { recursive: true, mode: 0o700 }).catch((error: unknown) => {
    throw diskFullOr(error, folder);
  });
}

async function newSettings(): Promise<HomeSettings> {
  const secret = (): string => randomBytes(32).toString("hex");
  const first = await freePorts(4);
  return {
    format: FORMAT,
    ports: { control: first, api: first + 1, arm: first + 2, ingress: first + 3 },
    controlToken: secret(),
    directory: {
      tenant: randomUUID(),
      subscription: randomUUID(),
      clientId: randomUUID(),
      clientSecret: secret(),
      tokenKey: secret(),
    },
  };
}

/** Finds `count` consecutive free ports, below the ephemeral and NodePort ranges, and returns the first. */
export async function freePorts(count: number): Promise<number> {
  for (let attempt = 0; attempt < 100; attempt += 1) {
    const first = randomInt(20_000, 29_990);
    const servers = Array.from({ length: count }, (_, index) => createServer().listen(first + index, "127.0.0.1"));
    const results = await Promise.allSettled(servers.map((server) => once(server, "listening")));
    await Promise.all(servers.map((server) => new Promise((closed) => server.close(closed))));
    if (results.every(({ status }) => status === "fulfilled")) return first;
  }
  throw new Error("No port could be opened on 127.0.0.1. Check that the loopback interface is up.");
}
