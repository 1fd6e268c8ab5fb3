# Made from src/operator/rbac.ts by: npm run generate
- crd: resourcegroups.resources.azure.com
  names: ["aso","resourcegroup","resourcegroup.resources.azure.com","resourcegroups","resourcegroups.resources.azure.com"]
  pattern: resources.azure.com/resourcegroup
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["resourcegroups.resources.azure.com"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["resources.azure.com"],"resources":["resourcegroups"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["resources.azure.com"],"resources":["resourcegroups/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":[""],"resources":["configmaps"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["resources.azure.com","containerinstance.azure.com","containerservice.azure.com","network.azure.com","managedidentity.azure.com","operationalinsights.azure.com","azure.slipway.dev"],"resources":["*"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: containergroups.containerinstance.azure.com
  names: ["aso","containergroup","containergroup.containerinstance.azure.com","containergroups","containergroups.containerinstance.azure.com"]
  pattern: containerinstance.azure.com/containergroup
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["containergroups.containerinstance.azure.com"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["containerinstance.azure.com"],"resources":["containergroups"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["containerinstance.azure.com"],"resources":["containergroups/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":[""],"resources":["configmaps"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["resources.azure.com","containerinstance.azure.com","containerservice.azure.com","network.azure.com","managedidentity.azure.com","operationalinsights.azure.com","azure.slipway.dev"],"resources":["*"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: managedclusters.containerservice.azure.com
  names: ["aso","managedcluster","managedcluster.containerservice.azure.com","managedclusters","managedclusters.containerservice.azure.com"]
  pattern: containerservice.azure.com/managedcluster
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["managedclusters.containerservice.azure.com"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["containerservice.azure.com"],"resources":["managedclusters"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["containerservice.azure.com"],"resources":["managedclusters/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":[""],"resources":["configmaps"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["resources.azure.com","containerinstance.azure.com","containerservice.azure.com","network.azure.com","managedidentity.azure.com","operationalinsights.azure.com","azure.slipway.dev"],"resources":["*"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: managedclustersagentpools.containerservice.azure.com
  names: ["aso","managedclustersagentpool","managedclustersagentpool.containerservice.azure.com","managedclustersagentpools","managedclustersagentpools.containerservice.azure.com"]
  pattern: containerservice.azure.com/managedclustersagentpool
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["managedclustersagentpools.containerservice.azure.com"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["containerservice.azure.com"],"resources":["managedclustersagentpools"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["containerservice.azure.com"],"resources":["managedclustersagentpools/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":[""],"resources":["configmaps"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["resources.azure.com","containerinstance.azure.com","containerservice.azure.com","network.azure.com","managedidentity.azure.com","operationalinsights.azure.com","azure.slipway.dev"],"resources":["*"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: virtualnetworks.network.azure.com
  names: ["aso","virtualnetwork","virtualnetwork.network.azure.com","virtualnetworks","virtualnetworks.network.azure.com"]
  pattern: network.azure.com/virtualnetwork
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["virtualnetworks.network.azure.com"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["network.azure.com"],"resources":["virtualnetworks"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["network.azure.com"],"resources":["virtualnetworks/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":[""],"resources":["configmaps"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["resources.azure.com","containerinstance.azure.com","containerservice.azure.com","network.azure.com","managedidentity.azure.com","operationalinsights.azure.com","azure.slipway.dev"],"resources":["*"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: virtualnetworkssubnets.network.azure.com
  names: ["aso","virtualnetworkssubnet","virtualnetworkssubnet.network.azure.com","virtualnetworkssubnets","virtualnetworkssubnets.network.azure.com"]
  pattern: network.azure.com/virtualnetworkssubnet
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["virtualnetworkssubnets.network.azure.com"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["network.azure.com"],"resources":["virtualnetworkssubnets"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["network.azure.com"],"resources":["virtualnetworkssubnets/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":[""],"resources":["configmaps"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["resources.azure.com","containerinstance.azure.com","containerservice.azure.com","network.azure.com","managedidentity.azure.com","operationalinsights.azure.com","azure.slipway.dev"],"resources":["*"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: userassignedidentities.managedidentity.azure.com
  names: ["aso","userassignedidentity","userassignedidentity.managedidentity.azure.com","userassignedidentities","userassignedidentities.managedidentity.azure.com"]
  pattern: managedidentity.azure.com/userassignedidentity
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["userassignedidentities.managedidentity.azure.com"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["managedidentity.azure.com"],"resources":["userassignedidentities"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["managedidentity.azure.com"],"resources":["userassignedidentities/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":[""],"resources":["configmaps"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["resources.azure.com","containerinstance.azure.com","containerservice.azure.com","network.azure.com","managedidentity.azure.com","operationalinsights.azure.com","azure.slipway.dev"],"resources":["*"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: workspaces.operationalinsights.azure.com
  names: ["aso","workspace","workspace.operationalinsights.azure.com","workspaces","workspaces.operationalinsights.azure.com"]
  pattern: operationalinsights.azure.com/workspace
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["workspaces.operationalinsights.azure.com"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["operationalinsights.azure.com"],"resources":["workspaces"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["operationalinsights.azure.com"],"resources":["workspaces/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":[""],"resources":["configmaps"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["resources.azure.com","containerinstance.azure.com","containerservice.azure.com","network.azure.com","managedidentity.azure.com","operationalinsights.azure.com","azure.slipway.dev"],"resources":["*"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: resourcegroups.azure.upbound.io
  names: ["crossplane","resourcegroup","resourcegroup.azure.upbound.io","resourcegroups","resourcegroups.azure.upbound.io"]
  pattern: azure.upbound.io/resourcegroup
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["resourcegroups.azure.upbound.io"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["resourcegroups"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["resourcegroups/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: resourcegroups.azure.m.upbound.io
  names: ["crossplane","resourcegroup","resourcegroup.azure.m.upbound.io","resourcegroups","resourcegroups.azure.m.upbound.io"]
  pattern: azure.m.upbound.io/resourcegroup
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["resourcegroups.azure.m.upbound.io"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["clusterproviderconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["azure.m.upbound.io"],"resources":["resourcegroups"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["resourcegroups/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: workspaces.operationalinsights.azure.upbound.io
  names: ["crossplane","workspace","workspace.operationalinsights.azure.upbound.io","workspaces","workspaces.operationalinsights.azure.upbound.io"]
  pattern: operationalinsights.azure.upbound.io/workspace
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["workspaces.operationalinsights.azure.upbound.io"]}
    - {"apiGroups":["operationalinsights.azure.upbound.io"],"resources":["workspaces"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["operationalinsights.azure.upbound.io"],"resources":["workspaces/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["resourcegroups"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: workspaces.operationalinsights.azure.m.upbound.io
  names: ["crossplane","workspace","workspace.operationalinsights.azure.m.upbound.io","workspaces","workspaces.operationalinsights.azure.m.upbound.io"]
  pattern: operationalinsights.azure.m.upbound.io/workspace
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["workspaces.operationalinsights.azure.m.upbound.io"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["clusterproviderconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["operationalinsights.azure.m.upbound.io"],"resources":["workspaces"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["operationalinsights.azure.m.upbound.io"],"resources":["workspaces/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["resourcegroups"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: environments.containerapp.azure.upbound.io
  names: ["crossplane","environment","environment.containerapp.azure.upbound.io","environments","environments.containerapp.azure.upbound.io"]
  pattern: containerapp.azure.upbound.io/environment
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["environments.containerapp.azure.upbound.io"]}
    - {"apiGroups":["containerapp.azure.upbound.io"],"resources":["environments"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["containerapp.azure.upbound.io"],"resources":["environments/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["resourcegroups"],"verbs":["get","list","watch"]}
    - {"apiGroups":["network.azure.upbound.io"],"resources":["subnets"],"verbs":["get","list","watch"]}
    - {"apiGroups":["operationalinsights.azure.upbound.io"],"resources":["workspaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: environments.containerapp.azure.m.upbound.io
  names: ["crossplane","environment","environment.containerapp.azure.m.upbound.io","environments","environments.containerapp.azure.m.upbound.io"]
  pattern: containerapp.azure.m.upbound.io/environment
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["environments.containerapp.azure.m.upbound.io"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["clusterproviderconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["containerapp.azure.m.upbound.io"],"resources":["environments"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["containerapp.azure.m.upbound.io"],"resources":["environments/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["resourcegroups"],"verbs":["get","list","watch"]}
    - {"apiGroups":["network.azure.m.upbound.io"],"resources":["subnets"],"verbs":["get","list","watch"]}
    - {"apiGroups":["operationalinsights.azure.m.upbound.io"],"resources":["workspaces"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: environmentcertificates.containerapp.azure.upbound.io
  names: ["environmentcertificate.containerapp.azure.upbound.io","environmentcertificates.containerapp.azure.upbound.io"]
  onRequest: true
  pattern: containerapp.azure.upbound.io/environmentcertificate
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["environmentcertificates.containerapp.azure.upbound.io"]}
    - {"apiGroups":["containerapp.azure.upbound.io"],"resources":["environmentcertificates"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["containerapp.azure.upbound.io"],"resources":["environmentcertificates/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["containerapp.azure.upbound.io"],"resources":["environments"],"verbs":["get","list","watch"]}
    - {"apiGroups":["managedidentity.azure.upbound.io"],"resources":["userassignedidentities"],"verbs":["get","list","watch"]}
    - {"apiGroups":["keyvault.azure.upbound.io"],"resources":["certificates"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: environmentcertificates.containerapp.azure.m.upbound.io
  names: ["environmentcertificate.containerapp.azure.m.upbound.io","environmentcertificates.containerapp.azure.m.upbound.io"]
  onRequest: true
  pattern: containerapp.azure.m.upbound.io/environmentcertificate
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["environmentcertificates.containerapp.azure.m.upbound.io"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["clusterproviderconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["containerapp.azure.m.upbound.io"],"resources":["environmentcertificates"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["containerapp.azure.m.upbound.io"],"resources":["environmentcertificates/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["containerapp.azure.m.upbound.io"],"resources":["environments"],"verbs":["get","list","watch"]}
    - {"apiGroups":["managedidentity.azure.m.upbound.io"],"resources":["userassignedidentities"],"verbs":["get","list","watch"]}
    - {"apiGroups":["keyvault.azure.m.upbound.io"],"resources":["certificates"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: environmentcustomdomains.containerapp.azure.upbound.io
  names: ["environmentcustomdomain.containerapp.azure.upbound.io","environmentcustomdomains.containerapp.azure.upbound.io"]
  onRequest: true
  pattern: containerapp.azure.upbound.io/environmentcustomdomain
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["environmentcustomdomains.containerapp.azure.upbound.io"]}
    - {"apiGroups":["containerapp.azure.upbound.io"],"resources":["environmentcustomdomains"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["containerapp.azure.upbound.io"],"resources":["environmentcustomdomains/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["containerapp.azure.upbound.io"],"resources":["environments"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: environmentcustomdomains.containerapp.azure.m.upbound.io
  names: ["environmentcustomdomain.containerapp.azure.m.upbound.io","environmentcustomdomains.containerapp.azure.m.upbound.io"]
  onRequest: true
  pattern: containerapp.azure.m.upbound.io/environmentcustomdomain
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["environmentcustomdomains.containerapp.azure.m.upbound.io"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["clusterproviderconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["containerapp.azure.m.upbound.io"],"resources":["environmentcustomdomains"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["containerapp.azure.m.upbound.io"],"resources":["environmentcustomdomains/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["containerapp.azure.m.upbound.io"],"resources":["environments"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: environmentdaprcomponents.containerapp.azure.upbound.io
  names: ["environmentdaprcomponent.containerapp.azure.upbound.io","environmentdaprcomponents.containerapp.azure.upbound.io"]
  onRequest: true
  pattern: containerapp.azure.upbound.io/environmentdaprcomponent
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["environmentdaprcomponents.containerapp.azure.upbound.io"]}
    - {"apiGroups":["containerapp.azure.upbound.io"],"resources":["environmentdaprcomponents"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["containerapp.azure.upbound.io"],"resources":["environmentdaprcomponents/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["containerapp.azure.upbound.io"],"resources":["environments"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: environmentdaprcomponents.containerapp.azure.m.upbound.io
  names: ["environmentdaprcomponent.containerapp.azure.m.upbound.io","environmentdaprcomponents.containerapp.azure.m.upbound.io"]
  onRequest: true
  pattern: containerapp.azure.m.upbound.io/environmentdaprcomponent
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["environmentdaprcomponents.containerapp.azure.m.upbound.io"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["clusterproviderconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["containerapp.azure.m.upbound.io"],"resources":["environmentdaprcomponents"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["containerapp.azure.m.upbound.io"],"resources":["environmentdaprcomponents/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["containerapp.azure.m.upbound.io"],"resources":["environments"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: environmentstorages.containerapp.azure.upbound.io
  names: ["environmentstorage.containerapp.azure.upbound.io","environmentstorages.containerapp.azure.upbound.io"]
  onRequest: true
  pattern: containerapp.azure.upbound.io/environmentstorage
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["environmentstorages.containerapp.azure.upbound.io"]}
    - {"apiGroups":["containerapp.azure.upbound.io"],"resources":["environmentstorages"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["containerapp.azure.upbound.io"],"resources":["environmentstorages/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["containerapp.azure.upbound.io"],"resources":["environments"],"verbs":["get","list","watch"]}
    - {"apiGroups":["storage.azure.upbound.io"],"resources":["accounts"],"verbs":["get","list","watch"]}
    - {"apiGroups":["storage.azure.upbound.io"],"resources":["shares"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: environmentstorages.containerapp.azure.m.upbound.io
  names: ["environmentstorage.containerapp.azure.m.upbound.io","environmentstorages.containerapp.azure.m.upbound.io"]
  onRequest: true
  pattern: containerapp.azure.m.upbound.io/environmentstorage
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["environmentstorages.containerapp.azure.m.upbound.io"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["clusterproviderconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["containerapp.azure.m.upbound.io"],"resources":["environmentstorages"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["containerapp.azure.m.upbound.io"],"resources":["environmentstorages/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["containerapp.azure.m.upbound.io"],"resources":["environments"],"verbs":["get","list","watch"]}
    - {"apiGroups":["storage.azure.m.upbound.io"],"resources":["accounts"],"verbs":["get","list","watch"]}
    - {"apiGroups":["storage.azure.m.upbound.io"],"resources":["shares"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: containerapps.containerapp.azure.upbound.io
  names: ["crossplane","containerapp","containerapp.containerapp.azure.upbound.io","containerapps","containerapps.containerapp.azure.upbound.io"]
  pattern: containerapp.azure.upbound.io/containerapp
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["containerapps.containerapp.azure.upbound.io"]}
    - {"apiGroups":["containerapp.azure.upbound.io"],"resources":["containerapps"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["containerapp.azure.upbound.io"],"resources":["containerapps/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["resourcegroups"],"verbs":["get","list","watch"]}
    - {"apiGroups":["containerapp.azure.upbound.io"],"resources":["environments"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: containerapps.containerapp.azure.m.upbound.io
  names: ["crossplane","containerapp","containerapp.containerapp.azure.m.upbound.io","containerapps","containerapps.containerapp.azure.m.upbound.io"]
  pattern: containerapp.azure.m.upbound.io/containerapp
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["containerapps.containerapp.azure.m.upbound.io"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["clusterproviderconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["containerapp.azure.m.upbound.io"],"resources":["containerapps"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["containerapp.azure.m.upbound.io"],"resources":["containerapps/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["resourcegroups"],"verbs":["get","list","watch"]}
    - {"apiGroups":["containerapp.azure.m.upbound.io"],"resources":["environments"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: customdomains.containerapp.azure.upbound.io
  names: ["customdomain.containerapp.azure.upbound.io","customdomains.containerapp.azure.upbound.io"]
  onRequest: true
  pattern: containerapp.azure.upbound.io/customdomain
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["customdomains.containerapp.azure.upbound.io"]}
    - {"apiGroups":["containerapp.azure.upbound.io"],"resources":["customdomains"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["containerapp.azure.upbound.io"],"resources":["customdomains/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["containerapp.azure.upbound.io"],"resources":["containerapps"],"verbs":["get","list","watch"]}
    - {"apiGroups":["containerapp.azure.upbound.io"],"resources":["environmentcertificates"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: customdomains.containerapp.azure.m.upbound.io
  names: ["customdomain.containerapp.azure.m.upbound.io","customdomains.containerapp.azure.m.upbound.io"]
  onRequest: true
  pattern: containerapp.azure.m.upbound.io/customdomain
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["customdomains.containerapp.azure.m.upbound.io"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["clusterproviderconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["containerapp.azure.m.upbound.io"],"resources":["customdomains"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["containerapp.azure.m.upbound.io"],"resources":["customdomains/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["containerapp.azure.m.upbound.io"],"resources":["containerapps"],"verbs":["get","list","watch"]}
    - {"apiGroups":["containerapp.azure.m.upbound.io"],"resources":["environmentcertificates"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: containerjobs.containerapp.azure.upbound.io
  names: ["containerjob.containerapp.azure.upbound.io","containerjobs.containerapp.azure.upbound.io"]
  onRequest: true
  pattern: containerapp.azure.upbound.io/containerjob
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["containerjobs.containerapp.azure.upbound.io"]}
    - {"apiGroups":["containerapp.azure.upbound.io"],"resources":["containerjobs"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["containerapp.azure.upbound.io"],"resources":["containerjobs/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["resourcegroups"],"verbs":["get","list","watch"]}
    - {"apiGroups":["containerapp.azure.upbound.io"],"resources":["environments"],"verbs":["get","list","watch"]}
    - {"apiGroups":["managedidentity.azure.upbound.io"],"resources":["userassignedidentities"],"verbs":["get","list","watch"]}
    - {"apiGroups":["keyvault.azure.upbound.io"],"resources":["secrets"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: containerjobs.containerapp.azure.m.upbound.io
  names: ["containerjob.containerapp.azure.m.upbound.io","containerjobs.containerapp.azure.m.upbound.io"]
  onRequest: true
  pattern: containerapp.azure.m.upbound.io/containerjob
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["containerjobs.containerapp.azure.m.upbound.io"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["clusterproviderconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["containerapp.azure.m.upbound.io"],"resources":["containerjobs"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["containerapp.azure.m.upbound.io"],"resources":["containerjobs/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["resourcegroups"],"verbs":["get","list","watch"]}
    - {"apiGroups":["containerapp.azure.m.upbound.io"],"resources":["environments"],"verbs":["get","list","watch"]}
    - {"apiGroups":["managedidentity.azure.m.upbound.io"],"resources":["userassignedidentities"],"verbs":["get","list","watch"]}
    - {"apiGroups":["keyvault.azure.m.upbound.io"],"resources":["secrets"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: registries.containerregistry.azure.upbound.io
  names: ["registry.containerregistry.azure.upbound.io","registries.containerregistry.azure.upbound.io"]
  onRequest: true
  pattern: containerregistry.azure.upbound.io/registry
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["registries.containerregistry.azure.upbound.io"]}
    - {"apiGroups":["containerregistry.azure.upbound.io"],"resources":["registries"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["containerregistry.azure.upbound.io"],"resources":["registries/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["resourcegroups"],"verbs":["get","list","watch"]}
    - {"apiGroups":["managedidentity.azure.upbound.io"],"resources":["userassignedidentities"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: registries.containerregistry.azure.m.upbound.io
  names: ["registry.containerregistry.azure.m.upbound.io","registries.containerregistry.azure.m.upbound.io"]
  onRequest: true
  pattern: containerregistry.azure.m.upbound.io/registry
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["registries.containerregistry.azure.m.upbound.io"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["clusterproviderconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["containerregistry.azure.m.upbound.io"],"resources":["registries"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["containerregistry.azure.m.upbound.io"],"resources":["registries/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["resourcegroups"],"verbs":["get","list","watch"]}
    - {"apiGroups":["managedidentity.azure.m.upbound.io"],"resources":["userassignedidentities"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: userassignedidentities.managedidentity.azure.upbound.io
  names: ["userassignedidentity.managedidentity.azure.upbound.io","userassignedidentities.managedidentity.azure.upbound.io"]
  onRequest: true
  pattern: managedidentity.azure.upbound.io/userassignedidentity
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["userassignedidentities.managedidentity.azure.upbound.io"]}
    - {"apiGroups":["managedidentity.azure.upbound.io"],"resources":["userassignedidentities"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["managedidentity.azure.upbound.io"],"resources":["userassignedidentities/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["resourcegroups"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: userassignedidentities.managedidentity.azure.m.upbound.io
  names: ["userassignedidentity.managedidentity.azure.m.upbound.io","userassignedidentities.managedidentity.azure.m.upbound.io"]
  onRequest: true
  pattern: managedidentity.azure.m.upbound.io/userassignedidentity
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["userassignedidentities.managedidentity.azure.m.upbound.io"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["clusterproviderconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["managedidentity.azure.m.upbound.io"],"resources":["userassignedidentities"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["managedidentity.azure.m.upbound.io"],"resources":["userassignedidentities/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["resourcegroups"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: federatedidentitycredentials.managedidentity.azure.upbound.io
  names: ["federatedidentitycredential.managedidentity.azure.upbound.io","federatedidentitycredentials.managedidentity.azure.upbound.io"]
  onRequest: true
  pattern: managedidentity.azure.upbound.io/federatedidentitycredential
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["federatedidentitycredentials.managedidentity.azure.upbound.io"]}
    - {"apiGroups":["managedidentity.azure.upbound.io"],"resources":["federatedidentitycredentials"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["managedidentity.azure.upbound.io"],"resources":["federatedidentitycredentials/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["managedidentity.azure.upbound.io"],"resources":["userassignedidentities"],"verbs":["get","list","watch"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["resourcegroups"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: federatedidentitycredentials.managedidentity.azure.m.upbound.io
  names: ["federatedidentitycredential.managedidentity.azure.m.upbound.io","federatedidentitycredentials.managedidentity.azure.m.upbound.io"]
  onRequest: true
  pattern: managedidentity.azure.m.upbound.io/federatedidentitycredential
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["federatedidentitycredentials.managedidentity.azure.m.upbound.io"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["clusterproviderconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["managedidentity.azure.m.upbound.io"],"resources":["federatedidentitycredentials"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["managedidentity.azure.m.upbound.io"],"resources":["federatedidentitycredentials/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["managedidentity.azure.m.upbound.io"],"resources":["userassignedidentities"],"verbs":["get","list","watch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["resourcegroups"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: roleassignments.authorization.azure.upbound.io
  names: ["roleassignment.authorization.azure.upbound.io","roleassignments.authorization.azure.upbound.io"]
  onRequest: true
  pattern: authorization.azure.upbound.io/roleassignment
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["roleassignments.authorization.azure.upbound.io"]}
    - {"apiGroups":["authorization.azure.upbound.io"],"resources":["roleassignments"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["authorization.azure.upbound.io"],"resources":["roleassignments/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["authorization.azure.upbound.io"],"resources":["roledefinitions"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: roleassignments.authorization.azure.m.upbound.io
  names: ["roleassignment.authorization.azure.m.upbound.io","roleassignments.authorization.azure.m.upbound.io"]
  onRequest: true
  pattern: authorization.azure.m.upbound.io/roleassignment
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["roleassignments.authorization.azure.m.upbound.io"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["clusterproviderconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["authorization.azure.m.upbound.io"],"resources":["roleassignments"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["authorization.azure.m.upbound.io"],"resources":["roleassignments/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["authorization.azure.m.upbound.io"],"resources":["roledefinitions"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: virtualnetworks.network.azure.upbound.io
  names: ["virtualnetwork.network.azure.upbound.io","virtualnetworks.network.azure.upbound.io"]
  onRequest: true
  pattern: network.azure.upbound.io/virtualnetwork
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["virtualnetworks.network.azure.upbound.io"]}
    - {"apiGroups":["network.azure.upbound.io"],"resources":["virtualnetworks"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["network.azure.upbound.io"],"resources":["virtualnetworks/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["resourcegroups"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: virtualnetworks.network.azure.m.upbound.io
  names: ["virtualnetwork.network.azure.m.upbound.io","virtualnetworks.network.azure.m.upbound.io"]
  onRequest: true
  pattern: network.azure.m.upbound.io/virtualnetwork
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["virtualnetworks.network.azure.m.upbound.io"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["clusterproviderconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["network.azure.m.upbound.io"],"resources":["virtualnetworks"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["network.azure.m.upbound.io"],"resources":["virtualnetworks/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["resourcegroups"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: subnets.network.azure.upbound.io
  names: ["subnet.network.azure.upbound.io","subnets.network.azure.upbound.io"]
  onRequest: true
  pattern: network.azure.upbound.io/subnet
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["subnets.network.azure.upbound.io"]}
    - {"apiGroups":["network.azure.upbound.io"],"resources":["subnets"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["network.azure.upbound.io"],"resources":["subnets/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["resourcegroups"],"verbs":["get","list","watch"]}
    - {"apiGroups":["network.azure.upbound.io"],"resources":["virtualnetworks"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: subnets.network.azure.m.upbound.io
  names: ["subnet.network.azure.m.upbound.io","subnets.network.azure.m.upbound.io"]
  onRequest: true
  pattern: network.azure.m.upbound.io/subnet
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["subnets.network.azure.m.upbound.io"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["clusterproviderconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["network.azure.m.upbound.io"],"resources":["subnets"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["network.azure.m.upbound.io"],"resources":["subnets/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["resourcegroups"],"verbs":["get","list","watch"]}
    - {"apiGroups":["network.azure.m.upbound.io"],"resources":["virtualnetworks"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: kubernetesclusters.containerservice.azure.upbound.io
  names: ["kubernetescluster.containerservice.azure.upbound.io","kubernetesclusters.containerservice.azure.upbound.io"]
  onRequest: true
  pattern: containerservice.azure.upbound.io/kubernetescluster
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["kubernetesclusters.containerservice.azure.upbound.io"]}
    - {"apiGroups":["containerservice.azure.upbound.io"],"resources":["kubernetesclusters"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["containerservice.azure.upbound.io"],"resources":["kubernetesclusters/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["resourcegroups"],"verbs":["get","list","watch"]}
    - {"apiGroups":["network.azure.upbound.io"],"resources":["privatednszones"],"verbs":["get","list","watch"]}
    - {"apiGroups":["network.azure.upbound.io"],"resources":["subnets"],"verbs":["get","list","watch"]}
    - {"apiGroups":["managedidentity.azure.upbound.io"],"resources":["userassignedidentities"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: kubernetesclusters.containerservice.azure.m.upbound.io
  names: ["kubernetescluster.containerservice.azure.m.upbound.io","kubernetesclusters.containerservice.azure.m.upbound.io"]
  onRequest: true
  pattern: containerservice.azure.m.upbound.io/kubernetescluster
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["kubernetesclusters.containerservice.azure.m.upbound.io"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["clusterproviderconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["containerservice.azure.m.upbound.io"],"resources":["kubernetesclusters"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["containerservice.azure.m.upbound.io"],"resources":["kubernetesclusters/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["resourcegroups"],"verbs":["get","list","watch"]}
    - {"apiGroups":["network.azure.m.upbound.io"],"resources":["privatednszones"],"verbs":["get","list","watch"]}
    - {"apiGroups":["network.azure.m.upbound.io"],"resources":["subnets"],"verbs":["get","list","watch"]}
    - {"apiGroups":["managedidentity.azure.m.upbound.io"],"resources":["userassignedidentities"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: kubernetesclusternodepools.containerservice.azure.upbound.io
  names: ["kubernetesclusternodepool.containerservice.azure.upbound.io","kubernetesclusternodepools.containerservice.azure.upbound.io"]
  onRequest: true
  pattern: containerservice.azure.upbound.io/kubernetesclusternodepool
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["kubernetesclusternodepools.containerservice.azure.upbound.io"]}
    - {"apiGroups":["containerservice.azure.upbound.io"],"resources":["kubernetesclusternodepools"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["containerservice.azure.upbound.io"],"resources":["kubernetesclusternodepools/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["containerservice.azure.upbound.io"],"resources":["kubernetesclusters"],"verbs":["get","list","watch"]}
    - {"apiGroups":["network.azure.upbound.io"],"resources":["subnets"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: kubernetesclusternodepools.containerservice.azure.m.upbound.io
  names: ["kubernetesclusternodepool.containerservice.azure.m.upbound.io","kubernetesclusternodepools.containerservice.azure.m.upbound.io"]
  onRequest: true
  pattern: containerservice.azure.m.upbound.io/kubernetesclusternodepool
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["kubernetesclusternodepools.containerservice.azure.m.upbound.io"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["clusterproviderconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["containerservice.azure.m.upbound.io"],"resources":["kubernetesclusternodepools"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["containerservice.azure.m.upbound.io"],"resources":["kubernetesclusternodepools/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["containerservice.azure.m.upbound.io"],"resources":["kubernetesclusters"],"verbs":["get","list","watch"]}
    - {"apiGroups":["network.azure.m.upbound.io"],"resources":["subnets"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: dnszones.network.azure.upbound.io
  names: ["dnszone.network.azure.upbound.io","dnszones.network.azure.upbound.io"]
  onRequest: true
  pattern: network.azure.upbound.io/dnszone
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["dnszones.network.azure.upbound.io"]}
    - {"apiGroups":["network.azure.upbound.io"],"resources":["dnszones"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["network.azure.upbound.io"],"resources":["dnszones/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["resourcegroups"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: dnszones.network.azure.m.upbound.io
  names: ["dnszone.network.azure.m.upbound.io","dnszones.network.azure.m.upbound.io"]
  onRequest: true
  pattern: network.azure.m.upbound.io/dnszone
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["dnszones.network.azure.m.upbound.io"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["clusterproviderconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["network.azure.m.upbound.io"],"resources":["dnszones"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["network.azure.m.upbound.io"],"resources":["dnszones/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["resourcegroups"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: dnstxtrecords.network.azure.upbound.io
  names: ["dnstxtrecord.network.azure.upbound.io","dnstxtrecords.network.azure.upbound.io"]
  onRequest: true
  pattern: network.azure.upbound.io/dnstxtrecord
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["dnstxtrecords.network.azure.upbound.io"]}
    - {"apiGroups":["network.azure.upbound.io"],"resources":["dnstxtrecords"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["network.azure.upbound.io"],"resources":["dnstxtrecords/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["resourcegroups"],"verbs":["get","list","watch"]}
    - {"apiGroups":["network.azure.upbound.io"],"resources":["dnszones"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: dnstxtrecords.network.azure.m.upbound.io
  names: ["dnstxtrecord.network.azure.m.upbound.io","dnstxtrecords.network.azure.m.upbound.io"]
  onRequest: true
  pattern: network.azure.m.upbound.io/dnstxtrecord
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["dnstxtrecords.network.azure.m.upbound.io"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["clusterproviderconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["network.azure.m.upbound.io"],"resources":["dnstxtrecords"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["network.azure.m.upbound.io"],"resources":["dnstxtrecords/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["resourcegroups"],"verbs":["get","list","watch"]}
    - {"apiGroups":["network.azure.m.upbound.io"],"resources":["dnszones"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: accounts.storage.azure.upbound.io
  names: ["account.storage.azure.upbound.io","accounts.storage.azure.upbound.io"]
  onRequest: true
  pattern: storage.azure.upbound.io/account
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["accounts.storage.azure.upbound.io"]}
    - {"apiGroups":["storage.azure.upbound.io"],"resources":["accounts"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["storage.azure.upbound.io"],"resources":["accounts/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["resourcegroups"],"verbs":["get","list","watch"]}
    - {"apiGroups":["network.azure.upbound.io"],"resources":["subnets"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: accounts.storage.azure.m.upbound.io
  names: ["account.storage.azure.m.upbound.io","accounts.storage.azure.m.upbound.io"]
  onRequest: true
  pattern: storage.azure.m.upbound.io/account
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["accounts.storage.azure.m.upbound.io"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["clusterproviderconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["storage.azure.m.upbound.io"],"resources":["accounts"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["storage.azure.m.upbound.io"],"resources":["accounts/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["resourcegroups"],"verbs":["get","list","watch"]}
    - {"apiGroups":["network.azure.m.upbound.io"],"resources":["subnets"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: shares.storage.azure.upbound.io
  names: ["share.storage.azure.upbound.io","shares.storage.azure.upbound.io"]
  onRequest: true
  pattern: storage.azure.upbound.io/share
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["shares.storage.azure.upbound.io"]}
    - {"apiGroups":["storage.azure.upbound.io"],"resources":["shares"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["storage.azure.upbound.io"],"resources":["shares/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["storage.azure.upbound.io"],"resources":["accounts"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: shares.storage.azure.m.upbound.io
  names: ["share.storage.azure.m.upbound.io","shares.storage.azure.m.upbound.io"]
  onRequest: true
  pattern: storage.azure.m.upbound.io/share
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["shares.storage.azure.m.upbound.io"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["clusterproviderconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["storage.azure.m.upbound.io"],"resources":["shares"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["storage.azure.m.upbound.io"],"resources":["shares/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch"]}
    - {"apiGroups":["storage.azure.m.upbound.io"],"resources":["accounts"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: providerconfigs.azure.upbound.io
  names: ["crossplane","providerconfig","providerconfig.azure.upbound.io","providerconfigs","providerconfigs.azure.upbound.io"]
  pattern: azure.upbound.io/providerconfig
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["providerconfigs.azure.upbound.io"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["azure.upbound.io"],"resources":["providerconfigs/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
  watchedNamespaces: []
  ownNamespace: []
- crd: clusterproviderconfigs.azure.m.upbound.io
  names: ["crossplane","clusterproviderconfig","clusterproviderconfig.azure.m.upbound.io","clusterproviderconfigs","clusterproviderconfigs.azure.m.upbound.io"]
  pattern: azure.m.upbound.io/clusterproviderconfig
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["clusterproviderconfigs.azure.m.upbound.io"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["clusterproviderconfigs"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["clusterproviderconfigs/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
  watchedNamespaces: []
  ownNamespace: []
- crd: providerconfigs.azure.m.upbound.io
  names: ["crossplane","providerconfig","providerconfig.azure.m.upbound.io","providerconfigs","providerconfigs.azure.m.upbound.io"]
  pattern: azure.m.upbound.io/providerconfig
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["providerconfigs.azure.m.upbound.io"]}
  watchedNamespaces:
    - {"apiGroups":["azure.m.upbound.io"],"resources":["providerconfigs"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["azure.m.upbound.io"],"resources":["providerconfigs/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
  ownNamespace: []
- crd: armresources.azure.slipway.dev
  names: ["slipway","armresource","armresource.azure.slipway.dev","armresources","armresources.azure.slipway.dev"]
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["armresources.azure.slipway.dev"]}
    - {"apiGroups":[""],"resources":["namespaces"],"verbs":["get","list","watch"]}
  watchedNamespaces:
    - {"apiGroups":["azure.slipway.dev"],"resources":["armresources"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["azure.slipway.dev"],"resources":["armresources/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":[""],"resources":["configmaps"],"verbs":["get","list","watch","create","patch"]}
    - {"apiGroups":["resources.azure.com","containerinstance.azure.com","containerservice.azure.com","network.azure.com","managedidentity.azure.com","operationalinsights.azure.com","azure.slipway.dev"],"resources":["*"],"verbs":["get","list","watch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create"]}
- crd: clusters.cluster.x-k8s.io
  names: ["capz","cluster","cluster.cluster.x-k8s.io","clusters","clusters.cluster.x-k8s.io"]
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["clusters.cluster.x-k8s.io"]}
  watchedNamespaces:
    - {"apiGroups":["cluster.x-k8s.io"],"resources":["clusters"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["cluster.x-k8s.io"],"resources":["clusters/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":["cluster.x-k8s.io"],"resources":["clusters"],"verbs":["get","list","watch","patch","delete"]}
    - {"apiGroups":["infrastructure.cluster.x-k8s.io"],"resources":["azureasomanagedclusters"],"verbs":["get","list","watch","patch","delete"]}
    - {"apiGroups":["infrastructure.cluster.x-k8s.io"],"resources":["azureasomanagedcontrolplanes"],"verbs":["get","list","watch","patch","delete"]}
    - {"apiGroups":["cluster.x-k8s.io"],"resources":["machinepools"],"verbs":["get","list","watch","patch","delete"]}
    - {"apiGroups":["infrastructure.cluster.x-k8s.io"],"resources":["azureasomanagedmachinepools"],"verbs":["get","list","watch","patch","delete"]}
    - {"apiGroups":["resources.azure.com","containerinstance.azure.com","containerservice.azure.com","network.azure.com","managedidentity.azure.com","operationalinsights.azure.com","azure.slipway.dev"],"resources":["*"],"verbs":["get","list","watch","create","patch","delete"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
  ownNamespace: []
- crd: azureasomanagedclusters.infrastructure.cluster.x-k8s.io
  names: ["capz","azureasomanagedcluster","azureasomanagedcluster.infrastructure.cluster.x-k8s.io","azureasomanagedclusters","azureasomanagedclusters.infrastructure.cluster.x-k8s.io"]
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["azureasomanagedclusters.infrastructure.cluster.x-k8s.io"]}
  watchedNamespaces:
    - {"apiGroups":["infrastructure.cluster.x-k8s.io"],"resources":["azureasomanagedclusters"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["infrastructure.cluster.x-k8s.io"],"resources":["azureasomanagedclusters/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":["cluster.x-k8s.io"],"resources":["clusters"],"verbs":["get","list","watch","patch","delete"]}
    - {"apiGroups":["infrastructure.cluster.x-k8s.io"],"resources":["azureasomanagedclusters"],"verbs":["get","list","watch","patch","delete"]}
    - {"apiGroups":["infrastructure.cluster.x-k8s.io"],"resources":["azureasomanagedcontrolplanes"],"verbs":["get","list","watch","patch","delete"]}
    - {"apiGroups":["cluster.x-k8s.io"],"resources":["machinepools"],"verbs":["get","list","watch","patch","delete"]}
    - {"apiGroups":["infrastructure.cluster.x-k8s.io"],"resources":["azureasomanagedmachinepools"],"verbs":["get","list","watch","patch","delete"]}
    - {"apiGroups":["resources.azure.com","containerinstance.azure.com","containerservice.azure.com","network.azure.com","managedidentity.azure.com","operationalinsights.azure.com","azure.slipway.dev"],"resources":["*"],"verbs":["get","list","watch","create","patch","delete"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
  ownNamespace: []
- crd: azureasomanagedcontrolplanes.infrastructure.cluster.x-k8s.io
  names: ["capz","azureasomanagedcontrolplane","azureasomanagedcontrolplane.infrastructure.cluster.x-k8s.io","azureasomanagedcontrolplanes","azureasomanagedcontrolplanes.infrastructure.cluster.x-k8s.io"]
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["azureasomanagedcontrolplanes.infrastructure.cluster.x-k8s.io"]}
  watchedNamespaces:
    - {"apiGroups":["infrastructure.cluster.x-k8s.io"],"resources":["azureasomanagedcontrolplanes"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["infrastructure.cluster.x-k8s.io"],"resources":["azureasomanagedcontrolplanes/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":["cluster.x-k8s.io"],"resources":["clusters"],"verbs":["get","list","watch","patch","delete"]}
    - {"apiGroups":["infrastructure.cluster.x-k8s.io"],"resources":["azureasomanagedclusters"],"verbs":["get","list","watch","patch","delete"]}
    - {"apiGroups":["infrastructure.cluster.x-k8s.io"],"resources":["azureasomanagedcontrolplanes"],"verbs":["get","list","watch","patch","delete"]}
    - {"apiGroups":["cluster.x-k8s.io"],"resources":["machinepools"],"verbs":["get","list","watch","patch","delete"]}
    - {"apiGroups":["infrastructure.cluster.x-k8s.io"],"resources":["azureasomanagedmachinepools"],"verbs":["get","list","watch","patch","delete"]}
    - {"apiGroups":["resources.azure.com","containerinstance.azure.com","containerservice.azure.com","network.azure.com","managedidentity.azure.com","operationalinsights.azure.com","azure.slipway.dev"],"resources":["*"],"verbs":["get","list","watch","create","patch","delete"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
  ownNamespace:
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch"]}
- crd: machinepools.cluster.x-k8s.io
  names: ["capz","machinepool","machinepool.cluster.x-k8s.io","machinepools","machinepools.cluster.x-k8s.io"]
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["machinepools.cluster.x-k8s.io"]}
  watchedNamespaces:
    - {"apiGroups":["cluster.x-k8s.io"],"resources":["machinepools"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["cluster.x-k8s.io"],"resources":["machinepools/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":["cluster.x-k8s.io"],"resources":["clusters"],"verbs":["get","list","watch","patch","delete"]}
    - {"apiGroups":["infrastructure.cluster.x-k8s.io"],"resources":["azureasomanagedclusters"],"verbs":["get","list","watch","patch","delete"]}
    - {"apiGroups":["infrastructure.cluster.x-k8s.io"],"resources":["azureasomanagedcontrolplanes"],"verbs":["get","list","watch","patch","delete"]}
    - {"apiGroups":["cluster.x-k8s.io"],"resources":["machinepools"],"verbs":["get","list","watch","patch","delete"]}
    - {"apiGroups":["infrastructure.cluster.x-k8s.io"],"resources":["azureasomanagedmachinepools"],"verbs":["get","list","watch","patch","delete"]}
    - {"apiGroups":["resources.azure.com","containerinstance.azure.com","containerservice.azure.com","network.azure.com","managedidentity.azure.com","operationalinsights.azure.com","azure.slipway.dev"],"resources":["*"],"verbs":["get","list","watch","create","patch","delete"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
  ownNamespace: []
- crd: azureasomanagedmachinepools.infrastructure.cluster.x-k8s.io
  names: ["capz","azureasomanagedmachinepool","azureasomanagedmachinepool.infrastructure.cluster.x-k8s.io","azureasomanagedmachinepools","azureasomanagedmachinepools.infrastructure.cluster.x-k8s.io"]
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["azureasomanagedmachinepools.infrastructure.cluster.x-k8s.io"]}
  watchedNamespaces:
    - {"apiGroups":["infrastructure.cluster.x-k8s.io"],"resources":["azureasomanagedmachinepools"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["infrastructure.cluster.x-k8s.io"],"resources":["azureasomanagedmachinepools/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":["cluster.x-k8s.io"],"resources":["clusters"],"verbs":["get","list","watch","patch","delete"]}
    - {"apiGroups":["infrastructure.cluster.x-k8s.io"],"resources":["azureasomanagedclusters"],"verbs":["get","list","watch","patch","delete"]}
    - {"apiGroups":["infrastructure.cluster.x-k8s.io"],"resources":["azureasomanagedcontrolplanes"],"verbs":["get","list","watch","patch","delete"]}
    - {"apiGroups":["cluster.x-k8s.io"],"resources":["machinepools"],"verbs":["get","list","watch","patch","delete"]}
    - {"apiGroups":["infrastructure.cluster.x-k8s.io"],"resources":["azureasomanagedmachinepools"],"verbs":["get","list","watch","patch","delete"]}
    - {"apiGroups":["resources.azure.com","containerinstance.azure.com","containerservice.azure.com","network.azure.com","managedidentity.azure.com","operationalinsights.azure.com","azure.slipway.dev"],"resources":["*"],"verbs":["get","list","watch","create","patch","delete"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","list","watch","create","patch"]}
  ownNamespace: []
- crd: azureasomanagedclustertemplates.infrastructure.cluster.x-k8s.io
  names: ["capz","azureasomanagedclustertemplate","azureasomanagedclustertemplate.infrastructure.cluster.x-k8s.io","azureasomanagedclustertemplates","azureasomanagedclustertemplates.infrastructure.cluster.x-k8s.io"]
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["azureasomanagedclustertemplates.infrastructure.cluster.x-k8s.io"]}
  watchedNamespaces: []
  ownNamespace: []
- crd: azureasomanagedcontrolplanetemplates.infrastructure.cluster.x-k8s.io
  names: ["capz","azureasomanagedcontrolplanetemplate","azureasomanagedcontrolplanetemplate.infrastructure.cluster.x-k8s.io","azureasomanagedcontrolplanetemplates","azureasomanagedcontrolplanetemplates.infrastructure.cluster.x-k8s.io"]
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["azureasomanagedcontrolplanetemplates.infrastructure.cluster.x-k8s.io"]}
  watchedNamespaces: []
  ownNamespace: []
- crd: azureasomanagedmachinepooltemplates.infrastructure.cluster.x-k8s.io
  names: ["capz","azureasomanagedmachinepooltemplate","azureasomanagedmachinepooltemplate.infrastructure.cluster.x-k8s.io","azureasomanagedmachinepooltemplates","azureasomanagedmachinepooltemplates.infrastructure.cluster.x-k8s.io"]
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["azureasomanagedmachinepooltemplates.infrastructure.cluster.x-k8s.io"]}
  watchedNamespaces: []
  ownNamespace: []
- crd: rayservices.ray.io
  names: ["ray","rayservice","rayservice.ray.io","rayservices","rayservices.ray.io"]
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["rayservices.ray.io"]}
  watchedNamespaces:
    - {"apiGroups":["ray.io"],"resources":["rayservices"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["ray.io"],"resources":["rayservices/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":["ray.io"],"resources":["rayclusters"],"verbs":["get","list","watch","create","patch","delete"]}
    - {"apiGroups":[""],"resources":["services"],"verbs":["get","list","watch","create","patch","delete"]}
    - {"apiGroups":["policy"],"resources":["poddisruptionbudgets"],"verbs":["get","list","watch","create","patch","delete"]}
    - {"apiGroups":["gateway.networking.k8s.io"],"resources":["gateways"],"verbs":["get","create","patch","delete"]}
    - {"apiGroups":["gateway.networking.k8s.io"],"resources":["httproutes"],"verbs":["get","create","patch","delete"]}
    - {"apiGroups":[""],"resources":["pods"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get"]}
  ownNamespace: []
- crd: rayclusters.ray.io
  names: ["ray","raycluster","raycluster.ray.io","rayclusters","rayclusters.ray.io"]
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["rayclusters.ray.io"]}
  watchedNamespaces:
    - {"apiGroups":["ray.io"],"resources":["rayclusters"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["ray.io"],"resources":["rayclusters/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":[""],"resources":["pods"],"verbs":["get","list","watch","create","patch","delete"]}
    - {"apiGroups":[""],"resources":["services"],"verbs":["get","list","watch","create","patch","delete"]}
    - {"apiGroups":["networking.k8s.io"],"resources":["ingresses"],"verbs":["get","list","watch","create","patch","delete"]}
    - {"apiGroups":[""],"resources":["serviceaccounts"],"verbs":["get","list","watch","create","patch","delete"]}
    - {"apiGroups":["rbac.authorization.k8s.io"],"resources":["roles"],"verbs":["get","list","watch","create","patch","delete"]}
    - {"apiGroups":["rbac.authorization.k8s.io"],"resources":["rolebindings"],"verbs":["get","list","watch","create","patch","delete"]}
    - {"apiGroups":["networking.k8s.io"],"resources":["networkpolicies"],"verbs":["get","list","watch","create","patch","delete"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","create","patch"]}
    - {"apiGroups":[""],"resources":["persistentvolumeclaims"],"verbs":["get","create","patch"]}
    - {"apiGroups":["batch"],"resources":["jobs"],"verbs":["get","create"]}
    - {"apiGroups":[""],"resources":["pods"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":[""],"resources":["pods/resize"],"verbs":["patch"]}
  ownNamespace: []
- crd: rayjobs.ray.io
  names: ["ray","rayjob","rayjob.ray.io","rayjobs","rayjobs.ray.io"]
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["rayjobs.ray.io"]}
  watchedNamespaces:
    - {"apiGroups":["ray.io"],"resources":["rayjobs"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["ray.io"],"resources":["rayjobs/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":["ray.io"],"resources":["rayclusters"],"verbs":["get","list","watch","create","patch","delete"]}
    - {"apiGroups":["batch"],"resources":["jobs"],"verbs":["get","list","watch","create","patch","delete"]}
    - {"apiGroups":[""],"resources":["services"],"verbs":["get","list","watch","create","patch","delete"]}
    - {"apiGroups":["ray.io"],"resources":["rayjobs"],"verbs":["delete"]}
    - {"apiGroups":[""],"resources":["pods"],"verbs":["get","list","watch"]}
    - {"apiGroups":[""],"resources":["secrets"],"verbs":["get","create"]}
  ownNamespace: []
- crd: raycronjobs.ray.io
  names: ["ray","raycronjob","raycronjob.ray.io","raycronjobs","raycronjobs.ray.io"]
  cluster:
    - {"apiGroups":["apiextensions.k8s.io"],"resources":["customresourcedefinitions"],"verbs":["get"],"resourceNames":["raycronjobs.ray.io"]}
  watchedNamespaces:
    - {"apiGroups":["ray.io"],"resources":["raycronjobs"],"verbs":["get","list","watch","patch"]}
    - {"apiGroups":["ray.io"],"resources":["raycronjobs/status"],"verbs":["patch"]}
    - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
    - {"apiGroups":["ray.io"],"resources":["rayjobs"],"verbs":["get","create"]}
  ownNamespace: []
