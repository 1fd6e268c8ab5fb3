# The resource group in which the programs beside this file work.
apiVersion: azure.slipway.dev/v1alpha1
kind: ArmResource
metadata:
  name: sdk-demo
spec:
  type: Microsoft.Resources/resourceGroups@2023-07-01
  location: westeurope
