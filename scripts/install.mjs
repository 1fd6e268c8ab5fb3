// Installs the npm packages, unless those in node_modules already came from this lockfile.
import { execSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";

const stamp = "node_modules/.installed-lockfile";
const lockfile = createHash("sha256").update(readFileSync("package-lock.json")).digest("hex");

if (!existsSync(stamp) || readFileSync(stamp, "utf8") !== lockfile) {
  execSync("npm ci --include=dev --no-audit --no-fund --loglevel=error", { stdio: ["ignore", 2, 2] });
  writeFileSync(stamp, lockfile);
}
