# One room. docs/guides/deployment.md says what it needs, and how far it has been tested.
apiVersion: v1
kind: Service
metadata:
  name: lobby
spec:
  selector: { app: piehost, room: lobby }
  ports:
    - { name: https, port: 443 }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: lobby
spec:
  replicas: 1 # A project has one host. For more players, add rooms.
  serviceName: lobby
  selector:
    matchLabels: { app: piehost, room: lobby }
  template:
    metadata:
      labels: { app: piehost, room: lobby }
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
        sysctls:
          - { name: net.ipv4.ip_unprivileged_port_start, value: "443" }
      initContainers:
        - name: project
          image: my-game:1
          command: [cp, -rf, /game/., /project]
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: project, mountPath: /project }
      containers:
        - name: host
          image: my-game:1
          securityContext: *confined
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            limits: { memory: 2Gi }
          # The kubelet cannot reach a port on loopback. There is no liveness probe: the host replaces what hangs.
          startupProbe:
            exec: { command: [piehost, health, --ready] }
            periodSeconds: 3
            timeoutSeconds: 10
            failureThreshold: 40
          volumeMounts:
            - { name: project, mountPath: /project }
            - { name: state, mountPath: /state }
            - { name: models, mountPath: /state/models.json, subPath: models.json, readOnly: true }
            - { name: host-tmp, mountPath: /tmp }
        - name: proxy
          image: nginxinc/nginx-unprivileged:stable
          securityContext: *confined
          ports:
            - { containerPort: 443 }
          volumeMounts:
            - { name: site, mountPath: /etc/nginx/conf.d, readOnly: true }
            - { name: tls, mountPath: /etc/piehost/tls, readOnly: true }
            - { name: proxy-tmp, mountPath: /tmp }
      volumes:
        - { name: models, secret: { secretName: piehost-models, defaultMode: 0440 } }
        - { name: site, configMap: { name: piehost-nginx } }
        - name: tls
          secret:
            secretName: piehost-tls
            defaultMode: 0440
            items:
              - { key: tls.crt, path: fullchain.pem }
              - { key: tls.key, path: privkey.pem }
        - { name: host-tmp, emptyDir: {} }
        - { name: proxy-tmp, emptyDir: {} }
  volumeClaimTemplates:
    - metadata: { name: project }
      spec: &disk
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 1Gi } }
    - metadata: { name: state }
      spec: *disk
