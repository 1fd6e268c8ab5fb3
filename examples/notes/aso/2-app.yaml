# The notes app and its job. They use Azure's own host names, which lead to the local services inside pods.
apiVersion: app.azure.com/v1api20240301
kind: ContainerApp
metadata: { name: notes }
spec:
  owner: { name: notes-aso }
  location: westeurope
  environmentReference: { group: app.azure.com, kind: ManagedEnvironment, name: notes-aso }
  identity:
    type: UserAssigned
    userAssignedIdentities:
      - reference: { group: managedidentity.azure.com, kind: UserAssignedIdentity, name: notes }
  configuration:
    registries:
      - server: notesaso.azurecr.io
        identityReference: { group: managedidentity.azure.com, kind: UserAssignedIdentity, name: notes }
    secrets:
      - { name: client-id, value: { name: notes-identity, key: clientId } }
      - name: greeting
        keyVaultUrl: https://notesaso.vault.azure.net/secrets/greeting
        identityReference: { group: managedidentity.azure.com, kind: UserAssignedIdentity, name: notes }
    ingress: { external: true, targetPort: 8080 }
  template:
    containers:
      - name: notes
        image: notesaso.azurecr.io/notes:1
        env:
          - { name: AZURE_CLIENT_ID, secretRef: client-id }
          - { name: VAULT_URL, value: "https://notesaso.vault.azure.net" }
          - { name: BLOB_URL, value: "https://notesaso.blob.core.windows.net" }
          - { name: PGHOST, value: notesaso.postgres.database.azure.com }
          - { name: PGDATABASE, value: notes }
          - { name: PGUSER, value: notes }
          - { name: GREETING, secretRef: greeting }
---
apiVersion: app.azure.com/v1api20240301
kind: Job
metadata: { name: report }
spec:
  owner: { name: notes-aso }
  location: westeurope
  environmentReference: { group: app.azure.com, kind: ManagedEnvironment, name: notes-aso }
  identity:
    type: UserAssigned
    userAssignedIdentities:
      - reference: { group: managedidentity.azure.com, kind: UserAssignedIdentity, name: notes }
  configuration:
    registries:
      - server: notesaso.azurecr.io
        identityReference: { group: managedidentity.azure.com, kind: UserAssignedIdentity, name: notes }
    secrets:
      - { name: client-id, value: { name: notes-identity, key: clientId } }
    triggerType: Schedule
    scheduleTriggerConfig: { cronExpression: "* * * * *" }
    replicaTimeout: 60
  template:
    containers:
      - name: notes
        image: notesaso.azurecr.io/notes:1
        command: [node, app.mjs, report]
        env:
          - { name: AZURE_CLIENT_ID, secretRef: client-id }
          - { name: VAULT_URL, value: "https://notesaso.vault.azure.net" }
          - { name: BLOB_URL, value: "https://notesaso.blob.core.windows.net" }
          - { name: PGHOST, value: notesaso.postgres.database.azure.com }
          - { name: PGDATABASE, value: notes }
          - { name: PGUSER, value: notes }
