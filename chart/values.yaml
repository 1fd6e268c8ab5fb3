image:
  # No image is published. Build one with the Dockerfile, and put it where your cluster can pull it.
  repository: slipway.local/slipway
  # The chart's appVersion, if empty.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Dialects (aso, crossplane, capz, ray, slipway) or single kinds. Empty means all dialects. ASO's other kinds are
# served only if they are named with their group, or by a pattern such as keyvault.azure.com/*. The roles cover no more.
apis: []
# The namespaces to watch, which must exist. Empty means all. The operator gets no right in any other.
namespaces: []

# Installs and updates the CRDs before each install and upgrade. Uninstalling leaves them.
installCrds: true
# Uses another operator's CRD as it is, if it is compatible. Without this, such a CRD stops the install.
keepCrds: false

# The operator's own credential, for objects that name none.
azure:
  subscriptionId: ""
  tenantId: ""
  clientId: ""
  # Gives the pod a token that Microsoft Entra can exchange for a federated identity's.
  workloadIdentity: false
  # A Secret in the release's namespace whose keys are AZURE_* variables, such as AZURE_CLIENT_SECRET.
  existingSecret: ""

# The ARM types for which an ArmResource may use that credential.
armResourceTypes: []
clusterDomain: cluster.local
batchScheduler:
  # Hands Ray's pods to volcano, yunikorn, kai-scheduler or scheduler-plugins, which must be installed.
  name: ""
logLevel: info
# Further settings of the operator, such as AZURE_SYNC_PERIOD or HTTPS_PROXY.
env: {}

# One leads, and the others stand by.
replicas: 2
resources:
  requests:
    cpu: 50m
    memory: 128Mi
  limits:
    memory: 512Mi
serviceAccount:
  annotations: {}
podAnnotations: {}
podLabels: {}
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
priorityClassName: ""

serviceMonitor:
  # Needs the Prometheus operator's CRDs.
  enabled: false
  labels: {}
  interval: 30s

# Runs the local Azure in this cluster, in the namespace slipway-azure, and points the operator at it alone.
localAzure:
  enabled: false
  # The suffix of the host names that it gives out.
  domain: localhost
  # Azure's limits on request rates.
  limits: true
  # Refuses the resource types that would only be kept as plain records.
  strict: false
  persistence:
    # Without it, the records go with the pod.
    enabled: true
    size: 1Gi
  resources:
    requests:
      cpu: 50m
      memory: 192Mi
