# Green gets every request. Blue keeps running, so swapping the two percentages goes back at once.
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
        - { label: blue, revisionSuffix: blue, percentage: 0 }
        - { label: green, revisionSuffix: green, percentage: 100 }
    template:
      revisionSuffix: green
      minReplicas: 1
      container:
        - name: web
          image: slipway.local/busybox
          cpu: 0.25
          memory: 0.5Gi
          command: [sh, -c, "echo green > /www/index.html && exec httpd -f -h /www"]
