{{- if eq .Values.preset "openshift" -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "log2span.metadata" . | nindent 2 }}
---
# No stricter constraint allows both hostPath volumes and an SELinux type that may read them.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "log2span.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:openshift:scc:privileged"}
subjects:
  - {kind: ServiceAccount, name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
{{- end }}
