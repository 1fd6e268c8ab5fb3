import { Readable } from "node:stream";
import { scrub } from "../../../arm/secrets.ts";
import type { KubeClient } from "../../../kube/client.ts";
import { exec } from "../../../kube/exec.ts";
import { type RunningServer, SERVER_CONTAINER } from "../../runtime/servers/server-spec.ts";

export const PORT = 5432;

/**
 * PostgreSQL refuses to run as root, and a host with no subordinate ids gives the cluster no other user. In a user
 * namespace with no mapping, a process and its files both appear to be nobody's, which works on every host.
 */
export const SCRIPT = `if [ ! -d /data/cluster ]; then
  rm -rf /data/new
  unshare -U initdb --pgdata=/data/new --username="$PGUSER" --encoding=UTF8 --locale=C --auth-local=trust --auth-host=scram-sha-256
  echo "host all all all md5" >>/data/new/pg_hba.conf
  mv /data/new /data/cluster
fi
rm -f /data/cluster/postmaster.pid
exec unshare -U postgres -D /data/cluster -k /tmp -c listen_addresses='*' -c password_encryption=scram-sha-256`;

export interface Contents {
  login?: string;
  password?: string;
  databases: string[];
}

const ADMINISTRATORS = "azure_pg_admin";
/** ARM lists this database as a child, but it is part of the server. */
const OWN_DATABASE = "postgres";

const literal = (text: string): string => `'${text.replaceAll("\0", "").replaceAll("'", "''")}'`;

/** Returns the commands that bring a server to these contents. Every name and password is a quoted literal. */
export function commandsFor({ login, password, databases }: Contents, removed: string[]): string {
  const run = (format: string, values: string[], unless = "SELECT WHERE false"): string =>
    `SELECT format(${[format, ...values].map(literal).join(", ")}) WHERE NOT EXISTS (${unless}) \\gexec`;
  const role = (name: string): string =>
    run("CREATE ROLE %I", [name], `SELECT FROM pg_roles WHERE rolname = ${literal(name)}`);
  const lines = [
    // A statement that fails would be logged, password and all.
    "SET log_min_error_statement = panic;",
    role(ADMINISTRATORS),
    `ALTER DATABASE ${OWN_DATABASE} OWNER TO ${ADMINISTRATORS};`,
    ...(login ? [role(login), run(`GRANT ${ADMINISTRATORS} TO %I`, [login])] : []),
    ...(login && password ? [run("ALTER ROLE %I LOGIN CREATEDB CREATEROLE PASSWORD %L", [login, password])] : []),
    // Only from version 13 can DROP DATABASE end the sessions by itself.
    ...removed
      .filter((name) => name !== OWN_DATABASE)
      .flatMap((name) => [
        `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = ${literal(name)};`,
        run("DROP DATABASE IF EXISTS %I", [name]),
      ]),
    ...databases.map((name) =>
      run(
        `CREATE DATABASE %I OWNER ${ADMINISTRATORS}`,
        [name],
        `SELECT FROM pg_database WHERE datname = ${literal(name)}::name`,
      ),
    ),
  ];
  return `${lines.join("\n")}\n`;
}

export async function configure(kube: KubeClient, contents: Contents, { pod, removed }: RunningServer): Promise<void> {
  const errors: Buffer[] = [];
  const code = await exec(kube, pod, {
    container: SERVER_CONTAINER,
    command: ["psql", "--quiet", "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse"],
    stdin: Readable.from([commandsFor(contents, removed)]),
    stdout: () => undefined,
    stderr: (chunk) => errors.push(chunk),
  });
  if (code !== 0)
    throw new Error(
      `PostgreSQL could not be set up: ${scrub(Buffer.concat(errors).toString().trim(), [contents.password ?? ""])}`,
    );
}
