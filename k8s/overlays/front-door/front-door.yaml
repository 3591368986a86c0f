apiVersion: apps/v1
kind: Deployment
metadata:
  name: hd-front-door
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: hd-front-door}
  template:
    metadata:
      labels: {app.kubernetes.io/name: hd-front-door}
    spec:
      terminationGracePeriodSeconds: 80
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: nginx
          image: nginx:1.28
          command: [nginx, -e, stderr, -c, /etc/door/nginx.conf]
          ports:
            - {name: https, containerPort: 8443}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 256Mi}
          readinessProbe:
            tcpSocket: {port: https}
          lifecycle:
            # New connections keep arriving until every node has learned that the pod is terminating.
            preStop:
              sleep: {seconds: 5}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: configuration, mountPath: /etc/door, readOnly: true}
            - {name: secrets, mountPath: /run/secrets/door, readOnly: true}
            - {name: temp, mountPath: /tmp}
      volumes:
        - name: configuration
          configMap: {name: hd-front-door}
        - name: secrets
          secret: {secretName: hd-front-door, defaultMode: 0440}
        - name: temp
          emptyDir: {sizeLimit: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: hd-front-door
spec:
  selector: {app.kubernetes.io/name: hd-front-door}
  ports:
    - {name: https, port: 8443, targetPort: https}
