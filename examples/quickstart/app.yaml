# Manifests for Crossplane's Azure provider. `slipway up` supplies the ProviderConfig that they use.
apiVersion: azure.upbound.io/v1beta1
kind: ResourceGroup
metadata:
  name: quickstart-apps
spec:
  forProvider:
    location: westeurope
---
apiVersion: containerapp.azure.upbound.io/v1beta1
kind: Environment
metadata:
  name: quickstart
spec:
  forProvider:
    location: westeurope
    resourceGroupNameRef:
      name: quickstart-apps
---
apiVersion: containerapp.azure.upbound.io/v1beta2
kind: ContainerApp
metadata:
  name: hello-app
spec:
  forProvider:
    resourceGroupNameRef:
      name: quickstart-apps
    containerAppEnvironmentIdRef:
      name: quickstart
    revisionMode: Single
    ingress:
      externalEnabled: true
      allowInsecureConnections: true
      targetPort: 80
      trafficWeight:
        - latestRevision: true
          percentage: 100
    template:
      # After five idle minutes it has no replica, and the next request starts one.
      minReplicas: 0
      container:
        - name: web
          image: slipway.local/busybox
          cpu: 0.25
          memory: 0.5Gi
