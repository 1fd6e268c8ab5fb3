# Manifests for Azure Service Operator. With an image that Azure can pull, the same ones run there.
apiVersion: resources.azure.com/v1api20200601
kind: ResourceGroup
metadata:
  name: quickstart
spec:
  location: westeurope
---
apiVersion: containerinstance.azure.com/v1api20211001
kind: ContainerGroup
metadata:
  name: hello
spec:
  owner:
    name: quickstart
  location: westeurope
  osType: Linux
  containers:
    - name: web
      # Built on the spot, so no registry is needed. It serves /www on port 80.
      image: slipway.local/busybox
      ports:
        - port: 80
      resources:
        requests:
          cpu: 1
          memoryInGB: 1
  ipAddress:
    type: Public
    dnsNameLabel: hello
    ports:
      - port: 80
