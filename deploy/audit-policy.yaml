# The least that log2span needs of an audit log: who asked for what, and when.
# It records no body. Give it to kube-apiserver with
#   --audit-policy-file=FILE --audit-log-path=/var/log/kubernetes/audit/audit.log
#   --audit-log-maxsize=100 --audit-log-maxbackup=5
# docs/audit.md has its cost.
apiVersion: audit.k8s.io/v1
kind: Policy
# "omitStages: [RequestReceived]" saves two fifths, but hides requests that never finish.
rules:
  - level: None
    verbs: [watch]
  - level: Metadata
