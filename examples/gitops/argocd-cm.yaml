# Health rules for Argo CD, as a patch to its ConfigMap. See docs/gitops.md.
#   kubectl -n argocd patch configmap argocd-cm --patch-file argocd-cm.yaml
data:
  resource.customizations.health.resources.azure.com_ResourceGroup: &health |
    -- Problems that pass by themselves, or once another object is ready.
    local passing = {
      "WaitingForOwner", "WaitingForPools", "ReferenceNotFound", "SecretNotFound", "ConfigMapNotFound",
      "ProviderConfigNotFound", "ReconciliationBlocked", "ResourceGroupNotFound", "ParentResourceNotFound",
      "ManagedEnvironmentNotProvisioned", "AnotherOperationInProgress", "Throttled", "AzureUnreachable",
    }
    local starting = {
      "NotCreated", "Starting", "PullingImage", "Initializing", "NotReady", "NotRunning", "Deploying",
      "Unschedulable", "SchedulingGated", "Deleting", "Suspended", "Retrying", "WaitingForJobId", "RayClusterNotFound",
    }

    -- Crossplane's kinds begin the message with the code. Argo CD has no string library, and ";" sorts right after ":".
    local function says(condition, codes)
      local message = condition.reason == "ReconcileError" and condition.message or ""
      for _, code in ipairs(codes) do
        if condition.reason == code or (message >= code .. ":" and message < code .. ";") then return true end
      end
      return false
    end

    local function verdict(status, condition)
      return { status = status, message = condition.message or condition.reason }
    end

    local status, now = obj.status or {}, {}
    for _, condition in ipairs(status.conditions or {}) do
      if condition.observedGeneration == obj.metadata.generation then now[condition.type] = condition end
    end
    if not (now.Ready or now.Synced) then
      return { status = "Progressing", message = "Slipway has not looked at this generation yet." }
    end
    local absent = { status = "True" }
    local synced, ready, healthy = now.Synced or absent, now.Ready or absent, now.Healthy or absent
    local upgrade, notes = now.UpgradeInProgress or {}, status.slipway or {}
    -- Until a write has finished, Healthy speaks of what ran before it.
    local writing = notes.operation or notes.intent or ready.severity == "Info"

    for _, condition in ipairs({ synced, ready }) do
      local blocked = condition.severity == "Warning" or condition.reason == "ReconcileError"
      if condition.severity == "Error" or (blocked and not says(condition, passing)) then
        return verdict("Degraded", condition)
      end
    end
    if healthy.status == "False" and not writing and not says(healthy, starting) then
      return verdict("Degraded", healthy)
    end
    if upgrade.reason == "UpgradeWaiting" then return verdict("Degraded", upgrade) end
    for _, condition in ipairs({ synced, ready, healthy }) do
      if says(condition, { "ReconcilePaused", "Paused", "Suspended" }) then return verdict("Suspended", condition) end
    end
    for _, condition in ipairs({ synced, ready, healthy }) do
      if condition.status ~= "True" then return verdict("Progressing", condition) end
    end
    if upgrade.status == "True" then return verdict("Progressing", upgrade) end
    if writing then return { status = "Progressing", message = "Azure is working on the resource." } end
    return verdict("Healthy", now.Healthy or ready)
  resource.customizations.health.containerinstance.azure.com_ContainerGroup: *health
  resource.customizations.health.containerservice.azure.com_ManagedCluster: *health
  resource.customizations.health.containerservice.azure.com_ManagedClustersAgentPool: *health
  resource.customizations.health.network.azure.com_VirtualNetwork: *health
  resource.customizations.health.network.azure.com_VirtualNetworksSubnet: *health
  resource.customizations.health.managedidentity.azure.com_UserAssignedIdentity: *health
  resource.customizations.health.operationalinsights.azure.com_Workspace: *health
  resource.customizations.health.azure.upbound.io_ResourceGroup: *health
  resource.customizations.health.azure.m.upbound.io_ResourceGroup: *health
  resource.customizations.health.operationalinsights.azure.upbound.io_Workspace: *health
  resource.customizations.health.operationalinsights.azure.m.upbound.io_Workspace: *health
  resource.customizations.health.containerapp.azure.upbound.io_Environment: *health
  resource.customizations.health.containerapp.azure.m.upbound.io_Environment: *health
  resource.customizations.health.containerapp.azure.upbound.io_ContainerApp: *health
  resource.customizations.health.containerapp.azure.m.upbound.io_ContainerApp: *health
  resource.customizations.health.azure.slipway.dev_ArmResource: *health
  resource.customizations.health.infrastructure.cluster.x-k8s.io_AzureASOManagedCluster: *health
  resource.customizations.health.infrastructure.cluster.x-k8s.io_AzureASOManagedControlPlane: *health
  resource.customizations.health.infrastructure.cluster.x-k8s.io_AzureASOManagedMachinePool: *health
  resource.customizations.health.ray.io_RayService: *health
  resource.customizations.health.ray.io_RayCluster: *health
  resource.customizations.health.ray.io_RayJob: *health
  resource.customizations.health.ray.io_RayCronJob: *health
