import * as z from "zod";
import { nameOf } from "../id.ts";
import { defineType } from "../resource-type.ts";
import { closed, fields } from "../shape.ts";
import { APP_TYPE, domainBinding } from "./container-app/body.ts";
import { validateDomains } from "./container-app/ingress-rules.ts";
import { ENVIRONMENT_TYPE } from "./environment-body.ts";
import { APP_API_VERSIONS } from "./managed-environment.ts";
import { caseless, secret } from "./traits.ts";

// ARM has neither of these types. Each is a part of its parent's body, and `../parts.ts` says which.

/** The name of the type is the one in Terraform's id for such a domain. */
export const appDomainType = defineType({
  name: `${APP_TYPE}/customDomainName`,
  apiVersions: APP_API_VERSIONS,
  body: z.object({ properties: closed(domainBinding) }),
  validate: ({ properties }, id) => validateDomains({ customDomains: [{ name: nameOf(id), ...properties }] }),
});

export const environmentDomainType = defineType({
  name: `${ENVIRONMENT_TYPE}/customDomainConfiguration`,
  apiVersions: APP_API_VERSIONS,
  body: z.object({
    properties: fields({ dnsSuffix: caseless }, { certificateValue: secret, certificatePassword: secret }),
  }),
});
