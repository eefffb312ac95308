{{- define "log2span.labels" -}}
app.kubernetes.io/name: {{ .Release.Name }}
{{- end }}

{{- define "log2span.metadata" -}}
name: {{ .Release.Name }}
namespace: {{ .Release.Namespace }}
labels:
  {{- include "log2span.labels" . | nindent 2 }}
{{- end }}
