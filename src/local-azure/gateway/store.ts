import { chmodSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { type Database, open, type RootDatabase } from "lmdb";

const FORMAT = 1;

/** The local Azure's tables. A write that has returned survives `kill -9`. */
export class Store {
  readonly #root: RootDatabase;

  constructor(folder: string) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    this.#root = open({ path: folder, noSubdir: false, encoding: "json", maxDbs: 16 });
    for (const file of readdirSync(folder)) chmodSync(join(folder, file), 0o600);

    const meta = this.table<number>("meta");
    const format = meta.get("format");
    if (format === undefined) meta.putSync("format", FORMAT);
    else if (format !== FORMAT) {
      throw new Error(
        `The local Azure's store in ${folder} has format ${format}, and this Slipway reads format ${FORMAT}. Upgrade Slipway.`,
      );
    }
  }

  table<Value, Key extends string | number = string>(name: string): Database<Value, Key> {
    return this.#root.openDB<Value, Key>({ name, encoding: "json" });
  }

  atomically<Result>(writes: () => Result): Result {
    return this.#root.transactionSync(writes);
  }

  close(): Promise<void> {
    return this.#root.close();
  }
}
