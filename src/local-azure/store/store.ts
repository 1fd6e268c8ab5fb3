import { chmodSync, mkdirSync, readdirSync, statfsSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { type Database, open, type RootDatabase } from "lmdb";

const FORMAT = 1;

/** LMDB reports a write that was cut short as EIO, which means a full disk only if about this little is left. */
const LITTLE_ROOM_BYTES = 16 * 1024 * 1024;

/** A transaction was undone for lack of room. The same one may succeed later. */
export class DiskFullError extends Error {
  constructor(folder: string) {
    super(
      `The disk that holds ${folder} is full, so the local Azure could not store the change. Free some space and try again. All that was stored before is intact.`,
    );
  }
}

/**
 * The local Azure's tables. A write that has returned is on the disk. Write only synchronously: during an
 * asynchronous write, LMDB would make a synchronous one part of that, and return before either is committed.
 */
export class Store {
  readonly #root: RootDatabase;

  /** A `scratch` store is thrown away after use, so its writes do not wait for the disk. */
  constructor(
    private readonly folder: string,
    scratch = false,
  ) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    this.#root = open({
      path: folder,
      noSubdir: false,
      encoding: "json",
      maxDbs: 32,
      overlappingSync: false,
      noSync: scratch,
    });
    for (const file of readdirSync(folder)) chmodSync(join(folder, file), 0o600);

    const meta = this.table<number>("meta");
    const format = meta.get("format");
    if (format === undefined) this.transaction(() => meta.putSync("format", FORMAT));
    else if (format !== FORMAT) {
      throw new Error(
        `The local Azure's store in ${folder} has format ${format}, and this Slipway reads format ${FORMAT}. Upgrade Slipway.`,
      );
    }
  }

  table<Value, Key extends string | number = string>(name: string): Database<Value, Key> {
    return this.#writing(() => this.#root.openDB<Value, Key>({ name, encoding: "json" }));
  }

  /** Runs `writes` in one transaction. If that throws, or the disk is full (a DiskFullError), nothing is changed. */
  transaction<Result>(writes: () => Result): Result {
    return this.#writing(() => this.#root.transactionSync(writes));
  }

  close(): Promise<void> {
    return this.#root.close();
  }

  #writing<Result>(write: () => Result): Result {
    try {
      return write();
    } catch (error) {
      throw this.#meansFull((error as { code?: unknown }).code) ? new DiskFullError(this.folder) : error;
    }
  }

  #meansFull(code: unknown): boolean {
    const { ENOSPC, EDQUOT, EIO } = constants.errno;
    // Windows has no EDQUOT, which must not match an error that has no code.
    if (typeof code !== "number") return false;
    if (code !== EIO) return code === ENOSPC || code === EDQUOT;
    const { bavail, bsize } = statfsSync(this.folder);
    return bavail * bsize < LITTLE_ROOM_BYTES;
  }
}
