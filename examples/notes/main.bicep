// An app and a scheduled job, with the registry, vault, storage account and database that they use.
param location string = resourceGroup().location

@description('The image in the registry, such as notes:1. Leave it out until you have pushed one.')
param image string = ''

@secure()
param databasePassword string

var name = 'notes${uniqueString(resourceGroup().id)}'

resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: 'notes'
  location: location
}

resource registry 'Microsoft.ContainerRegistry/registries@2023-07-01' = {
  name: name
  location: location
  sku: { name: 'Basic' }
}

resource vault 'Microsoft.KeyVault/vaults@2023-07-01' = {
  name: name
  location: location
  properties: {
    tenantId: tenant().tenantId
    sku: { family: 'A', name: 'standard' }
    enableRbacAuthorization: true
  }

  resource password 'secrets' = {
    name: 'database-password'
    properties: { value: databasePassword }
  }

  resource greeting 'secrets' = {
    name: 'greeting'
    properties: { value: 'Hello from the vault' }
  }
}

resource storage 'Microsoft.Storage/storageAccounts@2023-05-01' = {
  name: name
  location: location
  kind: 'StorageV2'
  sku: { name: 'Standard_LRS' }

  resource blobs 'blobServices' existing = {
    name: 'default'

    resource notes 'containers' = {
      name: 'notes'
    }
  }
}

resource postgres 'Microsoft.DBforPostgreSQL/flexibleServers@2022-12-01' = {
  name: name
  location: location
  sku: { name: 'Standard_B1ms', tier: 'Burstable' }
  properties: {
    version: '16'
    administratorLogin: 'notes'
    administratorLoginPassword: databasePassword
    storage: { storageSizeGB: 32 }
  }

  resource database 'databases' = {
    name: 'notes'
  }

  resource fromAzure 'firewallRules' = {
    name: 'azure'
    properties: { startIpAddress: '0.0.0.0', endIpAddress: '0.0.0.0' }
  }
}

var roles = {
  AcrPull: '7f951dda-4ed3-4680-a7ca-43fe172d538d'
  KeyVaultSecretsUser: '4633458b-17de-408a-b874-0445c86b69e6'
  StorageBlobDataContributor: 'ba92f5b4-2d11-453d-a403-e96b0029c9fe'
}

resource assignments 'Microsoft.Authorization/roleAssignments@2022-04-01' = [
  for role in items(roles): {
    name: guid(identity.id, role.key)
    properties: {
      principalId: identity.properties.principalId
      principalType: 'ServicePrincipal'
      roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', role.value)
    }
  }
]

resource stage 'Microsoft.App/managedEnvironments@2024-03-01' = {
  name: 'notes'
  location: location
  properties: {}
}

var signsIn = { type: 'UserAssigned', userAssignedIdentities: { '${identity.id}': {} } }
var registries = [{ server: registry.properties.loginServer, identity: identity.id }]
var container = { name: 'notes', image: '${registry.properties.loginServer}/${image}' }
var variables = [
  { name: 'AZURE_CLIENT_ID', value: identity.properties.clientId }
  { name: 'VAULT_URL', value: vault.properties.vaultUri }
  { name: 'BLOB_URL', value: storage.properties.primaryEndpoints.blob }
  { name: 'PGHOST', value: postgres.properties.fullyQualifiedDomainName }
  { name: 'PGDATABASE', value: postgres::database.name }
  { name: 'PGUSER', value: 'notes' }
]

resource app 'Microsoft.App/containerApps@2024-03-01' = if (image != '') {
  name: 'notes'
  location: location
  identity: signsIn
  properties: {
    environmentId: stage.id
    configuration: {
      ingress: { external: true, targetPort: 8080 }
      registries: registries
      secrets: [{ name: 'greeting', keyVaultUrl: vault::greeting.properties.secretUri, identity: identity.id }]
    }
    template: {
      containers: [union(container, { env: concat(variables, [{ name: 'GREETING', secretRef: 'greeting' }]) })]
    }
  }
  dependsOn: [assignments, vault::password, storage::blobs::notes]
}

resource report 'Microsoft.App/jobs@2024-03-01' = if (image != '') {
  name: 'report'
  location: location
  identity: signsIn
  properties: {
    environmentId: stage.id
    configuration: {
      triggerType: 'Schedule'
      scheduleTriggerConfig: { cronExpression: '* * * * *' }
      replicaTimeout: 60
      registries: registries
    }
    template: {
      containers: [union(container, { env: variables, command: ['node', 'app.mjs', 'report'] })]
    }
  }
  dependsOn: [app]
}

output registry string = registry.properties.loginServer
output url string = image == '' ? '' : 'https://${app.properties.configuration.ingress.fqdn}'
