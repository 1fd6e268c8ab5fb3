# A blue-green release in three steps. Apply one file at a time:
#   slipway up -f examples/blue-green/1-blue.yaml
apiVersion: azure.upbound.io/v1beta1
kind: ResourceGroup
metadata:
  name: blue-green
spec:
  forProvider:
    location: westeurope
---
apiVersion: containerapp.azure.upbound.io/v1beta1
kind: Environment
metadata:
  name: blue-green
spec:
  forProvider:
    location: westeurope
    resourceGroupNameRef:
      name: blue-green
---
apiVersion: containerapp.azure.upbound.io/v1beta2
kind: ContainerApp
metadata:
  name: shop
spec:
  forProvider:
    resourceGroupNameRef:
      name: blue-green
    containerAppEnvironmentIdRef:
      name: blue-green
    revisionMode: Multiple
    ingress:
      externalEnabled: true
      allowInsecureConnections: true
      targetPort: 80
      trafficWeight:
        - { label: blue, revisionSuffix: blue, percentage: 100 }
    template:
      revisionSuffix: blue
      minReplicas: 1
      container:
        - name: web
          image: slipway.local/busybox
          cpu: 0.25
          memory: 0.5Gi
          command: [sh, -c, "echo blue > /www/index.html && exec httpd -f -h /www"]
