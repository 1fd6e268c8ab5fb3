// A web app that keeps notes, and a job that reads them back. Nothing here knows whether Azure is local.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import process from "node:process";
import { buffer } from "node:stream/consumers";
import { DefaultAzureCredential } from "@azure/identity";
import { SecretClient } from "@azure/keyvault-secrets";
import { BlobServiceClient } from "@azure/storage-blob";
import pg from "pg";

const { VAULT_URL, BLOB_URL, GREETING } = process.env;
const credential = new DefaultAzureCredential();
const blobs = new BlobServiceClient(BLOB_URL, credential).getContainerClient("notes");

// The server and the user come from PGHOST, PGDATABASE and PGUSER.
const { value: password } = await new SecretClient(VAULT_URL, credential).getSecret("database-password");
const database = new pg.Pool({ password, ssl: true }).on("error", () => {});
await database.query("CREATE TABLE IF NOT EXISTS notes (id serial PRIMARY KEY, blob text NOT NULL)");

async function addNote(note) {
  const name = randomUUID();
  await blobs.getBlockBlobClient(name).uploadData(note);
  await database.query("INSERT INTO notes (blob) VALUES ($1)", [name]);
}

async function allNotes() {
  const lines = [];
  for (const { id, blob } of (await database.query("SELECT * FROM notes ORDER BY id")).rows)
    lines.push(`${id}. ${String(await blobs.getBlobClient(blob).downloadToBuffer())}\n`);
  return lines.join("");
}

if (process.argv[2] === "report") {
  process.stdout.write(`Notes so far:\n${await allNotes()}`);
  await database.end();
} else {
  createServer(async (request, response) => {
    try {
      if (request.method === "POST") await addNote(await buffer(request));
      response.end(`${GREETING}\n${await allNotes()}`);
    } catch (error) {
      response.writeHead(500).end(`${error.message}\n`);
    }
  }).listen(8080);
}
