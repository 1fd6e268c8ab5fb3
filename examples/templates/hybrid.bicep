// The cluster and pool of examples/hybrid, as Bicep. hybrid.json says the same as an ARM template.
//   npx slipway up -f examples/templates/hybrid.bicep --resource-group factory-group
param location string = resourceGroup().location

@minValue(1)
@description('How many nodes the pool has.')
param count int = 1

var site = {
  type: 'CustomLocation'
  name: '/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/sites/providers/Microsoft.ExtendedLocation/customLocations/factory'
}

resource network 'Microsoft.HybridContainerService/virtualNetworks@2022-09-01-preview' = {
  name: 'factory-network'
  location: location
  extendedLocation: site
}

resource cluster 'Microsoft.HybridContainerService/provisionedClusters@2022-09-01-preview' = {
  name: 'factory'
  location: location
  extendedLocation: site
  properties: {
    kubernetesVersion: 'v1.34.3'
    cloudProviderProfile: {
      infraNetworkProfile: {
        vnetSubnetIds: [network.id]
      }
    }
  }
}

resource pool 'Microsoft.HybridContainerService/provisionedClusters/agentPools@2022-09-01-preview' = {
  parent: cluster
  name: 'cameras'
  location: location
  properties: {
    count: count
    mode: 'User'
    osType: 'Linux'
    nodeLabels: { line: 'packaging' }
    nodeTaints: ['dedicated=cameras:NoSchedule']
  }
}

output poolId string = pool.id
