import type { Row } from "../../kind/status-row.ts";

const READ_LOG = "Read its log to see why it ends, and correct its command, image or settings.";
const SIGN_IN = "Check the credential that it names, and that principal's roles in Azure.";
const APPLY_MISSING = "Apply what is missing, or correct its name. Slipway then goes on by itself.";

/** A message that Slipway wrote often says more, so each of these gives only the usual next step. */
const CURES: [reasons: RegExp, cure: string][] = [
  [/^(CrashLoopBackOff|ContainerFailed|CannotStart|NotRunning)$/, READ_LOG],
  [
    /^(ImagePullFailed|ErrImagePull|ImagePullBackOff)$/,
    "Correct the image's name or its registry's credential. To use an image of this machine's, run: slipway image load",
  ],
  [/^(Stopped|Inactive|ClusterStopped|ServerStopped)$/, "It was stopped in Azure. Start it there."],
  [
    /^OnlyRecorded$/,
    "Nothing is needed if you only want it stored. Nodes run for Linux pools, under slipway up without --no-cluster.",
  ],
  [/^WaitingFor|NotFound$/, APPLY_MISSING],
  [
    /^(Throttled|.*RequestsThrottled)$/,
    "Azure is limiting requests. Slipway waits as long as it is told, and tries again.",
  ],
  [/^(Authentication|Authorization)Failed$|^ProviderConfigUnusable$/, SIGN_IN],
  [/^AzureUnreachable$/, "Check the operator's way to Azure, and any fault rules. Slipway keeps trying."],
  [/^(Unschedulable|NoCapacity)$/, "Add a node that fits its pods, or ask for less."],
  [
    /^(DeployFailed|Unhealthy|AppFailed|JobFailed)$/,
    "Read its log for the application's error, and correct the application.",
  ],
  [/^DeploymentFailed$/, "Its operations say which resource failed. Correct the template, and deploy it again."],
];

/** Says what to do about a row that is failing. */
export function cureFor({ entry, stage, source }: Row): string {
  const [, known] = CURES.find(([reasons]) => reasons.test(entry.reason)) ?? [];
  if (known) return known;
  if (!source) return "Its events have Azure's error. Correct what that names, and deploy it again.";
  return stage === "failed"
    ? "Correct what the message names, and apply the manifest again."
    : "Slipway keeps trying. If the message names something in the manifest, correct it and apply it again.";
}
