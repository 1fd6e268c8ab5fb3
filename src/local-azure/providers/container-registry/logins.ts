import { idKey, lastName } from "../../../arm/id.ts";
import { sameSecret } from "../../../arm/same-secret.ts";
import { type Directory, derivedSecret } from "../../arm/sign-in.ts";
import type { Resources, StoredResource } from "../../store/resources.ts";
import { isAllowed, type Permission } from "../authorization/access.ts";
import { isTrue, propertiesOf } from "../shared/named-records.ts";
import { type KeyedState, keyOf } from "../shared/record-keys.ts";
import type { Envelope } from "../shared/records.ts";

export const REGISTRY_TYPE = "Microsoft.ContainerRegistry/registries";
export const PASSWORD_NAMES = ["password", "password2"];
/** A client that has a refresh token gives this as its user name. */
const TOKEN_USER = "00000000-0000-0000-0000-000000000000";

export type Registry = StoredResource<Envelope, KeyedState>;

export interface Login {
  username?: string;
  password?: string;
}

export interface LoginDependencies {
  resources: Resources;
  directory: Directory;
}

const WRITERS: Permission["roles"] = [
  "AcrPush",
  "Container Registry Repository Writer",
  "Container Registry Repository Contributor",
  "Contributor",
  "Owner",
];

function permission(action: string, roles: Permission["roles"]): Permission {
  return { action: `${REGISTRY_TYPE}/${action}`, isDataAction: false, roles };
}

const PERMISSIONS = {
  pull: permission("pull/read", ["AcrPull", "Container Registry Repository Reader", "Reader", ...WRITERS]),
  push: permission("push/write", WRITERS),
  delete: permission("artifacts/delete", [
    "AcrDelete",
    "Container Registry Repository Contributor",
    "Contributor",
    "Owner",
  ]),
};

export type Access = keyof typeof PERMISSIONS;

/** Returns a principal's login. It says only who the principal is, because roles are checked at each request. */
export function loginOf(directory: Directory, registry: Pick<Registry, "id">, principalId: string): Required<Login> {
  const signature = derivedSecret(directory, "registry", idKey(registry.id), principalId).toString("base64url");
  return { username: TOKEN_USER, password: `${principalId}.${signature}` };
}

export function tokenLogin(refreshToken: string): Login {
  return { username: TOKEN_USER, password: refreshToken };
}

/** Returns who a login is, if it is valid. The administrator and the signed-in service principal may do anything. */
export function authenticate(
  { directory }: LoginDependencies,
  registry: Registry,
  { username = "", password = "" }: Login,
): { principalId: string } | "owner" | undefined {
  if (username === TOKEN_USER) {
    const [principalId = ""] = password.split(".");
    if (!sameSecret(password, loginOf(directory, registry, principalId).password)) return undefined;
    return principalId === directory.clientId ? "owner" : { principalId };
  }
  const isAdministrator =
    isTrue(propertiesOf(registry).adminUserEnabled) && idKey(username) === idKey(lastName(registry.id));
  const passwords = isAdministrator
    ? PASSWORD_NAMES.map((name) => keyOf(registry, name, directory))
    : username === directory.clientId
      ? [directory.clientSecret]
      : [];
  return passwords.some((valid) => sameSecret(password, valid)) ? "owner" : undefined;
}

/** Says why the registry refuses this to a login, with the cure, if it does. */
export function refusalOf(
  deps: LoginDependencies,
  registry: Registry,
  login: Login,
  access: Access,
): string | undefined {
  if (access === "pull" && isTrue(propertiesOf(registry).anonymousPullEnabled)) return undefined;
  const [caller, name] = [authenticate(deps, registry, login), lastName(registry.id)];
  if (!caller && !login.password)
    return `Registry ${name} needs a login. Give an identity that has the role AcrPull, or a password.`;
  if (!caller)
    return `Registry ${name} does not know the user name and password. Check them, and that adminUserEnabled is set.`;
  if (caller === "owner" || isAllowed(deps.resources, caller.principalId, registry.id, PERMISSIONS[access]))
    return undefined;
  return `Principal ${caller.principalId} may not ${access} images in registry ${name}. Assign it the role ${PERMISSIONS[access].roles[0]}.`;
}
