import { createHash } from "node:crypto";
import { rename, writeFile } from "node:fs/promises";
import { EnvHttpProxyAgent, fetch } from "undici";

const RELEASE = "https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0";

/** Downloads the makers' release of micromamba, and keeps it only if it matches their published checksum. */
export async function downloadMicromamba(destination: string, release = RELEASE): Promise<void> {
  const url = `${release}/micromamba-linux-${process.arch === "arm64" ? "aarch64" : "64"}`;
  const [program, checksum] = await Promise.all([download(url), download(`${url}.sha256`)]);
  if (createHash("sha256").update(program).digest("hex") !== checksum.toString().trim().split(/\s/)[0]) {
    throw new Error(
      `${url} does not match its published checksum, so it was not kept. Try again, or put micromamba on PATH.`,
    );
  }
  const partial = `${destination}.${process.pid}`;
  await writeFile(partial, program, { mode: 0o755 });
  await rename(partial, destination);
}

async function download(url: string): Promise<Buffer> {
  try {
    const reply = await fetch(url, { dispatcher: new EnvHttpProxyAgent() });
    if (!reply.ok) throw new Error(`status ${reply.status}`);
    return Buffer.from(await reply.arrayBuffer());
  } catch (cause) {
    throw new Error(`Could not download ${url} (${String(cause)}). Check the network, or put micromamba on PATH.`, {
      cause,
    });
  }
}
