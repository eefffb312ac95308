{{- define "log2span.labels" -}}
app.kubernetes.io/name: {{ .Release.Name }}
{{- end }}

{{- define "log2span.metadata" -}}
name: {{ .Release.Name }}
namespace: {{ .Release.Namespace }}
labels:
  {{- include "log2span.labels" . | nindent 2 }}
{{- end }}

{{/* The name of the Secret in which the chart keeps a redaction key, or nothing if it needs none. */}}
{{- define "log2span.ownKeySecret" -}}
{{- if and (or .Values.redact.enabled (has "--redact" .Values.extraArgs)) (not .Values.redact.secretName) -}}
{{ .Release.Name }}-redact-key
{{- end }}
{{- end }}
