// A container group whose name is unique to its resource group.
param location string = resourceGroup().location
param greeting string = 'Hello from Bicep'

resource hello 'Microsoft.ContainerInstance/containerGroups@2023-05-01' = {
  name: 'hello-${uniqueString(resourceGroup().id)}'
  location: location
  properties: {
    osType: 'Linux'
    ipAddress: { type: 'Public', ports: [{ port: 8080 }] }
    containers: [
      {
        name: 'web'
        properties: {
          image: 'slipway.local/busybox'
          command: ['sh', '-c', 'echo "$GREETING" > /tmp/index.html && exec httpd -f -p 8080 -h /tmp']
          environmentVariables: [{ name: 'GREETING', value: greeting }]
          ports: [{ port: 8080 }]
          resources: { requests: { cpu: 1, memoryInGB: 1 } }
        }
      }
    ]
  }
}

output url string = 'http://${hello.properties.ipAddress.ip}:8080/'
