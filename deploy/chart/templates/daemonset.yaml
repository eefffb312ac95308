{{- $preset := get (.Files.Get "files/presets.yaml" | fromYaml) .Values.preset }}
{{- $audit := .Values.auditLog }}
{{- $auditDir := ternary (dir $audit.path) $preset.auditDir (ne $audit.path "") }}
{{- $auditLog := ternary (base $audit.path) $preset.auditLog (ne $audit.path "") }}
{{- $redactKey := .Values.redact }}
{{- with include "log2span.ownKeySecret" . }}
  {{- $redactKey = dict "secretName" . "key" "key" }}
{{- end }}
{{- if and .Values.tls.secretName (hasPrefix "http://" .Values.endpoint) }}
  {{- fail "tls.secretName is set, but the endpoint begins with http://, which means no TLS" }}
{{- end -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "log2span.metadata" . | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "log2span.labels" . | nindent 6 }}
  updateStrategy:
    # No surge: the old pod holds the lock on the node's state.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  template:
    metadata:
      labels:
        {{- include "log2span.labels" . | nindent 8 }}
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              {{- range $preset.roles }}
              - matchExpressions:
                  - {key: node-role.kubernetes.io/{{ . }}, operator: Exists}
              {{- end }}
      tolerations:
        {{- range $preset.taints }}
        - {key: {{ . }}, operator: Exists}
        {{- end }}
        {{- with .Values.tolerations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      # A node under pressure is when the traces are wanted.
      priorityClassName: system-node-critical
      {{- if eq .Values.preset "openshift" }}
      serviceAccountName: {{ .Release.Name }}
      {{- end }}
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 15
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      containers:
        - name: log2span
          image: {{ printf "%s:%s" .Values.image.repository .Values.image.tag | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - follow
            {{- range $preset.logs }}
            - /var/log/pods/{{ . }}
            {{- end }}
            {{- if $audit.enabled }}
            - {{ printf "%s/%s" $preset.auditDir $auditLog | quote }}
            {{- end }}
            - --state=/var/lib/log2span
            - --listen=:9464
            {{- if .Values.redact.enabled }}
            - --redact
            {{- else }}
            - --resource=k8s.node.name=$(NODE_NAME)
            {{- end }}
            {{- with .Values.cluster }}
            - {{ print "--cluster=" . | quote }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: OTEL_EXPORTER_OTLP_ENDPOINT
              value: {{ quote .Values.endpoint }}
            - name: OTEL_EXPORTER_OTLP_PROTOCOL
              value: {{ .Values.protocol }}
            {{- if and .Values.tls.secretName .Values.tls.ca }}
            - {name: OTEL_EXPORTER_OTLP_CERTIFICATE, value: /tls/ca.crt}
            {{- end }}
            {{- if and .Values.tls.secretName .Values.tls.clientCertificate }}
            - {name: OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE, value: /tls/tls.crt}
            - {name: OTEL_EXPORTER_OTLP_CLIENT_KEY, value: /tls/tls.key}
            {{- end }}
            {{- range $name, $from := dict "OTEL_EXPORTER_OTLP_HEADERS" .Values.headers "LOG2SPAN_REDACT_KEY" $redactKey }}
            {{- if $from.secretName }}
            - name: {{ $name }}
              valueFrom:
                secretKeyRef: {name: {{ quote $from.secretName }}, key: {{ quote $from.key }}}
            {{- end }}
            {{- end }}
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          ports:
            - {name: metrics, containerPort: 9464}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 30
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            # The logs belong to root, with mode 0640 or 0600. Their owner needs no capability.
            runAsUser: 0
            runAsGroup: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
            {{- if eq .Values.preset "openshift" }}
            seLinuxOptions: {type: spc_t}
            {{- end }}
          volumeMounts:
            - {name: pod-logs, mountPath: /var/log/pods, readOnly: true}
            {{- if $audit.enabled }}
            - {name: audit-logs, mountPath: {{ $preset.auditDir }}, readOnly: true}
            {{- end }}
            - {name: state, mountPath: /var/lib/log2span}
            {{- if .Values.tls.secretName }}
            - {name: tls, mountPath: /tls, readOnly: true}
            {{- end }}
      volumes:
        - name: pod-logs
          hostPath: {path: {{ quote .Values.podLogsDir }}, type: Directory}
        {{- if $audit.enabled }}
        - name: audit-logs
          hostPath: {path: {{ quote $auditDir }}, type: DirectoryOrCreate}
        {{- end }}
        - name: state
          hostPath: {path: {{ quote .Values.stateDir }}, type: DirectoryOrCreate}
        {{- with .Values.tls.secretName }}
        - name: tls
          secret: {secretName: {{ quote . }}}
        {{- end }}
