import type { ServedKind } from "../../kind/crd.ts";
import type { PolicyRule } from "../../kube/api/rbac.ts";
import type { ApiFamily } from "../family.ts";
import { rayCheck } from "./kinds/check.ts";
import { rayClusterKind } from "./kinds/cluster-definition.ts";
import { CLUSTER_RULES } from "./kinds/cluster-rules.ts";
import { rayCronJobKind } from "./kinds/cron-job-definition.ts";
import { rayJobKind } from "./kinds/job-definition.ts";
import { CRON_JOB_RULES, JOB_RULES } from "./kinds/job-rules.ts";
import { rayServiceKind } from "./kinds/service-definition.ts";
import { SERVICE_RULES } from "./kinds/service-rules.ts";
import { rayStatus } from "./kinds/status-row.ts";

const rules = new Map<ServedKind, PolicyRule[]>([
  [rayServiceKind, SERVICE_RULES],
  [rayClusterKind, CLUSTER_RULES],
  [rayJobKind, JOB_RULES],
  [rayCronJobKind, CRON_JOB_RULES],
]);

export const ray: ApiFamily = {
  kinds: [...rules.keys()],
  rbac: (kind) => ({ watchedNamespaces: rules.get(kind) }),
  loadControllers: () => import("./controllers/controllers.ts"),
  status: rayStatus,
  check: rayCheck,
};
