import { ArmError, badRequest } from "../../../arm/errors.ts";
import { lastName } from "../../../arm/id.ts";
import { secretsUsedBy } from "../../../arm/types/container-app/template.ts";
import {
  type App,
  type AppState,
  type Environment,
  isSingleMode,
  type Records,
  type Revision,
  secretsOf,
} from "./records.ts";

type Draft = Pick<App, "id" | "body">;

/**
 * Returns the environment of an app or a job, or throws if that is missing or not ready. `check` cannot know that, and
 * every other rule is in the resource's type.
 */
export function admit(environmentId: string | undefined, records: Records): Environment {
  const environment = records.environment(environmentId ?? "");
  if (!environment) {
    const message = `There is no environment ${environmentId ?? ""}. Create it first.`;
    throw new ArmError(404, "ManagedEnvironmentNotFound", message);
  }
  const subject = `Environment ${lastName(environment.id)}`;
  if (["Waiting", "Deleting"].includes(environment.provisioningState)) {
    const message = `${subject} is ${environment.provisioningState}, so it takes no apps or jobs.`;
    throw badRequest("ManagedEnvironmentNotProvisioned", message);
  }
  return environment;
}

/**
 * Returns the removed secrets that active revisions still use. In Single mode those revisions are being replaced, so
 * the values are kept until they have gone. In Multiple mode they would stay, so the removal is refused.
 */
export function outgoingSecrets(
  app: Draft,
  revisions: Revision[],
  previous: App | undefined,
): AppState["outgoingSecrets"] {
  const outgoing = revisions
    .filter(({ active }) => active)
    .flatMap((revision) => missingSecrets(app, revision).map((name) => ({ name, user: revision.name })));
  const [first] = outgoing;
  if (first && !isSingleMode(app)) {
    const message = `Revision ${first.user} uses the secret "${first.name}". Deactivate it before removing the secret.`;
    throw badRequest("ContainerAppSecretRefNotFound", message, "configuration.secrets");
  }
  const values = previous && secretsOf(previous);
  return outgoing.map(({ name }) => ({ name, value: values?.get(name) }));
}

export function missingSecrets({ body }: Draft, { template }: Revision): string[] {
  const { secrets = [] } = body.properties.configuration ?? {};
  return secretsUsedBy(template).filter((used) => !secrets.some(({ name }) => name === used));
}
