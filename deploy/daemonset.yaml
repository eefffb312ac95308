# One log2span on each control-plane node. Set the image and the endpoint, then:
#   kubectl apply -f deploy/daemonset.yaml
# docs/operations.md explains the choices.
apiVersion: v1
kind: Namespace
metadata:
  name: log2span
  labels:
    # Only for the hostPath volumes, which no stricter level allows.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: log2span
  namespace: log2span
  labels:
    app.kubernetes.io/name: log2span
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: log2span
  updateStrategy:
    # No surge: the old pod holds the lock on the node's state.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: log2span
    spec:
      # The label's value is empty with kubeadm, and "true" with RKE2 and k3s.
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: node-role.kubernetes.io/control-plane, operator: Exists}
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
      # A node under pressure is when the traces are wanted.
      priorityClassName: system-node-critical
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 15
      containers:
        - name: log2span
          image: log2span:latest # built from deploy/Dockerfile, and pushed to your registry
          imagePullPolicy: IfNotPresent
          args:
            - follow
            - /var/log/pods/kube-system_etcd-*/etcd/*.log
            - /var/log/pods/kube-system_kube-apiserver-*/kube-apiserver/*.log
            - /var/log/kubernetes/**/*audit.log
            - --state=/var/lib/log2span
            - --listen=:9464
            - --resource=k8s.node.name=$(NODE_NAME)
          env:
            - name: OTEL_EXPORTER_OTLP_ENDPOINT
              value: http://otel-collector.observability:4317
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
            requests: {cpu: 10m, memory: 48Mi}
            limits: {cpu: 500m, memory: 256Mi}
          securityContext:
            # The logs belong to root, with mode 0640 or 0600. Their owner needs no capability.
            runAsUser: 0
            runAsGroup: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: pod-logs, mountPath: /var/log/pods, readOnly: true}
            - {name: audit-logs, mountPath: /var/log/kubernetes, readOnly: true}
            - {name: state, mountPath: /var/lib/log2span}
      volumes:
        - name: pod-logs
          hostPath: {path: /var/log/pods, type: Directory}
        - name: audit-logs
          hostPath: {path: /var/log/kubernetes, type: DirectoryOrCreate}
        - name: state
          hostPath: {path: /var/lib/log2span, type: DirectoryOrCreate}
