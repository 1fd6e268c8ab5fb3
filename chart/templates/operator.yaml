{{- $name := include "slipway.name" . }}
{{- $azure := .Values.azure }}
{{- $local := .Values.localAzure.enabled }}
{{- if and $local (or $azure.subscriptionId $azure.tenantId $azure.clientId $azure.workloadIdentity $azure.existingSecret) }}
  {{- fail "With localAzure.enabled the operator signs in to the local Azure alone. Take out the values under azure." }}
{{- end }}
{{- if and $azure.clientId (not (or $azure.workloadIdentity $azure.existingSecret)) }}
  {{- fail "azure.clientId has no way to sign in. Set azure.workloadIdentity or azure.existingSecret." }}
{{- end }}
{{- $env := dict
  "AZURE_SUBSCRIPTION_ID" $azure.subscriptionId
  "AZURE_TENANT_ID" $azure.tenantId
  "AZURE_CLIENT_ID" $azure.clientId
  "AZURE_TARGET_NAMESPACES" (join "," .Values.namespaces)
  "ARM_RESOURCE_TYPES" (join "," .Values.armResourceTypes | default (ternary "*" "" $local))
  "CLUSTER_DOMAIN" .Values.clusterDomain
  "POD_NAMESPACE" .Release.Namespace
  "SLIPWAY_LOG_LEVEL" .Values.logLevel
}}
{{- if $azure.workloadIdentity }}
  {{- $_ := set $env "AZURE_FEDERATED_TOKEN_FILE" "/var/run/secrets/tokens/azure-identity" }}
{{- end }}
{{- if $local }}
  {{- $_ := merge $env (dict "AZURE_SYNC_PERIOD" "30s" "NODE_EXTRA_CA_CERTS" "/etc/local-azure/CA_CERTIFICATE") }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "slipway.labels" (list . "operator") | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "slipway.selector" (list . "operator") | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "slipway.labels" (list . "operator") | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      {{- include "slipway.pod" (list . dict) | nindent 6 }}
      serviceAccountName: {{ $name }}
      affinity: {{ toJson .Values.affinity }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "slipway.selector" (list . "operator") | nindent 14 }}
      containers:
        - name: operator
          {{- include "slipway.container" . | nindent 10 }}
          resources: {{ toJson .Values.resources }}
          args:
            - operator
            # Even one replica overlaps with its successor in a rollout.
            - --leader-elect={{ $name }}
            - --metrics-port=8080
            {{- if $local }}
            - --credential-override
            {{- end }}
            {{- with (.Values.batchScheduler).name }}
            - --batch-scheduler={{ . }}
            {{- end }}
            {{- include "slipway.apiFlags" . | indent 12 }}
          env:
            {{- range $key, $value := mergeOverwrite $env .Values.env }}
            {{- if toString $value }}
            - name: {{ quote $key }}
              value: {{ quote $value }}
            {{- end }}
            {{- end }}
          {{- with ternary "local-azure-environment" $azure.existingSecret $local }}
          envFrom:
            - secretRef:
                name: {{ quote . }}
          {{- end }}
          ports:
            - name: metrics
              containerPort: 8080
          startupProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
            failureThreshold: 6
          {{- if $local }}
          volumeMounts:
            - { name: local-azure, mountPath: /etc/local-azure, readOnly: true }
      volumes:
        # The local Azure writes it as it starts, and until then this pod waits.
        - name: local-azure
          secret:
            secretName: local-azure-environment
            items:
              - { key: CA_CERTIFICATE, path: CA_CERTIFICATE }
          {{- else if $azure.workloadIdentity }}
          volumeMounts:
            - { name: azure-identity, mountPath: /var/run/secrets/tokens, readOnly: true }
      volumes:
        # Projected here, so that it needs no webhook and works on any cluster with an OIDC issuer.
        - name: azure-identity
          projected:
            sources:
              - serviceAccountToken:
                  path: azure-identity
                  audience: api://AzureADTokenExchange
                  expirationSeconds: 3600
          {{- end }}
{{- if gt (int .Values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "slipway.labels" (list . "operator") | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "slipway.selector" (list . "operator") | nindent 6 }}
{{- end }}
