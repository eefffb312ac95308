# Where the logs are: kubeadm, rke2 or openshift. k3s, k0s and MicroK8s log to the journal; see docs/operations.md.
preset: kubeadm

image:
  repository: localhost/log2span # the name that "make image" gives it
  tag: latest
  pullPolicy: IfNotPresent
  pullSecrets: []

# The OTLP receiver. http:// means no TLS.
endpoint: http://otel-collector.observability:4317
protocol: grpc # or http/protobuf

tls:
  # A Secret with ca.crt, to trust only that; and for mutual TLS, with tls.crt and tls.key.
  secretName: ""
  ca: true
  clientCertificate: false

# A Secret whose key holds headers as KEY=VALUE,KEY=VALUE.
headers:
  secretName: ""
  key: headers

# Exported as k8s.cluster.name.
cluster: ""

auditLog:
  enabled: true
  # The live file on the node, if it is not where the preset looks. Its folder is mounted.
  path: ""

redact:
  enabled: false
  # A Secret of your own whose key keys the hashes. Without one, the chart makes a random key for all nodes and keeps it
  # over upgrades. "helm template" and Argo CD cannot read that back and make a new one each time, so with them name one.
  secretName: ""
  key: key

# More flags of "log2span follow", such as --join-wait=10s.
extraArgs: []

podLogsDir: /var/log/pods
stateDir: /var/lib/log2span

resources:
  requests: {cpu: 10m, memory: 48Mi}
  limits: {cpu: 500m, memory: 256Mi}

# Beside those for the preset's taints.
tolerations: []

# These two need the Prometheus Operator. The labels are for its selectors.
podMonitor:
  enabled: false
  labels: {}
alerts:
  enabled: false
  labels: {}

# A ConfigMap with a Grafana dashboard. The label is the one that the sidecar of Grafana's chart looks for.
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}

# Also render the namespace, with the label that allows hostPath volumes. It is for "helm template".
renderNamespace: false
