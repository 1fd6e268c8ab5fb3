# Green starts beside blue and gets a fifth of the requests. `slipway status --json` lists a URL for each label.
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
        - { label: blue, revisionSuffix: blue, percentage: 80 }
        - { label: green, revisionSuffix: green, percentage: 20 }
    template:
      revisionSuffix: green
      minReplicas: 1
      container:
        - name: web
          image: slipway.local/busybox
          cpu: 0.25
          memory: 0.5Gi
          command: [sh, -c, "echo green > /www/index.html && exec httpd -f -h /www"]
