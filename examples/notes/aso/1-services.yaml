# The services of the notes app. In Azure, change the name notesaso, which must be unique there, and the tenant.
apiVersion: resources.azure.com/v1api20200601
kind: ResourceGroup
metadata: { name: notes-aso }
spec:
  location: westeurope
---
apiVersion: v1
kind: Secret
metadata: { name: notes-database }
stringData: { password: Change-me-1 }
---
apiVersion: managedidentity.azure.com/v1api20230131
kind: UserAssignedIdentity
metadata: { name: notes }
spec:
  owner: { name: notes-aso }
  location: westeurope
  operatorSpec:
    configMaps:
      principalId: { name: notes-identity, key: principalId }
    secrets:
      clientId: { name: notes-identity, key: clientId }
---
apiVersion: authorization.azure.com/v1api20220401
kind: RoleAssignment
metadata: { name: notes-pull }
spec:
  owner: { group: resources.azure.com, kind: ResourceGroup, name: notes-aso }
  principalIdFromConfig: { name: notes-identity, key: principalId }
  principalType: ServicePrincipal
  roleDefinitionReference: { wellKnownName: AcrPull }
---
apiVersion: authorization.azure.com/v1api20220401
kind: RoleAssignment
metadata: { name: notes-vault }
spec:
  owner: { group: resources.azure.com, kind: ResourceGroup, name: notes-aso }
  principalIdFromConfig: { name: notes-identity, key: principalId }
  principalType: ServicePrincipal
  roleDefinitionReference: { wellKnownName: Key Vault Secrets User }
---
apiVersion: authorization.azure.com/v1api20220401
kind: RoleAssignment
metadata: { name: notes-blobs }
spec:
  owner: { group: resources.azure.com, kind: ResourceGroup, name: notes-aso }
  principalIdFromConfig: { name: notes-identity, key: principalId }
  principalType: ServicePrincipal
  roleDefinitionReference: { wellKnownName: Storage Blob Data Contributor }
---
apiVersion: containerregistry.azure.com/v1api20230701
kind: Registry
metadata: { name: notesaso }
spec:
  owner: { name: notes-aso }
  location: westeurope
  sku: { name: Basic }
---
apiVersion: keyvault.azure.com/v1api20230701
kind: Vault
metadata: { name: notesaso }
spec:
  owner: { name: notes-aso }
  location: westeurope
  properties:
    tenantId: 00000000-0000-0000-0000-000000000000
    sku: { family: A, name: standard }
    enableRbacAuthorization: true
---
# ASO has no kind for a vault's secret.
apiVersion: azure.slipway.dev/v1alpha1
kind: ArmResource
metadata: { name: database-password }
spec:
  type: Microsoft.KeyVault/vaults/secrets@2023-07-01
  parentRef: { group: keyvault.azure.com, kind: Vault, name: notesaso }
  body:
    properties:
      value: { secretKeyRef: { name: notes-database, key: password } }
---
apiVersion: azure.slipway.dev/v1alpha1
kind: ArmResource
metadata: { name: greeting }
spec:
  type: Microsoft.KeyVault/vaults/secrets@2023-07-01
  parentRef: { group: keyvault.azure.com, kind: Vault, name: notesaso }
  body:
    properties:
      value: Hello from the vault
---
apiVersion: storage.azure.com/v1api20230101
kind: StorageAccount
metadata: { name: notesaso }
spec:
  owner: { name: notes-aso }
  location: westeurope
  kind: StorageV2
  sku: { name: Standard_LRS }
---
apiVersion: storage.azure.com/v1api20230101
kind: StorageAccountsBlobService
metadata: { name: notesaso }
spec:
  owner: { name: notesaso }
---
apiVersion: storage.azure.com/v1api20230101
kind: StorageAccountsBlobServicesContainer
metadata: { name: notes }
spec:
  owner: { name: notesaso }
---
apiVersion: dbforpostgresql.azure.com/v1api20240801
kind: FlexibleServer
metadata: { name: notesaso }
spec:
  owner: { name: notes-aso }
  location: westeurope
  version: "16"
  sku: { name: Standard_B1ms, tier: Burstable }
  storage: { storageSizeGB: 32 }
  administratorLogin: notes
  administratorLoginPassword: { name: notes-database, key: password }
---
apiVersion: dbforpostgresql.azure.com/v1api20240801
kind: FlexibleServersDatabase
metadata: { name: notes }
spec:
  owner: { name: notesaso }
---
apiVersion: dbforpostgresql.azure.com/v1api20240801
kind: FlexibleServersFirewallRule
metadata: { name: from-azure }
spec:
  owner: { name: notesaso }
  startIpAddress: 0.0.0.0
  endIpAddress: 0.0.0.0
---
apiVersion: app.azure.com/v1api20240301
kind: ManagedEnvironment
metadata: { name: notes-aso }
spec:
  owner: { name: notes-aso }
  location: westeurope
