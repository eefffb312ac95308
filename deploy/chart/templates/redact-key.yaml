{{- with $name := include "log2span.ownKeySecret" . -}}
{{- $stored := dig "data" "key" "" (lookup "v1" "Secret" $.Release.Namespace $name) -}}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace }}
  labels:
    {{- include "log2span.labels" $ | nindent 4 }}
  annotations:
    # The nodes' state outlasts the release, and a replay must give the same hashes.
    helm.sh/resource-policy: keep
data:
  key: {{ $stored | default (randAlphaNum 32 | b64enc) | quote }}
{{- end }}
