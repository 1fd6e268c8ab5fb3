{{- $name := include "slipway.name" . }}
{{- $rules := dict "cluster" list "watchedNamespaces" list "ownNamespace" list }}
{{- range $kind := include "slipway.kinds" . | fromJsonArray }}
  {{- range $place, $earlier := $rules }}
    {{- $_ := set $rules $place (concat $earlier (get $kind $place)) }}
  {{- end }}
{{- end }}
{{- with get (dict "volcano" "scheduling.volcano.sh" "scheduler-plugins" "scheduling.x-k8s.io") ((.Values.batchScheduler).name | default "") }}
  {{- $podGroups := dict "apiGroups" (list .) "resources" (list "podgroups") "verbs" (list "get" "list" "watch" "create" "patch" "delete") }}
  {{- $_ := set $rules "watchedNamespaces" (append $rules.watchedNamespaces $podGroups) }}
{{- end }}
{{- $leases := dict "apiGroups" (list "coordination.k8s.io") "resources" (list "leases") }}
{{- $take := merge (dict "verbs" (list "create")) $leases }}
{{- $keep := merge (dict "verbs" (list "get" "patch") "resourceNames" (list $name)) $leases }}
{{- $common := dict "root" . "account" (list .Release.Namespace $name) }}
{{- $wide := concat $rules.cluster (ternary $rules.watchedNamespaces list (empty .Values.namespaces)) -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "slipway.labels" (list . "operator") | nindent 4 }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
{{ include "slipway.grant" (merge (dict "name" (include "slipway.clusterName" .) "rules" $wide) $common) }}
{{ include "slipway.grant" (merge (dict "name" $name "namespace" .Release.Namespace "rules" (concat $rules.ownNamespace (list $take $keep))) $common) }}
{{- range uniq .Values.namespaces }}
{{ include "slipway.grant" (merge (dict "name" (include "slipway.clusterName" $) "namespace" . "rules" $rules.watchedNamespaces) $common) }}
{{- end }}
