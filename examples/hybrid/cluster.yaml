# A hybrid cluster and an agent pool, as ARM bodies. Locally the pool's node is real:
#   npx slipway up -f examples/hybrid && npx slipway kubeconfig factory > factory.kubeconfig
apiVersion: azure.slipway.dev/v1alpha1
kind: ArmResource
metadata:
  name: factory-group
spec:
  type: Microsoft.Resources/resourceGroups@2023-07-01
  location: westeurope
---
apiVersion: azure.slipway.dev/v1alpha1
kind: ArmResource
metadata:
  name: factory-network
spec:
  type: Microsoft.HybridContainerService/virtualNetworks@2022-09-01-preview
  parentRef: { name: factory-group }
  location: westeurope
  body:
    extendedLocation:
      type: CustomLocation
      name: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/sites/providers/Microsoft.ExtendedLocation/customLocations/factory
---
apiVersion: azure.slipway.dev/v1alpha1
kind: ArmResource
metadata:
  name: factory
spec:
  type: Microsoft.HybridContainerService/provisionedClusters@2022-09-01-preview
  parentRef: { name: factory-group }
  location: westeurope
  body:
    extendedLocation:
      type: CustomLocation
      name: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/sites/providers/Microsoft.ExtendedLocation/customLocations/factory
    properties:
      kubernetesVersion: v1.34.3
      cloudProviderProfile:
        infraNetworkProfile:
          vnetSubnetIds:
            - armIdRef: { name: factory-network }
---
apiVersion: azure.slipway.dev/v1alpha1
kind: ArmResource
metadata:
  name: cameras
spec:
  type: Microsoft.HybridContainerService/provisionedClusters/agentPools@2022-09-01-preview
  parentRef: { name: factory }
  location: westeurope
  body:
    properties:
      count: 1
      mode: User
      osType: Linux
      nodeLabels: { line: packaging }
      nodeTaints: ["dedicated=cameras:NoSchedule"]
