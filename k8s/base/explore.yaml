apiVersion: apps/v1
kind: Deployment
metadata:
  name: hd-explore
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: hd-explore}
  template:
    metadata:
      labels: {app.kubernetes.io/name: hd-explore}
    spec:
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
        - name: hd-explore
          image: hd-mcp
          command: [java, -Xmx128m, -XX:+ExitOnOutOfMemoryError, -jar, /opt/hd-mcp.jar]
          args: [explore]
          envFrom:
            - configMapRef: {name: hd-mcp-environment}
          env:
            - {name: FERMIHDI_MCP_ENDPOINT, value: "http://hd-mcp:8082"}
            - {name: FERMIHDI_MCP_STREAM_ENDPOINT, value: "http://hd-mcp:8083"}
            - {name: HD_MCP_DRAIN_TIMEOUT, value: 60s}
          ports:
            - {name: explore, containerPort: 4321}
          resources:
            requests: {cpu: 100m, memory: 384Mi}
            limits: {memory: 384Mi}
          startupProbe:
            httpGet: {path: /healthz, port: explore}
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /readyz, port: explore}
          livenessProbe:
            httpGet: {path: /healthz, port: explore}
            timeoutSeconds: 5
          lifecycle:
            # New connections keep arriving until every node has learned that the pod is terminating.
            preStop:
              sleep: {seconds: 5}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: temp, mountPath: /tmp}
      volumes:
        - name: temp
          emptyDir: {sizeLimit: 100Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: hd-explore
spec:
  selector: {app.kubernetes.io/name: hd-explore}
  ports:
    - {name: explore, port: 4321, targetPort: explore}
