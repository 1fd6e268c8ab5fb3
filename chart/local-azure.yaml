# Made from src/supervisor/azure/pod.ts by: npm run generate
workloads:
  - {"apiGroups":[""],"resources":["pods","pods/log","pods/exec","secrets","events"],"verbs":["*"]}
  - {"apiGroups":["batch"],"resources":["jobs"],"verbs":["get","list","watch","create","delete"]}
  - {"apiGroups":[""],"resources":["persistentvolumeclaims"],"verbs":["get","list","create","delete"]}
operator:
  - {"apiGroups":[""],"resources":["secrets"],"resourceNames":["local-azure","local-azure-environment"],"verbs":["create","patch"]}
cluster:
  - {"apiGroups":["azure.upbound.io"],"resources":["providerconfigs"],"resourceNames":["default"],"verbs":["get","create","patch"]}
  - {"apiGroups":["azure.m.upbound.io"],"resources":["clusterproviderconfigs"],"resourceNames":["default"],"verbs":["get","create","patch"]}
