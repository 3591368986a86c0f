apiVersion: apps/v1
kind: Deployment
metadata:
  name: hd-mcp
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: hd-mcp}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app.kubernetes.io/name: hd-mcp}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}
    spec:
      # The grace period covers the preStop sleep, HD_MCP_DRAIN_TIMEOUT, and time to exit.
      terminationGracePeriodSeconds: 80
      automountServiceAccountToken: false
      # Service links are off, because the Service named hd-explore would overwrite HD_EXPLORE_PORT.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: hd-mcp
          image: hd-mcp
          command: [java, -Xmx768m, -XX:+ExitOnOutOfMemoryError, -jar, /opt/hd-mcp.jar]
          args: [serve]
          envFrom:
            - configMapRef: {name: hd-mcp-environment}
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            - {name: FERMIHDI_DATA_RETURN_HOST, value: $(POD_IP)}
            - {name: PROXY_CONFIG_PATH, value: /etc/hd-mcp/proxies.yaml}
            - {name: HD_MCP_MEMORY, value: 2GB}
            - {name: HD_MCP_SPILL_DIR, value: /var/spill}
            - {name: HD_MCP_SPILL, value: 4GB}
            - {name: HD_MCP_CACHE_DIR, value: /var/cache/hd-mcp}
            - {name: HD_MCP_DRAIN_TIMEOUT, value: 60s}
            - {name: HD_MCP_METRICS_PORT, value: "9090"}
          ports:
            - {name: mcp, containerPort: 8082}
            - {name: stream, containerPort: 8083}
            - {name: return-tcp, containerPort: 6987, protocol: TCP}
            - {name: return-udp, containerPort: 6987, protocol: UDP}
            - {name: metrics, containerPort: 9090}
          resources:
            # Memory covers HD_MCP_MEMORY, the heap, and 900 MB for the rest of the service and its engine processes.
            requests: {cpu: "1", memory: 3584Mi, ephemeral-storage: 17Gi}
            limits: {cpu: "2", memory: 3584Mi}
          startupProbe:
            httpGet: {path: /healthz, port: mcp}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /readyz, port: mcp}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: mcp}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # New connections keep arriving until every node has learned that the pod is terminating.
            preStop:
              sleep: {seconds: 5}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            # The ConfigMap is mounted as a folder, because a file mounted with subPath is never updated.
            - {name: files, mountPath: /etc/hd-mcp, readOnly: true}
            - {name: spill, mountPath: /var/spill}
            - {name: cache, mountPath: /var/cache/hd-mcp}
            - {name: temp, mountPath: /tmp}
      volumes:
        - name: files
          configMap: {name: hd-mcp-files}
        # The size is four times HD_MCP_SPILL: one share for fetches, one for each of the two engine processes' sorts
        # and joins, and one for exports and results that wait for slow readers.
        - name: spill
          emptyDir: {sizeLimit: 16Gi}
        # The import cache is used only when files are served. With a persistent volume, a new pod need not import again.
        - name: cache
          emptyDir: {sizeLimit: 4Gi}
        # Native libraries are unpacked here and loaded, so it must not be noexec.
        - name: temp
          emptyDir: {sizeLimit: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: hd-mcp
spec:
  selector: {app.kubernetes.io/name: hd-mcp}
  # The data-return port is not listed, because records go directly to the pod that requested them.
  ports:
    - {name: mcp, port: 8082, targetPort: mcp}
    - {name: stream, port: 8083, targetPort: stream}
