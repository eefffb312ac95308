# Made from deploy/chart by "make manifests". Set the image and the endpoint, and apply it.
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
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: node-role.kubernetes.io/control-plane, operator: Exists}
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, operator: Exists}
        - {key: node-role.kubernetes.io/master, operator: Exists}
      # A node under pressure is when the traces are wanted.
      priorityClassName: system-node-critical
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 15
      containers:
        - name: log2span
          image: "localhost/log2span:latest"
          imagePullPolicy: IfNotPresent
          args:
            - follow
            - /var/log/pods/kube-system_etcd-*/etcd/*.log
            - /var/log/pods/kube-system_kube-apiserver-*/kube-apiserver/*.log
            - "/var/log/kubernetes/**/*audit.log"
            - --state=/var/lib/log2span
            - --listen=:9464
            - --resource=k8s.node.name=$(NODE_NAME)
          env:
            - name: OTEL_EXPORTER_OTLP_ENDPOINT
              value: "http://otel-collector.observability:4317"
            - name: OTEL_EXPORTER_OTLP_PROTOCOL
              value: grpc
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
            limits:
              cpu: 500m
              memory: 256Mi
            requests:
              cpu: 10m
              memory: 48Mi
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
          hostPath: {path: "/var/log/pods", type: Directory}
        - name: audit-logs
          hostPath: {path: "/var/log/kubernetes", type: DirectoryOrCreate}
        - name: state
          hostPath: {path: "/var/lib/log2span", type: DirectoryOrCreate}
