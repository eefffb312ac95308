{{- if .Values.renderNamespace -}}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ .Release.Namespace }}
  labels:
    # Only for the hostPath volumes, which no stricter level allows.
    pod-security.kubernetes.io/enforce: privileged
{{- end }}
