{{- define "slipway.name" -}}
{{ ternary .Release.Name (printf "%s-slipway" .Release.Name) (contains "slipway" .Release.Name) | trunc 52 | trimSuffix "-" }}
{{- end }}

{{/* For what is not in the release's namespace, where two releases of one name would meet. */}}
{{- define "slipway.clusterName" -}}
{{ .Release.Namespace }}:{{ include "slipway.name" . }}
{{- end }}

{{/* Takes (list $ COMPONENT). */}}
{{- define "slipway.selector" -}}
app.kubernetes.io/name: slipway
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "slipway.labels" -}}
{{ include "slipway.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}

{{/* The kinds that `apis` chooses, as a JSON array of entries like those in kinds.yaml. */}}
{{- define "slipway.kinds" -}}
{{- $all := .Files.Get "kinds.yaml" | fromYamlArray }}
{{- $onRequest := .Files.Get "kinds-on-request.yaml" | fromYaml }}
{{- $chosen := list }}
{{- range $all }}
  {{- if not (or $.Values.apis .onRequest) }}{{ $chosen = append $chosen . }}{{ end }}
{{- end }}
{{- range $api := .Values.apis }}
  {{- $found := list }}
  {{- $isPattern := regexMatch "^[\\w.*]+/[\\w*]+$|^\\*$" $api }}
  {{- $pattern := ternary (printf "^%s$" (lower $api | replace "." "\\." | replace "*" ".*")) "^$" $isPattern }}
  {{- range $all }}
    {{- $isOfFamily := eq (contains "upbound.io/" (lower $api)) (contains "upbound.io/" (.pattern | default "")) }}
    {{- if or (has (lower $api) .names) (and .pattern $isOfFamily (regexMatch $pattern .pattern)) }}{{ $found = append $found . }}{{ end }}
  {{- end }}
  {{- range $name, $plural := $onRequest.plurals }}
    {{- $group := dir $name }}
    {{- $crd := printf "%s.%s" $plural $group }}
    {{- if or (has (lower $api) (list $crd (printf "%s.%s" (base $name) $group))) (regexMatch $pattern $name) }}
      {{- $ofCrd := merge (dict "resourceNames" (list $crd)) $onRequest.crd }}
      {{- $own := merge (dict "apiGroups" (list $group) "resources" (list $plural)) $onRequest.kind }}
      {{- $status := merge (dict "apiGroups" (list $group) "resources" (list (printf "%s/status" $plural))) $onRequest.status }}
      {{- $entry := dict "crd" $crd "names" list "cluster" (list $ofCrd) "watchedNamespaces" (list $own $status) "ownNamespace" list }}
      {{- $found = append $found $entry }}
      {{- if not (has $onRequest.shared $chosen) }}{{ $chosen = append $chosen $onRequest.shared }}{{ end }}
    {{- end }}
  {{- end }}
  {{- if not $found }}
    {{- fail (printf "apis: %q is not a dialect or kind. Choose from aso, crossplane, capz, ray, slipway, their kinds, or a pattern such as keyvault.azure.com/*." $api) }}
  {{- end }}
  {{- $chosen = concat $chosen $found }}
{{- end }}
{{- $chosen | uniq | toJson }}
{{- end }}

{{- define "slipway.apiFlags" -}}
{{- with .Values.apis }}
- {{ printf "--apis=%s" (join "," .) | quote }}
{{- end }}
{{- if .Values.keepCrds }}
- --keep-crds
{{- end }}
{{- end }}

{{/* A role and its binding. Takes a dict of root, name, rules, account, and perhaps namespace and annotations. */}}
{{- define "slipway.grant" -}}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- $labels := include "slipway.labels" (list .root "access") | fromYaml }}
{{- $metadata := merge (pick . "name" "namespace" "annotations") (dict "labels" $labels) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules:
  {{- range uniq .rules }}
  - {{ toJson . }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .name | quote }}
subjects:
  - kind: ServiceAccount
    namespace: {{ first .account | quote }}
    name: {{ last .account | quote }}
{{- end }}

{{/* What every pod has. Takes (list $ EXTRA_SECURITY_CONTEXT). */}}
{{- define "slipway.pod" -}}
{{- $values := (first .).Values }}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
  {{- with last . }}{{ toYaml . | nindent 2 }}{{ end }}
{{- with $values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
nodeSelector: {{ toJson $values.nodeSelector }}
tolerations: {{ toJson $values.tolerations }}
priorityClassName: {{ quote $values.priorityClassName }}
{{- end }}

{{- define "slipway.container" -}}
image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
{{- end }}
