apiVersion: apps/v1
kind: Deployment
metadata:
  name: hd-mcp
spec:
  template:
    spec:
      # The grace period is long enough for a background query to finish.
      terminationGracePeriodSeconds: 980
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: hd-mcp}
      containers:
        - name: hd-mcp
          env:
            # POD_IP is repeated from the base, because a variable must be defined before it is used, and Kustomize puts
            # a patch's variables first.
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            - {name: HD_MCP_REPLICA_URL, value: "http://$(POD_IP):8082"}
            - {name: HD_MCP_CLUSTER_KEY_FILE, value: /run/secrets/cluster/key}
            - {name: HD_MCP_DRAIN_TIMEOUT, value: 960s}
          volumeMounts:
            - {name: cluster, mountPath: /run/secrets/cluster, readOnly: true}
            - {name: stores, mountPath: /run/secrets/stores, readOnly: true}
      volumes:
        - name: cluster
          secret: {secretName: hd-mcp-cluster, defaultMode: 0440}
        - name: stores
          secret: {secretName: hd-mcp-stores, defaultMode: 0440}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hd-explore
spec:
  replicas: 2
  template:
    spec:
      # The grace period matches the service's, so that the streams that Data Explore forwards can finish.
      terminationGracePeriodSeconds: 980
      containers:
        - name: hd-explore
          env:
            - {name: HD_MCP_DRAIN_TIMEOUT, value: 960s}
