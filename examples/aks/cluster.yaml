# An AKS cluster, in manifests for Cluster API Azure. Locally it is a real control plane with real nodes:
#   npx slipway up -f examples/aks && npx slipway kubeconfig demo > demo.kubeconfig
#   kubectl scale machinepool demo-system --replicas 2
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata:
  name: demo
spec:
  controlPlaneRef:
    { apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureASOManagedControlPlane, name: demo }
  infrastructureRef: { apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureASOManagedCluster, name: demo }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedCluster
metadata:
  name: demo
spec:
  resources:
    - apiVersion: resources.azure.com/v1api20200601
      kind: ResourceGroup
      metadata: { name: demo }
      spec: { location: westeurope }
    - apiVersion: network.azure.com/v1api20240301
      kind: VirtualNetwork
      metadata: { name: demo }
      spec:
        owner: { name: demo }
        location: westeurope
        addressSpace: { addressPrefixes: [10.224.0.0/12] }
    - apiVersion: network.azure.com/v1api20240301
      kind: VirtualNetworksSubnet
      metadata: { name: demo-nodes }
      spec:
        owner: { name: demo }
        addressPrefix: 10.224.0.0/16
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedControlPlane
metadata:
  name: demo
spec:
  version: v1.34.3
  resources:
    - apiVersion: containerservice.azure.com/v1api20240901
      kind: ManagedCluster
      metadata: { name: demo }
      spec:
        owner: { name: demo }
        location: westeurope
        dnsPrefix: demo
        identity: { type: SystemAssigned }
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachinePool
metadata:
  name: demo-system
spec:
  clusterName: demo
  replicas: 1
  template:
    spec:
      clusterName: demo
      version: v1.34.3
      bootstrap: { dataSecretName: "" }
      infrastructureRef:
        { apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureASOManagedMachinePool, name: demo-system }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedMachinePool
metadata:
  name: demo-system
spec:
  resources:
    - apiVersion: containerservice.azure.com/v1api20240901
      kind: ManagedClustersAgentPool
      metadata: { name: demo-system }
      spec:
        owner: { name: demo }
        azureName: system
        mode: System
        vmSize: Standard_D2s_v5
        vnetSubnetReference: { group: network.azure.com, kind: VirtualNetworksSubnet, name: demo-nodes }
