# Health rules for Flux 2.5 or later, as a patch to a Kustomization. See docs/gitops.md.
#   kubectl -n flux-system patch kustomization NAME --type merge --patch-file flux-kustomization.yaml
spec:
  wait: true
  healthCheckExprs:
    - apiVersion: resources.azure.com/v1api20200601
      kind: ResourceGroup
      inProgress: &inProgress |
        !status.?conditions.orValue([]).exists(c,
          c.type in ['Ready', 'Synced'] && c.?observedGeneration.orValue(0) == metadata.generation)
      failed: &failed |
        status.conditions.exists(c, c.type in ['Ready', 'Synced'] && (
          c.?severity.orValue('') == 'Error' ||
          (c.?severity.orValue('') == 'Warning' || c.reason == 'ReconcileError') &&
          // Problems that pass by themselves, or once another object is ready.
          !['WaitingForOwner', 'WaitingForPools', 'ReferenceNotFound', 'SecretNotFound', 'ConfigMapNotFound',
            'ProviderConfigNotFound', 'ReconciliationBlocked', 'ResourceGroupNotFound', 'ParentResourceNotFound',
            'ManagedEnvironmentNotProvisioned', 'AnotherOperationInProgress', 'Throttled', 'AzureUnreachable'
          ].exists(code, c.reason == code || c.?message.orValue('').startsWith(code + ':')))) ||
        status.conditions.exists(c, c.reason == 'UpgradeWaiting') ||
        status.conditions.exists(c, c.type == 'Healthy' && c.status == 'False' && !(c.reason in [
          'NotCreated', 'Starting', 'PullingImage', 'Initializing', 'NotReady', 'NotRunning', 'Deploying',
          'Unschedulable', 'SchedulingGated', 'Deleting', 'Suspended', 'Retrying', 'WaitingForJobId',
          'RayClusterNotFound'])) &&
        // Until a write has finished, Healthy speaks of what ran before it.
        !status.?slipway.?operation.hasValue() && !status.?slipway.?intent.hasValue() &&
        !status.conditions.exists(c, c.type == 'Ready' && c.?severity.orValue('') == 'Info')
      current: &current |
        status.conditions.exists(c, c.reason in ['ReconcilePaused', 'Paused', 'Suspended']) ||
        status.conditions.all(c, !(c.type in ['Synced', 'Ready', 'Healthy']) || c.status == 'True') &&
        !status.conditions.exists(c, c.type == 'UpgradeInProgress' && c.status == 'True') &&
        !status.?slipway.?operation.hasValue() && !status.?slipway.?intent.hasValue()
    - apiVersion: containerinstance.azure.com/v1api20211001
      kind: ContainerGroup
      inProgress: *inProgress
      failed: *failed
      current: *current
    - apiVersion: containerservice.azure.com/v1api20250801
      kind: ManagedCluster
      inProgress: *inProgress
      failed: *failed
      current: *current
    - apiVersion: containerservice.azure.com/v1api20250801
      kind: ManagedClustersAgentPool
      inProgress: *inProgress
      failed: *failed
      current: *current
    - apiVersion: network.azure.com/v1api20240301
      kind: VirtualNetwork
      inProgress: *inProgress
      failed: *failed
      current: *current
    - apiVersion: network.azure.com/v1api20240301
      kind: VirtualNetworksSubnet
      inProgress: *inProgress
      failed: *failed
      current: *current
    - apiVersion: managedidentity.azure.com/v1api20230131
      kind: UserAssignedIdentity
      inProgress: *inProgress
      failed: *failed
      current: *current
    - apiVersion: operationalinsights.azure.com/v1api20210601
      kind: Workspace
      inProgress: *inProgress
      failed: *failed
      current: *current
    - apiVersion: azure.upbound.io/v1beta1
      kind: ResourceGroup
      inProgress: *inProgress
      failed: *failed
      current: *current
    - apiVersion: azure.m.upbound.io/v1beta1
      kind: ResourceGroup
      inProgress: *inProgress
      failed: *failed
      current: *current
    - apiVersion: operationalinsights.azure.upbound.io/v1beta2
      kind: Workspace
      inProgress: *inProgress
      failed: *failed
      current: *current
    - apiVersion: operationalinsights.azure.m.upbound.io/v1beta1
      kind: Workspace
      inProgress: *inProgress
      failed: *failed
      current: *current
    - apiVersion: containerapp.azure.upbound.io/v1beta1
      kind: Environment
      inProgress: *inProgress
      failed: *failed
      current: *current
    - apiVersion: containerapp.azure.m.upbound.io/v1beta1
      kind: Environment
      inProgress: *inProgress
      failed: *failed
      current: *current
    - apiVersion: containerapp.azure.upbound.io/v1beta2
      kind: ContainerApp
      inProgress: *inProgress
      failed: *failed
      current: *current
    - apiVersion: containerapp.azure.m.upbound.io/v1beta1
      kind: ContainerApp
      inProgress: *inProgress
      failed: *failed
      current: *current
    - apiVersion: azure.slipway.dev/v1alpha1
      kind: ArmResource
      inProgress: *inProgress
      failed: *failed
      current: *current
    - apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: AzureASOManagedCluster
      inProgress: *inProgress
      failed: *failed
      current: *current
    - apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: AzureASOManagedControlPlane
      inProgress: *inProgress
      failed: *failed
      current: *current
    - apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: AzureASOManagedMachinePool
      inProgress: *inProgress
      failed: *failed
      current: *current
    - apiVersion: ray.io/v1
      kind: RayService
      inProgress: *inProgress
      failed: *failed
      current: *current
    - apiVersion: ray.io/v1
      kind: RayCluster
      inProgress: *inProgress
      failed: *failed
      current: *current
    - apiVersion: ray.io/v1
      kind: RayJob
      inProgress: *inProgress
      failed: *failed
      current: *current
    - apiVersion: ray.io/v1
      kind: RayCronJob
      inProgress: *inProgress
      failed: *failed
      current: *current
