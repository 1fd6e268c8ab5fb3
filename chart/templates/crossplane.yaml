{{- /* Crossplane gets its rights to a provider's kinds from a role that is deleted with the provider. This replaces it. */}}
{{- $rules := list }}
{{- range include "slipway.kinds" . | fromJsonArray }}
  {{- if hasSuffix ".upbound.io" (.crd | default "") }}
    {{- $crd := splitn "." 2 .crd }}
    {{- $resources := list $crd._0 (printf "%s/status" $crd._0) }}
    {{- $rules = append $rules (dict "apiGroups" (list $crd._1) "resources" $resources "verbs" (list "*")) }}
  {{- end }}
{{- end }}
{{- if $rules }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ printf "%s:aggregate-to-crossplane" (include "slipway.clusterName" .) | quote }}
  labels:
    {{- include "slipway.labels" (list . "access") | nindent 4 }}
    rbac.crossplane.io/aggregate-to-crossplane: "true"
rules:
  {{- range $rules }}
  - {{ toJson . }}
  {{- end }}
{{- end }}
