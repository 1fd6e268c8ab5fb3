// This stands in for the webhook of Crossplane's provider, which converts a ContainerApp between its two versions.
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import process from "node:process";
import { json } from "node:stream/consumers";

const BLOCKS = ["template", "ingress", "dapr", "identity"];

function convert(object, apiVersion) {
  const toList = apiVersion.endsWith("v1beta1");
  for (const parameters of [object.spec.forProvider, object.spec.initProvider, object.status?.atProvider])
    for (const name of BLOCKS.filter((each) => parameters?.[each])) {
      // The provider's Go types could not hold a block in the other version's form.
      if (Array.isArray(parameters[name]) === toList) throw new Error(`${name} is not as ${object.apiVersion} has it.`);
      parameters[name] = toList ? [parameters[name]] : parameters[name][0];
    }
  return { ...object, apiVersion };
}

function answer({ objects, desiredAPIVersion }) {
  try {
    return { result: { status: "Success" }, convertedObjects: objects.map((it) => convert(it, desiredAPIVersion)) };
  } catch (error) {
    return { result: { status: "Failure", message: error.message } };
  }
}

const [cert, key] = ["crt", "key"].map((end) => readFileSync(`${process.env.TLS_SERVER_CERTS_DIR}/tls.${end}`));
createServer({ cert, key }, async (incoming, reply) => {
  const { request, ...review } = await json(incoming);
  reply.setHeader("content-type", "application/json");
  reply.end(JSON.stringify({ ...review, response: { uid: request.uid, ...answer(request) } }));
}).listen(9443);
process.on("SIGTERM", () => process.exit());
